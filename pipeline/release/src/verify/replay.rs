//! Step 6: the frame, the signals and every row, derived again from the evidence.

use census_catalogue::reach::Readings;
use census_kinds::{Fidelity, ListWatcher};
use census_model::{
    METHOD_VERSION,
    files::{FileEntry, FileError},
    layout,
    text::{counted, one_line},
};

use super::{
    Check, expect_rows, expect_same,
    figures::{Rows, fingerprint},
};
use crate::derive::{Archive, changed_fields, outcomes, row_file};

const ROWS_NAMED: usize = 5;
pub(super) const FROM_EVIDENCE: &str = "the evidence gives";

pub(super) fn check(
    archive: Archive<'_>,
    rows: &Rows,
    fidelity: Fidelity,
    watcher: Option<ListWatcher<'_>>,
) -> Result<Check, FileError> {
    let Archive { root, record, .. } = archive;
    if record.method_version != METHOD_VERSION {
        let method = record.method_version;
        let tool = one_line(&record.tool_version, 40);
        return Ok(Check::not_checked(format!(
            "its method version is {method}, and this tool's is {METHOD_VERSION}; mcp-census {tool} can check it"
        )));
    }
    if !archive.is_at_hand() {
        let state = if record.withheld_files.is_empty() { "missing" } else { "withheld" };
        return Ok(Check::not_checked(format!(
            "the evidence is {state}; with the publisher's copy, pass --evidence DIR"
        )));
    }
    let file = record.record_version.record_path().under(root);
    super::frame::check_evidence(archive, &file)?;
    for evidence in archive.files(layout::SIGNAL_EVIDENCE) {
        let readings = Readings::new(rows.signals.iter().map(|row| (row.signal, &row.subject))).replay(&evidence)?;
        expect_rows(&root.join(layout::SIGNALS), &readings, FROM_EVIDENCE)?;
    }
    let invocations = archive.invocations()?;
    expect_same(
        &file,
        "/probe/conditions",
        &record.measured.probe.conditions,
        &invocations.conditions(),
        FROM_EVIDENCE,
    )?;
    let plan_sha256 = FileEntry::of_stored(&root.join(layout::PLAN_SUMMARY))?.sha256;
    if invocations.all().iter().any(|invocation| invocation.plan_sha256 != plan_sha256) {
        return Err(FileError::invalid(&root.join(layout::INVOCATIONS), "an invocation followed another plan"));
    }
    let differing = archive.replay(&rows.plan, &invocations, fidelity, watcher, |outcome| {
        (fingerprint(&outcome) != rows.fingerprints[outcome.rank() as usize - 1]).then(|| Box::new(outcome))
    })?;
    let count = differing.iter().flatten().count() as u64;
    if count == 0 {
        let caveat = if fidelity == Fidelity::Exact {
            ""
        } else {
            "; another method gathered it, so its retries were not checked"
        };
        return Ok(Check::passed(format!(
            "the frame{} and all {} follow from the evidence{caveat}",
            if rows.signals.is_empty() { "" } else { ", the signals" },
            counted(rows.plan.len() as u64, "row")
        )));
    }
    let mut problems = vec![format!(
        "{}: the evidence contradicts {}",
        row_file(root, record, layout::RESULTS)?.display(),
        counted(count, "row")
    )];
    for (stated, derived) in
        outcomes(root, record)?.zip(differing).filter_map(|(stated, derived)| Some((stated, derived?))).take(ROWS_NAMED)
    {
        let stated = stated?;
        let values = [&stated, &*derived].map(|row| serde_json::to_value(row).unwrap_or_default());
        let shown = |side: usize, field: &str| one_line(&values[side][field].to_string(), 24);
        let mut fields = changed_fields(&stated, &derived);
        fields.sort_by_key(|field| (field != "state", field.ends_with("sha256")));
        let fields: Vec<_> = fields
            .iter()
            .take(3)
            .map(|field| format!("{field} is {}, not {}", shown(1, field), shown(0, field)))
            .collect();
        problems.push(format!("rank {}, {}: {}", stated.rank(), stated.endpoint(), fields.join("; ")));
    }
    Ok(Check::failed(problems))
}
