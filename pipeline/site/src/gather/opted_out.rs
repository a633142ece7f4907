//! Who has opted out, by the publisher's list or by robots.txt. The site leaves them out of every kind.
//!
//! A row shows it only for an endpoint that was planned. So a URL with a template, or one that was not drawn, is held
//! against the list itself, against what earlier releases found, and against what its origin told the census.

use std::collections::{HashMap, HashSet};

use census_kinds::{Outcome, remote::Remote};
use census_model::{
    endpoint::{has_template, host_of},
    frame::Entry,
    row::Skip,
};
use census_protocol::OptOuts;
use census_release::verified::{Followed, VerifiedRecords};
use serde::{Deserialize, Serialize};
use url::{Origin, Url};

use super::{frame::FrameIndex, view::SeriesView};
use crate::Error;

/// By endpoint, the refusals that no later release has seen lifted.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct StandingRefusals(HashMap<String, Skip>);

impl StandingRefusals {
    pub fn add(&mut self, outcome: &Outcome) {
        let endpoint = outcome.endpoint();
        if let Some(refusal) = outcome.refusal() {
            self.0.insert(endpoint.to_owned(), refusal);
        } else if self.0.get(endpoint).is_some_and(|refusal| lifts(outcome, *refusal)) {
            self.0.remove(endpoint);
        }
    }
}

#[derive(Default)]
pub(super) struct OptedOut {
    list: OptOuts,
    /// Those whose rows show a refusal that still stands.
    endpoints: HashSet<String>,
    /// Where robots.txt forbade an endpoint, and the newest releases were allowed to ask none.
    origins: HashSet<Origin>,
}

impl OptedOut {
    pub fn of(all_series: &[Followed<SeriesView>], withdrawn: &[VerifiedRecords]) -> Result<Self, Error> {
        let mut opted_out = Self::default();
        let mut open_origins = HashSet::new();
        for Followed { view, newest, .. } in all_series {
            opted_out.list.add_hashes(newest.records().opt_outs()?.hashes());
            // A withdrawal takes back figures, and not anybody's wish to be left alone.
            for records in withdrawn.iter().filter(|records| is_later(records, newest.records())) {
                opted_out.list.add_hashes(records.opt_outs()?.hashes());
            }
            for (endpoint, refusal) in &view.refusals.0 {
                if *refusal == Skip::RobotsDisallow {
                    opted_out.origins.extend(urls_of(endpoint).iter().map(Url::origin));
                }
                opted_out.endpoints.insert(endpoint.clone());
            }
            for outcome in newest.rows()? {
                let outcome = outcome?;
                if outcome.row().is_some() && outcome.refusal().is_none() {
                    open_origins.extend(urls_of(outcome.endpoint()).iter().map(Url::origin));
                }
            }
        }
        opted_out.origins.retain(|origin| !open_origins.contains(origin));
        Ok(opted_out)
    }

    pub fn covers(&self, endpoint: &str) -> bool {
        let covers_url = |url: &Url| {
            self.origins.contains(&url.origin()) || host_of(url).is_some_and(|host| self.list.covers(url, &host))
        };
        self.endpoints.contains(endpoint) || urls_of(endpoint).iter().any(covers_url)
    }

    /// The same, or the endpoint is a template and each entry that lists it has another URL that has opted out.
    pub fn covers_server(&self, endpoint: &str, frame: &FrameIndex) -> bool {
        if self.covers(endpoint) {
            return true;
        }
        if !has_template(endpoint) {
            return false;
        }
        let has_opted_out = |entry: &&Entry| {
            entry.remotes.iter().filter_map(|remote| remote.endpoint.as_deref()).any(|other| self.covers(other))
        };
        let entries = frame.entries_of(endpoint);
        !entries.is_empty() && entries.iter().all(has_opted_out)
    }
}

fn is_later(records: &VerifiedRecords, than: &VerifiedRecords) -> bool {
    records.window().map(|window| window.started) > than.window().map(|window| window.started)
}

/// Whether a later outcome that is no refusal shows that the earlier one is over.
fn lifts(outcome: &Outcome, refusal: Skip) -> bool {
    match (refusal, outcome.fields::<Remote>()) {
        // A host that gave no answer has not shown a new robots.txt either.
        (Skip::RobotsDisallow, Some(row)) => row.http_status.is_some(),
        _ => outcome.row().is_some(),
    }
}

/// The endpoint as a URL, if it is one. A template is read twice, since a variable may be a label or stand for a path.
fn urls_of(endpoint: &str) -> Vec<Url> {
    if !has_template(endpoint) {
        return Url::parse(endpoint).into_iter().filter(Url::has_host).collect();
    }
    let filled = ["0", ""].map(|value| filled_in(endpoint, value));
    // With no host left, the URL parser would take the path's first segment for one.
    filled.iter().filter(|url| !url.contains(":///")).filter_map(|url| Url::parse(url).ok()).collect()
}

fn filled_in(template: &str, value: &str) -> String {
    let mut filled = String::new();
    let mut rest = template;
    while let Some((before, variable)) = rest.split_once('{')
        && let Some((_, after)) = variable.split_once('}')
    {
        filled += before.trim_end_matches('$');
        filled += value;
        rest = after;
    }
    filled + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_domain_on_the_list_covers_its_templates() {
        let mut opted_out = OptedOut::default();
        opted_out.list.add("quiet.example").unwrap();
        for template in [
            "https://{tenant}.quiet.example/mcp",
            "https://${TENANT}.quiet.example/mcp",
            "https://quiet.example/{key}/mcp",
            "https://quiet.example:{port}/mcp",
            "https://api.quiet.example{path}",
        ] {
            assert!(opted_out.covers(template), "{template}");
        }
        for other in
            ["https://{tenant}.loud.example/mcp", "https://{host}/quiet.example", "{base}/mcp", "npm:quiet.example"]
        {
            assert!(!opted_out.covers(other), "{other}");
        }
    }
}
