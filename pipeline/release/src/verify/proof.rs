//! Verifies the proof of one row.
//!
//! Its records are laid out as a release that lacks all other files, which takes steps 1, 2, 7 and 8 as any release does.
//! Step 3 then follows its path, and step 6 derives its row.

use std::path::Path;

use base64::{Engine as _, prelude::BASE64_STANDARD};
use census_catalogue::text::TextFile;
use census_kinds::Outcome;
use census_model::{
    canonical,
    files::{self, At as _, FileError},
    json::Json,
    plan::Planned,
    record::RecordVersion,
    text::one_line,
};

use super::{Check, Options, Report, Status, Step, verify_signed};
use crate::{
    Chain, MOST_CORRECTIONS, companion_files,
    proof::{RowProof, derive_row},
    rows::changed_fields,
    tree::merkle,
};

/// `None` if the file does not say that it is a proof.
pub(super) fn check(path: &Path, options: &Options<'_>) -> files::Result<Option<Report>> {
    let Ok(TextFile { text, .. }) = TextFile::read(path) else { return Ok(None) };
    let schema = Json::parse(&text).ok().and_then(|document| document.string("schema"));
    if !schema.is_some_and(|schema| schema.starts_with("mcp-census.proof/")) {
        return Ok(None);
    }
    let folder = tempfile::tempdir().at(path)?;
    let report = match lay_out(&text, path, folder.path()) {
        Ok(proof) => check_laid_out(&proof, folder.path(), options),
        Err(problem) => {
            let mut report = Report::default();
            report.add(Step::Signature, Check::failed([problem]));
            report.skip_the_rest("the proof cannot be read")
        }
    };
    Ok(Some(report.finish(folder.path(), &options.required)))
}

fn lay_out(text: &str, path: &Path, folder: &Path) -> files::Result<RowProof> {
    let invalid = |why: String| FileError::invalid(path, why);
    let proof: RowProof = serde_json::from_str(text)
        .map_err(|why| invalid(format!("{why}; it is malformed, or needs a newer mcp-census")))?;
    let mut companions = Vec::new();
    for (record, version) in proof.records.iter().zip((0..=MOST_CORRECTIONS).map(RecordVersion)) {
        let bytes = canonical::to_bytes(record).map_err(|why| invalid(why.to_string()))?;
        files::create(&version.record_path().under(folder), &bytes)?;
        companions.extend(companion_files(version));
    }
    let add = |name: &str, bytes: &[u8]| match companions.iter().find(|known| known.as_str() == name) {
        Some(name) => files::create(&name.under(folder), bytes),
        None => Err(invalid(format!("{} belongs to none of its records", one_line(name, 80)))),
    };
    for (name, text) in &proof.documents {
        add(name, text.as_bytes())?;
    }
    for (name, encoded) in &proof.timestamps {
        add(name, &BASE64_STANDARD.decode(encoded).map_err(|why| invalid(why.to_string()))?)?;
    }
    Ok(proof)
}

fn check_laid_out(proof: &RowProof, folder: &Path, options: &Options<'_>) -> Report {
    let options = Options {
        trusted: options.trusted.clone(),
        signer: options.signer.clone(),
        headers: options.headers.clone(),
        online: options.online,
        allow_missing: true,
        skip_derivation: true,
        ..Options::default()
    };
    let mut report = verify_signed(folder, RecordVersion::default().signature_path().as_str(), &options, None);
    report.uncovered.clear();
    let has_failed = |step| report.with(Status::Failed).any(|failed| failed.name == step);
    if [Step::Signature, Step::Figures, Step::Replay].into_iter().any(has_failed) {
        return report;
    }

    report.steps.retain(|step| ![Step::Files, Step::Figures, Step::Plan, Step::Replay].contains(&step.name));
    let chain = Chain::open(folder).ok();
    let Some((chain, (planned, row))) = chain.and_then(|chain| follow_path(proof, &chain).map(|found| (chain, found)))
    else {
        report.add(
            Step::Files,
            Check::failed(["the row, its evidence and its path do not lead to the root that the record pins"]),
        );
        return report.skip_the_rest("the row is not known to be signed");
    };
    report.add(Step::Files, Check::passed(format!("the record's tree has this row, at rank {}", planned.rank)));
    report.add(Step::Replay, replay(proof, &chain, &planned, &row));
    report.row = Some(row);
    report.skip_the_rest("a proof has only one row")
}

fn follow_path(proof: &RowProof, chain: &Chain) -> Option<(Planned, Outcome)> {
    let record = &chain.newest().record;
    let tree = record.tree?;
    let planned: Planned = proof.planned.parse().ok()?;
    let row = proof.outcome(record.kind)?;
    let index = (planned.rank as usize).checked_sub(1)?;
    let root = merkle::root_from(proof.leaf(), index, tree.leaves as usize, &proof.path)?;
    (root == tree.root && row.follows(&planned)).then_some((planned, row))
}

fn replay(proof: &RowProof, chain: &Chain, planned: &Planned, row: &Outcome) -> Check {
    let record = &chain.newest().record;
    if !record.publishes_evidence() {
        return Check::not_checked("the release withholds its evidence, so this shows only that the row was signed");
    }
    let (Ok(gathered), Ok(graded)) = (chain.gathered_under(), record.rules()) else {
        return Check::failed(["its method is not known"]);
    };
    match derive_row(planned, &proof.evidence, gathered, graded.method) {
        Ok(derived) if derived == *row => Check::passed("the row follows from its evidence"),
        _ if gathered != graded && row.skip().is_some() => {
            Check::not_checked("a regrade set this row aside, for what only the whole release shows")
        }
        Ok(derived) => {
            Check::failed([format!("the evidence contradicts the row in {}", changed_fields(row, &derived).join(", "))])
        }
        Err(why) => Check::failed([format!("the evidence gives no row: {why}")]),
    }
}
