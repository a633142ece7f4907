//! Notices a web filter on our side, which gives one and the same refusal in the name of every server.
//!
//! Until some server has given an answer that no filter would, attempts that were refused are held back from the
//! journal. If nearly all operators then turn out to refuse alike, none of them is blamed.

use std::collections::{HashMap, HashSet};

use census_model::{
    Digest,
    endpoint::host_of,
    evidence::{Ending, Exchange, Observation},
};
use url::Url;

const LEAST_OPERATORS: usize = 20;
/// With this many attempts held, the question is decided, so that memory and the work that a kill loses stay bounded.
const MOST_HELD: usize = 500;

/// What an attempt says about a filter.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Sign {
    /// An answer that only a server gives.
    Served,
    Refused(Refusal),
    /// Any other outcome of a request.
    Other,
    /// Nothing was sent, so a filter had nothing to refuse.
    NotAsked,
}

/// A refusal, without what varies from one request to the next.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Refusal {
    Page { status: u16, text: Digest },
    Redirect { host: String },
    Certificate,
}

impl Refusal {
    fn in_words(&self) -> String {
        match self {
            Self::Page { status, .. } => format!("one and the same page, with status {status}"),
            Self::Redirect { .. } => "a redirect to one and the same host".to_owned(),
            Self::Certificate => "a failure of TLS".to_owned(),
        }
    }
}

impl Sign {
    /// `robots` is what the attempt's readings of robots.txt observed.
    pub fn of<'a>(own: &'a [Observation], robots: impl Iterator<Item = &'a Observation>) -> Self {
        let mut sent: Vec<_> = own.iter().filter_map(exchange_in).collect();
        if sent.iter().any(|exchange| exchange.is_success() && is_data(exchange)) {
            return Self::Served;
        }
        if sent.is_empty() {
            sent = robots.filter_map(exchange_in).collect();
        }

        let is_local_redirect = |exchange: &Exchange| redirect_host(exchange) == Some(requested_host(exchange));
        match sent.into_iter().find(|exchange| !is_local_redirect(exchange)) {
            Some(first) => refusal_in(first).map_or(Self::Other, Self::Refused),

            None => Self::NotAsked,
        }
    }
}

fn exchange_in(observation: &Observation) -> Option<&Exchange> {
    match observation {
        Observation::Exchange(exchange) => Some(exchange),
        _ => None,
    }
}

fn is_data(exchange: &Exchange) -> bool {
    exchange.has_content_type("text/event-stream") || exchange.received.body.text().trim_start().starts_with(['{', '['])
}

fn requested_host(exchange: &Exchange) -> String {
    exchange.request.url.parse().ok().and_then(|url| host_of(&url)).unwrap_or_default()
}

fn redirect_host(exchange: &Exchange) -> Option<String> {
    if !matches!(exchange.status, Some(300..400)) {
        return None;
    }
    host_of(&Url::parse(&exchange.request.url).ok()?.join(exchange.header("location")?).ok()?)
}

fn refusal_in(exchange: &Exchange) -> Option<Refusal> {
    if exchange.received.ending == Ending::Tls {
        return Some(Refusal::Certificate);
    }
    if exchange.header("www-authenticate").is_some() {
        return None;
    }
    if let Some(host) = redirect_host(exchange) {
        return Some(Refusal::Redirect { host });
    }
    let body = exchange.received.body.text();
    let is_page = body.trim_start().starts_with('<');
    match exchange.status? {
        status @ (403 | 407 | 451 | 511) => Some(Refusal::Page { status, text: fixed_text(&body, exchange) }),
        status @ (200 | 503) if is_page => Some(Refusal::Page { status, text: fixed_text(&body, exchange) }),
        _ => None,
    }
}

/// A filter's page names the URL, the time and an incident number. What is left is the same for every server.
fn fixed_text(body: &str, exchange: &Exchange) -> Digest {
    let host = requested_host(exchange);
    let pieces = body.split(|character: char| character.is_whitespace() || "<>\"'".contains(character));
    let is_fixed = |piece: &&str| !piece.contains(&host) && !piece.contains(|c: char| c.is_ascii_digit() || c == '/');
    Digest::of(pieces.filter(|piece| !piece.is_empty()).filter(is_fixed).collect::<Vec<_>>().join(" "))
}

/// Holds refused attempts of type `T` until it is known whose refusals they are.
pub struct FilterDetector<T> {
    held: Vec<T>,
    operators: HashSet<String>,
    refusing: HashMap<Refusal, HashSet<String>>,
}

impl<T> FilterDetector<T> {
    /// `None` if so few operators could never show a filter.
    pub fn among<'a>(operators: impl Iterator<Item = &'a str>) -> Option<Self> {
        if operators.collect::<HashSet<_>>().len() < LEAST_OPERATORS {
            return None;
        }
        Some(Self { held: Vec::new(), operators: HashSet::new(), refusing: HashMap::new() })
    }

    /// Gives the attempt back unless it was refused.
    pub fn add(&mut self, attempt: T, operator: &str, sign: Sign) -> Option<T> {
        if sign != Sign::NotAsked {
            self.operators.insert(operator.to_owned());
        }
        let Sign::Refused(refusal) = sign else { return Some(attempt) };
        self.refusing.entry(refusal).or_default().insert(operator.to_owned());
        self.held.push(attempt);
        None
    }

    /// `remaining` is how many endpoints are not yet settled, the held ones included.
    pub fn must_decide(&self, remaining: usize) -> bool {
        !self.held.is_empty() && self.held.len() >= remaining.min(MOST_HELD)
    }

    /// What shows a filter, if nine in ten of enough operators have refused alike.
    pub fn finding(&self) -> Option<String> {
        let (refusal, refusing) = self.refusing.iter().max_by_key(|(_, operators)| operators.len())?;
        let asked = self.operators.len();
        if asked < LEAST_OPERATORS || refusing.len() * 10 < asked * 9 {
            return None;
        }
        Some(format!(
            "{} of {asked} operators gave {} and none responded, so this network seems to filter the probe's requests",
            refusing.len(),
            refusal.in_words()
        ))
    }

    pub fn into_held(self) -> Vec<T> {
        self.held
    }
}
