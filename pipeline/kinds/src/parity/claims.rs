//! What the registry and the documents state. Only fixed places are read, so that no list of prices, tiers or
//! examples can pass for a claim.

use std::collections::BTreeSet;

use census_model::{
    json::Json,
    sibling::{RegistryClaim, parity::Surface},
};
use url::Url;

use super::scope;

const MOST_PARTS: usize = 16;

pub(super) type Names = BTreeSet<String>;

#[derive(Debug, Clone)]
pub(super) struct Claim<T> {
    pub surface: Surface,
    pub path: String,
    pub value: T,
}

#[derive(Default)]
pub(super) struct Claims {
    pub credited: Vec<Surface>,
    pub versions: Vec<Claim<String>>,
    pub tool_lists: Vec<Claim<Names>>,
    /// The tools that are said to need no credential.
    pub public_lists: Vec<Claim<Names>>,
    pub tool_counts: Vec<Claim<usize>>,
    pub requires_auth: Vec<Claim<bool>>,
    pub payments: Vec<Claim<String>>,
    /// The resources of an x402 manifest, and the tools among them.
    pub manifest: Option<(Claim<usize>, Names)>,
    pub protocol_lists: Vec<Claim<Names>>,
    pub protocols: Vec<Claim<String>>,
    pub health: Option<Url>,
}

/// One part of a document that speaks of the endpoint.
struct Part<'a> {
    surface: Surface,
    path: String,
    json: Json<'a>,
}

impl Part<'_> {
    /// What `read` makes of the first of these places that it can read.
    fn claim<T>(&self, places: &str, read: impl Fn(Json<'_>) -> Option<T>) -> Option<Claim<T>> {
        places.split_whitespace().find_map(|place| {
            let value = read(place.split('/').try_fold(self.json, Json::get)?)?;
            Some(Claim { surface: self.surface, path: format!("{}/{place}", self.path), value })
        })
    }
}

impl Claims {
    pub fn of_registry(entries: &[RegistryClaim]) -> Self {
        fn claim<T>(entry: &RegistryClaim, field: &str, value: Option<T>) -> Option<Claim<T>> {
            Some(Claim { surface: Surface::Registry, path: format!("{}: {field}", entry.name), value: value? })
        }
        Self {
            versions: entries.iter().filter_map(|it| claim(it, "version", it.version.clone())).collect(),
            requires_auth: entries
                .iter()
                .filter_map(|it| claim(it, "headers.isRequired", it.requires_credential))
                .collect(),
            ..Self::default()
        }
    }

    pub fn add_document(&mut self, surface: Surface, document: Json<'_>, endpoint: &Url, is_alone: bool) {
        let is_credited = match surface {
            Surface::X402 => self.add_manifest(document, endpoint, is_alone),
            Surface::AgentCard => false,
            _ => {
                let parts = scope::parts(document, endpoint, is_alone);
                let has_parts = !parts.is_empty();
                for (path, json) in parts.into_iter().take(MOST_PARTS) {
                    self.add_part(&Part { surface, path, json }, endpoint);
                }
                has_parts
            }
        };
        self.credited.extend(is_credited.then_some(surface));
    }

    fn add_part(&mut self, part: &Part<'_>, endpoint: &Url) {
        let text = |json: Json<'_>| Some(json.as_str()?.trim().to_owned()).filter(|text| !text.is_empty());
        self.versions.extend(part.claim("serverInfo/version", text));
        self.tool_lists.extend(part.claim("tools capabilities/tools", tool_names));
        self.public_lists.extend(part.claim("publicTools public_tools authentication/publicTools", tool_names));
        let counts = "toolCount tool_count toolsCount tools_count totalTools total_tools tools tools/count";
        self.tool_counts.extend(part.claim(counts, |count| count.as_count()?.try_into().ok()));
        let flags = "authentication/required auth/required authRequired auth_required requiresAuth";
        let says_none = |json: Json<'_>| json.as_str()?.eq_ignore_ascii_case("none").then_some(false);
        let unneeded = || part.claim("authentication auth authentication/type auth/type", says_none);
        self.requires_auth.extend(part.claim(flags, |flag| flag.as_bool()).or_else(unneeded));
        self.payments.extend(part.claim("x402 payment payments", |json| says_yes(json).then(|| "offered".to_owned())));
        let revisions =
            |list: Json<'_>| Some(list.items().filter_map(revision).collect()).filter(|it: &Names| !it.is_empty());
        self.protocol_lists
            .extend(part.claim("protocolVersions supportedProtocolVersions supportedVersions", revisions));
        self.protocols.extend(part.claim("protocolVersion protocol_version", revision));
        let on_origin = |json: Json<'_>| {
            let named = text(json).filter(|url| url.starts_with('/') || url.starts_with("http"))?;
            let mut url = endpoint.join(&named).ok().filter(|url| url.origin() == endpoint.origin())?;
            url.set_query(None);
            census_model::endpoint::identify(url.as_str()).ok()?.endpoint.parse().ok()
        };
        let health = part.claim("health healthUrl health_url endpoints/health", on_origin);
        self.health = self.health.take().or(health.map(|claim| claim.value));
    }

    /// On a shared origin, only the resources at the endpoint are its own.
    fn add_manifest(&mut self, manifest: Json<'_>, endpoint: &Url, is_alone: bool) -> bool {
        let lists = ["resources", "endpoints", "items", "accepts"]
            .into_iter()
            .filter_map(|key| Some((key, manifest.get(key)?)));
        let list = lists
            .filter(|(_, list)| list.is_array() || list.is_object())
            .min_by_key(|(_, list)| list.items().next().is_none());
        let url_of = |resource: Json<'_>| {
            resource
                .as_str()
                .or_else(|| resource.string("url"))
                .or_else(|| resource.string("resource"))
                .map(String::from)
        };
        let is_ours =
            |resource: &Json<'_>| is_alone || url_of(*resource).is_some_and(|url| scope::is_endpoint(&url, endpoint));
        let resources = list.into_iter().flat_map(|(_, list)| list.items().chain(list.members().map(|(_, it)| it)));
        let resources: Vec<_> = resources.filter(is_ours).collect();
        let tool_of = |resource: &Json<'_>| {
            let by_url = || Some(url_of(*resource)?.strip_prefix("mcp://tool/")?.to_owned());
            resource.string("tool").or_else(|| resource.string("toolName")).map(String::from).or_else(by_url)
        };
        let path = format!("/{}", list.map_or("resources", |(key, _)| key));
        let is_credited = manifest.is_object() && (!resources.is_empty() || (is_alone && list.is_some()));
        let claim = Claim { surface: Surface::X402, path, value: resources.len() };
        self.manifest = is_credited.then(|| (claim, resources.iter().filter_map(tool_of).collect()));
        is_credited
    }
}

/// `None` unless it is a list of tools. An empty one, or `["dynamic"]`, says only that they must be asked for.
fn tool_names(list: Json<'_>) -> Option<Names> {
    let names = list.items().map(|tool| tool.as_str().or_else(|| tool.string("name")).map(String::from));
    names.collect::<Option<Names>>().filter(|names| names.iter().any(|name| name != "dynamic"))
}

/// MCP's revisions are dates. Anything else is the version of some other thing.
fn revision(json: Json<'_>) -> Option<String> {
    let text = json.as_str()?;
    text.split('-').map(str::len).eq([4, 2, 2]).then(|| text.into_owned())
}

fn says_yes(json: Json<'_>) -> bool {
    let is_off =
        ["enabled", "required", "supported"].iter().any(|key| json.get(key).and_then(Json::as_bool) == Some(false));
    let is_free = json
        .members()
        .filter_map(|(_, value)| value.as_str())
        .any(|it| ["free", "none"].contains(&it.to_lowercase().as_str()));
    json.as_bool() == Some(true)
        || (!is_off && !is_free && json.members().next().is_some())
        || json.as_str().is_some_and(|it| it == "x402")
}
