//! Opens releases, puts them in order, verifies each, and compares it with the one before.

use std::{
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use census_kinds::ListWatcher;
use census_model::{
    Kind, TOOL_VERSION,
    figures::Window,
    layout,
    plan::{Cohort, Planned},
};
use census_release::{
    Chain,
    identity::DidDocument,
    verify::{self, CompareTable, Options, Report, Status},
};
use census_toolset::Tool;

use crate::{
    Error, Period, Release, Trend, TrendSchema,
    cohort::CohortFigures,
    concentration::Concentration,
    dated::{Dated, Declared, Lists},
    drift::Step,
    notes::notes,
    successors::Successors,
    turnover::Turnover,
    versions::new_versions,
};

/// What every release is verified with. See [`Options`].
#[derive(Default)]
pub struct Trust {
    pub did: Option<DidDocument>,
    pub signer: Option<String>,
    pub compare_table: Option<CompareTable>,
}

impl Trust {
    /// Fails unless the rows follow from the record that stands. Gives the steps that were not checked.
    pub fn verify_rows(&self, chain: &Chain, watcher: Option<ListWatcher<'_>>) -> Result<Vec<verify::Step>, Error> {
        let report = self.verify(&chain.root, Options { watcher, ..Options::default() })?;
        let not_checked: Vec<_> = report.with(Status::NotChecked).map(|step| step.name).collect();
        let is_same_record = report.subject.is_some_and(|subject| subject.sha256 == chain.newest().sha256);
        if !is_same_record || not_checked.contains(&verify::Step::Figures) {
            let problem = "its rows could not be checked against its newest record".to_owned();
            return Err(Error::Unverified { release: chain.root.clone(), problem });
        }
        Ok(not_checked)
    }

    /// Fails if any step does.
    pub fn verify(&self, release: &Path, options: Options<'_>) -> Result<Report, Error> {
        let trusted = self.did.clone();
        let signer = self.signer.clone();
        let compare_table = self.compare_table;
        let report = verify::verify(release, &Options { trusted, signer, compare_table, ..options })?;
        match report.first_problem() {
            Some(problem) => Err(Error::Unverified { release: release.to_owned(), problem }),
            None => Ok(report),
        }
    }
}

/// The trend of these releases, in whatever order they are given. `progress` is told of each before it is verified.
pub fn trend(releases: &[PathBuf], trust: &Trust, progress: &dyn Fn(&Path)) -> Result<Trend, Error> {
    trend_watched(releases, trust, progress, &|_, _| ())
}

/// `newest` sees the tool lists of the last release as it is replayed.
pub fn trend_watched(
    releases: &[PathBuf],
    trust: &Trust,
    progress: &dyn Fn(&Path),
    newest: ListWatcher<'_>,
) -> Result<Trend, Error> {
    let (mut all, mut windows): (Vec<Dated>, _) = (Vec::new(), Vec::new());
    // The rows come first, so that the one replay that verifying makes can keep just the lists that changed.
    for (window, chain) in in_order(releases, Kind::Remote)? {
        let mut dated = match Dated::read(&chain) {
            Ok(dated) => dated,
            Err(unreadable) => return trust.verify(&chain.root, Options::default()).and(Err(unreadable.into())),
        };
        all.last().into_iter().for_each(|earlier| dated.keep_names_of(earlier));
        all.push(dated);
        windows.push(window);
    }
    let mut releases = Vec::<Release>::new();
    let mut periods = Vec::new();
    let mut earlier_lists = None;
    for (index, (after, window)) in all.iter().zip(windows).enumerate() {
        progress(&after.chain.root);
        let neighbours = &all[index.saturating_sub(1)..all.len().min(index + 2)];
        let (not_checked, lists) = replay(after, neighbours, trust, (index + 1 == all.len()).then_some(newest))?;
        let record = after.record();
        if let Some(((before, older), earlier)) = all[..index].split_last().zip(releases.last()) {
            let both = Option::zip(earlier_lists.as_ref(), lists.as_ref()).map(Into::into);
            let (drift, changed) = Step { older, before, after, lists: both }.drift();
            let turnover = Turnover::between(&before.listings, &after.listings);
            periods.push(Period {
                from: earlier.id.clone(),
                to: record.id.clone(),
                seconds: window.started.since(earlier.window.started).as_secs(),
                same_method: earlier.method_version == record.method_version,
                drift,
                changed,
                successors: Successors::of(&turnover, before, after),
                turnover,
                new_versions: new_versions(before, &all[index..]),
            });
        }
        releases.push(Release {
            id: record.id.clone(),
            record_version: record.record_version,
            record_sha256: after.chain.newest().sha256,
            did: record.did.clone(),
            method_version: record.method_version,
            window,
            frame_read_state: record.frame.read_state,
            not_checked,
            cohorts: after.cohorts().map(|cohort| CohortFigures::of(after, lists.as_ref(), cohort)).collect(),
        });
        earlier_lists = lists;
    }
    let first = all.first().ok_or_else(|| Error::Refused("name at least one release".to_owned()))?.record();
    let concentration = [Cohort::Current, Cohort::Control].map(|cohort| Concentration::of(&periods, cohort));
    Ok(Trend {
        schema: TrendSchema::V1,
        tool_version: TOOL_VERSION,
        kind: first.kind,
        lab_data: first.lab_data,
        notes: notes(&all, &releases),
        releases,
        periods,
        concentration: concentration.into_iter().flatten().collect(),
    })
}

/// By the start of their probes. Refuses those that cannot stand in one trend.
pub fn in_order(releases: &[PathBuf], kind: Kind) -> Result<Vec<(Window, Chain)>, Error> {
    let mut all: Vec<(Window, Chain)> = Vec::new();
    for path in releases {
        let chain = Chain::open(path)?;
        let unfit = |why| Error::Refused(format!("{} {why}; leave it out", path.display()));
        if chain.is_withdrawn() {
            return Err(unfit("is withdrawn"));
        }
        let window = chain.newest().record.measured.probe.window.ok_or_else(|| unfit("measured nothing"))?;
        if let Some((other, why)) = all.iter().find_map(|(_, other)| Some((other, clash(other, &chain)?))) {
            return Err(Error::Refused(format!(
                "{} and {} {why}; leave one out",
                other.root.display(),
                path.display()
            )));
        }
        all.push((window, chain));
    }
    if let Some(other) = all.first().map(|(_, chain)| chain.newest().record.kind).filter(|other| *other != kind) {
        let way_out = "`trend` takes remote censuses, and `life` those of packages";
        return Err(Error::Refused(format!("these releases are of the kind {other}; {way_out}")));
    }
    all.sort_by_key(|(window, chain)| (window.started, chain.newest().sha256));
    Ok(all)
}

fn clash(one: &Chain, other: &Chain) -> Option<String> {
    let [a, b] = [one, other].map(|chain| &chain.links[0].record);
    let rows = [a, b].map(|record| record.published_files.get(layout::RESULTS).map(|file| file.content_sha256));
    Some(match () {
        () if a.kind != b.kind => {
            format!("are of different kinds, {} and {}, which are never compared", a.kind, b.kind)
        }
        () if a.lab_data != b.lab_data => "are lab data and real data, which are never compared".to_owned(),
        () if rows[0] == rows[1] => "hold the same probe, which is given twice".to_owned(),
        () if a.id == b.id => format!("both have the id {}", a.id),
        () => return None,
    })
}

/// Verifies a release. Gives the steps that were not checked and, if it was replayed, what that showed of its lists.
fn replay(
    release: &Dated,
    neighbours: &[Dated],
    trust: &Trust,
    also: Option<ListWatcher<'_>>,
) -> Result<(Vec<verify::Step>, Option<Lists>), Error> {
    let lists = Mutex::new(Lists::default());
    let watcher = |planned @ Planned { endpoint, .. }: &Planned, tools: Option<&[Tool]>| {
        also.inspect(|watcher| watcher(planned, tools));
        // If the row has a whole list, the last attempt read it, and replaces what any before it left here.
        let Some(tools) = tools.filter(|_| release.contract(endpoint).is_some()) else { return };
        let add = |[a, b]: [u32; 2], [output, hints]: [bool; 2]| [a + u32::from(output), b + u32::from(hints)];
        let declared =
            Declared { tools: tools.len() as u32, declaring: tools.iter().map(Tool::declares).fold([0; 2], add) };
        let has_changed = neighbours.iter().any(|other| release.differs(other, endpoint) == Some(true));
        let mut lists = lists.lock().unwrap_or_else(PoisonError::into_inner);
        lists.declared.insert(endpoint.clone(), declared);
        lists.tools.extend(has_changed.then(|| (endpoint.clone(), tools.to_vec())));
    };
    let not_checked = trust.verify_rows(&release.chain, Some(&watcher))?;
    let is_replayed = !not_checked.contains(&verify::Step::Replay);
    Ok((not_checked, is_replayed.then(|| lists.into_inner().unwrap_or_else(PoisonError::into_inner))))
}
