//! Checks a recheck from its own signed release, before a publisher lists it or a site shows it.

use std::{collections::BTreeSet, path::Path};

use census_model::files;
use census_release::{
    series::ListedRecheck,
    verified::{Progress, Series, Trust, VerifiedRelease},
};

use super::{CompareError, Sides, check_methods, of_sides};
use crate::Error;

/// Verifies both releases. Anyone may be the rechecker, so `trust` names no signer here.
pub fn check_recheck(
    release: &Path,
    recheck: &Path,
    trust: &Trust,
    progress: Progress<'_>,
) -> Result<ListedRecheck, Error> {
    let trust = Trust { read_table: trust.read_table, ..Trust::default() };
    let series = Series::of_observers(&[release.to_owned(), recheck.to_owned()], &trust)?;
    let mut followed = series.follow(Sides::default(), &trust, progress)?;
    let original = followed.previous.as_ref().expect("two releases were verified");
    let second = &followed.newest;
    check_methods(Some(original), second)?;
    if let Some(why) = objection(original, second)? {
        return Err(
            CompareError::NoRecheck(recheck.display().to_string(), original.record().id.to_string(), why).into()
        );
    }
    let comparison = of_sides(followed.view.0.remove(0), followed.view.0.remove(0))?;
    let record = second.record();
    Ok(ListedRecheck {
        record_sha256: second.records().links()[0].sha256,
        did: record.did.clone(),
        publisher: record.wording.publisher.clone(),
        started: comparison.b.started,
        compared: comparison.compared,
        agree: comparison.agree,
    })
}

fn objection(original: &VerifiedRelease, second: &VerifiedRelease) -> Result<Option<&'static str>, Error> {
    let pins = |pinned| original.records().links().iter().any(|link| link.sha256 == pinned);
    let Some(of) = second.record().rechecks.as_ref().filter(|of| pins(of.record_sha256)) else {
        return Ok(Some("its record does not pin that release"));
    };
    if second.record().did == original.record().did {
        return Ok(Some("the publisher signed it, and a recheck is by another"));
    }
    if !second.was_replayed() {
        return Ok(Some("it withholds its evidence"));
    }
    let drawn: BTreeSet<_> = of.draw(original)?.into_iter().map(|planned| planned.endpoint).collect();
    let asked = second.plan()?.map(|planned| Ok(planned?.endpoint)).collect::<files::Result<BTreeSet<_>>>()?;
    Ok((drawn != asked).then_some("its endpoints are not those that its seed draws"))
}
