//! Writes a probe's rows, evidence files and summary from its state. The journal stays, so that the probe can go on.
//!
//! Evidence files are put together from the journal's gzip members, so nothing is packed twice.

use std::{
    collections::HashSet,
    fs::File,
    io::{BufWriter, Write},
    panic::resume_unwind,
    path::Path,
};

use census_kinds::Tally;
use census_model::{
    evidence::{ProbeEvent, Shard},
    figures::{ProbeSchema, ProbeSummary},
    files::{self, At, FileEntry, Hashed, Lines, MAX_EVENT_BYTES},
    layout,
    plan::PlanSummary,
    run::{Finished, Previous, Run, SealedEvidence, Stage},
};

use super::state::ProbeState;
use crate::{
    Error,
    journal::{self, EventRef},
};

/// An evidence file ends after the endpoint that takes it past this size, unpacked.
const EVIDENCE_FILE_BYTES: u64 = 32 << 20;

struct EvidenceFile {
    name: String,
    events: Vec<EventRef>,
}

#[tracing::instrument(skip_all)]
pub(super) fn seal(
    run: &Run,
    state: &ProbeState,
    plan: &Finished<PlanSummary>,
    shard: Option<Shard>,
) -> Result<ProbeSummary, Error> {
    check_probed_alike(state)?;
    let outcomes = || state.endpoints.standings.iter().flatten().map(|standing| &standing.outcome);
    let mut staging = run.stage(Stage::Probe)?;
    let evidence = evidence_files(state);
    tracing::info!(evidence_files = evidence.len(), "writing the rows and the evidence");
    let paths: Vec<_> = evidence.iter().map(|file| staging.path(&file.name)).collect();
    let write_all_evidence = || -> files::Result<Vec<FileEntry>> {
        evidence.iter().zip(&paths).map(|(file, path)| write_evidence(state, &file.events, path)).collect()
    };
    let entries = std::thread::scope(|scope| {
        let writing_evidence = scope.spawn(write_all_evidence);
        staging.add_rows(layout::RESULTS, outcomes().filter(|outcome| outcome.skip().is_none()))?;
        staging.add_rows(layout::NOT_ATTEMPTED, outcomes().filter(|outcome| outcome.skip().is_some()))?;
        writing_evidence.join().unwrap_or_else(|panic| resume_unwind(panic))
    })?;
    for (file, entry) in evidence.iter().zip(entries) {
        staging.add(&file.name, |_| Ok(entry))?;
    }
    let mut tally = Tally::new(state.rules);
    for outcome in outcomes() {
        tally.add(outcome);
    }
    let summary = ProbeSummary {
        schema: ProbeSchema::V1,
        kind: plan.summary.kind.clone(),
        method_version: state.rules.method.version,
        plan_sha256: plan.sha256,
        shard,
        measured: tally.finish(state.invocations.conditions()),
        files: staging.manifest(),
    };
    // The journal holds all of a sound seal of this plan. Any other may be the only copy of what it observed.
    let previous = if run.probe().is_ok() { Previous::Discard } else { Previous::Keep };
    staging.commit(&summary, previous)?;
    SealedEvidence::open(run.root(), &summary)?.mark(&run.path(layout::PROBE_JOURNAL))?;
    Ok(summary)
}

/// One folder cannot mix these, but shards that are merged can.
fn check_probed_alike(state: &ProbeState) -> Result<(), Error> {
    let invocations = state.invocations.all();
    let refusal = |flag| Error::Input(format!("only some shards were probed with {flag}; probe all of them alike"));
    if invocations.windows(2).any(|pair| pair[0].conformance != pair[1].conformance) {
        return Err(refusal("--conformance"));
    }
    if invocations.windows(2).any(|pair| pair[0].inventory != pair[1].inventory) {
        return Err(refusal("--inventory"));
    }
    if invocations.windows(2).any(|pair| pair[0].sandbox.is_some() != pair[1].sandbox.is_some()) {
        return Err(refusal("--run-packages"));
    }
    Ok(())
}

fn evidence_files(state: &ProbeState) -> Vec<EvidenceFile> {
    let mut files = vec![EvidenceFile { name: layout::INVOCATIONS.to_owned(), events: state.general_events.clone() }];
    for (events, number) in split_attempts(state).into_iter().zip(1..) {
        files.push(EvidenceFile { name: format!("{}{number:05}.jsonl.gz", layout::ATTEMPTS), events });
    }
    files
}

/// The events of each file of attempts, sorted by host and then rank. A robots.txt stands once for each host and file,
/// before its first use, so that a file can be replayed as a stream.
fn split_attempts(state: &ProbeState) -> Vec<Vec<EventRef>> {
    let host = |index: u32| &state.plan[index as usize].host;
    let mut sorted = state.endpoints.events.clone();
    sorted.sort_by_key(|entry| (host(entry.index), entry.index));
    let mut files = Vec::new();
    let mut current = Vec::new();
    let mut current_bytes = 0;
    for of_host in sorted.chunk_by(|a, b| host(a.index) == host(b.index)) {
        let mut written = HashSet::new();
        for of_endpoint in of_host.chunk_by(|a, b| a.index == b.index) {
            for entry in of_endpoint {
                if written.insert(entry.event) {
                    current.push(entry.event);
                    current_bytes += u64::from(entry.event.unpacked_bytes);
                }
            }
            if current_bytes >= EVIDENCE_FILE_BYTES {
                files.push(std::mem::take(&mut current));
                current_bytes = 0;
                written.clear();
            }
        }
    }
    if !current.is_empty() {
        files.push(current);
    }
    files
}

fn write_evidence(state: &ProbeState, events: &[EventRef], path: &Path) -> files::Result<FileEntry> {
    files::make_parent(path)?;
    let mut file = Hashed::new(BufWriter::with_capacity(1 << 16, File::create(path).at(path)?));
    let format = journal::pack(&ProbeEvent::Format(state.rules.evidence_format())).at(path)?;
    file.write_all(&format.bytes).at(path)?;
    for event in events {
        file.write_all(&state.journal.member(*event)?).at(path)?;
    }
    let (mut file, stored) = file.finish();
    file.flush().at(path)?;
    file.get_ref().sync_all().at(path)?;
    Lines::open(path, MAX_EVENT_BYTES)?.measure(stored)
}
