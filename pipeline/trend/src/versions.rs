//! Entries whose version changed. What was measured of the old version is not carried over to the new.

use census_model::{record::ReleaseId, vocabulary};
use serde::Serialize;

use crate::{
    dated::Dated,
    turnover::{in_both, new_version},
};

vocabulary! {
    /// What is known of an entry since its version changed.
    Standing {
        Held = "held": "no release since has attempted all of its URLs",
        NoUrl = "no_url": "it lists no URL to measure",
        SameContract = "same_contract": "measured again, with the contract that it had",
        OtherContract = "other_contract": "measured again, with another contract",
        NotComparable = "not_comparable": "measured again, but its lists cannot all be compared",
    }
}

#[derive(Debug, Serialize)]
pub struct NewVersion {
    pub source: String,
    pub name: String,
    /// Before and after.
    pub version: [String; 2],
    pub endpoints: Vec<String>,
    pub standing: Standing,
    /// The first release that measured it again.
    pub measured_in: Option<ReleaseId>,
}

/// `since` starts with the release that follows `before`.
pub(crate) fn new_versions(before: &Dated, since: &[Dated]) -> Vec<NewVersion> {
    let mut found = Vec::new();
    for pair in before.listings.pairs(&since[0].listings) {
        for (name, both @ [_, server]) in in_both(pair) {
            let Some((was, now)) = new_version(both) else { continue };
            let endpoints = &server.endpoints;
            let has_urls = !server.endpoints.is_empty();
            let attempted = |release: &Dated, url| release.rows.get(url).is_some_and(|row| row.state.is_some());
            let measured = since.iter().find(|release| has_urls && endpoints.iter().all(|url| attempted(release, url)));
            let differences =
                measured.map(|it| endpoints.iter().map(|url| it.differs(before, url)).collect::<Vec<_>>());
            found.push(NewVersion {
                source: pair[1].name.clone(),
                name: name.clone(),
                version: [was.clone(), now.clone()],
                endpoints: endpoints.clone(),
                standing: match differences {
                    None if has_urls => Standing::Held,
                    None => Standing::NoUrl,
                    Some(all) if all.contains(&Some(true)) => Standing::OtherContract,
                    Some(all) if all.contains(&None) => Standing::NotComparable,
                    Some(_) => Standing::SameContract,
                },
                measured_in: measured.map(|release| release.record().id.clone()),
            });
        }
    }
    found
}
