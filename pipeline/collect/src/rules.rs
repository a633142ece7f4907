//! Which kind of census a run folder holds, and under which method. Its frame says both.

use census_kinds::{AnyKind, Rules};
use census_model::{
    files,
    frame::FrameSummary,
    layout,
    run::{Run, Stage},
};

use crate::Error;

/// The rules with which the run began, and under which it is finished.
pub(crate) fn of_frame(frame: &FrameSummary) -> Result<Rules, Error> {
    Ok(Rules::of(AnyKind::named(&frame.kind)?, frame.method_version)?)
}

/// The same for a run whose frame has been checked already.
pub(crate) fn of_run(run: &Run) -> Result<Rules, Error> {
    let (frame, _) = files::read_json(&run.path(layout::FRAME_SUMMARY))?;
    of_frame(&frame)
}

/// Only a new run takes the latest method. Sources that are read again must give the same frame, or the plan and the
/// probe would be set aside.
pub(crate) fn for_framing(run: &Run, kind: AnyKind) -> Result<Rules, Error> {
    if !run.has(Stage::Frame) {
        return Ok(Rules::latest(kind));
    }
    match of_run(run) {
        Ok(stored) if stored.kind == kind => Ok(stored),
        // A newer tool began this run, and a new frame would cost it its probe.
        Err(error @ Error::UnknownMethod(_)) => Err(error),
        // The frame is damaged or of another kind, and is being replaced.
        _ => Ok(Rules::latest(kind)),
    }
}
