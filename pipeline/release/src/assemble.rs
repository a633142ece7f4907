//! `publish`: copies a finished run into a release, signs it, and verifies it before it appears.
//!
//! The release is built in a hidden folder beside its place and then renamed, so a reader never sees half of one.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use census_kinds::{AnyKind, Evidence, Occasion, Rules, does_not_show};
use census_model::{
    Digest, TOOL_VERSION, Timestamp,
    estimate::Estimates,
    figures::Measurements,
    files::{self, At, FileEntry, FileError, Manifest, Packs, RelativePath, Sibling},
    layout,
    record::{OwnEntries, RecordVersion, ReleaseId, Wording},
    run::{Run, SealedEvidence},
};

use serde::Deserialize;

use crate::{
    Chain, Error, Link, Record, RecordSchema, documents, envelope,
    evidence::{EvidenceFiles, Watcher},
    gate::{Gate, Objection, Previous},
    identity::Signer,
    own_entries::OwnTally,
    packing::{self, Refusals},
    recheck::Rechecked,
    rows::Outcomes,
    tables::{TextTables, pin_text_tables, write_row_tables},
    timestamp, tree,
    verify::{self, Options},
};

#[derive(Debug, thiserror::Error)]
pub enum PublishError {
    #[error("{} holds a release, which is never rewritten; name a new folder with --out", .0.display())]
    HoldsRelease(PathBuf),
    #[error("{} is not empty; name a new folder with --out", .0.display())]
    NotEmpty(PathBuf),
    #[error("{} holds only shard {shard}; join all shards with `mcp-census merge` first", run.display())]
    OneShard { run: PathBuf, shard: String },
    /// Each of `causes` is a count of endpoints and why they were not attempted.
    #[error(
        "no endpoint was attempted, so there is nothing to publish{}. Frame others, or for an intranet pass \
         --allow-net with its range",
        causes.iter().map(|cause| format!("; {cause}")).collect::<String>()
    )]
    NothingAttempted { causes: Vec<String> },
    #[error("the release does not verify, so nothing was published: {problem}. Probe again, or report this as a bug")]
    DoesNotVerify { problem: String },
}

/// What the publisher says of themselves.
#[derive(Debug, Clone, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Publisher {
    pub name: Option<String>,
    pub contact: Option<String>,
    pub vantage_point: Option<String>,
    #[serde(default, deserialize_with = "public_url")]
    pub home: Option<url::Url>,
    pub own_domains: Vec<String>,
    pub own_namespaces: Vec<String>,
    pub lab_data: bool,
}

/// A URL that is signed into every record may have no part that could hold a secret.
fn public_url<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<url::Url>, D::Error> {
    let url = url::Url::deserialize(deserializer)?;
    if url.authority().contains('@') || url.query().is_some() || url.fragment().is_some() {
        return Err(serde::de::Error::custom("home is published, so give a URL with no user name and no query"));
    }
    Ok(Some(url))
}

/// Everything about a release that is not in its run.
pub struct Publication<'a> {
    pub publisher: Publisher,
    pub signer: &'a Signer,
    pub signed_at: Timestamp,
    pub with_evidence: bool,
    /// Also derive the tables of other people's text. They are published or withheld with the evidence.
    pub with_tables: bool,
    /// By default the kind, the date and part of the probe's hash.
    pub id: Option<ReleaseId>,
    pub gate: Gate,
    pub rechecks: Option<Rechecked>,
}

/// What a command prints of the release that it has signed.
#[derive(serde::Serialize, schemars::JsonSchema)]
pub struct Published {
    /// The release's folder.
    pub release: String,
    pub id: ReleaseId,
    /// The file of the record that was signed.
    pub record: RelativePath,
    pub sha256: Digest,
    pub did: String,
}

impl Published {
    pub fn of(chain: &Chain) -> Self {
        let newest = chain.newest();
        Self {
            release: chain.root.to_string_lossy().into_owned(),
            id: newest.record.id.clone(),
            record: newest.path(),
            sha256: newest.sha256,
            did: newest.record.did.clone(),
        }
    }
}

/// Fails unless a release could be published at `out`.
pub fn check_vacant(out: &Path) -> Result<(), Error> {
    if !out.exists() || out.read_dir().at(out)?.next().is_none() {
        return Ok(());
    }
    if out.join(layout::RECORD).exists() {
        Err(PublishError::HoldsRelease(out.to_owned()).into())
    } else {
        Err(PublishError::NotEmpty(out.to_owned()).into())
    }
}

/// The release appears at `out` whole and verified, or not at all.
pub fn publish(run: &Run, out: &Path, publication: &Publication<'_>) -> Result<Chain, Error> {
    let _span = tracing::info_span!("publish").entered();
    check_vacant(out)?;
    let draft = Sibling::of(out)?;
    let mut record = fill_draft(run, draft.path(), publication)?;
    record.put_in_order().map_err(|why| FileError::invalid(&run.path(layout::PROBE_SUMMARY), why))?;
    derive_and_check(run, draft.path(), &mut record, publication.with_tables)?;
    tree::plant(draft.path(), &mut record)?;

    let link = Link::of(record);
    write_signed(draft.path(), &link, publication)?;
    let chain = Chain { root: draft.path().to_owned(), links: vec![link] };
    documents::write(&chain, None)?;

    let options = Options {
        trusted: Some(publication.signer.document.clone()),
        evidence: Some(run.root().to_owned()),
        skip_derivation: true,
        ..Options::default()
    };
    if let Some(problem) = verify::verify(draft.path(), &options)?.first_problem() {
        return Err(PublishError::DoesNotVerify { problem }.into());
    }
    fs::rename(draft.path(), out).at(out)?;
    Ok(Chain { root: out.to_owned(), ..chain })
}

/// Takes steps 4 to 6 of `verify` before anything is signed, and makes the tables of text from that same replay.
fn derive_and_check(run: &Run, draft: &Path, record: &mut Record, with_tables: bool) -> Result<(), Error> {
    let rules = record.rules()?;
    let packs = Packs::of(draft);
    let evidence = EvidenceFiles { root: draft, disclosed: Some(run.root()), record, packs: &packs };
    let tables = if with_tables { Some(TextTables::written(draft, record, rules.method)?) } else { None };
    let add_finding = tables.as_ref().map(|tables| |planned: &_, finding: &_| tables.add_finding(planned, finding));
    let watcher = add_finding.as_ref().map(|add| add as Watcher<'_>);
    if let Some(problem) = verify::check_unsigned(evidence, rules, watcher).first_problem() {
        return Err(PublishError::DoesNotVerify { problem }.into());
    }
    if let Some(tables) = tables {
        let contents = tables.finish(evidence, rules)?;
        pin_text_tables(draft, record, &contents)?;
        verify::check_text_files(draft, record, census_tables::read_content)?;
    }
    Ok(())
}

fn write_signed(draft: &Path, link: &Link, publication: &Publication<'_>) -> files::Result<()> {
    let signer = publication.signer;
    let signature = envelope::sign(layout::RECORD, &link.bytes, signer, publication.signed_at);
    files::create(&link.path().under(draft), &link.bytes)?;
    files::create(&link.signature_path().under(draft), &signature)?;
    files::create(&draft.join(layout::DID_DOCUMENT), &signer.document.to_bytes())
}

/// Puts the run's files and their Parquet tables into `draft`, and gives the record that pins them.
fn fill_draft(run: &Run, draft: &Path, publication: &Publication<'_>) -> Result<Record, Error> {
    let stored_probe = run.probe()?;
    let mut probe = stored_probe.summary;
    let plan = run.plan()?.summary;
    let frame = run.frame()?.summary;
    if let Some(shard) = probe.shard {
        return Err(PublishError::OneShard { run: run.root().to_owned(), shard: shard.to_string() }.into());
    }
    let journal = SealedEvidence::open(run.root(), &probe)?.compare(&run.path(layout::PROBE_JOURNAL))?;
    if journal.only_journaled > 0 {
        return Err(Objection::JournalAhead.into());
    }
    let Some(window) = probe.measured.probe.window else {
        return Err(nothing_attempted(&probe.measured).into());
    };
    let kind = AnyKind::named(&probe.kind)?;
    let gate = &publication.gate;
    gate.check_frame(run.root(), kind, &frame.frame)?;
    gate.check_times(window, publication.signed_at)?;
    gate.check_plan(&plan.plan)?;
    gate.check_probe(&probe.measured)?;
    if let Some(previous) = &gate.previous {
        let rules = Rules::of(kind, probe.method_version)?;
        previous.check_opt_outs_held(&Evidence::open(&run.path(layout::INVOCATIONS))?.invocations(rules)?)?;
    }
    let collapses = gate.anomalies(&frame.frame, &probe.measured);
    probe.measured.anomalies.extend(collapses);

    let publisher = &publication.publisher;
    let date = window.started.date();
    let wording = wording(Rules::of(kind, probe.method_version)?, &probe.measured, &date, publisher);

    let mut published_files = Manifest::new();
    let mut withheld_files = Manifest::new();
    for (name, entry) in frame.files.into_iter().chain(plan.files).chain(probe.files) {
        if name.as_str().starts_with(layout::EVIDENCE) && !publication.with_evidence {
            withheld_files.insert(name, entry);
        } else {
            published_files.insert(name, entry);
        }
    }
    published_files.extend(summaries_and_proofs(run)?);
    let (packable, others): (Vec<_>, Vec<_>) = published_files.keys().cloned().partition(packing::is_packable);
    for name in others {
        files::copy_durably(&name.under(run.root()), &name.under(draft))?;
    }
    if !packable.is_empty() {
        let previous = gate.previous.as_ref().map(Previous::chain);
        let refusals = Refusals::of(run, kind, &probe.measured)?;
        published_files
            .extend(packing::pack_evidence(run.root(), &packable, draft, previous, |url| refusals.cover(url))?);
    }

    let id = match &publication.id {
        Some(id) => id.clone(),
        None => default_id(kind, &date, stored_probe.sha256, publisher),
    };
    let method = Rules::of(kind, probe.method_version)?.method;
    let mut record = Record {
        schema: RecordSchema::V2,
        id,
        record_version: RecordVersion::default(),
        kind,
        method_version: probe.method_version,
        tool_version: TOOL_VERSION.to_owned(),
        lab_data: publisher.lab_data,
        did: publication.signer.document.did().to_owned(),
        licence: "CC-BY-4.0".to_owned(),
        home: publisher.home.as_ref().map(|home| format!("{}/", home.as_str().trim_end_matches('/'))),
        previous: gate.previous.as_ref().map(Previous::sha256),
        wording,
        estimates: Estimates::of(&frame.frame, &plan.plan, &probe.measured.probe, method),
        frame: frame.frame,
        plan: plan.plan,
        measured: probe.measured,
        own_entries: count_own_entries(draft, kind, publisher)?,
        published_files,
        withheld_files,
        tables: BTreeMap::new(),
        tree: None,
        rechecks: publication.rechecks.clone(),
        rows_under: String::new(),
        correction: None,
    };
    write_row_tables(draft, &mut record)?;
    Ok(record)
}

fn nothing_attempted(measured: &Measurements) -> PublishError {
    let skips = measured.probe.not_attempted.iter().filter(|(_, count)| **count > 0);
    let causes = skips.map(|(skip, count)| format!("{count} because {}", skip.meaning())).collect();
    PublishError::NothingAttempted { causes }
}

fn wording(Rules { kind, method }: Rules, measured: &Measurements, date: &str, publisher: &Publisher) -> Wording {
    let has_conformance = measured.cohorts().any(|cohort| cohort.conformance.is_some());
    let has_inventory = measured.probe.conditions.inventory;
    let mut wording =
        kind.wording(Occasion { date, method, is_lab_data: publisher.lab_data, has_conformance, has_inventory });
    for anomaly in &measured.anomalies {
        wording.anomalies_do_not_show.insert(anomaly.rule, does_not_show(anomaly.rule).to_owned());
    }
    Wording {
        publisher: publisher.name.clone(),
        contact: publisher.contact.clone(),
        vantage_point: publisher.vantage_point.clone(),
        ..wording
    }
}

/// The files of the run that no summary lists: the summaries themselves, and any timestamp proofs of the plan.
fn summaries_and_proofs(run: &Run) -> files::Result<Manifest> {
    let summaries = [layout::FRAME_SUMMARY, layout::PLAN_SUMMARY, layout::PROBE_SUMMARY].map(RelativePath::known);
    let proofs = timestamp::proof_paths(&RelativePath::known(layout::PLAN_SUMMARY));
    let mut manifest = Manifest::new();
    for name in summaries.into_iter().chain(proofs) {
        let path = name.under(run.root());
        if path.exists() {
            manifest.insert(name, FileEntry::of_stored(&path)?);
        }
    }
    Ok(manifest)
}

fn default_id(kind: AnyKind, date: &str, probe_sha256: Digest, publisher: &Publisher) -> ReleaseId {
    let prefix = if publisher.lab_data { "lab-" } else { "" };
    let hash = &probe_sha256.short()[..8];
    format!("{prefix}{kind}-{date}-{hash}").parse().expect("a kind, a date and hex digits make a plain name")
}

fn count_own_entries(draft: &Path, kind: AnyKind, publisher: &Publisher) -> files::Result<OwnEntries> {
    let mut own = OwnTally::new(draft, &publisher.own_domains, &publisher.own_namespaces)?;
    for outcome in Outcomes::open(kind, &draft.join(layout::RESULTS), &draft.join(layout::NOT_ATTEMPTED))? {
        own.add(&outcome?);
    }
    Ok(own.finish())
}
