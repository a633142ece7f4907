//! Answers the MCP tools from the API of a built site.
//!
//! Every answer cites its signed record, and keeps other people's text apart under `untrusted`, since a model reads it.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    path::{Path, PathBuf},
};

use census_kinds::AnyKind;
use census_model::files::{self, FileError, RelativePath};
use census_release::verified::Trust;
use census_trend::life::Life;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};

use super::releases;
use crate::{
    Error,
    api::{self, Changes, Index, List, Population, Summary},
    badge,
    score::Band,
    search::lookup_form,
};

/// The fields that hold nobody's words but ours. Any other is untrusted, so that a new one cannot slip through.
const TRUSTED_FIELDS: [&str; 20] = [
    "uptime",
    "tools_unread",
    "key",
    "kind",
    "tone",
    "standing",
    "label",
    "state",
    "score",
    "n_tools",
    "tool_tokens",
    "self_described_hostile",
    "has_page",
    "why",
    "cite",
    "points",
    "history",
    "conformance",
    "was",
    "gap",
];
const MAX_API_FILE_BYTES: u64 = 1 << 30;
const MAX_MATCHES: usize = 5;
const DEFAULT_ROWS: usize = 25;
const MAX_ROWS: usize = 100;

#[derive(Debug, thiserror::Error)]
pub(super) enum QueryError {
    #[error("Give a name, a URL or a package.")]
    EmptyQuery,
    #[error("This directory has only these kinds: {}.", .0.join(", "))]
    UnknownKind(Vec<&'static str>),
    #[error("That is no standing or state. Use one of: {}.", .0.join(", "))]
    UnknownState(Vec<&'static str>),
    #[error("The directory is being rebuilt; ask again.")]
    Unreadable,
}

pub(super) struct Paging {
    pub offset: Option<u32>,
    pub limit: Option<u32>,
}

impl Paging {
    fn rows(&self, all: &[impl Serialize]) -> Vec<Value> {
        let offset = self.offset.unwrap_or(0) as usize;
        let limit = self.limit.map_or(DEFAULT_ROWS, |limit| MAX_ROWS.min(limit as usize));
        all.iter().skip(offset).take(limit).map(with_untrusted_apart).collect()
    }
}

/// The lists stay in memory. All about one server is read from its shard when it is asked for.
pub(super) struct BuiltSite {
    pub root: PathBuf,
    pub unconfirmed_signers: BTreeSet<String>,
    lab_data: bool,
    censuses: Vec<Census>,
    /// By the lookup form of each name. Those that only have it as an alias come last.
    by_name: Names,
    method: Value,
}

/// For each server that has a name, the places of its census and of itself.
type Names = HashMap<String, Vec<(usize, usize)>>;

/// The files of one kind.
struct Census {
    population: Population,
    list: List,
    changes: Changes,
}

impl BuiltSite {
    pub fn read(root: &Path, trust: &Trust) -> Result<Self, Error> {
        if !root.join(api::INDEX).exists() {
            let why = "it is no site; build one with `mcp-census site RELEASE... --out DIR`";
            return Err(FileError::invalid(root, why).into());
        }
        let index: Index = read_api(root, api::INDEX)?;
        let unconfirmed_signers = releases::check(root, &index, trust)?;
        let mut censuses = Vec::new();
        for population in index.populations {
            let mut list: List = read_api(root, &api::list_path(population.kind))?;
            for name in std::mem::take(&mut list.more) {
                let name: RelativePath = name.parse().map_err(|why| FileError::invalid(root, why))?;
                list.servers.extend(read_api::<List>(root, name.as_str())?.servers);
            }
            let changes = read_api(root, &api::changes_path(population.kind))?;
            censuses.push(Census { population, list, changes });
        }
        let method = read_api(root, api::METHOD)?;
        let by_name = index_by_name(&censuses);
        Ok(Self { root: root.to_owned(), unconfirmed_signers, lab_data: index.lab_data, censuses, by_name, method })
    }

    pub fn is_lab_data(&self) -> bool {
        self.lab_data
    }

    /// For a server that the limit on files left without one.
    pub fn badge(&self, key: &str) -> Option<String> {
        let server = self.servers_at(self.by_name.get(key)?).into_iter().find(|server| server.key == key)?;
        Some(badge::own(server, self.lab_data))
    }

    /// With no kind, the first.
    fn census(&self, kind: Option<AnyKind>) -> Result<&Census, QueryError> {
        if let Some(census) = self.censuses.iter().find(|census| kind.is_none_or(|kind| kind == census.population.kind))
        {
            return Ok(census);
        }
        Err(QueryError::UnknownKind(self.censuses.iter().map(|census| census.population.kind.name).collect()))
    }

    fn servers_at<'a>(&self, places: impl IntoIterator<Item = &'a (usize, usize)>) -> Vec<&Summary> {
        places.into_iter().map(|(census, server)| &self.censuses[*census].list.servers[*server]).collect()
    }

    pub fn check_server(&self, query: &str) -> Result<Value, QueryError> {
        let query = lookup_form(query);
        if query.is_empty() {
            return Err(QueryError::EmptyQuery);
        }
        let Some(places) = self.by_name.get(&query) else {
            return Ok(self.similar_servers(&query));
        };
        let found = self.servers_at(places);
        let mut servers = Vec::new();
        for summary in found.iter().take(MAX_MATCHES) {
            let shard: Value = read_api(&self.root, &api::shard_path(&summary.key)).map_err(|error| {
                tracing::info!(%error, "a file of the API could not be read");
                QueryError::Unreadable
            })?;
            servers.push(with_untrusted_apart(&shard["servers"][&summary.key]));
        }
        Ok(json!({"servers": servers, "total": found.len()}))
    }

    fn similar_servers(&self, query: &str) -> Value {
        let named = self.by_name.iter().filter(|(name, _)| name.contains(query));
        let similar = self.servers_at(named.flat_map(|(_, places)| places).collect::<BTreeSet<_>>());
        let cites: Vec<_> = self.censuses.iter().map(|census| &census.list.cite).collect();
        json!({
            "servers": [],
            "meaning": "No server has exactly that name or address. That is no verdict on it.",
            "similar": Paging { offset: None, limit: None }.rows(&similar),
            "total_similar": similar.len(),
            "cite": cites,
        })
    }

    pub fn list_by_state(&self, state: &str, kind: Option<AnyKind>, paging: Paging) -> Result<Value, QueryError> {
        let Census { population, list, .. } = self.census(kind)?;
        // A label such as "Needs login, as declared" works as well as its word.
        let wanted = state.trim().replace(',', "").replace([' ', '-'], "_");
        let is_wanted = |word: &str| word.eq_ignore_ascii_case(&wanted);
        let known = standings_and_states(population.kind);
        if !known.iter().any(|word| is_wanted(word)) {
            return Err(QueryError::UnknownState(known));
        }
        let has_state = |server: &Summary| server.state.as_deref().is_some_and(is_wanted);
        let found: Vec<_> =
            list.servers.iter().filter(|server| is_wanted(&server.standing.word) || has_state(server)).collect();
        Ok(json!({
            "kind": population.kind,
            "total": found.len(),
            "of": list.servers.len(),
            "servers": paging.rows(&found),
            "standings": population.standings,
            "cite": list.cite,
        }))
    }

    pub fn latest_changes(&self, kind: Option<AnyKind>, paging: Paging) -> Result<Value, QueryError> {
        let Census { population, changes, .. } = self.census(kind)?;
        Ok(json!({
            "kind": population.kind,
            "headline": population.headline,
            "since": changes.from,
            "total": changes.changed.len(),
            "changed": paging.rows(&changes.changed),
            "left_out": changes.left_out,
            "notes": changes.notes,
            "cite": changes.to,
        }))
    }

    pub fn read_method(&self) -> Value {
        json!({"method": self.method})
    }
}

fn index_by_name(censuses: &[Census]) -> Names {
    let mut own = Vec::new();
    let mut aliases = Vec::new();
    for (census_place, census) in censuses.iter().enumerate() {
        for (server_place, server) in census.list.servers.iter().enumerate() {
            let place = (census_place, server_place);
            own.extend([&server.name, &server.endpoint, &server.key].map(|name| (name, place)));
            aliases.extend(server.aliases.iter().map(|name| (name, place)));
        }
    }
    let mut index = Names::new();
    let mut seen = HashSet::new();
    for (name, place) in own.into_iter().chain(aliases) {
        let form = lookup_form(name);
        if seen.insert((form.clone(), place)) {
            index.entry(form).or_default().push(place);
        }
    }
    index
}

fn read_api<T: DeserializeOwned>(root: &Path, name: &str) -> files::Result<T> {
    let path = root.join(name);
    let bytes = files::read(&path, MAX_API_FILE_BYTES)?;
    serde_json::from_slice(&bytes).map_err(|why| FileError::invalid(&path, why))
}

fn standings_and_states(kind: AnyKind) -> Vec<&'static str> {
    let mut words = Vec::new();
    words.extend(Band::ALL.iter().map(|band| band.as_str()));
    words.extend(Life::ALL.iter().map(|life| life.as_str()));
    words.extend(["down", "needs_login_as_declared", "unscored", "not_attempted"]);
    words.extend(kind.states().into_iter().map(|state| state.word));
    words
}

fn with_untrusted_apart(server: &impl Serialize) -> Value {
    let Ok(Value::Object(fields)) = serde_json::to_value(server) else { return Value::Null };
    let (mut trusted, untrusted): (Map<_, _>, Map<_, _>) =
        fields.into_iter().partition(|(name, _)| TRUSTED_FIELDS.contains(&name.as_str()));
    trusted.insert("untrusted".to_owned(), untrusted.into());
    trusted.into()
}
