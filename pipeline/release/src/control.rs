//! Takes a cohort from an earlier release.

use std::path::Path;

use census_catalogue::plan::Control;
use census_model::{Kind, files::all_rows, layout};

use crate::{
    Chain, Error,
    error::refuse,
    verify::{Options, Status, Step, verify},
};

/// The release's own draw, as a control.
pub fn control(release: &Path, options: &Options<'_>) -> Result<Control, Error> {
    own_draw(release, options, "be a control")
}

/// The release must verify, since a new record will say that these were its endpoints. `purpose` follows "cannot".
pub fn own_draw(release: &Path, options: &Options<'_>, purpose: &str) -> Result<Control, Error> {
    let chain = Chain::open(release)?;
    let report = verify(release, options)?;
    let unfit = |why: &str| refuse(format!("{} cannot {purpose}: {why}", release.display()));
    if let Some(problem) = report.first_problem() {
        return unfit(&format!("it does not verify ({problem}). Restore it, or name another release"));
    }
    if !report.with(Status::Passed).any(|step| step.name == Step::Plan) {
        let why = if chain.is_withdrawn() { "it is withdrawn" } else { "its plan could not be checked" };
        return unfit(&format!("{why}; name another release"));
    }
    let first = &chain.links[0];
    if first.record.kind != Kind::Remote {
        return unfit(&format!("it is of the kind {}; name a remote census", first.record.kind));
    }
    Ok(Control::of(first.record.id.clone(), first.sha256, all_rows(&release.join(layout::PLAN))?))
}
