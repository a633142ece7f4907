//! Collects the findings about the catalogues that were read. What was not read or not measured gives no finding.

use census_catalogue::{providers::Contents, repository::github_name};

use super::{Finding, Listed, Live, Presence, Problem, Reading, Subject, mismatches};

pub fn judge(subject: &Subject, readings: &[Reading], endpoints: &[Live]) -> Vec<Finding> {
    let own_endpoint = subject.endpoint();
    let is_listed_nowhere =
        readings.iter().all(|reading| matches!(reading.presence, Presence::Missing | Presence::NotAsked));
    let mut findings = Vec::new();
    for reading in readings {
        let source = reading.source;
        // Few servers belong in every catalogue.
        let should_be_listed = reading.is_expected || is_listed_nowhere;
        if reading.presence == Presence::Missing && should_be_listed && reading.gone.is_empty() {
            let detail = format!("nothing was found by {}", reading.asked.join(", or by "));
            findings.push(Finding::new(Problem::NotListed, source, None, detail));
        }
        for repository in &reading.gone {
            let detail = format!("{} names it, and it is absent or private", sources_naming(repository, readings));
            findings.push(Finding::new(Problem::RepositoryGone, source, Some(repository), detail));
        }
        for listed in &reading.listings {
            for (problem, detail) in problems_of(listed, reading, own_endpoint.as_deref(), endpoints) {
                findings.push(Finding::new(problem, source, Some(&listed.entry.name), detail));
            }
        }
    }
    findings
}

/// Each problem of one record, with its detail.
fn problems_of(
    listed: &Listed,
    reading: &Reading,
    own_endpoint: Option<&str>,
    endpoints: &[Live],
) -> Vec<(Problem, String)> {
    let mut problems = listed.problems.clone();
    // A repository that was only reached through another listing need not have the topic.
    if reading.source.contents() == Contents::Repositories && !reading.is_expected {
        problems.retain(|(problem, _)| *problem != Problem::Untagged);
    }
    if reading.source.contents().has_mcp_endpoints() {
        problems.extend(mismatches::find(reading.source, listed, own_endpoint, endpoints));
    }
    problems
}

/// Such as `mcp-registry and docker`.
fn sources_naming(repository: &str, readings: &[Reading]) -> String {
    let names_it =
        |listed: &Listed| listed.entry.repository.as_deref().and_then(github_name).as_deref() == Some(repository);
    let naming = readings.iter().filter(|reading| reading.listings.iter().any(names_it));
    let sources: Vec<_> = naming.map(|reading| reading.source.as_str()).collect();
    sources.join(" and ")
}
