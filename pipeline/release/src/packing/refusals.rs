//! Who has opted out by the time of a run, so that no pack with their text is taken over.

use std::collections::HashSet;

use census_kinds::AnyKind;
use census_model::{endpoint::host_of, figures::Measurements, files, layout, run::Run};
use census_protocol::OptOuts;
use url::Url;

use crate::rows::Outcomes;

pub(crate) struct Refusals {
    list: OptOuts,
    /// Those that the list or their robots.txt kept from being asked.
    endpoints: HashSet<String>,
}

impl Refusals {
    pub fn of(run: &Run, kind: AnyKind, measured: &Measurements) -> files::Result<Self> {
        let mut refusals = Self { list: OptOuts::default(), endpoints: HashSet::new() };
        refusals.list.add_hashes(measured.probe.conditions.opt_outs.iter().copied());
        for outcome in Outcomes::open(kind, &run.path(layout::RESULTS), &run.path(layout::NOT_ATTEMPTED))? {
            let outcome = outcome?;
            if outcome.refusal().is_some() {
                refusals.endpoints.insert(outcome.endpoint().to_owned());
            }
        }
        Ok(refusals)
    }

    pub fn cover(&self, endpoint: &str) -> bool {
        let is_listed = |url: Url| host_of(&url).is_some_and(|host| self.list.covers(&url, &host));
        self.endpoints.contains(endpoint) || endpoint.parse().is_ok_and(is_listed)
    }
}
