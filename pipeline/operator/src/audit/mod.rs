//! `audit`: how the servers in a client's config stand in a census. It makes no request and starts no command.

mod report;
mod subject;

use std::collections::{BTreeMap, BTreeSet};

use census_catalogue::user_files::ConfiguredServer;
use census_contract::{
    diff::{Change, Class},
    gate::{Policy, judge},
    snapshot::Server,
};
use census_kinds::{
    AnyKind, AnyRow, Outcome,
    packages::{self, Packages},
    remote::Remote,
};
use census_model::{Timestamp, row::State};
use census_protocol::Finding;
use census_release::{
    explain::rows_with_findings,
    verified::{UnalteredRelease, Unverified},
};
pub use report::{Audit, AuditSchema, Audited, Consulted, Standing};
use subject::Subject;

use crate::direct::contract_of;

const OLD_AFTER_DAYS: u64 = 30;

#[derive(Debug, thiserror::Error)]
pub enum AuditError {
    #[error(transparent)]
    Release(#[from] census_release::Error),
    #[error("{0} is a census of the kind {1}; `audit` takes those of remote servers and of packages")]
    WrongKind(String, AnyKind),
}

/// What one release has of one server.
struct Sighting<'a> {
    release: &'a Consulted,
    outcome: &'a Outcome,
    finding: Option<&'a Finding>,
}

impl Sighting<'_> {
    fn contract(&self) -> Option<Server> {
        self.finding.filter(|finding| finding.whole_list().is_some()).map(contract_of)
    }
}

pub fn audit(
    config: &[ConfiguredServer],
    mut releases: Vec<UnalteredRelease>,
    lock: Option<&[Server]>,
    fail_on: Class,
    now: Timestamp,
) -> Result<Audit, AuditError> {
    releases.sort_by_key(|release| std::cmp::Reverse(release.chain().window().map(|window| window.finished)));
    let consulted = releases.iter().map(|release| consult(release, now)).collect::<Result<Vec<_>, _>>()?;
    let enabled: Vec<_> =
        config.iter().filter(|server| !server.is_disabled).map(|server| (&server.name, Subject::of(server))).collect();
    let mut rows = Vec::new();
    for release in &releases {
        rows.push(rows_with_findings(release, |endpoint| enabled.iter().any(|(_, subject)| subject.is(endpoint)))?);
    }

    let mut servers = Vec::new();
    let mut tool_names: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (name, subject) in &enabled {
        let sightings: Vec<_> =
            consulted.iter().zip(&rows).filter_map(|(release, rows)| sighting(subject, release, rows)).collect();
        let approved = lock.and_then(|lock| approved_in(lock, name, subject));
        let mut server = standing_of(name, subject, &sightings);
        add_changes(&mut server, &sightings, approved, lock.is_some());
        let seen = sightings.iter().find_map(Sighting::contract);
        let tools = seen.as_ref().or(approved).into_iter().flat_map(|server| &server.tools);
        for tool in tools.map(|tool| tool.name().to_owned()).collect::<BTreeSet<_>>() {
            tool_names.entry(tool).or_default().push(server.name.clone());
        }
        servers.push(server);
    }
    tool_names.retain(|_, servers| servers.len() > 1);
    let fails = |server: &Audited| {
        server.standing == Standing::Failing || server.changes.iter().any(|change| change.class >= fail_on)
    };
    Ok(Audit {
        schema: AuditSchema::V1,
        passed: !servers.iter().any(fails),
        fail_on,
        tokens: servers.iter().filter_map(|server| server.tokens).map(u64::from).sum(),
        shared_tool_names: tool_names,
        servers,
        releases: consulted,
    })
}

fn consult(release: &UnalteredRelease, now: Timestamp) -> Result<Consulted, AuditError> {
    let chain = release.chain();
    let record = &chain.newest().record;
    if chain.is_withdrawn() {
        return Err(census_release::Error::from(Unverified {
            release: chain.root.clone(),
            problem: "its publisher has withdrawn it".to_owned(),
        })
        .into());
    }
    if ![AnyKind::of(&Remote), AnyKind::of(&Packages)].contains(&record.kind) {
        return Err(AuditError::WrongKind(record.id.to_string(), record.kind));
    }
    let finished = chain.window().map(|window| window.finished);
    let age_days = finished.map_or(0, |finished| now.since(finished).as_secs() / 86_400);
    Ok(Consulted {
        id: record.id.clone(),
        kind: record.kind,
        record_sha256: chain.newest().sha256,
        did: record.did.clone(),
        is_signer_confirmed: release.unconfirmed_signer().is_none(),
        lab_data: record.lab_data,
        finished,
        age_days,
        is_old: age_days > OLD_AFTER_DAYS,
    })
}

/// Of several versions of a package, the one with no version was the latest, and otherwise the highest is.
fn sighting<'a>(
    subject: &Subject,
    release: &'a Consulted,
    rows: &'a [(Outcome, Option<Finding>)],
) -> Option<Sighting<'a>> {
    let version = |outcome: &Outcome| -> Vec<u64> {
        match outcome.endpoint().rsplit_once('@').filter(|(name, _)| !name.ends_with(':')) {
            Some((_, version)) => version.split('.').map_while(|number| number.parse().ok()).collect(),
            None => vec![u64::MAX],
        }
    };
    let (outcome, finding) = rows
        .iter()
        .filter(|(outcome, _)| subject.is(outcome.endpoint()))
        .max_by_key(|(outcome, _)| version(outcome))?;
    Some(Sighting { release, outcome, finding: finding.as_ref() })
}

/// A lock file of one URL has no name for it.
fn approved_in<'a>(lock: &'a [Server], name: &str, subject: &Subject) -> Option<&'a Server> {
    let is_it = |server: &&Server| server.name.as_deref().map_or_else(|| subject.is(&server.target), |own| own == name);
    lock.iter().find(is_it).filter(|server| !server.needs_login)
}

/// `sightings` are newest first.
fn standing_of(name: &str, subject: &Subject, sightings: &[Sighting<'_>]) -> Audited {
    let newest = sightings.iter().find(|sighting| sighting.outcome.row().is_some()).or(sightings.first());
    let row = newest.and_then(|sighting| sighting.outcome.row());
    let (n_tools, tokens) = match row.map(|row| (row.fields::<Remote>(), row.served())) {
        Some((Some(remote), _)) => (remote.n_tools, remote.tool_tokens),
        Some((None, Some(served))) => (served.n_tools, served.tool_tokens),
        _ => (None, None),
    };
    let mut notes = Vec::new();
    match subject {
        Subject::Endpoint { identity: None, .. } => {
            notes.push("its URL has a variable that is not set, or is no URL".to_owned())
        }
        Subject::Endpoint { has_query: true, .. } if row.is_some() => {
            notes.push("the census asked it without your query".to_owned())
        }
        Subject::Other => notes.push("it is neither a URL nor a package that npx or uvx starts".to_owned()),
        _ => {}
    }
    Audited {
        name: name.to_owned(),

        endpoint: newest
            .map(|sighting| sighting.outcome.endpoint().to_owned())
            .filter(|_| matches!(subject, Subject::Package { .. }))
            .or_else(|| subject.shown()),
        standing: match (newest, row) {
            (_, Some(row)) => standing(row),
            (Some(_), None) => Standing::NotJudged,
            (None, None) => Standing::Unknown,
        },
        state: row.map(|row| row.status().state.to_string()),
        reason: newest.and_then(|sighting| sighting.outcome.reason()).map(|reason| reason.to_string()),
        release: newest.map(|sighting| sighting.release.id.clone()),
        seen_at: row.map(|row| row.status().window.finished),
        n_tools,
        tokens,
        verdict: None,
        changes: Vec::new(),
        changes_between_releases: Vec::new(),
        notes,
    }
}

fn standing(row: &AnyRow) -> Standing {
    use packages::State::{HandshakeFailed, InstallFailed, NeedsCredentials, Runs, StartFailed, ToolsFailed};
    if let Some(remote) = row.fields::<Remote>() {
        return match remote.state {
            State::Responded => Standing::Answers,
            State::AuthRequired => Standing::NeedsLogin,
            _ => Standing::Failing,
        };
    }
    match row.fields::<Packages>().map(|package| package.state) {
        Some(Runs | ToolsFailed) => Standing::Answers,
        Some(NeedsCredentials) => Standing::NeedsLogin,
        Some(InstallFailed | StartFailed | HandshakeFailed) => Standing::Failing,
        _ => Standing::NotJudged,
    }
}

fn add_changes(server: &mut Audited, sightings: &[Sighting<'_>], approved: Option<&Server>, has_lock: bool) {
    let mut sightings = sightings.iter().skip_while(|sighting| Some(&sighting.release.id) != server.release.as_ref());
    let Some(seen) = sightings.next().and_then(Sighting::contract) else {
        if server.standing == Standing::Answers && approved.is_some() {
            server.notes.push(
                "the release does not have its whole list, or withholds its evidence, so nothing was compared"
                    .to_owned(),
            );
        }
        return;
    };
    if let Some(oldest) = sightings.filter_map(Sighting::contract).last() {
        server.changes_between_releases = changes(oldest, seen.clone());
    }
    match approved {
        Some(approved) => {
            server.changes = changes(Server { name: None, ..approved.clone() }, seen);
            server.verdict = Some(server.changes.first().map_or("unchanged", |worst| worst.class.as_str()).to_owned());
        }
        None if has_lock => server.notes.push("the lock file pins nothing of it".to_owned()),
        None => {}
    }
}

/// The worst first.
fn changes(old: Server, new: Server) -> Vec<Change> {
    let policy = Policy { fail_on: Class::Breaking, accepted: BTreeSet::new(), calls: None, clients: Vec::new() };
    let report = judge(&[old], &[new], &policy).expect("two servers with no names are a pair");
    report.changes.into_iter().map(|judged| judged.change).collect()
}
