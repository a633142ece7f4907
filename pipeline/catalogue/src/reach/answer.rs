//! What a provider's answer says. Anything but a whole answer of the known shape says nothing.

use census_model::{
    evidence::{Ending, Exchange, ReachAnswer},
    json::Json,
    reach::{Finding, Signal},
};

use crate::row::flag;

/// The largest answer that is read. deps.dev lists every version of a package.
pub const ANSWER_BYTES: usize = 8 << 20;
/// All that is kept of a repository that only the token can see.
const PRIVATE: &str = r#"{"private":true}"#;
/// With a token, GitHub's other members tell of the token's holder.
const GITHUB_MEMBERS: [&str; 5] = ["full_name", "private", "stargazers_count", "message", "status"];

/// What an answer says of one subject.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Reading {
    pub finding: Finding,
    pub value: Option<u64>,
}

impl Reading {
    pub(super) const ABSENT: Self = Self { finding: Finding::Absent, value: None };

    pub(super) const fn found(value: Option<u64>) -> Self {
        Self { finding: Finding::Found, value }
    }
}

/// Why an answer says nothing of its subjects.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum AnswerFault {
    #[error("HTTP {0}")]
    Status(u16),
    #[error("{}", .0.meaning())]
    Incomplete(Ending),
    #[error("HTTP {0}, with a body of an unknown shape")]
    UnknownShape(u16),
}

/// What the answer says of each of its subjects, in their order.
pub fn findings(answer: &ReachAnswer) -> Result<Vec<Reading>, AnswerFault> {
    let exchange = &answer.page.exchange;
    let status = telling_status(exchange)?;
    let text = exchange.received.body.text();
    let readings = match (status, &answer.subjects[..], Json::parse(&text).ok()) {
        (404, [_], body) if is_absence(answer.signal, body) => Some(vec![Reading::ABSENT]),
        (200, [subject], Some(body)) => single(answer.signal, subject, body).map(|reading| vec![reading]),
        (200, names, Some(body)) => names.iter().map(|name| in_batch(name, body)).collect(),
        _ => None,
    };
    readings.ok_or(AnswerFault::UnknownShape(status))
}

/// Only a whole 200 or 404 can tell of a subject.
fn telling_status(exchange: &Exchange) -> Result<u16, AnswerFault> {
    match (exchange.status, exchange.received.ending) {
        (Some(status @ (200 | 404)), Ending::Complete) => Ok(status),
        (Some(200 | 404) | None, ending) => Err(AnswerFault::Incomplete(ending)),
        (Some(status), _) => Err(AnswerFault::Status(status)),
    }
}

/// Where a provider words its own 404 as JSON, any other came from something in between.
fn is_absence(signal: Signal, body: Option<Json<'_>>) -> bool {
    match signal {
        Signal::Npm => body.and_then(|body| body.string("error")).is_some_and(|error| error.contains("not found")),
        Signal::DockerHub | Signal::GithubStars => body.is_some_and(Json::is_object),
        Signal::Pypi | Signal::PackageExists => true,
    }
}

/// `None` for a body of an unknown shape.
fn single(signal: Signal, subject: &str, body: Json<'_>) -> Option<Reading> {
    let count = match signal {
        Signal::Npm if body.string("package")? != subject => return None,
        Signal::Npm => body.get("downloads")?,
        Signal::Pypi => body.get("data")?.get("last_week")?,
        Signal::DockerHub => body.get("pull_count")?,
        // To the public, a private repository does not exist.
        Signal::GithubStars if is_private(body) => return Some(Reading::ABSENT),
        Signal::GithubStars => body.get("stargazers_count")?,
        Signal::PackageExists if body.get("packageKey")?.is_object() => return Some(Reading::found(None)),
        Signal::PackageExists => return None,
    };
    Some(Reading::found(Some(count.as_count()?)))
}

/// npm answers a batch with an object by name, in which an absent package is null.
fn in_batch(name: &str, body: Json<'_>) -> Option<Reading> {
    let member = body.get(name)?;
    if member.is_null() { Some(Reading::ABSENT) } else { single(Signal::Npm, name, member) }
}

fn is_private(repository: Json<'_>) -> bool {
    flag(repository, "private") == Some(true)
}

/// What evidence may hold of a body. Error pages are dropped, since they tend to name the asker's address.
pub fn kept_body(signal: Signal, exchange: &Exchange, body: &[u8]) -> String {
    let text = String::from_utf8_lossy(body);
    let object = match Json::parse(&text) {
        Ok(json) if json.is_object() && telling_status(exchange).is_ok() => json,
        _ => return String::new(),
    };
    if signal == Signal::GithubStars { kept_repository(object) } else { object.text().to_owned() }
}

fn kept_repository(repository: Json<'_>) -> String {
    if is_private(repository) {
        return PRIVATE.to_owned();
    }
    let mut members = Vec::new();
    for (key, value) in GITHUB_MEMBERS.into_iter().zip(repository.pick(GITHUB_MEMBERS)) {
        if let Some(value) = value {
            members.push(format!("\"{key}\":{}", value.text()));
        }
    }
    format!("{{{}}}", members.join(","))
}
