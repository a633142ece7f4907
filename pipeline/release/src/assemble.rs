//! `publish`: copies a finished run into a release, signs it, and verifies it before it appears.

use std::{fs, os::unix::fs::PermissionsExt as _, path::Path};

use census_kinds::remote;
use census_model::{
    Digest, TOOL_VERSION, Timestamp,
    estimate::Estimates,
    files::{self, At, FileEntry, Manifest, RelativePath},
    layout,
    record::{Record, RecordSchema, RecordVersion, ReleaseId, Wording},
    run::Run,
};
use census_tables::Table;

use crate::{
    Chain, Error, Link,
    derive::{OwnTally, outcomes_in},
    documents, envelope,
    error::refuse,
    identity::Signer,
    timestamp,
    verify::{self, Options},
};

/// What the publisher says of themselves.
#[derive(Debug, Clone, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Publisher {
    pub name: Option<String>,
    pub contact: Option<String>,
    pub vantage_point: Option<String>,
    pub home: Option<url::Url>,
    pub own_domains: Vec<String>,
    pub own_namespaces: Vec<String>,
    pub lab_data: bool,
}

/// Everything about a release that is not in its run.
pub struct Publication<'a> {
    pub publisher: Publisher,
    pub signer: &'a Signer,
    pub signed_at: Timestamp,
    pub with_evidence: bool,
    /// By default the kind, the date and part of the probe's hash.
    pub id: Option<ReleaseId>,
    /// The hash of the record before this one in the series.
    pub previous: Option<Digest>,
}

/// Fails unless a release could be published at `out`.
pub fn check_vacant(out: &Path) -> Result<(), Error> {
    if out.exists() && out.read_dir().at(out)?.next().is_some() {
        let holds = if out.join(layout::RECORD).exists() {
            "holds a release, which is never rewritten"
        } else {
            "is not empty"
        };
        return refuse(format!("{} {holds}; name a new folder with --out", out.display()));
    }
    Ok(())
}

/// The release appears at `out` whole and verified, or not at all.
pub fn publish(run: &Run, out: &Path, publication: &Publication<'_>) -> Result<Chain, Error> {
    check_vacant(out)?;
    let parent = files::make_parent(out)?;
    let draft = tempfile::Builder::new()
        .prefix(".publishing-")
        .permissions(fs::Permissions::from_mode(0o777))
        .tempdir_in(parent)
        .at(parent)?;
    let link = Link::of(record(run, draft.path(), publication)?);
    let signer = publication.signer;
    files::create(&link.path().under(draft.path()), &link.bytes)?;
    let signature = envelope::sign(layout::RECORD, &link.bytes, signer, publication.signed_at);
    files::create(&link.record.record_version.signature_path().under(draft.path()), &signature)?;
    files::create(&draft.path().join(layout::DID_DOCUMENT), &signer.document.to_bytes())?;
    let chain = Chain { root: draft.path().to_owned(), links: vec![link] };
    documents::write(&chain)?;
    let options =
        Options { trusted: Some(signer.document.clone()), evidence: Some(run.root().to_owned()), ..Options::default() };
    if let Some(problem) = verify::verify(draft.path(), &options)?.first_problem() {
        return refuse(format!(
            "the release does not verify, so nothing was published: {problem}. Probe again, or report this as a bug"
        ));
    }
    fs::rename(draft.path(), out).at(out)?;
    Ok(Chain { root: out.to_owned(), ..chain })
}

fn record(run: &Run, draft: &Path, publication: &Publication<'_>) -> Result<Record, Error> {
    let probe = run.probe()?;
    let plan = run.plan()?.summary;
    let frame = run.frame()?.summary;
    if let Some(shard) = probe.summary.shard {
        return refuse(format!(
            "{} holds only shard {shard}; join all shards with `mcp-census merge` first",
            run.root().display()
        ));
    }
    let Some(window) = probe.summary.measured.probe.window else {
        let skips = probe.summary.measured.probe.not_attempted.iter().filter(|(_, count)| **count > 0);
        let why: String = skips.map(|(skip, count)| format!("; {count} because {}", skip.meaning())).collect();
        return refuse(format!(
            "no endpoint was attempted, so there is nothing to publish{why}. Frame others, or for an intranet pass \
             --allow-net with its range"
        ));
    };
    let staged = frame.files.into_iter().chain(plan.files).chain(probe.summary.files);
    let (withheld_files, mut published_files): (Manifest, Manifest) =
        staged.partition(|(name, _)| !publication.with_evidence && name.as_str().starts_with(layout::EVIDENCE));
    let plan_proofs = timestamp::proof_paths(&RelativePath::known(layout::PLAN_SUMMARY));
    let summaries = [layout::FRAME_SUMMARY, layout::PLAN_SUMMARY, layout::PROBE_SUMMARY].map(RelativePath::known);
    for name in summaries.into_iter().chain(plan_proofs).filter(|name| name.under(run.root()).exists()) {
        published_files.insert(name.clone(), FileEntry::of_stored(&name.under(run.root()))?);
    }
    for name in published_files.keys() {
        let copy = name.under(draft);
        files::make_parent(&copy)?;
        fs::copy(name.under(run.root()), &copy).and_then(|_| fs::File::open(&copy)?.sync_all()).at(&copy)?;
    }
    for table in Table::of(probe.summary.kind) {
        let (name, rows) = table.files();
        published_files.insert(RelativePath::known(name), table.write(&draft.join(rows), &draft.join(name))?);
    }
    let publisher = publication.publisher.clone();
    let mut own = OwnTally::new(draft, &publisher.own_domains, &publisher.own_namespaces)?;
    outcomes_in(probe.summary.kind, &draft.join(layout::RESULTS), &draft.join(layout::NOT_ATTEMPTED))?
        .try_for_each(|outcome| outcome.map(|outcome| own.add(&outcome)))?;
    let kind = probe.summary.kind;
    let date = window.started.date();
    let lab = if publisher.lab_data { "lab-" } else { "" };
    let default_id = format!("{lab}{kind}-{date}-{}", &probe.sha256.short()[..8]).parse().or_else(refuse)?;
    let wording = census_kinds::wording(kind, &date, publisher.lab_data);
    let has_rules = probe.summary.measured.cohorts().any(|cohort| cohort.conformance.is_some());
    let wording = if has_rules { remote::with_conformance(wording) } else { wording };
    Ok(Record {
        schema: RecordSchema::V1,
        id: publication.id.clone().unwrap_or(default_id),
        record_version: RecordVersion::default(),
        kind,
        method_version: probe.summary.method_version,
        tool_version: TOOL_VERSION.to_owned(),
        lab_data: publisher.lab_data,
        did: publication.signer.document.did().to_owned(),
        licence: "CC-BY-4.0".to_owned(),
        home: publisher.home.map(|home| format!("{}/", home.as_str().trim_end_matches('/'))),
        previous: publication.previous,
        wording: Wording {
            publisher: publisher.name,
            contact: publisher.contact,
            vantage_point: publisher.vantage_point,
            ..wording
        },
        estimates: Estimates::of(&plan.plan, &probe.summary.measured.probe),
        frame: frame.frame,
        plan: plan.plan,
        measured: probe.summary.measured,
        own_entries: own.finish(),
        published_files,
        withheld_files,
        rows_under: String::new(),
        correction: None,
    })
}
