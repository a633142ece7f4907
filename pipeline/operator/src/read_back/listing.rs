//! Reads one catalogue's record of a server: the entry that a frame would hold, and the problems that the record shows.

use census_catalogue::{Catalogue, UnusableRow, Version, providers::lookup::Defect};
use census_model::{frame::Entry, json::Json, mask::Masker};
use schemars::JsonSchema;
use serde::Serialize;

use super::Problem;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Listed {
    /// With queries masked.
    #[serde(flatten)]
    pub entry: Entry,
    /// The names of its tools, where the catalogue keeps them.
    pub tools: Option<Vec<String>>,
    /// An agent's name, which others may share.
    #[serde(skip)]
    pub title: Option<String>,
    /// The hosts at which a Space is served.
    #[serde(skip)]
    pub hosts: Vec<String>,
    /// The versions that are not the latest.
    #[serde(skip)]
    pub superseded: Vec<Entry>,
    #[serde(skip)]
    pub is_latest: bool,
    /// What the record itself shows to be wrong, each with its detail.
    #[serde(skip)]
    pub problems: Vec<(Problem, String)>,
}

impl Listed {
    pub fn read(catalogue: Catalogue, row: Json<'_>) -> Result<Self, UnusableRow> {
        let description = catalogue.description();
        let Version { mut entry, recency } = description.read(row)?;
        let details = (description.read_back.inspect)(row, &entry);
        entry.remotes.extend(details.remotes);
        let mut listed = Self {
            entry,
            tools: details.tools,
            title: details.title,
            hosts: details.hosts,
            superseded: Vec::new(),
            is_latest: recency.is_latest,
            problems: details.defects.into_iter().map(|(defect, detail)| (problem_of(defect), detail)).collect(),
        };
        listed.mask_urls();
        Ok(listed)
    }

    /// The latest of one server's versions, with the others inside it. If none is marked as the latest, it is the last
    /// that is not deleted, or else the last.
    pub fn latest_of(mut versions: Vec<Self>) -> Option<Self> {
        let last = versions.len().checked_sub(1)?;
        let marked = versions.iter().position(|version| version.is_latest);
        let last_visible = versions.iter().rposition(|version| !version.entry.is_deleted());
        let mut latest = versions.remove(marked.or(last_visible).unwrap_or(last));
        if marked.is_none() && last_visible.is_some() {
            latest.problems.push((Problem::NotLatest, "none of its versions is marked as the latest".to_owned()));
        }
        latest.superseded = versions.into_iter().map(|version| version.entry).collect();
        Some(latest)
    }

    /// Whether it lists this endpoint.
    pub fn names(&self, endpoint: &str) -> bool {
        lists_endpoint(&self.entry, endpoint)
    }

    fn mask_urls(&mut self) {
        let mut masker = Masker::default();
        for remote in &mut self.entry.remotes {
            remote.url = masker.listed_url(&remote.url);
        }
        if let Some(repository) = &mut self.entry.repository {
            *repository = masker.listed_url(repository);
        }
    }
}

fn problem_of(defect: Defect) -> Problem {
    match defect {
        Defect::Deleted => Problem::Deleted,
        Defect::Deprecated => Problem::Deprecated,
        Defect::NotDeployed => Problem::NotDeployed,
        Defect::Private => Problem::Private,
        Defect::Stopped => Problem::Stopped,
        Defect::Untagged => Problem::Untagged,
        Defect::Unhealthy => Problem::Unhealthy,
        Defect::RepositoryArchived => Problem::RepositoryArchived,
    }
}

pub(super) fn lists_endpoint(entry: &Entry, endpoint: &str) -> bool {
    let mut listed = entry.remotes.iter().filter_map(|remote| remote.endpoint.as_deref());
    listed.any(|listed| is_same_endpoint(listed, endpoint))
}

/// An operator who names a URL means it with or without a final slash.
pub fn is_same_endpoint(a: &str, b: &str) -> bool {
    a.trim_end_matches('/') == b.trim_end_matches('/')
}
