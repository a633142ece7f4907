//! The table `changes`. It has the changes of a trend, and also those across eras and those to instructions.

use std::{collections::HashMap, sync::Arc};

use census_contract::diff;
use census_kinds::{Outcome, remote::Remote};
use census_model::{
    columns, files,
    json::Json,
    record::ReleaseId,
    row::{Era, State},
};
use census_protocol::Finding;
use census_release::verified::{ChangedLists, ComparedWith, Served, VerifiedRelease};

use crate::{
    drift::{Change, Comparison},
    last_reads::LastReads,
    listings::Listings,
    snapshot::Snapshot,
    tables::changes::{ChangeRow, changes_of},
};

columns! {
    #[derive(serde::Serialize)]
    pub struct ExportedChange {
        #[serde(flatten)]
        pub change: ChangeRow,
        /// The whole text as it was, or the schema or the tool as JSON. Null where there was none.
        pub before: Option<String>,
        /// The same as it is now.
        pub after: Option<String>,
        /// Whether the text differs in nothing but digits, as a count or a date does.
        pub digits_only: Option<bool>,
        /// Whether the endpoint answered in another era, which can have another list. `trend` leaves such changes out.
        pub era_changed: bool,
        /// Whether a listing's version or that in `serverInfo` is another. Null if neither is known on both dates.
        pub version_bumped: Option<bool>,
    }
}

/// What a server that responded said of itself.
pub(super) struct Said {
    version: Option<String>,
    instructions: Option<String>,
    era: Option<Era>,
}

impl Said {
    pub fn of(finding: &Finding) -> Option<Self> {
        if finding.state() != State::Responded {
            return None;
        }
        Some(Self { version: finding.server_version(), instructions: finding.instructions(), era: finding.era })
    }
}

/// One endpoint in one release.
#[derive(Clone)]
struct Reading {
    release: ReleaseId,
    era: Option<Era>,
    server_version: Option<String>,
    /// The name and the version of each listing that has one.
    listed_versions: Vec<(String, String)>,
}

impl Reading {
    fn has_other_version_than(&self, earlier: &Self) -> Option<bool> {
        let of_server = self.server_version.as_ref().zip(earlier.server_version.as_ref());
        let of_listings = self.listed_versions.iter().filter_map(|(name, version)| {
            let (_, earlier_version) = earlier.listed_versions.iter().find(|(earlier_name, _)| earlier_name == name)?;
            Some((version, earlier_version))
        });
        of_listings.chain(of_server).map(|(version, earlier_version)| version != earlier_version).max()
    }
}

#[derive(Default)]
pub(super) struct Changes {
    before: Option<Snapshot>,
    last_reads: LastReads,
    /// By endpoint, when its list was last read whole.
    last_listed: HashMap<String, Reading>,
    /// By endpoint, when it last responded, and its instructions then.
    last_said: HashMap<String, (Reading, Option<String>)>,
}

impl Changes {
    pub const LISTS: ChangedLists =
        ChangedLists { served_by: served_in_any_era, compared_with: ComparedWith::LastRead };

    /// Takes the releases oldest first.
    pub fn add(
        &mut self,
        release: &VerifiedRelease,
        said: HashMap<String, Said>,
        mut write: impl FnMut(ExportedChange) -> files::Result<()>,
    ) -> files::Result<()> {
        let mut snapshot = Snapshot::of(release)?;
        if let Some(before) = &self.before {
            snapshot.keep_names_of(before);
        }
        let readings = readings(&snapshot, &said);
        for contract in snapshot.rows.values_mut().filter_map(|row| row.contract.as_mut()) {
            contract.era = None;
        }
        self.compare_tools(release, &snapshot, &readings, &mut write)?;
        self.compare_instructions(&snapshot, &readings, said, &mut write)?;
        self.last_listed.extend(readings.into_iter().filter(|(endpoint, _)| snapshot.contract(endpoint).is_some()));
        self.before = Some(snapshot);
        Ok(())
    }

    fn compare_tools(
        &mut self,
        release: &VerifiedRelease,
        after: &Snapshot,
        readings: &HashMap<String, Reading>,
        write: &mut impl FnMut(ExportedChange) -> files::Result<()>,
    ) -> files::Result<()> {
        let lists = release.compared_lists().map(Arc::as_ref);
        if let Some(before) = &self.before {
            let comparison = Comparison { last_reads: &self.last_reads, before, after, lists };
            for changed in comparison.changed_endpoints() {
                let dates = [&self.last_listed[&changed.endpoint], &readings[&changed.endpoint]];
                for change in changes_of(&changed) {
                    write(ExportedChange::of(ChangeRow::of(&after.record.id, &changed, change), change, dates))?;
                }
            }
        }
        self.last_reads.update(after, lists);
        Ok(())
    }

    fn compare_instructions(
        &mut self,
        snapshot: &Snapshot,
        readings: &HashMap<String, Reading>,
        mut said: HashMap<String, Said>,
        write: &mut impl FnMut(ExportedChange) -> files::Result<()>,
    ) -> files::Result<()> {
        for (endpoint, row) in &snapshot.rows {
            let Some(Said { instructions, .. }) = said.remove(endpoint) else { continue };
            let now = &readings[endpoint];
            if let Some((then, earlier)) = self.last_said.get(endpoint)
                && let Some(change) = diff::instructions(earlier.as_deref(), instructions.as_deref())
            {
                let change_row = ChangeRow {
                    since: then.release.to_string(),
                    release: now.release.to_string(),
                    endpoint: endpoint.clone(),
                    operator: row.owner.operator.clone(),
                    names: row.owner.names.clone(),
                    cohorts: snapshot.cohorts().into_iter().filter(|cohort| row.is_in(*cohort)).collect(),
                    endpoint_surfaces: vec![change.surface],
                    endpoint_class: Some(change.class),
                    reverted: None,
                    tool: None,
                    surface: Some(change.surface),
                    rule: Some(change.rule.to_string()),
                    class: Some(change.class),
                    path: None,
                    witness: None,
                };
                write(ExportedChange::of(change_row, Some(&change), [then, now]))?;
            }
            self.last_said.insert(endpoint.clone(), (now.clone(), instructions));
        }
        Ok(())
    }
}

impl ExportedChange {
    fn of(row: ChangeRow, change: Option<&Change>, [then, now]: [&Reading; 2]) -> Self {
        Self {
            change: row,
            before: change.and_then(|change| as_cell(&change.before)),
            after: change.and_then(|change| as_cell(&change.after)),
            digits_only: change.map(|change| change.digits_only),
            era_changed: then.era != now.era,
            version_bumped: now.has_other_version_than(then),
        }
    }
}

/// A JSON string loses its quotes.
fn as_cell(json_text: &str) -> Option<String> {
    let text = Json::parse(json_text).ok().and_then(Json::as_str).unwrap_or(json_text.into());
    if json_text.is_empty() { None } else { Some(text.into_owned()) }
}

fn served_in_any_era(outcome: &Outcome) -> Option<Served> {
    let contract_sha256 = outcome.fields::<Remote>()?.contract.contract_sha256?;
    Some(Served { server: outcome.endpoint().to_owned(), contract_sha256 })
}

/// For each endpoint that gave a whole list, or said anything of itself.
fn readings(snapshot: &Snapshot, said: &HashMap<String, Said>) -> HashMap<String, Reading> {
    let mut listed_versions = listed_versions(&snapshot.listings);
    let mut readings = HashMap::new();
    for (endpoint, row) in &snapshot.rows {
        let said = said.get(endpoint);
        let Some(era) = row.contract.as_ref().map(|contract| contract.era).or(said.map(|said| said.era)) else {
            continue;
        };
        let reading = Reading {
            release: snapshot.record.id.clone(),
            era,
            server_version: said.and_then(|said| said.version.clone()),
            listed_versions: listed_versions.remove(endpoint.as_str()).unwrap_or_default(),
        };
        readings.insert(endpoint.clone(), reading);
    }
    readings
}

fn listed_versions(listings: &Listings) -> HashMap<&str, Vec<(String, String)>> {
    let mut by_endpoint: HashMap<&str, Vec<_>> = HashMap::new();
    for source in &listings.sources {
        for (name, server) in &source.servers {
            let Some(version) = &server.version else { continue };
            for endpoint in &server.endpoints {
                // Two catalogues may have one name at different versions.
                by_endpoint
                    .entry(endpoint)
                    .or_default()
                    .push((format!("{} {name}", source.catalogue()), version.clone()));
            }
        }
    }
    by_endpoint
}
