//! What OSV and GitHub say of a package. Whatever could not be read is unknown.

use std::{collections::BTreeSet, time::Duration};

use census_model::{
    Timestamp,
    evidence::{Dependency, Ecosystem},
    json::Json,
    sibling::token,
};
use census_protocol::{Query, ScriptContext, Wanted};
use url::Url;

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
    pub fn count(&self) -> Option<u32> {
        self.is_whole.then_some(self.critical.len() as u32)
    }
}

#[derive(Default)]
pub(super) struct Repository {
    pub last_commit: Option<Timestamp>,
    /// Those seen, and those answered.
    pub issues: Option<(u32, u32)>,
    pub stars: Option<u64>,
    pub archived: Option<bool>,
}

fn route(base: &Url, path: &str) -> Option<Url> {
    format!("{}/{path}", base.as_str().trim_end_matches('/')).parse().ok()
}

fn at<'a>(json: Json<'a>, path: &str) -> Option<Json<'a>> {
    path.split('/').try_fold(json, Json::get)
}

pub(super) async fn advisories(
    context: &ScriptContext<'_>,
    osv: &Url,
    ecosystem: Ecosystem,
    all: &[Dependency],
) -> Option<Advisories> {
    let direct: Vec<_> = all.iter().filter(|dependency| dependency.direct).cloned().collect();
    let asked = Some(direct.len()).filter(|asked| *asked <= MOST_DEPENDENCIES)?;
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
    let mut is_whole = rated.len() <= MOST_RATINGS && results.items().all(|it| it.get("next_page_token").is_none());
    for id in rated.into_iter().take(MOST_RATINGS) {
        let advisory = context.get(route(osv, &format!("v1/vulns/{id}"))?, Wanted::FromService).await;
        let rating = advisory.json().ok().and_then(|json| at(json, "database_specific/severity")?.as_str());
        is_whole &= rating.is_some();
        critical.extend(rating.filter(|rating| rating == "CRITICAL").map(|_| id.clone()));
    }
    Some(Advisories { critical, is_whole })
}

pub(super) async fn repository(context: &ScriptContext<'_>, github: &Url, full_name: &str) -> Option<Repository> {
    let (owner, name) = full_name.split_once('/')?;
    let query = Query::Repository { owner: owner.to_owned(), name: name.to_owned() };
    let answer = context.get(route(github, "graphql")?, Wanted::Answer(query)).await;
    let found = at(answer.json().ok()?, "data/repository")?;
    let now = answer.asked?;
    let time = |json, path| at(json, path)?.as_str()?.parse::<Timestamp>().ok();
    let issues = at(found, "issues/nodes").filter(|nodes| nodes.is_array()).map(|nodes| {
        let old =
            nodes.items().filter(|issue| time(*issue, "createdAt").is_some_and(|at| now.since(at) > TIME_TO_ANSWER));
        old.fold((0, 0), |(seen, answered), issue| {
            let comments = at(issue, "comments/totalCount").and_then(Json::as_count);
            (
                seen + 1,
                answered + u32::from(comments > Some(0) || at(issue, "closed").and_then(Json::as_bool) == Some(true)),
            )
        })
    });
    Some(Repository {
        last_commit: time(found, "defaultBranchRef/target/committedDate"),
        issues,
        stars: at(found, "stargazerCount").and_then(Json::as_count),
        archived: at(found, "isArchived").and_then(Json::as_bool),
    })
}
