//! What is derived from a release's files. Publishing, correcting and verifying all derive it here.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
    thread,
};

use census_kinds::{Evidence, Fidelity, History, Invocations, ListWatcher};
use census_model::{
    Kind,
    endpoint::is_within,
    files::{self, FileError, RelativePath, read_rows},
    frame::FramedEndpoint,
    layout,
    plan::{Cohort, Planned},
    record::{OwnEntries, Record},
    row::{NotAttempted, Outcome, Row},
    sibling::SiblingRow,
};
use serde::Deserialize as _;
use serde_json::Value;

/// Each thread may hold one very large line of evidence.
const MOST_THREADS: usize = 4;

/// `work` on each item, on several threads. Results keep the order of the items.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let queue = Mutex::new(items.iter().enumerate());
    let results = Mutex::new(Vec::new());
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS) {
            scope.spawn(|| {
                while let Some((index, item)) = next() {
                    let result = work(item);
                    results.lock().unwrap_or_else(PoisonError::into_inner).push((index, result));
                }
            });
        }
    });
    let mut results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Where a record keeps a file of `probe/` or `data/`.
pub(crate) fn row_file(root: &Path, record: &Record, name: &str) -> files::Result<PathBuf> {
    record
        .row_file(name)
        .map(|path| path.under(root))
        .map_err(|why| FileError::invalid(&record.record_version.record_path().under(root), why))
}

/// A record's measured and unattempted rows together, in rank order if each file is.
pub(crate) fn outcomes(
    root: &Path,
    record: &Record,
) -> files::Result<impl Iterator<Item = files::Result<Outcome>> + use<>> {
    outcomes_in(record.kind, &row_file(root, record, layout::RESULTS)?, &row_file(root, record, layout::NOT_ATTEMPTED)?)
}

pub(crate) fn outcomes_in(
    kind: Kind,
    results: &Path,
    not_attempted: &Path,
) -> files::Result<impl Iterator<Item = files::Result<Outcome>> + use<>> {
    let path = results.to_owned();
    let measured: Box<dyn Iterator<Item = _>> = match kind {
        Kind::Remote => Box::new(read_rows::<Box<Row>>(results)?.map(|row| row.map(Outcome::Measured))),
        _ => Box::new(read_rows(results)?.map(move |row| sibling_row(kind, &row?, &path).map(Outcome::Sibling))),
    };
    let mut measured = measured.peekable();
    let mut skipped = read_rows::<NotAttempted>(not_attempted)?.map(|row| row.map(Outcome::NotAttempted)).peekable();
    let rank = |next: Option<&files::Result<Outcome>>| {
        next.map_or(u64::MAX, |row| row.as_ref().map_or(0, |row| row.rank().into()))
    };
    Ok(std::iter::from_fn(
        move || if rank(measured.peek()) <= rank(skipped.peek()) { measured.next() } else { skipped.next() },
    ))
}

/// Fails on a member that the row's format lacks, since nothing would check it.
fn sibling_row(kind: Kind, stated: &Value, path: &Path) -> files::Result<Box<SiblingRow>> {
    let row = SiblingRow::deserialize(stated).map_err(|why| FileError::invalid(path, why))?;
    if row.detail.kind() != kind || serde_json::to_value(&row).ok().as_ref() != Some(stated) {
        return Err(FileError::invalid(path, format!("rank {} is not exactly a row of the kind {kind}", row.rank)));
    }
    Ok(row.into())
}

/// The fields in which two rows differ.
pub(crate) fn changed_fields(before: &Outcome, after: &Outcome) -> Vec<String> {
    let [before, after] = [before, after].map(|row| serde_json::to_value(row).unwrap_or_default());
    let names = [&before, &after].into_iter().filter_map(|row| row.as_object()).flat_map(|row| row.keys());
    let changed: std::collections::BTreeSet<_> = names.filter(|name| before[name] != after[name]).cloned().collect();
    changed.into_iter().collect()
}

/// Counts the publisher's own endpoints among the rows of the current cohort.
pub(crate) struct OwnTally {
    endpoints: HashSet<String>,
    figures: OwnEntries,
}

impl OwnTally {
    pub fn new(root: &Path, domains: &[String], namespaces: &[String]) -> files::Result<Self> {
        let is_in_namespace = |name: &str| {
            let namespace = name.split_once('/').map_or("", |(namespace, _)| namespace).to_lowercase();
            namespaces.iter().any(|own| {
                namespace.strip_prefix(&own.to_lowercase()).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
            })
        };
        let mut endpoints = HashSet::new();
        if !(domains.is_empty() && namespaces.is_empty()) {
            for framed in read_rows::<FramedEndpoint>(&root.join(layout::ENDPOINTS))? {
                let FramedEndpoint { endpoint, host, listings, .. } = framed?;
                let is_on_domain =
                    host.is_some_and(|host| domains.iter().any(|own| is_within(&host, &own.to_lowercase())));
                endpoints.extend(
                    (is_on_domain || listings.iter().any(|listing| is_in_namespace(&listing.name))).then_some(endpoint),
                );
            }
        }
        Ok(Self {
            endpoints,
            figures: OwnEntries { domains: domains.to_vec(), namespaces: namespaces.to_vec(), ..OwnEntries::default() },
        })
    }

    pub fn add(&mut self, outcome: &Outcome) {
        if Cohort::is_current(outcome.cohort()) && self.endpoints.contains(outcome.endpoint()) {
            self.figures.planned += 1;
            if let Some(state) = outcome.state() {
                *self.figures.states.entry(state).or_default() += 1;
            }
        }
    }

    pub fn finish(self) -> OwnEntries {
        self.figures
    }
}

/// The disclosed folder may be a run folder, or the `evidence` folder of one.
pub(crate) fn locate_disclosed(root: &Path, disclosed: Option<&Path>, name: &RelativePath) -> PathBuf {
    match disclosed {
        Some(folder) if folder.join(layout::EVIDENCE).is_dir() => name.under(folder),
        Some(folder) => folder.join(name.as_str().trim_start_matches(layout::EVIDENCE)),
        None => name.under(root),
    }
}

/// Finds a record's evidence: in the release, or in a folder that was disclosed later.
#[derive(Clone, Copy)]
pub(crate) struct Archive<'a> {
    pub root: &'a Path,
    pub disclosed: Option<&'a Path>,
    pub record: &'a Record,
}

impl Archive<'_> {
    fn locate(&self, name: &RelativePath) -> PathBuf {
        locate_disclosed(self.root, self.disclosed.filter(|_| self.record.withheld_files.contains_key(name)), name)
    }

    pub fn files(&self, prefix: &str) -> Vec<PathBuf> {
        let names = self.record.published_files.keys().chain(self.record.withheld_files.keys());
        names.filter(|name| name.as_str().starts_with(prefix)).map(|name| self.locate(name)).collect()
    }

    pub fn is_at_hand(&self) -> bool {
        self.files(layout::EVIDENCE).iter().all(|path| path.exists())
    }

    pub fn invocations(&self) -> files::Result<Invocations> {
        let missing = || FileError::invalid(&self.root.join(layout::INVOCATIONS), "the record does not list it");
        Evidence::open(self.files(layout::INVOCATIONS).first().ok_or_else(missing)?)?.invocations()
    }

    /// Replays every attempt, and gives what `keep` makes of each endpoint's outcome, in rank order.
    pub fn replay<T: Send>(
        &self,
        plan: &[Planned],
        invocations: &Invocations,
        fidelity: Fidelity,
        watcher: Option<ListWatcher<'_>>,
        keep: impl Fn(Outcome) -> T + Sync,
    ) -> files::Result<Vec<T>> {
        let files = self.files(layout::ATTEMPTS);
        let slots = Mutex::new(plan.iter().map(|_| None).collect::<Vec<Option<T>>>());
        let replayed = in_parallel(&files, |path| {
            History::new(invocations, fidelity).watched_by(watcher).replay_file(path, plan, |outcome| {
                let index = outcome.rank() as usize - 1;
                let kept = keep(outcome);
                slots.lock().unwrap_or_else(PoisonError::into_inner)[index].replace(kept).is_none()
            })
        });
        replayed.into_iter().collect::<files::Result<()>>()?;
        let absent = |planned: &Planned| {
            FileError::invalid(&self.root.join(layout::EVIDENCE), format!("it has no attempt at {}", planned.endpoint))
        };
        slots
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
            .into_iter()
            .zip(plan)
            .map(|(slot, planned)| slot.ok_or_else(|| absent(planned)))
            .collect()
    }
}
