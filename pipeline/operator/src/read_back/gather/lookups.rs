//! How one server is found in each catalogue.

use std::collections::BTreeSet;

use census_catalogue::{Catalogue, providers::lookup::Lookup};
use census_model::{endpoint::is_within, json::Json};

use super::asker::Asker;
use crate::read_back::{Listed, Problem, Subject};

const SPACE_FIELDS: &str =
    "expand[]=runtime&expand[]=sdk&expand[]=subdomain&expand[]=private&expand[]=disabled&expand[]=tags";
/// The registry refuses a shorter search.
const SHORTEST_SEARCH: usize = 3;
/// How many records of one catalogue are asked for one by one.
const MAX_RECORDS: usize = 10;

impl Asker<'_> {
    /// Fills `listings`. An error says why there may be more.
    pub async fn look_up(&mut self, subject: &Subject) -> Result<(), String> {
        match self.catalogue {
            Catalogue::McpRegistry => self.in_registry(subject).await,
            Catalogue::Docker => {
                self.asked.push("its catalogue's head commit".to_owned());
                self.listings = self.select(self.whole_list()?, |it| subject.is(Catalogue::Docker, it)).await?;
                Ok(())
            }
            Catalogue::Smithery => self.by_likely_name(subject, &["servers"], None).await,
            Catalogue::HfSpaces => self.in_spaces(subject).await,
            Catalogue::A2aRegistry => self.in_agents(subject).await,
            Catalogue::Github => self.on_github(subject).await,
        }
    }

    async fn in_registry(&mut self, subject: &Subject) -> Result<(), String> {
        let mut names = BTreeSet::new();
        if let Some(name) = subject.name_in(self.catalogue) {
            self.asked.push(format!("the name {name}"));
            if name.contains('/') && self.versions(name).await? {
                return Ok(());
            }
            if name.chars().count() < SHORTEST_SEARCH {
                return Err("its search needs three characters; give the whole name".to_owned());
            }
            names = self.registered(Some(name), |it| Subject::stands_for(name, &it.entry.name)).await?;
            if names.len() > 1 {
                let some: Vec<_> = names.iter().take(MAX_RECORDS).map(String::as_str).collect();
                return Err(format!(
                    "{} servers are called so; give the whole name, such as {}",
                    names.len(),
                    some.join(" or ")
                ));
            }
        }
        if let Some(endpoint) = subject.endpoint().filter(|_| names.is_empty() && !subject.is_named_in(self.catalogue))
        {
            if let Some(search) = subject.registry_search() {
                self.asked.push(format!("a search for {search}"));
                names = self.registered(Some(&search), |it| it.names(&endpoint)).await?;
            }
            if names.is_empty() {
                self.announce_walk("about ten minutes")?;
                names = self.registered(None, |it| it.names(&endpoint)).await?;
            }
        }
        for name in names.iter().take(MAX_RECORDS) {
            if !self.versions(name).await? {
                return Err(format!("its list has {name}, but its route for versions does not"));
            }
        }
        if names.len() > MAX_RECORDS {
            return Err(format!("{} servers name the URL, and only {MAX_RECORDS} were read; give a name", names.len()));
        }
        Ok(())
    }

    async fn registered(
        &mut self,
        search: Option<&str>,
        is_wanted: impl Fn(&Listed) -> bool,
    ) -> Result<BTreeSet<String>, String> {
        let Lookup::Versions(lookup) = &self.catalogue.description().read_back.lookup else {
            return Ok(BTreeSet::new());
        };
        let found =
            self.select((lookup.list)(self.base_url(), search).map_err(|why| why.to_string())?, is_wanted).await?;
        Ok(found.into_iter().map(|listed| listed.entry.name).collect())
    }

    /// Whether the registry has a server of this very name.
    async fn versions(&mut self, name: &str) -> Result<bool, String> {
        let route = ["v0.1", "servers", name, "versions"];
        let Some(body) = self.record(&route, Some("include_deleted=true")).await? else { return Ok(false) };
        let rows = Json::parse(&body).ok().and_then(|page| page.get("servers")).filter(|rows| rows.is_array());
        let versions =
            rows.ok_or("the body has no list of servers")?.items().map(|row| Listed::read(self.catalogue, row));
        let latest = Listed::latest_of(versions.collect::<Result<_, _>>()?);
        Ok(latest.map(|listed| self.listings.push(listed)).is_some())
    }

    async fn by_likely_name(&mut self, subject: &Subject, route: &[&str], query: Option<&str>) -> Result<(), String> {
        for name in subject.candidates(self.catalogue).iter().take(MAX_RECORDS) {
            let is_space = self.catalogue == Catalogue::HfSpaces;
            self.asked
                .push(format!("the name {name}{}", if is_space { " (a private Space needs HF_TOKEN)" } else { "" }));
            let steps: Vec<_> = route.iter().copied().chain(name.split('/')).collect();
            if let Some(listed) = self.row(&steps, query).await? {
                self.listings.push(listed);
                break;
            }
        }
        Ok(())
    }

    /// Only the Hub is asked, which wakes no Space.
    async fn in_spaces(&mut self, subject: &Subject) -> Result<(), String> {
        self.by_likely_name(subject, &["api", "spaces"], Some(SPACE_FIELDS)).await?;
        let mut hosts = subject.hosts();
        hosts.retain(|host| is_within(host, "hf.space") && self.listings.iter().all(|it| !it.hosts.contains(host)));
        if !hosts.is_empty() && !subject.is_named_in(self.catalogue) {
            // A Space's id cannot be derived from its host.
            self.announce_walk("about a dozen pages")?;
            let found = self.select(self.whole_list()?, |it| it.hosts.iter().any(|host| hosts.contains(host))).await?;
            self.listings.extend(found);
        }
        Ok(())
    }

    async fn in_agents(&mut self, subject: &Subject) -> Result<(), String> {
        let is_wanted = |listed: &Listed| subject.is(Catalogue::A2aRegistry, listed);
        if let Some(name) = subject.name_in(self.catalogue) {
            if name.len() == 36 && name.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-') {
                self.asked.push(format!("the id {name}"));
                self.listings = self.row(&["api", "agents", name], None).await?.into_iter().collect();
            } else {
                let search = name.rsplit('/').next().unwrap_or(name);
                self.asked.push(format!("a search for {search}"));
                let Lookup::IdOrSearch(lookup) = &self.catalogue.description().read_back.lookup else { return Ok(()) };
                self.listings = self
                    .select((lookup.search)(self.base_url(), search).map_err(|why| why.to_string())?, is_wanted)
                    .await?;
            }
        }
        if self.listings.is_empty() && subject.url.is_some() && !subject.is_named_in(self.catalogue) {
            self.announce_walk("a few pages")?;
            self.listings = self.select(self.whole_list()?, is_wanted).await?;
        }
        Ok(())
    }

    async fn on_github(&mut self, subject: &Subject) -> Result<(), String> {
        let is_guess = subject.repositories.is_empty() || subject.is_named_in(self.catalogue);
        let names = if is_guess { subject.candidates(self.catalogue) } else { subject.repositories.clone() };
        for name in names.iter().take(MAX_RECORDS) {
            self.asked.push(format!("the repository {name}"));
            let steps: Vec<_> = ["repos"].into_iter().chain(name.split('/')).collect();
            match self.row(&steps, None).await? {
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
