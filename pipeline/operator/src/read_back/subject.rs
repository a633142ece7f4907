//! Which server is meant, and what it may be called in each catalogue.

use std::collections::BTreeMap;

use census_catalogue::{Catalogue, repository::github_name, smithery};
use census_model::endpoint::{host_of, identify, operator_of};
use url::{Host, Url};

use super::Listed;

const GITHUB_NAMESPACE: &str = "io.github.";
const LONGEST_NAME: usize = 200;

#[derive(Debug, Default)]
pub struct Subject {
    name: Option<String>,
    /// Where the user says that it is served.
    pub url: Option<Url>,
    /// Names that the user gave for single catalogues.
    names_in: BTreeMap<Catalogue, String>,
    /// What the user and the catalogues read so far have named.
    endpoints: Vec<String>,
    /// As `owner/name`, from listings alone.
    pub repositories: Vec<String>,
}

impl Subject {
    pub fn new(name: Option<&str>, url: Option<Url>, names_in: &[(Catalogue, String)]) -> Result<Self, String> {
        let checked = |name: &str| {
            let name = name.trim().trim_matches('/');
            let is_step = |step: &str| !step.trim_matches('.').is_empty();
            let is_plain = name.split('/').all(is_step) && !name.contains(|c: char| c.is_control() || "?#".contains(c));
            let way_out = "give a name such as io.github.ann/demo, or a URL with its https://";
            (is_plain && name.len() <= LONGEST_NAME)
                .then(|| name.to_owned())
                .ok_or(format!("that is no name; {way_out}"))
        };
        let names_in = names_in.iter().map(|(catalogue, name)| Ok((*catalogue, checked(name)?)));
        let mut subject = Self {
            name: name.map(checked).transpose()?,
            url,
            names_in: names_in.collect::<Result<_, String>>()?,
            ..Self::default()
        };
        subject.endpoints.extend(subject.endpoint());
        Ok(subject)
    }

    /// The name in the URL of a repository's or a Space's page, which is no endpoint.
    pub fn name_of_page(url: &str) -> Option<String> {
        let space = url.strip_prefix("https://huggingface.co/spaces/").map(|rest| rest.split(['/', '?', '#']).take(2));
        space.map(|steps| steps.collect::<Vec<_>>().join("/")).or_else(|| github_name(url))
    }

    pub fn shown(&self) -> String {
        self.name.clone().or(self.endpoint()).unwrap_or_default()
    }

    pub fn endpoint(&self) -> Option<String> {
        Some(identify(self.url.as_ref()?.as_str()).ok()?.endpoint)
    }

    pub fn hosts(&self) -> Vec<String> {
        self.endpoints.iter().filter_map(|endpoint| identify(endpoint).ok()?.host).collect()
    }

    pub fn is_named_in(&self, catalogue: Catalogue) -> bool {
        self.names_in.contains_key(&catalogue)
    }

    /// As the user gave it.
    pub fn name_in(&self, catalogue: Catalogue) -> Option<&str> {
        self.names_in.get(&catalogue).or(self.name.as_ref()).map(String::as_str)
    }

    /// For a catalogue whose names are `owner/name`, the likeliest first.
    pub fn candidates(&self, catalogue: Catalogue) -> Vec<String> {
        if let Some(name) = self.names_in.get(&catalogue) {
            return vec![name.clone()];
        }
        let is_smithery = catalogue == Catalogue::Smithery;
        let hosted = self.endpoints.iter().filter(|_| is_smithery).filter_map(|endpoint| smithery::name_in(endpoint));
        let typed = self.name.as_deref().map(|name| name.strip_prefix(GITHUB_NAMESPACE).unwrap_or(name));
        // An owner has no dot, which tells it from a namespace of the registry.
        let typed = typed.filter(|name| match name.split_once('/') {
            Some((owner, rest)) => !owner.contains('.') && !rest.contains('/'),
            None => is_smithery,
        });
        let mut names: Vec<String> = Vec::new();
        for name in hosted.chain(typed.map(str::to_owned)).chain(self.repositories.iter().cloned()) {
            if !names.iter().any(|known| known.eq_ignore_ascii_case(&name)) {
                names.push(name);
            }
        }
        names
    }

    /// What the registry's search, which reads only names, is likely to find the URL's listing by.
    pub fn registry_search(&self) -> Option<String> {
        let url = self.url.as_ref().filter(|url| matches!(url.host(), Some(Host::Domain(_))))?;
        let host = host_of(url)?;
        let domain = operator_of(&host);
        let (label, _) = domain.split_once('.')?;
        Some(if label.len() > 3 { label.to_owned() } else { domain.rsplit('.').collect::<Vec<_>>().join(".") })
    }

    /// Whether `name`, as a user types it, may stand for this name of the registry.
    pub fn stands_for(name: &str, registered: &str) -> bool {
        let forms = [Some(registered), registered.strip_prefix(GITHUB_NAMESPACE), registered.split('/').nth(1)];
        forms.into_iter().flatten().any(|form| form.eq_ignore_ascii_case(name))
    }

    /// For catalogues whose names say nothing of their owner. A repository may hold many servers, so it counts only
    /// together with the last part of the name.
    pub fn is(&self, catalogue: Catalogue, listed: &Listed) -> bool {
        let is_called = |name: &str| {
            [Some(&listed.entry.name), listed.title.as_ref()]
                .into_iter()
                .flatten()
                .any(|it| it.eq_ignore_ascii_case(name))
        };
        if self.is_named_in(catalogue) {
            return self.name_in(catalogue).is_some_and(is_called);
        }
        let repository = listed.entry.repository.as_deref().and_then(github_name);
        let is_ours = repository
            .is_some_and(|it| self.candidates(Catalogue::Github).iter().any(|ours| ours.eq_ignore_ascii_case(&it)));
        let is_alike = |name: &String| {
            name.rsplit('/').next().is_some_and(|last| last.to_lowercase().contains(&listed.entry.name.to_lowercase()))
        };
        self.name.as_deref().is_some_and(is_called)
            || self.endpoints.iter().any(|endpoint| listed.names(endpoint))
            || (is_ours && self.name.as_ref().map_or(self.repositories.iter().any(is_alike), is_alike))
    }

    pub fn learn(&mut self, listed: &Listed) {
        let is_whole = |endpoint: &String| identify(endpoint).is_ok_and(|identity| identity.host.is_some());
        self.endpoints
            .extend(listed.entry.remotes.iter().filter_map(|remote| remote.endpoint.clone()).filter(is_whole));
        let repository = listed.entry.repository.as_deref().and_then(github_name);
        self.repositories.extend(repository.filter(|name| !self.repositories.contains(name)));
    }
}
