//! Everything that a release says about one endpoint, for `show`. It reads only files whose hashes were checked.

use std::{path::Path, sync::Arc};

use census_kinds::{Evidence, Outcome, ReplayError, Replayer};
use census_model::{
    endpoint::{UnusableUrl, identify},
    evidence::{Attempt, RobotsRead},
    files::{self, Packs, read_rows},
    frame::{FramedEndpoint, Listing},
    layout,
    plan::{Excluded, Exclusion, Planned},
    text::one_line,
};
use census_protocol::Finding;
use census_toolset::Tool;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Error, documents, evidence::EvidenceFiles, rows::Outcomes, verified::UnalteredRelease};

/// How many other endpoints of the same host an error suggests.
const MAX_SUGGESTIONS: usize = 10;

#[derive(Debug, thiserror::Error)]
pub enum ExplainError {
    #[error("{}: {why}", one_line(url, 100))]
    NotAnEndpoint { url: String, why: UnusableUrl },
    #[error("this release does not have {endpoint}; this copy lacks the frame, which would say whether it was listed")]
    NoFrame { endpoint: String },
    #[error("this release does not have {endpoint}; no source listed its host")]
    UnknownHost { endpoint: String },
    #[error("this release does not have {endpoint}; on that host it has:\n  {}", same_host.join("\n  "))]
    UnknownEndpoint { endpoint: String, same_host: Vec<String> },
    #[error("this copy has no evidence for it; with the publisher's, pass --evidence DIR")]
    NoEvidence,
    #[error("its tools were not read whole; leave out --tools to see why")]
    NoWholeList,
    #[error(transparent)]
    Replay(ReplayError),
}

#[derive(Serialize, JsonSchema)]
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

/// `url` is the endpoint, with or without its scheme. In kinds other than `remote` it may be a listed name.
pub fn explain(release: &UnalteredRelease, url: &str) -> Result<Explanation, Error> {
    require_rows(release)?;
    let chain = release.chain();
    let disclosed = release.disclosed();
    let root = &chain.root;
    let record = &chain.newest().record;
    let (endpoint, listings) = find_endpoint(root, url)?;
    let row = find_row(Outcomes::of(root, record)?, |outcome| outcome.endpoint() == endpoint)?;
    let excluded = find_row(read_rows::<Excluded>(&root.join(layout::EXCLUDED))?, |row| row.endpoint == endpoint)?;
    let evidence = match row {
        Some(_) => find_evidence(EvidenceFiles { root, disclosed, record, packs: &Packs::of(root) }, &endpoint)?,
        None => EndpointEvidence::default(),
    };
    Ok(Explanation {
        citation: format!("{} Endpoint {endpoint}.", documents::citation(chain.newest(), None)),
        endpoint,
        listings,
        row,
        excluded: excluded.map(|row| row.reason),
        attempts: evidence.attempts,
        robots: evidence.robots,
    })
}

/// The tools that the deciding attempt read, as a `tools/list` result.
pub fn tool_list(release: &UnalteredRelease, explanation: &Explanation) -> Result<String, Error> {
    let chain = release.chain();
    let disclosed = release.disclosed();
    let planned = find_planned(&chain.root, &explanation.endpoint)?.ok_or(ExplainError::NoEvidence)?;
    let attempt = explanation.attempts.last().ok_or(ExplainError::NoEvidence)?;
    // After a regrade, the evidence may hold a list that the row does not rest on.
    if explanation.row.as_ref().is_some_and(|row| row.skip().is_some()) {
        return Err(ExplainError::NoWholeList.into());
    }
    let record = &chain.newest().record;
    let evidence = EvidenceFiles { root: &chain.root, disclosed, record, packs: &Packs::of(&chain.root) };
    let invocations = evidence.invocations(chain.gathered_under()?)?.under(record.rules()?.method);

    let mut replayer = Replayer::new(&invocations);
    for read in &explanation.robots {
        replayer.learn(read.clone());
    }
    let (_, finding) = replayer.examine(&planned, attempt).map_err(ExplainError::Replay)?;
    let tools = finding.as_ref().and_then(Finding::whole_list).ok_or(ExplainError::NoWholeList)?;
    let tools = tools.iter().map(Tool::text).collect::<Vec<_>>().join(",");
    Ok(format!("{{\"tools\":[{tools}]}}"))
}

/// The rows that `is_wanted` picks by their endpoints. Each has what its conversation found, if the evidence is at hand.
pub fn rows_with_findings(
    release: &UnalteredRelease,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Vec<(Outcome, Option<Finding>)>, Error> {
    require_rows(release)?;
    let chain = release.chain();
    let (root, record) = (&chain.root, &chain.newest().record);
    let mut rows = Vec::new();
    for outcome in Outcomes::of(root, record)? {
        let outcome = outcome?;
        if is_wanted(outcome.endpoint()) {
            rows.push((outcome, None));
        }
    }
    let evidence = EvidenceFiles { root, disclosed: release.disclosed(), record, packs: &Packs::of(root) };
    if rows.is_empty() || !evidence.are_all_present() {
        return Ok(rows);
    }

    let mut plan = read_rows::<Planned>(&root.join(layout::PLAN))?.collect::<files::Result<Vec<_>>>()?;
    plan.retain(|planned| is_wanted(&planned.endpoint));
    let endpoints: Vec<_> = plan.iter().map(|planned| planned.endpoint.as_str()).collect();
    let invocations = evidence.invocations(chain.gathered_under()?)?.under(record.rules()?.method);
    let mut replayer = Replayer::new(&invocations);
    let mut attempts = Vec::new();
    for path in evidence.paths(layout::ATTEMPTS) {
        let (found, reads) = Evidence::of(evidence.lines(&path)?)?.of_endpoints(&endpoints)?;
        attempts.extend(found);
        for read in reads {
            replayer.learn(read);
        }
    }
    for ((outcome, finding), planned) in rows.iter_mut().zip(&plan) {
        if let Some(last) = attempts.iter().rfind(|attempt| attempt.endpoint == outcome.endpoint())
            && outcome.row().is_some()
        {
            *finding = replayer.examine(planned, last).map_err(ExplainError::Replay)?.1;
        }
    }
    Ok(rows)
}

/// A partial copy may lack its frame and its evidence, but none of the other files that are read here.
fn require_rows(release: &UnalteredRelease) -> Result<(), Error> {
    let chain = release.chain();
    let rows_under = &chain.newest().record.rows_under;
    release.require(layout::PLAN)?;
    release.require(layout::EXCLUDED)?;
    release.require(&format!("{rows_under}{}", layout::RESULTS))?;
    release.require(&format!("{rows_under}{}", layout::NOT_ATTEMPTED))?;
    if chain.root.join(layout::ENDPOINTS).exists() {
        release.require(layout::ENDPOINTS)?;
    }
    Ok(())
}

fn find_row<T>(
    rows: impl Iterator<Item = files::Result<T>>,
    is_wanted: impl Fn(&T) -> bool,
) -> files::Result<Option<T>> {
    for row in rows {
        let row = row?;
        if is_wanted(&row) {
            return Ok(Some(row));
        }
    }
    Ok(None)
}

fn find_planned(root: &Path, endpoint: &str) -> files::Result<Option<Planned>> {
    find_row(read_rows::<Planned>(&root.join(layout::PLAN))?, |row| row.endpoint == endpoint)
}

/// The endpoint as the release spells it, and its listings.
pub(crate) fn find_endpoint(root: &Path, url: &str) -> Result<(String, Vec<Listing>), Error> {
    let with_scheme = if url.contains("://") { url.to_owned() } else { format!("https://{url}") };
    let wanted = identify(&with_scheme);
    let frame = root.join(layout::ENDPOINTS);
    let mut same_host = Vec::new();
    // A site serves its older releases without their frames.
    if frame.exists() {
        for framed in read_rows::<FramedEndpoint>(&frame)? {
            let framed = framed?;
            if has_name(&framed, url) || wanted.as_ref().is_ok_and(|wanted| framed.endpoint == wanted.endpoint) {
                return Ok((framed.endpoint, framed.listings));
            }
            if same_host.len() < MAX_SUGGESTIONS && wanted.as_ref().is_ok_and(|wanted| framed.host == wanted.host) {
                same_host.push(framed.endpoint);
            }
        }
    }
    let endpoint = match wanted {
        Ok(wanted) => wanted.endpoint,
        Err(why) => return Err(ExplainError::NotAnEndpoint { url: url.to_owned(), why }.into()),
    };
    // An endpoint of the control cohort may be in the plan although no source lists it.
    if find_planned(root, &endpoint)?.is_some() {
        return Ok((endpoint, Vec::new()));
    }
    let error = if !frame.exists() {
        ExplainError::NoFrame { endpoint }
    } else if same_host.is_empty() {
        ExplainError::UnknownHost { endpoint }
    } else {
        ExplainError::UnknownEndpoint { endpoint, same_host }
    };
    Err(error.into())
}

/// Only what has a subject, such as a package or a Space, can be asked for by name.
fn has_name(framed: &FramedEndpoint, name: &str) -> bool {
    framed.subject.is_some() && (framed.endpoint == name || framed.listings.iter().any(|listing| listing.name == name))
}

#[derive(Default)]
struct EndpointEvidence {
    attempts: Vec<Attempt>,
    robots: Vec<Arc<RobotsRead>>,
}

/// An endpoint's attempts stand together in one file.
fn find_evidence(files: EvidenceFiles<'_>, endpoint: &str) -> files::Result<EndpointEvidence> {
    for path in files.paths(layout::ATTEMPTS).iter().filter(|path| path.exists()) {
        let (attempts, robots) = Evidence::of(files.lines(path)?)?.of_endpoints(&[endpoint])?;
        if !attempts.is_empty() {
            return Ok(EndpointEvidence { attempts, robots });
        }
    }
    Ok(EndpointEvidence::default())
}
