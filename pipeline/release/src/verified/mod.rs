//! Verified releases: the only way in which `trend`, `life` and the site read a release.
//!
//! Only verifying can make a [`VerifiedRelease`]. Its rows and entries are streamed from the files that were checked,
//! and its tool lists come from the one replay that verifying makes anyway.
//!
//! A view opens a [`Series`] (the site, a [`Collection`] of them), and is a [`View`] that
//! takes the releases one at a time, oldest first. It shows their [`rows`](VerifiedRelease::rows), and compares only
//! their [`compared_rows`](VerifiedRelease::compared_rows).
//!
//! `show` and `serve` only repeat what a release says, so an [`UnalteredRelease`] is enough for them.

mod cache;
mod changed_lists;
mod comparable;
mod descriptions;
pub mod earlier;
mod follow;
mod packed_list;
mod series;
mod signatures;
mod tool_lists;
mod trust;
mod unaltered;

use std::{
    collections::BTreeSet,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use census_catalogue::Source;
use census_kinds::{Outcome, Rules};
use census_model::{
    Timestamp,
    figures::Window,
    files::{self, At as _, FileError, Packs, RelativePath, all_rows, read_rows},
    frame::{Entry, FramedEndpoint},
    layout,
    plan::{Excluded, Planned},
    reach::SignalReading,
    record::RecordVersion,
};
use census_protocol::OptOuts;
pub use changed_lists::{ChangedLists, ComparedWith, Served};
pub use comparable::{ComparedRow, Gap};
use comparable::{Methods, Regrade};
pub use descriptions::Descriptions;
pub use follow::{CachedView, Followed, View};
pub use packed_list::PackedList;
pub use series::{Collection, Progress, Series, SeriesError};
use signatures::SignatureRows;
use tool_lists::ListCollector;
pub use tool_lists::{Keep, ToolBrief, ToolCounts, ToolLists};
pub use trust::{Signers, Trust};
pub use unaltered::UnalteredRelease;

use crate::{
    Chain, Error, Link, Record, companion_files,
    documents::{self, Doi},
    envelope::ParsedEnvelope,
    evidence::{EvidenceFiles, Watcher},
    gate::read_opt_outs,
    rows::Outcomes,
    tree::RowPaths,
    verify::{self, Options, Report, Status, Step},
};

#[derive(Debug, thiserror::Error)]
#[error("{} does not verify: {problem}. Restore it, or leave it out", release.display())]
pub struct Unverified {
    pub release: PathBuf,
    pub problem: String,
}

/// The records of a release that failed no step of `verify`. Of a withdrawn release, nothing more can be had.
pub struct VerifiedRecords {
    chain: Chain,
    not_checked: Vec<Step>,
    /// The folder of any withheld evidence that it was verified with.
    disclosed: Option<PathBuf>,
    packs: Arc<Packs>,
    /// It pins a record that no release of its view has.
    lacks_predecessor: bool,
    /// For each record, as its signer asserts it.
    signed_at: Vec<Option<Timestamp>>,
}

impl VerifiedRecords {
    fn verify(chain: Chain, options: &Options<'_>, lists: Option<&ListCollector>) -> Result<Self, Error> {
        let report = match lists {
            Some(lists) => {
                verify::verify_watched(&chain.root, options, Some(&|planned, finding| lists.add(planned, finding)))?
            }
            None => verify::verify(&chain.root, options)?,
        };
        if let Some(problem) = report.first_problem() {
            return Err(Unverified { release: chain.root, problem }.into());
        }
        // The chain was read before verifying. Its newest record pins the others.
        if !is_about(&report, &chain) {
            return Err(rows_unchecked(chain).into());
        }
        let not_checked = report.with(Status::NotChecked).map(|step| step.name).collect();
        let packs = Packs::of(&chain.root);
        let mut signed_at = Vec::new();
        for link in &chain.links {
            let envelope = files::read(
                &link.record.record_version.signature_path().under(&chain.root),
                files::MAX_DOCUMENT_BYTES,
            )?;
            signed_at.push(ParsedEnvelope::parse(&envelope).ok().and_then(|envelope| envelope.signed_at));
        }
        Ok(Self { chain, not_checked, disclosed: options.evidence.clone(), packs, lacks_predecessor: false, signed_at })
    }

    pub fn folder(&self) -> &Path {
        &self.chain.root
    }

    /// The first record and each correction, oldest first.
    pub fn links(&self) -> &[Link] {
        &self.chain.links
    }

    /// The record in force.
    pub fn newest(&self) -> &Link {
        self.chain.newest()
    }

    /// When each record was signed, oldest first.
    pub fn signed_at(&self) -> &[Option<Timestamp>] {
        &self.signed_at
    }

    pub fn citation(&self) -> String {
        documents::citation(self.newest(), Doi::of(&self.chain).as_ref())
    }

    /// Its card and the other files for readers, by name. Nobody signs those, so they are made anew from the records.
    pub fn documents(&self) -> Vec<(String, Vec<u8>)> {
        documents::render(&self.chain, Doi::of(&self.chain).as_ref())
    }

    /// When its probe ran. `None` if it measured nothing.
    pub fn window(&self) -> Option<Window> {
        self.chain.window()
    }

    pub fn is_withdrawn(&self) -> bool {
        self.chain.is_withdrawn()
    }

    /// The domains and endpoints that the publisher's list of opt-outs had when its probe ran.
    pub fn opt_outs(&self) -> Result<OptOuts, Error> {
        read_opt_outs(&self.chain)
    }

    /// A sentence for the reader of a view, if the release that came before this one is not among those given.
    pub fn note_on_predecessor(&self) -> Option<String> {
        let record = &self.newest().record;
        let pinned = record.previous.filter(|_| self.lacks_predecessor)?;
        Some(format!("{} pins a predecessor that is missing here: the record with the SHA-256 {pinned}.", record.id))
    }

    /// The steps that `verify` could not check.
    pub fn not_checked(&self) -> &[Step] {
        &self.not_checked
    }

    /// See [`Chain::files`].
    pub fn files(&self) -> Vec<ReleaseFile> {
        self.chain.files()
    }
}

impl Chain {
    /// The records, the files that they pin, and the signatures, proofs and DID documents beside them. Sorted by name.
    pub fn files(&self) -> Vec<ReleaseFile> {
        let root = &self.root;
        let mut pinned = BTreeSet::new();
        let mut companions = BTreeSet::new();
        for link in &self.links {
            pinned.insert(link.path());
            pinned.extend(link.pinned_files().cloned());
            companions.extend(companion_files(link.record.record_version));
        }
        companions.retain(|name| name.under(root).is_file());
        let names = pinned.union(&companions);
        names
            .map(|name| ReleaseFile { name: name.clone(), is_pinned: pinned.contains(name), path: name.under(root) })
            .collect()
    }
}

/// A folder with neither a record nor its signature is bad input, and not a release that fails its checks.
fn check_is_release(folder: &Path) -> files::Result<()> {
    let first = RecordVersion::default();
    if first.record_path().under(folder).exists() || first.signature_path().under(folder).exists() {
        return Ok(());
    }
    Err(FileError::invalid(
        folder,
        "it has no record.json; name the folder of a release, as `mcp-census publish` wrote it",
    ))
}

fn is_about(report: &Report, chain: &Chain) -> bool {
    report.subject.as_ref().is_some_and(|subject| subject.sha256 == chain.newest().sha256)
}

fn rows_unchecked(chain: Chain) -> Unverified {
    Unverified { release: chain.root, problem: "its rows could not be checked against its newest record".to_owned() }
}

/// A file that belongs to a release, for a view that offers it as a download.
pub struct ReleaseFile {
    pub name: RelativePath,
    /// It is a record, or a record names it by hash.
    pub is_pinned: bool,
    path: PathBuf,
}

impl ReleaseFile {
    pub fn size(&self) -> files::Result<u64> {
        Ok(self.path.metadata().at(&self.path)?.len())
    }

    pub fn open(&self) -> files::Result<std::fs::File> {
        files::open(&self.path)
    }

    pub fn copy_to(&self, destination: &mut impl Write) -> files::Result<()> {
        io::copy(&mut files::open(&self.path)?, destination).at(&self.path)?;
        Ok(())
    }
}

/// A release that is not withdrawn, that failed no step of `verify`, and whose rows bear out its newest record.
pub struct VerifiedRelease {
    records: VerifiedRecords,
    tool_lists: Option<Arc<ToolLists>>,
    methods: Methods,
    /// Only if its series has a later method, and its evidence is at hand.
    regrade: Option<Regrade>,
    /// Those of its series.
    signature_rows: Arc<SignatureRows>,
    is_in_mixed_series: bool,
}

impl VerifiedRelease {
    fn verify(chain: Chain, options: &Options<'_>, lists: Option<ListCollector>) -> Result<Self, Error> {
        let records = VerifiedRecords::verify(chain, options, lists.as_ref())?;
        if records.not_checked.contains(&Step::Figures) {
            return Err(rows_unchecked(records.chain).into());
        }
        let tool_lists = match lists {
            Some(lists) if !records.not_checked.contains(&Step::Replay) => Some(Arc::new(lists.finish())),
            _ => None,
        };
        let signed = records.newest().record.rules()?.method;
        let methods = Methods { gathered: records.chain.gathered_under()?.method, signed, of_series: signed };
        Ok(Self {
            records,
            tool_lists,
            methods,
            regrade: None,
            signature_rows: Arc::default(),
            is_in_mixed_series: false,
        })
    }

    pub fn records(&self) -> &VerifiedRecords {
        &self.records
    }

    pub fn into_records(self) -> VerifiedRecords {
        self.records
    }

    /// The record in force.
    pub fn record(&self) -> &Record {
        &self.records.newest().record
    }

    /// As they are signed: one for each planned endpoint, measured or not, in rank order.
    pub fn rows(&self) -> files::Result<impl Iterator<Item = files::Result<Outcome>> + use<>> {
        Outcomes::of(&self.records.chain.root, self.record())
    }

    /// The frame's entries: each server of each source.
    pub fn entries(&self) -> files::Result<impl Iterator<Item = files::Result<Entry>> + use<>> {
        read_rows(&self.path(layout::ENTRIES))
    }

    /// The frame's endpoints, each with its listings.
    pub fn endpoints(&self) -> files::Result<impl Iterator<Item = files::Result<FramedEndpoint>> + use<>> {
        read_rows(&self.path(layout::ENDPOINTS))
    }

    /// In rank order.
    pub fn plan(&self) -> files::Result<impl Iterator<Item = files::Result<Planned>> + use<>> {
        read_rows(&self.path(layout::PLAN))
    }

    /// The endpoints that the plan left out.
    pub fn excluded(&self) -> files::Result<impl Iterator<Item = files::Result<Excluded>> + use<>> {
        read_rows(&self.path(layout::EXCLUDED))
    }

    /// What the plan looked up, such as downloads and stars.
    pub fn signals(&self) -> files::Result<Vec<SignalReading>> {
        if self.record().plan.rule.signals.is_empty() {
            return Ok(Vec::new());
        }
        all_rows(&self.path(layout::SIGNALS))
    }

    /// What catalogues say of their entries. There are none unless the evidence is published.
    pub fn descriptions(&self) -> files::Result<Descriptions> {
        Descriptions::of_sources(self.sources())
    }

    fn evidence(&self) -> EvidenceFiles<'_> {
        EvidenceFiles {
            root: &self.records.chain.root,
            disclosed: self.records.disclosed.as_deref(),
            record: self.record(),
            packs: &self.records.packs,
        }
    }

    fn gathered_under(&self) -> Rules {
        Rules { kind: self.record().kind, method: self.methods.gathered }
    }

    /// `None` for a release from before the tree.
    pub fn row_paths(&self) -> files::Result<Option<RowPaths>> {
        self.record().tree.map(|_| RowPaths::of(self.evidence())).transpose()
    }

    /// Whether its evidence is at hand, and bears its rows out.
    pub fn was_replayed(&self) -> bool {
        !self.records.not_checked.contains(&Step::Replay)
    }

    /// The sources of its frame, with their notes. There are none unless it was replayed.
    pub fn sources(&self) -> impl Iterator<Item = files::Result<Source>> + use<> {
        let count = if self.was_replayed() { usize::MAX } else { 0 };
        self.evidence().sources_with_notes(self.gathered_under()).take(count)
    }

    /// Replays its evidence once more, under the method of its record. It finds nothing unless it was replayed before.
    pub fn each_finding(&self, watcher: Watcher<'_>) -> files::Result<()> {
        if self.was_replayed() {
            let evidence = self.evidence();
            let plan = all_rows(&self.path(layout::PLAN))?;
            evidence.replay(
                &plan,
                &evidence.invocations(self.gathered_under())?,
                self.methods.signed,
                Some(watcher),
                drop,
            )?;
        }
        Ok(())
    }

    /// `None` if the release could not be replayed, as when its evidence is withheld.
    pub fn tool_lists(&self) -> Option<&Arc<ToolLists>> {
        self.tool_lists.as_ref()
    }

    /// Frees the tool lists, for a view that holds on to a release after it has compared them.
    fn drop_tool_lists(&mut self) {
        self.tool_lists = None;
        if let Some(regrade) = &mut self.regrade {
            regrade.tool_lists = None;
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.records.chain.root.join(name)
    }
}
