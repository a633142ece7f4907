//! The last rule of step 1: no record is signed before its own probe ended.
//!
//! Both times are the publisher's own word. If they contradict each other, one of them is false.

use super::{Check, Report, Step, signature::SignedFile};
use crate::{Chain, Link};

/// Fails step 1 if a record breaks the rule. The signatures themselves hold, so the other steps still run.
pub(super) fn check(files: &[SignedFile], chain: &Chain, report: &mut Report) {
    let problems: Vec<_> = files.iter().zip(&chain.links).map(|(file, link)| problem_of(file, link)).collect();
    if problems.iter().all(Option::is_none) {
        return;
    }
    report.is_only_backdated = problems[1..].iter().all(Option::is_none);
    report.steps.retain(|step| step.name != Step::Signature);
    report.add(Step::Signature, Check::failed(problems.into_iter().flatten()));
}

fn problem_of(file: &SignedFile, link: &Link) -> Option<String> {
    let name = &file.envelope_name;
    let probe_end = link.record.measured.probe.window?.finished;
    let Some(signed_at) = file.envelope.signed_at else {
        return Some(format!("{name}: its signed_at is not a time"));
    };
    if signed_at.seconds() >= probe_end.seconds() {
        return None;
    }
    Some(format!(
        "{name}: it is signed at {}, before its probe ended at {}",
        signed_at.to_the_second(),
        probe_end.to_the_second()
    ))
}
