//! From verified releases to all that the API holds.

mod allot;
mod figures;
mod frame;
mod population;
mod release;
mod remote;
mod server;
mod sibling;

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
};

use census_model::{Kind, row::State};
use census_release::{
    Chain,
    verify::{Options, Status},
};
use census_trend::{Error, Trust, in_order, life};
pub(crate) use server::in_plain_words;

use crate::{
    api::{ApiSchema, Index, KindMethod, Method, Site},
    score,
};

pub(crate) fn site(
    releases: &[PathBuf],
    trust: &Trust,
    max_pages: usize,
    progress: &dyn Fn(&Path),
) -> Result<Site, Error> {
    let (mut by_kind, mut listed) = (BTreeMap::<Kind, Vec<PathBuf>>::new(), Vec::new());
    for chain in open(releases, trust)? {
        if chain.is_withdrawn() {
            progress(&chain.root);
            let report = trust.verify(&chain.root, Options::default())?;
            listed.push((
                release::describe(&chain, report.with(Status::NotChecked).map(|it| it.name).collect(), false)?,
                chain,
            ));
        } else {
            by_kind.entry(chain.newest().record.kind).or_default().push(chain.root);
        }
    }
    let mut populations = Vec::new();
    let mut directories = Vec::new();
    let mut kinds = Vec::new();
    for (kind, paths) in by_kind {
        let chains: Vec<_> = in_order(&paths, kind)?.into_iter().map(|(_, chain)| chain).collect();
        let (population, directory, not_checked) = population::of(kind, &chains, trust, progress)?;
        let states = State::of(kind).into_iter().map(|state| (state, state.meaning())).collect();
        let wording = chains[chains.len() - 1].newest().record.wording.clone();
        let newest = chains.len() - 1;
        kinds.push(KindMethod { kind, cite: population.cite.clone(), wording, states });
        populations.push(population);
        directories.push(directory);
        for (index, (chain, not_checked)) in chains.into_iter().zip(not_checked).enumerate() {
            listed.push((release::describe(&chain, not_checked, index == newest)?, chain));
        }
    }
    if populations.is_empty() {
        return Err(Error::Refused("every release is withdrawn; name one that stands".to_owned()));
    }
    allot::pages(&mut directories, max_pages);
    for (population, directory) in populations.iter_mut().zip(&directories) {
        population.pages = directory.servers.iter().filter(|server| server.summary.has_page).count() as u64;
    }
    for (withdrawn, _) in listed.iter().filter(|(release, _)| release.is_withdrawn) {
        let is_newest = listed
            .iter()
            .all(|(it, _)| it.kind != withdrawn.kind || it.is_withdrawn || it.finished < withdrawn.finished);
        for population in populations.iter_mut().filter(|it| is_newest && it.kind == withdrawn.kind) {
            population
                .caveats
                .push(format!("The later release {} was withdrawn by its publisher.", withdrawn.cite.release));
        }
    }
    listed.sort_by_key(|(release, _)| Reverse((release.finished, release.cite.record_sha256)));
    let (releases, chains): (_, Vec<Chain>) = listed.into_iter().unzip();
    Ok(Site {
        index: Index { schema: ApiSchema::V1, lab_data: chains[0].newest().record.lab_data, populations, releases },
        chains,
        directories,
        method: Method { schema: ApiSchema::V1, kinds, score_rubric: &score::RUBRIC, life_rubric: &life::RUBRIC },
    })
}

/// Refuses releases that cannot stand in one site.
fn open(releases: &[PathBuf], trust: &Trust) -> Result<Vec<Chain>, Error> {
    let open = |path: &PathBuf| {
        Chain::open(path).or_else(|unreadable| trust.verify(path, Options::default()).and(Err(unreadable.into())))
    };
    let (chains, mut ids) = (releases.iter().map(open).collect::<Result<Vec<_>, _>>()?, HashSet::new());
    for chain in &chains {
        let record = &chain.newest().record;
        let why = match () {
            () if record.lab_data != chains[0].newest().record.lab_data => "would mix lab data with real data",
            // Some file systems take two ids that differ in case for one folder.
            () if !ids.insert(record.id.to_string().to_lowercase()) => "has the id of another release",
            () => continue,
        };
        return Err(Error::Refused(format!("{} {why}; leave it out", chain.root.display())));
    }
    Ok(chains)
}
