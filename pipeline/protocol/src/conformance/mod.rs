//! Read-only conformance rules, and the requests that decide them.
//!
//! An [`Audit`] is the census's own visit, followed by the requests that `requests` lists. What comes back is kept as
//! `Facts`, and every rule under `rules` is a pure function of those.

mod answer;
mod audit;
mod discovery;
mod facts;
mod piped;
mod requests;
mod rules;

use answer::Answer;
pub use audit::{Audit, Audited};
use census_model::{Method, evidence::Exchange, row::Quirk, vocabulary};
use census_toolset::clients::Client;
use facts::Facts;
pub use facts::VersionAnswer;
pub use piped::{STRAY_OUTPUT, piped_rulings};
pub(crate) use requests::PING_ID;
pub use rules::rules;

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

/// One thing that a server should do.
pub struct Rule {
    pub id: &'static str,
    /// The first method that applies it.
    pub since: &'static Method,
    pub level: Level,
    /// What a server that passes does.
    pub about: &'static str,
    pub source: &'static str,
    pub fix: &'static str,
    test: Test,
}

/// How a rule is decided.
enum Test {
    Function(fn(&Facts) -> TestResult<'_>),
    /// It passes unless the conversation had to tolerate this.
    NoQuirk(Quirk),
    /// It passes unless this client refuses a tool.
    TakenBy(Client),
}

impl Rule {
    fn apply(&'static self, facts: &Facts) -> Ruling {
        let result = match self.test {
            Test::Function(test) => test(facts),
            Test::NoQuirk(quirk) => rules::lacks_quirk(facts, quirk),
            Test::TakenBy(client) => rules::is_taken_by(facts, client),
        };
        let (Ok(decision) | Err(decision)) = result;
        Ruling {
            rule: self,
            status: decision.status,
            detail: decision.detail,
            exchange: decision.by.map(Answer::excerpt),
        }
    }
}

/// One rule, applied to one server.
pub struct Ruling {
    pub rule: &'static Rule,
    pub status: Status,
    pub detail: String,
    /// The request and answer that decided it, with the start of the body.
    pub exchange: Option<Exchange>,
}

/// `Ok` is a pass or a failure. `Err` is a rule that does not apply or could not be checked, so that `?` leaves it.
type TestResult<'a> = Result<Decision<'a>, Decision<'a>>;

struct Decision<'a> {
    status: Status,
    detail: String,
    by: Option<&'a Answer>,
}

impl<'a> Decision<'a> {
    fn pass(by: &'a Answer) -> Self {
        Self { status: Status::Pass, detail: String::new(), by: Some(by) }
    }

    fn fail(by: &'a Answer, detail: impl Into<String>) -> Self {
        Self { status: Status::Fail, detail: detail.into(), by: Some(by) }
    }

    /// A failure says what the answer was.
    fn pass_if(is_right: bool, by: &'a Answer) -> Self {
        if is_right { Self::pass(by) } else { Self::fail(by, by.summary()) }
    }

    fn of_fault(fault: Option<String>, by: &'a Answer) -> Self {
        match fault {
            Some(detail) => Self::fail(by, detail),
            None => Self::pass(by),
        }
    }

    fn not_applicable(why: &str) -> Self {
        Self { status: Status::NotApplicable, detail: why.to_owned(), by: None }
    }

    fn not_checked(why: impl Into<String>, by: Option<&'a Answer>) -> Self {
        Self { status: Status::NotChecked, detail: why.into(), by }
    }
}
