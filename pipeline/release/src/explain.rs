//! Everything that a release says about one endpoint.

use std::{
    path::Path,
    sync::{Arc, OnceLock},
};

use census_kinds::{Evidence, Replayer};
use census_model::{
    endpoint::identify,
    evidence::{Attempt, RobotsRead},
    files::{self, read_rows},
    frame::{FramedEndpoint, Listing},
    layout,
    plan::{Excluded, Exclusion, Planned},
    row::Outcome,
    text::one_line,
};
use census_toolset::Tool;
use serde::Serialize;

use crate::{
    Chain, Error,
    derive::{Archive, outcomes},
    documents,
    error::refuse,
};

#[derive(Serialize)]
pub struct Explanation {
    pub endpoint: String,
    pub listings: Vec<Listing>,
    /// Null if the plan left the endpoint out.
    pub row: Option<Outcome>,
    pub excluded: Option<Exclusion>,
    /// Oldest first; the last decides. Empty without the evidence.
    pub attempts: Vec<Attempt>,
    /// The readings of robots.txt that the attempts cite.
    pub robots: Vec<Arc<RobotsRead>>,
    pub citation: String,
}

pub fn explain(chain: &Chain, url: &str, disclosed: Option<&Path>) -> Result<Explanation, Error> {
    let root = &chain.root;
    let record = &chain.newest().record;
    let (endpoint, listings) = find_endpoint(root, url)?;
    let row = find(outcomes(root, record)?, |outcome| outcome.endpoint() == endpoint)?;
    let excluded =
        find(read_rows::<Excluded>(&root.join(layout::EXCLUDED))?, |excluded| excluded.endpoint == endpoint)?;
    let citation = format!("{} Endpoint {endpoint}.", documents::citation(chain.newest()));
    let mut explanation = Explanation {
        endpoint,
        listings,
        row,
        excluded: excluded.map(|row| row.reason),
        attempts: Vec::new(),
        robots: Vec::new(),
        citation,
    };
    let files = Archive { root, disclosed, record }.files(layout::ATTEMPTS);
    for path in files.iter().filter(|path| path.exists() && explanation.row.is_some()).collect::<Vec<_>>() {
        if explanation.attempts.is_empty() {
            gather_attempts(path, &mut explanation)?;
        }
    }
    Ok(explanation)
}

/// The tools that the deciding attempt read, as a `tools/list` result.
pub fn tool_list(chain: &Chain, found: &Explanation, disclosed: Option<&Path>) -> Result<String, Error> {
    let planned = find(read_rows::<Planned>(&chain.root.join(layout::PLAN))?, |row| row.endpoint == found.endpoint)?;
    let Some((planned, attempt)) = planned.zip(found.attempts.last()) else {
        return refuse("this copy has no evidence for it; with the publisher's, pass --evidence DIR");
    };
    let invocations = Archive { root: &chain.root, disclosed, record: &chain.newest().record }.invocations()?;
    let list = OnceLock::new();
    let watcher = |_: &Planned, tools: Option<&[Tool]>| {
        _ = list.set(tools.map(|all| all.iter().map(Tool::text).collect::<Vec<_>>().join(",")))
    };
    let mut replayer = Replayer::new(&invocations, chain.fidelity());
    replayer.watcher = Some(&watcher);
    found.robots.iter().for_each(|read| replayer.learn(read.clone()));
    replayer.grade(&planned, attempt).or_else(|why| refuse(why.to_string()))?;
    match list.get() {
        Some(Some(tools)) => Ok(format!("{{\"tools\":[{tools}]}}")),
        _ => refuse("its tools were not read whole; leave out --tools to see why"),
    }
}

fn find<T>(
    mut rows: impl Iterator<Item = files::Result<T>>,
    is_wanted: impl Fn(&T) -> bool,
) -> files::Result<Option<T>> {
    rows.find(|row| row.as_ref().map_or(true, &is_wanted)).transpose()
}

fn find_endpoint(root: &Path, url: &str) -> Result<(String, Vec<Listing>), Error> {
    let with_scheme = if url.contains("://") { url.to_owned() } else { format!("https://{url}") };
    let identified = identify(&with_scheme);
    let mut neighbours = Vec::new();
    // A site serves its older releases without their frames.
    let frame = Some(root.join(layout::ENDPOINTS)).filter(|path| path.exists());
    for framed in frame.map(|path| read_rows::<FramedEndpoint>(&path)).transpose()?.into_iter().flatten() {
        let framed = framed?;
        let is_named =
            framed.subject.is_some() && (framed.endpoint == url || framed.listings.iter().any(|it| it.name == url));
        if is_named || identified.as_ref().is_ok_and(|wanted| framed.endpoint == wanted.endpoint) {
            return Ok((framed.endpoint, framed.listings));
        }
        let is_near = identified.as_ref().is_ok_and(|wanted| framed.host == wanted.host);
        neighbours.extend((is_near && neighbours.len() < 10).then_some(framed.endpoint));
    }
    let wanted = identified.or_else(|why| refuse(format!("{}: {why}", one_line(url, 100))))?;
    // No source need list an endpoint of the control cohort any longer.
    if find(read_rows::<Planned>(&root.join(layout::PLAN))?, |row| row.endpoint == wanted.endpoint)?.is_some() {
        return Ok((wanted.endpoint, Vec::new()));
    }
    let hint = if !root.join(layout::ENDPOINTS).exists() {
        "this copy lacks the frame, which would say whether it was listed".to_owned()
    } else if neighbours.is_empty() {
        "no source listed its host".to_owned()
    } else {
        format!("on that host it has:\n  {}", neighbours.join("\n  "))
    };
    refuse(format!("this release does not have {}; {hint}", wanted.endpoint))
}

fn gather_attempts(path: &Path, explanation: &mut Explanation) -> files::Result<()> {
    let host_of = |url: &str| identify(url).ok().and_then(|identity| identity.host);
    let mut file = Evidence::open(path)?;
    let host = host_of(&explanation.endpoint);
    let mut of_host = Vec::new();
    while let Some((attempt, reads)) = file.next_attempt()? {
        if !reads.is_empty() && host_of(&attempt.endpoint) == host {
            of_host.extend(reads);
        }
        if attempt.endpoint == explanation.endpoint {
            explanation.attempts.push(attempt);
        } else if !explanation.attempts.is_empty() {
            break;
        }
    }
    of_host.retain(|read| explanation.attempts.iter().flat_map(Attempt::cited_robots).any(|key| *key == read.key));
    explanation.robots = of_host;
    Ok(())
}
