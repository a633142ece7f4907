//! Puts releases in order, and refuses those that cannot be shown together.

use std::{
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
};

use census_kinds::{AnyKind, Rules};
use census_model::{Digest, Method, layout, record::ReleaseId};

use super::{Signers, Trust, VerifiedRecords, check_is_release};
use crate::{
    Chain, Error,
    verify::{Options, SignedChain},
};

/// Is told of each release just before it is verified.
pub type Progress<'a> = &'a dyn Fn(&Path);

#[derive(Debug, thiserror::Error)]
pub enum SeriesError {
    #[error("name at least one release")]
    Empty,
    #[error("{} is withdrawn; leave it out", .0.display())]
    Withdrawn(PathBuf),
    #[error("{} is a recheck, and no part of a series; set it beside its release with `mcp-census compare`", .0.display())]
    Recheck(PathBuf),
    #[error("{} measured nothing; leave it out", .0.display())]
    MeasuredNothing(PathBuf),
    #[error("{} and {} {conflict}; leave one out", first.display(), second.display())]
    Conflict { first: PathBuf, second: PathBuf, conflict: Conflict },
    #[error("{} would mix lab data with real data; leave it out", .0.display())]
    MixedLabData(PathBuf),
    #[error("{} has the id of another release; leave it out", .0.display())]
    DuplicateId(PathBuf),
    #[error(
        "these releases have several signers: {}. Name each that you trust with --signer or --did, and leave out the rest",
        .0.join(", ")
    )]
    SeveralSigners(Vec<String>),
    #[error("these releases are signed by different keys that are each called {0}; pass the real signer's --did")]
    TwoKeys(String),
}

/// Why two releases cannot be in one series.
#[derive(Debug, thiserror::Error)]
pub enum Conflict {
    #[error("are of different kinds, {0} and {1}, which are never compared")]
    Kinds(AnyKind, AnyKind),
    #[error("are lab data and real data, which are never compared")]
    LabData,
    #[error("hold the same probe, which is given twice")]
    SameProbe,
    #[error("both have the id {0}")]
    SameId(ReleaseId),
}

/// Releases of one kind that can be compared. Nothing but their kind can be read until they are verified.
pub struct Series {
    /// By the start of their probes, or as observers were named. Never empty.
    pub(super) chains: Vec<Chain>,
    company: Company,
}

/// What all the releases of a view have between them, whatever their kind, and withdrawn or not.
#[derive(Clone)]
struct Company {
    signers: Signers,
    /// The hash of every record.
    records: HashSet<Digest>,
}

impl Series {
    /// The folders may be in any order.
    pub fn open(folders: &[PathBuf], trust: &Trust) -> Result<Self, Error> {
        let (chains, company) = open_chains(folders, trust)?;
        if let Some(recheck) =
            chains.iter().find(|chain| chain.first().record.rechecks.is_some()).filter(|_| chains.len() > 1)
        {
            return Err(SeriesError::Recheck(recheck.root.clone()).into());
        }
        Ok(Self::of(chains, company)?)
    }

    /// Releases by several observers, which may have the same id. With no signer named, any will do.
    pub fn of_observers(folders: &[PathBuf], trust: &Trust) -> Result<Self, Error> {
        let mut chains: Vec<Chain> = Vec::new();
        for folder in folders {
            check_is_release(folder)?;
            let chain = SignedChain::open(folder, &trust.documents)?.chain;
            check_member(&chain, &[])?;
            if let Some(first) = chains.first()
                && let Some(conflict @ (Conflict::Kinds(..) | Conflict::LabData)) = conflict(first, &chain)
            {
                return Err(SeriesError::Conflict { first: first.root.clone(), second: chain.root, conflict }.into());
            }
            chains.push(chain);
        }
        let signers = Signers::of(chains.iter().map(|chain| chain.newest().record.did.as_str()));
        Ok(Self { chains, company: Company { signers, records: HashSet::new() } })
    }

    fn of(mut chains: Vec<Chain>, company: Company) -> Result<Self, SeriesError> {
        if chains.is_empty() {
            return Err(SeriesError::Empty);
        }
        for (index, chain) in chains.iter().enumerate() {
            check_member(chain, &chains[..index])?;
        }
        chains.sort_by_key(|chain| (chain.window().map(|window| window.started), chain.newest().sha256));
        Ok(Self { chains, company })
    }

    pub fn kind(&self) -> AnyKind {
        self.chains[0].newest().record.kind
    }

    /// The latest that any record in force has. One that this tool does not know fails when its release is verified.
    pub(super) fn method(&self) -> &'static Method {
        let is_in_force =
            |method: &Method| self.chains.iter().any(|chain| chain.newest().record.method_version == method.version);
        let kind = self.kind();
        kind.methods.iter().copied().rfind(|method| is_in_force(method)).unwrap_or(Rules::latest(kind).method)
    }

    /// Whether some release was gathered under another method than the series is compared in.
    pub(super) fn is_mixed(&self) -> bool {
        let method = self.method();
        self.chains.iter().any(|chain| chain.first().record.method_version != method.version)
    }

    /// The folders, oldest first.
    pub fn folders(&self) -> impl DoubleEndedIterator<Item = &Path> + ExactSizeIterator {
        self.chains.iter().map(|chain| chain.root.as_path())
    }

    pub(super) fn options(&self, chain: &Chain, trust: &Trust) -> Options<'static> {
        trust.options(&chain.newest().record.did, self.company.signers)
    }

    pub(super) fn lacks_predecessor(&self, chain: &Chain) -> bool {
        chain.newest().record.previous.is_some_and(|pinned| !self.company.records.contains(&pinned))
    }
}

fn check_member(chain: &Chain, others: &[Chain]) -> Result<(), SeriesError> {
    if chain.is_withdrawn() {
        return Err(SeriesError::Withdrawn(chain.root.clone()));
    }
    if chain.window().is_none() {
        return Err(SeriesError::MeasuredNothing(chain.root.clone()));
    }
    for other in others {
        if let Some(conflict) = conflict(other, chain) {
            return Err(SeriesError::Conflict { first: other.root.clone(), second: chain.root.clone(), conflict });
        }
    }
    Ok(())
}

fn conflict(one: &Chain, other: &Chain) -> Option<Conflict> {
    let first = &one.first().record;
    let second = &other.first().record;
    if first.kind != second.kind {
        Some(Conflict::Kinds(first.kind, second.kind))
    } else if first.lab_data != second.lab_data {
        Some(Conflict::LabData)
    } else if original_rows(one) == original_rows(other) {
        Some(Conflict::SameProbe)
    } else if first.id == second.id {
        Some(Conflict::SameId(first.id.clone()))
    } else {
        None
    }
}

/// The hash of the rows as they were first published, which a regrade does not change.
fn original_rows(chain: &Chain) -> Option<Digest> {
    chain.first().record.published_files.get(layout::RESULTS)?.content_sha256
}

/// Releases of any kinds that can stand in one site.
pub struct Collection {
    pub withdrawn: Vec<VerifiedRecords>,
    /// One for each kind, in the order of the kinds.
    pub series: Vec<Series>,
}

impl Collection {
    /// Verifies the withdrawn releases, and sorts the others into series.
    pub fn open(folders: &[PathBuf], trust: &Trust, progress: Progress<'_>) -> Result<Self, Error> {
        let (chains, company) = open_chains(folders, trust)?;
        check_together(&chains)?;
        let mut withdrawn = Vec::new();
        let mut by_kind: BTreeMap<AnyKind, Vec<Chain>> = BTreeMap::new();
        for chain in chains {
            if chain.is_withdrawn() {
                progress(&chain.root);
                let options = trust.options(&chain.newest().record.did, company.signers);
                let options = Options { allow_missing: trust.has_partial_copies, ..options };
                withdrawn.push(VerifiedRecords::verify(chain, &options, None)?);
            } else {
                by_kind.entry(chain.newest().record.kind).or_default().push(chain);
            }
        }
        let mut series = Vec::new();
        for chains in by_kind.into_values() {
            series.push(Series::of(chains, company.clone())?);
        }
        Ok(Self { withdrawn, series })
    }
}

/// Checks the signatures first, so that nothing is decided, or refused, by what an altered record says.
fn open_chains(folders: &[PathBuf], trust: &Trust) -> Result<(Vec<Chain>, Company), Error> {
    let mut releases = Vec::new();
    for folder in folders {
        check_is_release(folder)?;
        releases.push(SignedChain::open(folder, &trust.documents)?);
    }
    let signers = trust.check_signers(&releases)?;
    let chains: Vec<_> = releases.into_iter().map(|release| release.chain).collect();
    let records = chains.iter().flat_map(|chain| &chain.links).map(|link| link.sha256).collect();
    Ok((chains, Company { signers, records }))
}

fn check_together(chains: &[Chain]) -> Result<(), SeriesError> {
    let mut ids = HashSet::new();
    for chain in chains {
        let record = &chain.newest().record;
        if record.lab_data != chains[0].newest().record.lab_data {
            return Err(SeriesError::MixedLabData(chain.root.clone()));
        }
        // Some file systems take two ids that differ in case for one folder.
        if !ids.insert(record.id.to_string().to_lowercase()) {
            return Err(SeriesError::DuplicateId(chain.root.clone()));
        }
    }
    Ok(())
}
