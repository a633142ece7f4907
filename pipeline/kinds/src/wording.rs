//! What a record says about itself in prose. Each kind has its own words, and this is what they share.

use census_model::{
    Method,
    figures::AnomalyRule,
    record::Wording,
    text::{percent, thousands},
};

/// A line of `sent`, for the kinds that hold the usual conversation along the way.
pub(crate) const CONVERSATION: &str = "POST server/discover, initialize, notifications/initialized and tools/list, GET of an \
                            event stream, and DELETE of a session, as in the remote census";

/// What the prose of one record depends on.
#[derive(Debug, Clone, Copy)]
pub struct Occasion<'a> {
    pub date: &'a str,
    /// The method under which the servers were asked.
    pub method: &'static Method,
    /// The servers were the built-in lab's.
    pub is_lab_data: bool,
    /// The conformance rules were applied.
    pub has_conformance: bool,
    /// An inventory was taken.
    pub has_inventory: bool,
}

impl Occasion<'_> {
    /// The lines of `sent` for what a conversation sends only when a server calls for it.
    pub(crate) fn sent_on_demand(&self) -> Vec<String> {
        let rules = &self.method.conversation;
        let mut sent = Vec::new();
        if rules.server_requests > 0 {
            sent.push("POST of the answer to a server's own request, such as a ping");
        }
        if rules.resumptions > 0 {
            sent.push("GET with Last-Event-ID, where a server cut its stream");
        }
        if rules.returns_cookies {
            sent.push("a cookie that came with an MCP result, back to that origin within that conversation");
        }
        owned(&sent)
    }
}

/// A kind's own words.
pub(crate) struct Words {
    pub title: &'static str,
    pub what_this_is: &'static str,
    pub sent: &'static [&'static str],
    pub never_sent: &'static [&'static str],
    pub not_evidence_of: &'static [&'static str],
}

impl Words {
    /// The words alone.
    pub fn as_written(&self) -> Wording {
        let of_one_release = AnomalyRule::ALL.iter().filter(|rule| !rule.needs_previous());
        Wording {
            title: self.title.to_owned(),
            publisher: None,
            contact: None,
            vantage_point: None,
            what_this_is: self.what_this_is.to_owned(),
            sent: owned(self.sent),
            never_sent: owned(self.never_sent),
            anomalies_do_not_show: of_one_release.map(|rule| (*rule, does_not_show(*rule).into())).collect(),
            not_evidence_of: owned(self.not_evidence_of),
        }
    }

    /// With the date, the mark of lab data, and the limits that every census has.
    pub fn for_record(&self, occasion: Occasion<'_>) -> Wording {
        const LIMITS: [&str; 2] =
            ["anything about what was not listed, planned or attempted", "an endorsement or a ranking"];
        let mut wording = self.as_written();
        wording.title = format!("{}, {}", self.title, occasion.date);
        wording.not_evidence_of.extend(owned(&LIMITS));
        if self.sent.contains(&CONVERSATION) {
            wording.sent.extend(occasion.sent_on_demand());
        }
        if occasion.is_lab_data {
            wording.title.insert_str(0, "Lab data: ");
            wording.what_this_is.insert_str(0, "LAB DATA, from made-up servers. ");
        }
        wording
    }
}

pub(crate) fn owned(lines: &[&str]) -> Vec<String> {
    lines.iter().map(ToString::to_string).collect()
}

/// What a reader may not conclude from an anomaly.
pub fn does_not_show(rule: AnomalyRule) -> &'static str {
    match rule {
        AnomalyRule::IdenticalToolSets => "that the endpoints run the same code, share an operator, or are spam",
        AnomalyRule::OperatorWeight => "anything about the operator, only that per-endpoint figures lean towards it",
        AnomalyRule::UnresolvedNames => "that the servers are gone: a name can be private, mistyped or moved",
        AnomalyRule::SourceShrank => "that the servers are gone: the source may have changed, or been read badly",
        AnomalyRule::RespondersHalved => "that the servers are down: the prober's network may have been at fault",
    }
}

/// A count with its denominator, written out for a headline.
pub(crate) struct Share {
    pub part: String,
    pub whole: String,
    pub percent: String,
}

impl Share {
    pub fn of(part: u64, whole: u64) -> Self {
        Self { part: thousands(part), whole: thousands(whole), percent: percent(part, whole) }
    }
}
