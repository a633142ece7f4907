//! Writes the probe's files from its ledger. The journal stays, so that the probe can go on later.

use std::{
    collections::HashSet,
    fs::File,
    io::{BufWriter, Write},
    path::Path,
};

use census_kinds::Tally;
use census_model::{
    METHOD_VERSION,
    evidence::{Format, ProbeEvent, Shard},
    figures::{ProbeSchema, ProbeSummary},
    files::{self, At, FileEntry, Hashed, Lines, MAX_EVENT_BYTES},
    layout,
    plan::PlanSummary,
    row::Outcome,
    run::{Finished, Previous, Run, Stage},
};

use super::ledger::Ledger;
use crate::{
    Error,
    journal::{self, Place},
};

/// An evidence file ends after the endpoint that takes it past this size, unpacked.
const EVIDENCE_FILE_BYTES: u64 = 32 << 20;

pub(super) fn seal(
    run: &Run,
    ledger: &Ledger,
    plan: &Finished<PlanSummary>,
    shard: Option<Shard>,
) -> Result<ProbeSummary, Error> {
    if ledger.invocations.all().windows(2).any(|pair| pair[0].conformance != pair[1].conformance) {
        return Err(Error::Input(
            "only some shards were probed with --conformance; probe all of them alike".to_owned(),
        ));
    }
    if ledger.invocations.all().windows(2).any(|pair| pair[0].sandbox.is_some() != pair[1].sandbox.is_some()) {
        return Err(Error::Input(
            "only some shards were probed with --run-packages; probe all of them alike".to_owned(),
        ));
    }
    let outcomes = || ledger.standings.iter().flatten().map(|standing| &standing.outcome);
    let is_measured = |outcome: &&Outcome| outcome.skip().is_none();
    let mut staging = run.stage(Stage::Probe)?;
    let mut evidence = vec![(layout::INVOCATIONS.to_owned(), ledger.general.clone())];
    evidence.extend(
        attempt_files(ledger)
            .into_iter()
            .zip(1..)
            .map(|(places, n)| (format!("{}{n:05}.jsonl.gz", layout::ATTEMPTS), places)),
    );
    let paths: Vec<_> = evidence.iter().map(|(name, _)| staging.path(name)).collect();
    let written = std::thread::scope(|scope| {
        let copying =
            scope.spawn(|| evidence.iter().zip(&paths).map(|((_, places), path)| copy(ledger, places, path)).collect());
        staging.add_rows(layout::RESULTS, outcomes().filter(is_measured))?;
        staging.add_rows(layout::NOT_ATTEMPTED, outcomes().filter(|outcome| !is_measured(outcome)))?;
        let copied: files::Result<Vec<_>> = copying.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        copied
    })?;
    for ((name, _), entry) in evidence.iter().zip(written) {
        staging.add(name, |_| Ok(entry))?;
    }
    let mut tally = Tally::of(ledger.kind);
    outcomes().for_each(|outcome| tally.add(outcome));
    let summary = ProbeSummary {
        schema: ProbeSchema::V1,
        kind: plan.summary.kind,
        method_version: METHOD_VERSION,
        plan_sha256: plan.sha256,
        shard,
        measured: tally.finish(ledger.invocations.conditions()),
        files: staging.manifest(),
    };
    staging.commit(&summary, Previous::Discard)?;
    Ok(summary)
}

/// Sorted by host and then rank. A robots.txt stands once for each host and file, before its first use.
fn attempt_files(ledger: &Ledger) -> Vec<Vec<Place>> {
    let host = |index: u32| &ledger.plan[index as usize].host;
    let mut filed = ledger.filed.clone();
    filed.sort_by_key(|filed| (host(filed.index), filed.index));
    let (mut files, mut bytes): (Vec<Vec<Place>>, u64) = (Vec::new(), EVIDENCE_FILE_BYTES);
    for of_host in filed.chunk_by(|a, b| host(a.index) == host(b.index)) {
        let mut seen = HashSet::new();
        for of_endpoint in of_host.chunk_by(|a, b| a.index == b.index) {
            if bytes >= EVIDENCE_FILE_BYTES {
                files.push(Vec::new());
                (bytes, seen) = (0, HashSet::new());
            }
            let places: Vec<_> =
                of_endpoint.iter().map(|filed| filed.place).filter(|place| seen.insert(*place)).collect();
            bytes += places.iter().map(|place| u64::from(place.unpacked)).sum::<u64>();
            files.last_mut().into_iter().for_each(|file| file.extend(&places));
        }
    }
    files
}

fn copy(ledger: &Ledger, places: &[Place], path: &Path) -> files::Result<FileEntry> {
    files::make_parent(path)?;
    let mut file = Hashed::new(BufWriter::with_capacity(1 << 16, File::create(path).at(path)?));
    file.write_all(&journal::pack(&ProbeEvent::Format(Format::of(ledger.kind))).at(path)?.0).at(path)?;
    for place in places {
        file.write_all(&ledger.journal.member(*place)?).at(path)?;
    }
    let (mut file, stored) = file.finish();
    file.flush().and_then(|()| file.get_ref().sync_all()).at(path)?;
    Lines::open(path, MAX_EVENT_BYTES)?.measure(stored)
}
