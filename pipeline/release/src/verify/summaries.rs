//! Part of step 4: the summaries of the frame, the plan and the probe repeat the record, and chain the stages by hash.

use std::path::{Path, PathBuf};

use census_model::{
    Digest,
    figures::ProbeSummary,
    files::{self, Manifest, read_json},
    frame::FrameSummary,
    layout,
    plan::PlanSummary,
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::compare::expect_same;
use crate::{
    Record,
    packing::is_packable,
    rows::{row_file, to_json},
};

const FROM_RECORD: &str = "the record has";

struct SummaryFile<T> {
    path: PathBuf,
    summary: T,
    sha256: Digest,
}

impl<T: Serialize + DeserializeOwned> SummaryFile<T> {
    /// Fails if the file has a member that its format lacks, since nothing would check it.
    fn read(path: PathBuf) -> files::Result<Self> {
        let (summary, sha256) = read_json::<T>(&path)?;
        let (stated, _) = read_json::<Value>(&path)?;
        expect_same(&path, "", &stated, &to_json(&summary), "its format has")?;
        Ok(Self { path, summary, sha256 })
    }
}

/// `gathered_under` is the number of the method that read the frame.
pub(super) fn check(root: &Path, record: &Record, gathered_under: u32) -> files::Result<()> {
    let frame = SummaryFile::<FrameSummary>::read(root.join(layout::FRAME_SUMMARY))?;
    let plan = SummaryFile::<PlanSummary>::read(root.join(layout::PLAN_SUMMARY))?;
    let probe = SummaryFile::<ProbeSummary>::read(row_file(root, record, layout::PROBE_SUMMARY)?)?;

    let kind = record.kind.stored_name();
    expect_same(&frame.path, "/kind", &frame.summary.kind, &kind, FROM_RECORD)?;
    expect_same(&plan.path, "/kind", &plan.summary.kind, &kind, FROM_RECORD)?;
    expect_same(&probe.path, "/kind", &probe.summary.kind, &kind, FROM_RECORD)?;

    expect_same(
        &frame.path,
        "/method_version",
        &frame.summary.method_version,
        &gathered_under,
        "the first record has",
    )?;
    expect_same(&probe.path, "/method_version", &probe.summary.method_version, &record.method_version, FROM_RECORD)?;

    expect_same(&frame.path, "/frame", &frame.summary.frame, &record.frame, FROM_RECORD)?;
    expect_same(&plan.path, "/plan", &plan.summary.plan, &record.plan, FROM_RECORD)?;
    expect_same(&probe.path, "", &probe.summary.measured, &record.measured.of_rows_alone(), FROM_RECORD)?;

    let from_frame = "the frame's summary has the hash";
    let from_plan = "the plan's summary has the hash";
    expect_same(&plan.path, "/frame_sha256", &plan.summary.frame_sha256, &frame.sha256, from_frame)?;
    expect_same(&probe.path, "/plan_sha256", &probe.summary.plan_sha256, &plan.sha256, from_plan)?;

    check_files(&frame.path, &frame.summary.files, record)?;
    check_files(&plan.path, &plan.summary.files, record)?;
    check_files(&probe.path, &probe.summary.files, record)
}

/// Each file that a summary lists has the same content in the record.
fn check_files(summary: &Path, files: &Manifest, record: &Record) -> files::Result<()> {
    let has_packs = record.packs().next().is_some();
    for (name, entry) in files {
        // Step 6 compares such a file once it is expanded.
        if has_packs && is_packable(name) && record.published_files.contains_key(name) {
            continue;
        }
        let signed = record.published_files.get(name).or_else(|| record.withheld_files.get(name));
        let signed_content = signed.and_then(|signed| signed.content_sha256);
        expect_same(summary, &format!("the content of {name}"), &entry.content_sha256, &signed_content, FROM_RECORD)?;
    }
    Ok(())
}
