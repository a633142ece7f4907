//! What OSV and GitHub say of a package. Whatever could not be read is unknown.

use std::{collections::BTreeSet, time::Duration};

use census_model::{
    Timestamp,
    evidence::{Dependency, Ecosystem},
    json::Json,
};
use census_protocol::{Query, ScriptContext, Wanted};
use url::Url;

use crate::row::token;

/// What OSV takes in one batch.
const MOST_DEPENDENCIES: usize = 1000;
/// Each advisory's rating is a request of its own.
const MOST_RATINGS: usize = 25;
const TIME_TO_ANSWER: Duration = Duration::from_secs(7 * 24 * 3600);

pub(super) struct Advisories {
    pub critical: Vec<String>,
    is_whole: bool,
}

impl Advisories {
    /// Unknown unless every advisory was found and rated.
    pub fn count(&self) -> Option<u32> {
        if self.is_whole { Some(self.critical.len() as u32) } else { None }
    }
}

#[derive(Default)]
pub(super) struct Repository {
    pub last_commit: Option<Timestamp>,
    pub issues: Option<Issues>,
    pub stars: Option<u64>,
    pub archived: Option<bool>,
}

/// Recent issues that are old enough to have had an answer.
#[derive(Default, Clone, Copy)]
pub(super) struct Issues {
    pub seen: u32,
    pub answered: u32,
}

fn route(base: &Url, path: &str) -> Option<Url> {
    format!("{}/{path}", base.as_str().trim_end_matches('/')).parse().ok()
}

fn at<'a>(json: Json<'a>, keys: &[&str]) -> Option<Json<'a>> {
    keys.iter().try_fold(json, |json, key| json.get(key))
}

fn time_at(json: Json<'_>, keys: &[&str]) -> Option<Timestamp> {
    at(json, keys)?.as_str()?.parse().ok()
}

pub(super) async fn advisories(
    context: &ScriptContext<'_>,
    osv: &Url,
    ecosystem: Ecosystem,
    all: &[Dependency],
) -> Option<Advisories> {
    let direct: Vec<_> = all.iter().filter(|dependency| dependency.direct).cloned().collect();
    let asked = direct.len();
    if asked > MOST_DEPENDENCIES {
        return None;
    }
    if asked == 0 {
        return Some(Advisories { critical: Vec::new(), is_whole: true });
    }
    let answer = context.get(route(osv, "v1/querybatch")?, Wanted::Answer(Query::Advisories(ecosystem, direct))).await;
    let results = answer.json().ok()?.get("results").filter(|results| results.items().count() == asked)?;
    let found = results.items().filter_map(|result| result.get("vulns")).flat_map(Json::items);
    let ids: BTreeSet<_> = found.filter_map(|advisory| token(&advisory.string("id")?)).collect();
    let mut critical: Vec<_> = ids.iter().filter(|id| id.starts_with("MAL-")).cloned().collect();
    // Other databases give no rating, and GitHub's repeats their advisories.
    let rated: Vec<_> = ids.iter().filter(|id| id.starts_with("GHSA-")).collect();
    let mut is_whole =
        rated.len() <= MOST_RATINGS && results.items().all(|result| result.get("next_page_token").is_none());
    for id in rated.into_iter().take(MOST_RATINGS) {
        let advisory = context.get(route(osv, &format!("v1/vulns/{id}"))?, Wanted::FromService).await;
        let rating = advisory.json().ok().and_then(|json| at(json, &["database_specific", "severity"])?.as_str());
        is_whole &= rating.is_some();
        if rating.as_deref() == Some("CRITICAL") {
            critical.push(id.clone());
        }
    }
    Some(Advisories { critical, is_whole })
}

/// `None` if GitHub gave no answer. That there is no such repository is an answer.
pub(super) async fn repository(context: &ScriptContext<'_>, github: &Url, full_name: &str) -> Option<Repository> {
    let (owner, name) = full_name.split_once('/')?;
    let query = Query::Repository { owner: owner.to_owned(), name: name.to_owned() };
    let answer = context.get(route(github, "graphql")?, Wanted::Answer(query)).await;
    let json = answer.json().ok()?;
    let found = at(json, &["data", "repository"])?;
    let mut errors = json.get("errors").into_iter().flat_map(Json::items);
    if found.is_null() && errors.any(|error| error.string("type").as_deref() != Some("NOT_FOUND")) {
        return None;
    }
    let now = answer.asked?;
    let nodes = at(found, &["issues", "nodes"]).filter(|nodes| nodes.is_array());
    Some(Repository {
        last_commit: time_at(found, &["defaultBranchRef", "target", "committedDate"]),
        issues: nodes.map(|nodes| count_issues(nodes, now)),
        stars: found.get("stargazerCount").and_then(Json::as_count),
        archived: found.get("isArchived").and_then(Json::as_bool),
    })
}

fn count_issues(nodes: Json<'_>, now: Timestamp) -> Issues {
    let mut issues = Issues::default();
    for issue in nodes.items() {
        if time_at(issue, &["createdAt"]).is_none_or(|created| now.since(created) <= TIME_TO_ANSWER) {
            continue;
        }
        let comments = at(issue, &["comments", "totalCount"]).and_then(Json::as_count);
        let is_closed = issue.get("closed").and_then(Json::as_bool) == Some(true);
        issues.seen += 1;
        issues.answered += u32::from(is_closed || comments > Some(0));
    }
    issues
}
