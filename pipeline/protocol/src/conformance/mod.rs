//! Read-only conformance rules, and the requests that decide them.
//!
//! An [`Audit`] is the census's own visit followed by a fixed script. Every rule is a pure function of what it saw.

mod audit;
mod discovery;
mod facts;
mod rules;
mod script;

pub use audit::{Audit, Audited};
use census_model::{Method, evidence::Exchange, vocabulary};
pub use facts::VersionAnswer;
use facts::{Facts, Seen};
pub use rules::{RULES, rules};

vocabulary! {
    /// How binding a rule is, from the least to the most.
    Level {
        Convention = "convention": "no specification asks for it, but directories or clients rely on it",
        Should = "should": "a specification says SHOULD",
        Must = "must": "a specification says MUST",
    }
}

vocabulary! {
    /// How a rule came out.
    Status {
        Pass = "pass": "the server does it",
        Fail = "fail": "the server does not",
        NotApplicable = "not_applicable": "the rule is about something that this server does not have",
        NotChecked = "not_checked": "the answer that would decide it could not be had",
    }
}

pub struct Rule {
    pub id: &'static str,
    /// The first method that applies it.
    pub since: &'static Method,
    pub level: Level,
    /// What a server that passes does.
    pub about: &'static str,
    pub source: &'static str,
    pub fix: &'static str,
    judge: fn(&Facts) -> Judgement<'_>,
}

/// One rule, applied to one server.
pub struct Ruling {
    pub rule: &'static Rule,
    pub status: Status,
    pub detail: String,
    /// The request and answer that decided it, with the start of the body.
    pub exchange: Option<Exchange>,
}

/// `Err` leaves a rule early, whatever its status.
type Judgement<'a> = Result<Decided<'a>, Decided<'a>>;

struct Decided<'a> {
    status: Status,
    detail: String,
    by: Option<&'a Seen>,
}

impl<'a> Decided<'a> {
    fn not_applicable(why: &str) -> Self {
        Self { status: Status::NotApplicable, detail: why.to_owned(), by: None }
    }

    fn not_checked(why: impl Into<String>, by: Option<&'a Seen>) -> Self {
        Self { status: Status::NotChecked, detail: why.into(), by }
    }

    /// A pass, unless there is a fault.
    fn unless(fault: Option<String>, by: &'a Seen) -> Self {
        Self {
            status: if fault.is_some() { Status::Fail } else { Status::Pass },
            detail: fault.unwrap_or_default(),
            by: Some(by),
        }
    }
}
