//! The rule for each dimension: when the surfaces agree, when they disagree, and when a difference proves nothing.

use std::collections::BTreeSet;

use census_model::{
    row::{ListStatus, Reason, State},
    text::one_line,
};
use census_protocol::Finding;

use super::{
    Dimension, Quote, Surface, Unchecked,
    claims::{Claim, Claims, Names},
};

const LONGEST_QUOTE: usize = 300;
const DISPATCH_VERBS: [&str; 5] = ["run", "call", "execute", "invoke", "use"];

pub(super) enum Verdict {
    Consistent,
    Inconsistent([Claim<String>; 2]),
    Single,
    Uncheckable(Unchecked),
}

impl Claim<String> {
    pub(super) fn quote(self, dimension: Dimension) -> Quote {
        Quote {
            dimension,
            surface: self.surface,
            path: one_line(&self.path, LONGEST_QUOTE),
            value: one_line(&self.value, LONGEST_QUOTE),
        }
    }
}

impl<T> Claim<T> {
    fn saying(&self, words: impl ToString) -> Claim<String> {
        Claim { surface: self.surface, path: self.path.clone(), value: words.to_string() }
    }
}

impl<T: ToString> Claim<T> {
    fn said(&self) -> Claim<String> {
        self.saying(self.value.to_string())
    }
}

impl Claim<Names> {
    /// Names that the other side lacks come first, so that cutting the quote cannot hide the difference.
    fn beside(&self, other: &Names) -> Claim<String> {
        let names = self.value.difference(other).chain(self.value.intersection(other));
        self.saying(format!("{}: {}", self.value.len(), names.map(String::as_str).collect::<Vec<_>>().join(", ")))
    }

    fn against(&self, other: &Self) -> Verdict {
        Verdict::Inconsistent([self.beside(&other.value), other.beside(&self.value)])
    }
}

fn live<T>(path: &str, value: T) -> Claim<T> {
    Claim { surface: Surface::Live, path: path.to_owned(), value }
}

/// For claims among which none disagrees.
fn by_number(surfaces: impl IntoIterator<Item = Surface>) -> Verdict {
    match BTreeSet::from_iter(surfaces).len() {
        0 => Verdict::Uncheckable(Unchecked::NoClaim),
        1 => Verdict::Single,
        _ => Verdict::Consistent,
    }
}

fn pairs<T>(all: &[T]) -> impl Iterator<Item = (&T, &T)> {
    all.iter().enumerate().flat_map(move |(index, one)| all[index + 1..].iter().map(move |other| (one, other)))
}

pub(super) fn verdict(dimension: Dimension, claims: &Claims, finding: &Finding) -> Verdict {
    let names =
        finding.whole_list().map(|tools| live("tools/list", tools.iter().map(|tool| tool.name().to_owned()).collect()));
    match dimension {
        Dimension::Version => version(claims, finding),
        Dimension::Tools => tools(claims, names.as_ref()),
        Dimension::Auth => auth(claims, finding),
        Dimension::Payment => payment(claims, finding, names.as_ref()),
        Dimension::Protocol => protocol(claims, finding),
    }
}

fn version(claims: &Claims, finding: &Finding) -> Verdict {
    let plain = |claim: &Claim<String>| claim.value.trim().to_lowercase().trim_start_matches('v').to_owned();
    let server_version = finding.server_version().filter(|version| !version.trim().is_empty());
    let served = server_version.map(|version| live("serverInfo/version", version));
    let (listed, mut all): (Vec<_>, Vec<_>) =
        served.iter().chain(&claims.versions).partition(|claim| claim.surface == Surface::Registry);
    // Several entries may list one URL, and only one of them need be the server's own.
    let own = listed.iter().find(|entry| all.iter().any(|other| plain(other) == plain(entry))).or(listed.first());
    if let Some(own) = own {
        all.insert(0, own);
    }
    match pairs(&all).find(|(one, other)| plain(one) != plain(other)) {
        Some((one, other)) => Verdict::Inconsistent([one.said(), other.said()]),
        None => by_number(all.iter().map(|claim| claim.surface)),
    }
}

fn declares_auth(claims: &Claims) -> bool {
    claims.requires_auth.iter().any(|claim| claim.value)
}

fn tools(claims: &Claims, served: Option<&Claim<Names>>) -> Verdict {
    let Some(served) = served else {
        let conflict = pairs(&claims.tool_lists).find(|(one, other)| one.value != other.value);
        return conflict.map_or(Verdict::Uncheckable(Unchecked::LiveToolListUnavailable), |(a, b)| a.against(b));
    };
    if let Some(public) = claims.public_lists.iter().find(|public| public.value != served.value) {
        return public.against(served);
    }
    let has_subset = !claims.public_lists.is_empty();
    let mut doubt = None;
    for declared in claims.tool_lists.iter().filter(|declared| declared.value != served.value) {
        // A document may declare more than a stranger is shown, but never less.
        if !declared.value.is_superset(&served.value) {
            return declared.against(served);
        }
        if has_subset {
            continue;
        }
        if !declares_auth(claims) {
            return declared.against(served);
        }
        doubt = Some(Unchecked::SubsetUnderAuth);
    }
    for declared in claims.tool_counts.iter().filter(|declared| declared.value != served.value.len()) {
        let is_larger = declared.value > served.value.len();
        if is_larger && has_subset {
            continue;
        }
        if is_larger && declares_auth(claims) {
            doubt = Some(Unchecked::SubsetUnderAuth);
        } else if is_larger && served.value.iter().any(|name| is_dispatcher(name)) {
            doubt = doubt.or(Some(Unchecked::DeclaredCountScopeUnstated));
        } else {
            return Verdict::Inconsistent([declared.said(), served.saying(served.value.len())]);
        }
    }
    let is_declared = has_subset || !claims.tool_lists.is_empty() || !claims.tool_counts.is_empty();
    match doubt {
        Some(why) => Verdict::Uncheckable(why),
        None if is_declared => Verdict::Consistent,
        None => Verdict::Single,
    }
}

/// Such as `run_tool`, through which a server offers more tools than it lists.
fn is_dispatcher(name: &str) -> bool {
    let letters: String = name.to_lowercase().chars().filter(char::is_ascii_alphabetic).collect();
    letters.contains("dispatch") || DISPATCH_VERBS.iter().any(|verb| letters.ends_with(&format!("{verb}tool")))
}

/// Whether discovery needs a credential. A 402 does not say so, nor a 403, which a firewall may give.
pub(super) fn is_gated(finding: &Finding, claims: &Claims) -> Option<bool> {
    let may_be_payment = claims.manifest.is_some() || !claims.payments.is_empty();
    match (finding.reason, finding.tools.as_ref().map(|list| list.status)) {
        (Some(Reason::PaymentRequired | Reason::Forbidden | Reason::ProxyAuthRequired), _) => None,
        _ if finding.state() == State::AuthRequired => Some(true),
        (_, Some(ListStatus::AuthRequired)) if !may_be_payment => Some(true),
        _ => finding.whole_list().map(|_| false),
    }
}

fn auth(claims: &Claims, finding: &Finding) -> Verdict {
    let declared = &claims.requires_auth;
    let is_gated = is_gated(finding, claims);
    let is_of_one_kind = |one: &Claim<bool>, other: &Claim<bool>| {
        (one.surface == Surface::Registry) == (other.surface == Surface::Registry)
    };
    let mut differing = pairs(declared).filter(|(one, other)| one.value != other.value).peekable();
    let has_difference = differing.peek().is_some();
    if let Some((one, other)) = differing.find(|(one, other)| is_of_one_kind(one, other)) {
        return Verdict::Inconsistent([one.said(), other.said()]);
    }
    match (declared.iter().find(|claim| !claim.value), is_gated) {
        (Some(unneeded), Some(true)) => {
            let refusal = finding.reason.map_or("tools/list wants a credential", Reason::meaning);
            Verdict::Inconsistent([unneeded.said(), live("discovery", refusal).said()])
        }
        _ if has_difference => Verdict::Uncheckable(Unchecked::DeclaredScopesDiffer),
        (_, Some(false)) if declares_auth(claims) => Verdict::Uncheckable(Unchecked::DeclaredRequiredScopeUnstated),
        _ => by_number(declared.iter().map(|claim| claim.surface).chain(is_gated.map(|_| Surface::Live))),
    }
}

fn payment(claims: &Claims, finding: &Finding, served: Option<&Claim<Names>>) -> Verdict {
    let mut stated = claims.payments.clone();
    if finding.reason == Some(Reason::PaymentRequired) {
        stated.push(live("discovery", "HTTP 402").said());
    }
    let mut surfaces: Vec<_> = stated.iter().map(|claim| claim.surface).collect();
    match (&claims.manifest, stated.first(), served) {
        (Some((resources, _)), Some(claim), _) if resources.value == 0 => {
            return Verdict::Inconsistent([claim.said(), resources.saying("no resource")]);
        }
        (Some((resources, paid)), _, Some(served)) if !paid.is_subset(&served.value) => {
            let paid = Claim { surface: resources.surface, path: resources.path.clone(), value: paid.clone() };
            let may_be_hidden = declares_auth(claims) || !claims.public_lists.is_empty();
            return if may_be_hidden { Verdict::Uncheckable(Unchecked::SubsetUnderAuth) } else { paid.against(served) };
        }
        (Some((resources, paid)), _, served) if resources.value > 0 => {
            surfaces.push(Surface::X402);
            if served.is_some() && !paid.is_empty() {
                surfaces.push(Surface::Live);
            }
        }
        _ => {}
    }
    if surfaces.is_empty() { Verdict::Uncheckable(Unchecked::NoPaymentSurface) } else { by_number(surfaces) }
}

fn protocol(claims: &Claims, finding: &Finding) -> Verdict {
    let Some(agreed) = finding.version.as_ref() else { return Verdict::Uncheckable(Unchecked::NothingNegotiated) };
    let offered = finding.versions_offered.join(", then ");
    let served = live("protocolVersion", format!("{agreed}, when asked for {offered}"));
    let was_declined = |version: &String| version != agreed && finding.versions_offered.contains(&version.as_str());
    let is_belied = |list: &&Claim<Names>| !list.value.contains(agreed) || list.value.iter().any(was_declined);
    if let Some(list) = claims.protocol_lists.iter().find(is_belied) {
        return Verdict::Inconsistent([list.beside(&Names::new()), served]);
    }
    if let Some(single) = claims.protocols.iter().find(|single| was_declined(&single.value)) {
        return Verdict::Inconsistent([single.said(), served]);
    }
    if claims.protocols.iter().any(|single| single.value != *agreed) {
        return Verdict::Uncheckable(Unchecked::DeclaredVersionNotRequested);
    }
    if claims.protocols.is_empty() && claims.protocol_lists.is_empty() {
        return Verdict::Single;
    }
    Verdict::Consistent
}
