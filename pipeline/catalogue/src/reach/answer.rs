//! What a provider's answer says. Anything but a whole answer of the known shape says nothing.

use census_model::{
    evidence::{Ending, Exchange, ReachAnswer},
    json::Json,
    reach::{Finding, Signal},
};

/// The largest answer that is read. deps.dev lists every version of a package.
pub const ANSWER_BYTES: usize = 8 << 20;
/// All that is kept of a repository that only the token can see.
const PRIVATE: &str = r#"{"private":true}"#;
/// With a token, GitHub's other members tell of the token's holder.
const GITHUB_MEMBERS: [&str; 5] = ["full_name", "private", "stargazers_count", "message", "status"];

type Read = (Finding, Option<u64>);

const ABSENT: Read = (Finding::Absent, None);

/// The finding and the count of each subject, or why the look-up failed.
pub fn findings(answer: &ReachAnswer) -> Result<Vec<(Finding, Option<u64>)>, String> {
    let exchange = &answer.page.exchange;
    let status = match (exchange.status, exchange.received.ending) {
        (Some(status @ (200 | 404)), Ending::Complete) => status,
        (Some(status), _) if !matches!(status, 200 | 404) => return Err(format!("HTTP {status}")),
        (_, ending) => return Err(ending.meaning().to_owned()),
    };
    let text = exchange.received.body.text();
    let body = Json::parse(&text).ok();
    let read = match (status, &answer.subjects[..]) {
        (404, [_]) => is_absence(answer.signal, body).then(|| vec![ABSENT]),
        (404, _) => None,
        (_, [subject]) => body.and_then(|body| single(answer.signal, subject, body)).map(|read| vec![read]),
        (_, names) => body.and_then(|body| names.iter().map(|name| in_batch(name, body)).collect()),
    };
    read.ok_or_else(|| format!("HTTP {status}, with a body of an unknown shape"))
}

/// Where a provider words its own 404 as JSON, any other came from something in between.
fn is_absence(signal: Signal, body: Option<Json<'_>>) -> bool {
    match signal {
        Signal::Npm => body.and_then(|body| body.string("error")).is_some_and(|error| error.contains("not found")),
        Signal::DockerHub | Signal::GithubStars => body.is_some_and(Json::is_object),
        Signal::Pypi | Signal::PackageExists => true,
    }
}

fn single(signal: Signal, subject: &str, body: Json<'_>) -> Option<Read> {
    let count = match signal {
        Signal::Npm => body.get("downloads").filter(|_| body.string("package").as_deref() == Some(subject)),
        Signal::Pypi => body.get("data")?.get("last_week"),
        Signal::DockerHub => body.get("pull_count"),
        Signal::GithubStars if is_private(body) => return Some(ABSENT),
        Signal::GithubStars => body.get("stargazers_count"),
        Signal::PackageExists => return body.get("packageKey")?.is_object().then_some((Finding::Found, None)),
    };
    Some((Finding::Found, Some(count?.as_count()?)))
}

fn in_batch(name: &str, body: Json<'_>) -> Option<Read> {
    let member = body.get(name)?;
    if member.is_null() { Some(ABSENT) } else { single(Signal::Npm, name, member) }
}

fn is_private(repository: Json<'_>) -> bool {
    repository.get("private").and_then(Json::as_bool) == Some(true)
}

/// What evidence may hold of a body. Error pages are dropped, since they tend to name the asker's address.
pub fn kept_body(signal: Signal, exchange: &Exchange, body: &[u8]) -> String {
    let text = String::from_utf8_lossy(body);
    let is_whole = matches!(exchange.status, Some(200 | 404)) && exchange.received.ending == Ending::Complete;
    match Json::parse(&text).ok().filter(|json| is_whole && json.is_object()) {
        None => String::new(),
        Some(json) if signal != Signal::GithubStars => json.text().to_owned(),
        Some(json) if is_private(json) => PRIVATE.to_owned(),
        Some(json) => {
            let found = GITHUB_MEMBERS.into_iter().zip(json.pick(GITHUB_MEMBERS));
            let members: Vec<_> =
                found.filter_map(|(key, value)| Some(format!("\"{key}\":{}", value?.text()))).collect();
            format!("{{{}}}", members.join(","))
        }
    }
}
