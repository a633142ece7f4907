//! From verified releases to all that the API holds.
//!
//! Each kind of census becomes one population, as its newest release has it. `population` puts one together from the
//! servers that `remote` or `rows` describe, less those that are `opted_out`. Then `allot` decides which servers get
//! a page.

mod allot;
mod events;
mod failures;
mod figures;
mod frame;
mod history;
mod lives;
mod opted_out;
mod placing;
mod population;
mod rechecks;
mod release;
mod remote;
mod rows;
mod server;
mod story;
mod timelines;
mod uptime;
mod view;

use std::{cmp::Reverse, path::PathBuf};

use census_kinds::Rules;
use census_release::{
    Extent,
    verified::{Collection, Followed, Progress, Trust, VerifiedRelease},
};
use census_trend::life;
use opted_out::OptedOut;
use release::ListedRelease;
use view::SeriesView;

use crate::{
    Error, Limits,
    api::{ApiSchema, Index, KindMethod, Method, Population, Release},
    content::{ServedFile, Site},
    score,
};

pub(crate) fn site(folders: &[PathBuf], trust: &Trust, limits: Limits, progress: Progress<'_>) -> Result<Site, Error> {
    let (censuses, rechecks) = rechecks::set_apart(folders);
    if let (None, Some(recheck)) = (censuses.first(), rechecks.first()) {
        return Err(Error::LoneRecheck(recheck.clone()));
    }
    let collection = Collection::open(&censuses, trust, progress)?;
    if collection.series.is_empty() {
        return Err(Error::AllWithdrawn);
    }
    // An opt-out that one kind shows holds for all, so every release is verified before any population is made.
    let mut all_series = Vec::new();
    for series in collection.series {
        let view = SeriesView::of(series.kind());
        all_series.push(series.follow_cached(view, trust, progress)?);
    }
    let opted_out = OptedOut::of(&all_series, &collection.withdrawn)?;

    let mut listed = Vec::new();
    for records in collection.withdrawn {
        listed.push(release::list(records, Extent::Results)?);
    }
    let mut populations = Vec::new();
    let mut directories = Vec::new();
    let mut kinds = Vec::new();
    let mut missing_predecessors = Vec::new();
    for mut followed in all_series {
        let _span = tracing::info_span!("population", kind = %followed.newest.record().kind).entered();
        missing_predecessors.extend(followed.records().iter().filter_map(|records| records.note_on_predecessor()));
        let view = std::mem::take(&mut followed.view);
        let (mut population, directory) = population::of(&followed, view, &opted_out)?;
        let Followed { mut earlier, previous, newest, .. } = followed;
        let rules = Rules { kind: population.kind, method: newest.signed_under() };
        kinds.push(KindMethod {
            kind: population.kind,
            cite: population.cite.clone(),
            wording: newest.record().wording.clone(),
            states: rules.states().into_iter().map(|state| (state.to_string(), state.meaning)).collect(),
        });
        earlier.extend(previous.into_iter().chain([newest]).map(VerifiedRelease::into_records));
        for (age, records) in earlier.into_iter().rev().enumerate() {
            listed.push(release::list(records, release::extent_at_age(age))?);
        }
        warn_of_later_withdrawals(&mut population, &listed);
        populations.push(population);
        directories.push(directory);
    }

    let copied: usize =
        listed.iter().flat_map(|listed| &listed.release.files).map(|file| file.pieces.len().max(1)).sum();
    allot::files(&mut directories, limits, copied);
    for (population, directory) in populations.iter_mut().zip(&directories) {
        population.pages = directory.servers.iter().filter(|server| server.summary.has_page).count() as u64;
    }

    listed.sort_by_key(|listed| Reverse((listed.release.finished, listed.release.cite.record_sha256)));
    let lab_data = listed[0].records.newest().record.lab_data;
    let mut site = Site {
        index: Index { schema: ApiSchema::V1, lab_data, populations, releases: Vec::new() },
        records: Vec::new(),
        served_files: Vec::new(),
        documents: Vec::new(),
        directories,
        missing_predecessors,
        method: Method { schema: ApiSchema::V1, kinds, score_rubric: &score::RUBRIC, life_rubric: &life::RUBRIC },
    };
    for ListedRelease { release, records, served_files, documents } in listed {
        site.documents.extend(documents.into_iter().map(|(name, bytes)| (format!("{}{name}", release.folder), bytes)));
        for file in served_files {
            site.served_files.push(ServedFile { path: format!("{}{}", release.folder, file.name), file });
        }
        site.index.releases.push(release);
        site.records.push(records);
    }
    for recheck in &rechecks {
        rechecks::add(&mut site, recheck, trust, progress)?;
    }
    Ok(site)
}

/// How much of each release must be at hand to build their site, given the cache. The folders need only their records.
pub fn needed_extents(folders: &[PathBuf], trust: &Trust) -> Result<Vec<(PathBuf, Extent)>, Error> {
    let collection = Collection::open(folders, trust, &|_| ())?;
    let mut needed: Vec<_> =
        collection.withdrawn.iter().map(|records| (records.folder().to_owned(), Extent::Results)).collect();
    for series in &collection.series {
        let cached = series.cached_count(&SeriesView::of(series.kind()), trust);
        for (age, (index, folder)) in series.folders().enumerate().rev().enumerate() {
            needed.push((folder.to_owned(), if index < cached { release::extent_at_age(age) } else { Extent::Whole }));
        }
    }
    Ok(needed)
}

/// Otherwise a reader would take the population's release for the publisher's latest.
fn warn_of_later_withdrawals(population: &mut Population, listed: &[ListedRelease]) {
    let of_kind = listed.iter().map(|listed| &listed.release).filter(|release| release.kind == population.kind);
    let (withdrawn, in_force): (Vec<&Release>, Vec<&Release>) = of_kind.partition(|release| release.is_withdrawn);
    for release in withdrawn {
        if in_force.iter().all(|other| other.finished < release.finished) {
            let id = &release.cite.release;
            population.caveats.push(format!("The later release {id} was withdrawn by its publisher."));
        }
    }
}
