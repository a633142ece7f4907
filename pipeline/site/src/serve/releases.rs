//! Checks the releases that a built site holds, before any of it is served.
//!
//! The pages and the API are views, which nobody signs. What can be checked is the signed records that they cite, and
//! the files that are offered for download.

use std::{collections::BTreeSet, path::Path};

use census_model::layout;
use census_release::{
    Error,
    series::folder,
    verified::{Signers, Trust, UnalteredRelease, Unverified},
};

use crate::api::Index;

/// Gives the signers for whose keys nothing outside the site vouches.
pub(super) fn check(site: &Path, index: &Index, trust: &Trust) -> Result<BTreeSet<String>, Error> {
    let signers = Signers::of(index.releases.iter().map(|release| release.did.as_str()));
    let mut unconfirmed = BTreeSet::new();
    for listed in &index.releases {
        let root = site.join(folder(&listed.cite.release));
        let unverified = |problem: &str| Unverified { release: root.clone(), problem: problem.to_owned() };
        if !root.join(layout::RECORD).exists() {
            return Err(unverified("its record.json is missing").into());
        }
        let release = UnalteredRelease::open(&root, trust.options(&listed.did, signers))?;
        let newest = release.chain().newest();
        if newest.sha256 != listed.cite.record_sha256 || newest.record.did != listed.did {
            return Err(unverified("its newest record is not the one that the site was built from").into());
        }
        unconfirmed.extend(release.unconfirmed_signer().map(str::to_owned));
    }
    for population in &index.populations {
        let cited = population.cite.record_sha256;
        if !index.releases.iter().any(|release| release.cite.record_sha256 == cited) {
            let problem = format!("it does not hold the record that it cites for the kind {}", population.kind);
            return Err(Unverified { release: site.to_owned(), problem }.into());
        }
    }
    Ok(unconfirmed)
}
