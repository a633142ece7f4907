//! Carries out each of the ways to find one server that a catalogue's description can name.

use std::collections::BTreeSet;

use census_catalogue::{
    Catalogue,
    providers::lookup::{HostLookup, Lookup, NameLookup, SearchLookup, VersionsLookup},
};
use census_model::{Progress, endpoint::is_within, json::Json};

use super::{Settings, client::CatalogueClient, error::LookupError};
use crate::read_back::{Listed, Problem, Subject};

/// The registry refuses a shorter search.
const SHORTEST_SEARCH: usize = 3;
/// How many records of one catalogue are asked for one by one.
const MAX_RECORDS: usize = 10;

/// The search for one server in one catalogue. What it has found stays when it fails.
pub(super) struct Search<'a> {
    catalogue: Catalogue,
    subject: &'a Subject,
    may_walk: bool,
    progress: &'a dyn Progress,
    client: CatalogueClient<'a>,
    /// What was asked, in order and in words for the report.
    pub asked: Vec<String>,
    pub listings: Vec<Listed>,
    /// Repositories that another listing names and that this catalogue does not show.
    pub gone: Vec<String>,
}

impl<'a> Search<'a> {
    pub fn new(catalogue: Catalogue, subject: &'a Subject, settings: &'a Settings, progress: &'a dyn Progress) -> Self {
        Self {
            catalogue,
            subject,
            may_walk: settings.may_walk,
            progress,
            client: CatalogueClient::new(catalogue, settings, progress),
            asked: Vec::new(),
            listings: Vec::new(),
            gone: Vec::new(),
        }
    }

    /// Fills `listings`. An error says why there may be more.
    pub async fn run(&mut self) -> Result<(), LookupError> {
        match &self.catalogue.description().read_back.lookup {
            Lookup::WholeList { asked } => {
                self.asked.push((*asked).to_owned());
                self.in_whole_list().await
            }
            Lookup::Versions(lookup) => self.by_versions(lookup).await,
            Lookup::LikelyName(lookup) => self.by_likely_name(lookup).await,
            Lookup::IdOrSearch(lookup) => self.by_id_or_search(lookup).await,
            Lookup::Repository { route } => self.by_repository(route).await,
        }
    }

    /// Whether the user gave the server's name in this very catalogue. Then nothing else is tried.
    fn is_named(&self) -> bool {
        self.subject.is_named_in(self.catalogue)
    }

    /// Fails if the user allows no walk.
    fn announce_walk(&mut self, length: &str) -> Result<(), LookupError> {
        let catalogue = self.catalogue;
        if !self.may_walk {
            return Err(LookupError::WalkForbidden(catalogue));
        }
        let way_out = format!("--name-in {catalogue}=NAME or --no-walk spares that");
        self.progress
            .notice(&format!("{catalogue} cannot be asked by URL, so its list is walked ({length}); {way_out}"));
        self.asked.push("a walk over its list".to_owned());
        Ok(())
    }

    async fn in_whole_list(&mut self) -> Result<(), LookupError> {
        self.listings = self.client.select_from_all(|listed| self.subject.is(self.catalogue, listed)).await?;
        Ok(())
    }

    async fn by_versions(&mut self, lookup: &VersionsLookup) -> Result<(), LookupError> {
        let mut names = BTreeSet::new();
        if let Some(name) = self.subject.name_in(self.catalogue) {
            self.asked.push(format!("the name {name}"));
            if name.contains('/') && self.read_versions(lookup, name).await? {
                return Ok(());
            }
            names = self.names_like(lookup, name).await?;
        }
        if let Some(endpoint) = self.subject.endpoint()
            && names.is_empty()
            && !self.is_named()
        {
            names = self.names_with_endpoint(lookup, &endpoint).await?;
        }
        for name in names.iter().take(MAX_RECORDS) {
            if !self.read_versions(lookup, name).await? {
                return Err(LookupError::Inconsistent(name.clone()));
            }
        }
        if names.len() > MAX_RECORDS {
            return Err(LookupError::TooMany { count: names.len(), read: MAX_RECORDS });
        }
        Ok(())
    }

    /// The whole name that a short one stands for, if there is one. Several are an error.
    async fn names_like(&mut self, lookup: &VersionsLookup, name: &str) -> Result<BTreeSet<String>, LookupError> {
        if name.chars().count() < SHORTEST_SEARCH {
            return Err(LookupError::SearchTooShort);
        }
        let names =
            self.listed_names(lookup, Some(name), |listed| Subject::stands_for(name, &listed.entry.name)).await?;
        if names.len() > 1 {
            let count = names.len();
            return Err(LookupError::Ambiguous { count, examples: names.into_iter().take(MAX_RECORDS).collect() });
        }
        Ok(names)
    }

    /// The search reads only names, so it is tried with a word from the URL's domain before the list is walked.
    async fn names_with_endpoint(
        &mut self,
        lookup: &VersionsLookup,
        endpoint: &str,
    ) -> Result<BTreeSet<String>, LookupError> {
        if let Some(search) = self.subject.registry_search() {
            self.asked.push(format!("a search for {search}"));
            let names = self.listed_names(lookup, Some(&search), |listed| listed.names(endpoint)).await?;
            if !names.is_empty() {
                return Ok(names);
            }
        }
        self.announce_walk(lookup.walk_length)?;
        self.listed_names(lookup, None, |listed| listed.names(endpoint)).await
    }

    async fn listed_names(
        &mut self,
        lookup: &VersionsLookup,
        search: Option<&str>,
        is_wanted: impl Fn(&Listed) -> bool,
    ) -> Result<BTreeSet<String>, LookupError> {
        let walk = (lookup.list)(self.client.base_url(), search)?;
        let found = self.client.select(walk, is_wanted).await?;
        Ok(found.into_iter().map(|listed| listed.entry.name).collect())
    }

    /// Adds the server of this very name to the listings, and says whether there is one.
    async fn read_versions(&mut self, lookup: &VersionsLookup, name: &str) -> Result<bool, LookupError> {
        // The name is one segment here, with its slash encoded.
        let segments = [lookup.route, &[name, "versions"]].concat();
        let Some(body) = self.client.body(&segments, Some("include_deleted=true")).await? else { return Ok(false) };
        let rows = match Json::parse(&body).ok().and_then(|page| page.get("servers")) {
            Some(rows) if rows.is_array() => rows,
            _ => return Err(LookupError::NoVersions),
        };
        let versions = rows.items().map(|row| self.client.read(row)).collect::<Result<_, _>>()?;
        let Some(latest) = Listed::latest_of(versions) else { return Ok(false) };
        self.listings.push(latest);
        Ok(true)
    }

    async fn by_likely_name(&mut self, lookup: &NameLookup) -> Result<(), LookupError> {
        for name in self.subject.candidates(self.catalogue).iter().take(MAX_RECORDS) {
            self.asked.push(match lookup.note {
                Some(note) => format!("the name {name} ({note})"),
                None => format!("the name {name}"),
            });
            if let Some(listed) = self.client.record(lookup.route, name, lookup.query).await? {
                self.listings.push(listed);
                break;
            }
        }
        match &lookup.by_host {
            Some(by_host) if !self.is_named() => self.by_host(by_host).await,
            _ => Ok(()),
        }
    }

    /// Walks the list for those of the server's hosts that are the catalogue's, and that no listing so far has.
    async fn by_host(&mut self, lookup: &HostLookup) -> Result<(), LookupError> {
        let mut hosts = self.subject.hosts();
        hosts.retain(|host| is_within(host, lookup.domain));
        hosts.retain(|host| !self.listings.iter().any(|listed| listed.hosts.contains(host)));
        if hosts.is_empty() {
            return Ok(());
        }
        self.announce_walk(lookup.walk_length)?;
        let found = self.client.select_from_all(|listed| listed.hosts.iter().any(|host| hosts.contains(host))).await?;
        self.listings.extend(found);
        Ok(())
    }

    async fn by_id_or_search(&mut self, lookup: &SearchLookup) -> Result<(), LookupError> {
        match self.subject.name_in(self.catalogue) {
            Some(id) if (lookup.is_id)(id) => {
                self.asked.push(format!("the id {id}"));
                if let Some(listed) = self.client.record(lookup.route, id, None).await? {
                    self.listings.push(listed);
                }
            }
            Some(name) => {
                let search = name.rsplit('/').next().unwrap_or(name);
                self.asked.push(format!("a search for {search}"));
                let walk = (lookup.search)(self.client.base_url(), search)?;
                self.listings = self.client.select(walk, |listed| self.subject.is(self.catalogue, listed)).await?;
            }
            None => {}
        }
        if self.listings.is_empty() && self.subject.url.is_some() && !self.is_named() {
            self.announce_walk(lookup.walk_length)?;
            self.in_whole_list().await?;
        }
        Ok(())
    }

    /// A name that is only guessed may be absent or lead elsewhere. One that a listing gives may not.
    async fn by_repository(&mut self, route: &[&str]) -> Result<(), LookupError> {
        let is_guess = self.subject.repositories.is_empty() || self.is_named();
        let names = if is_guess { self.subject.candidates(self.catalogue) } else { self.subject.repositories.clone() };
        for name in names.iter().take(MAX_RECORDS) {
            self.asked.push(format!("the repository {name}"));
            match self.client.record(route, name, None).await? {
                Some(mut listed) => {
                    if !is_guess && !listed.entry.name.eq_ignore_ascii_case(name) {
                        listed.problems.push((Problem::RepositoryMoved, format!("a listing still calls it {name}")));
                    }
                    self.listings.push(listed);
                }
                None if is_guess => {}
                None => self.gone.push(name.clone()),
            }
        }
        Ok(())
    }
}
