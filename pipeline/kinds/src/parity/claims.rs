//! What the registry and the documents state. Only fixed places are read, so that no list of prices, tiers or
//! examples can pass for a claim.

use std::collections::BTreeSet;

use census_model::json::Json;
use url::Url;

use super::{Surface, frame::RegistryClaim, scope};

const MOST_PARTS: usize = 16;

// No standard fixes these documents, so each claim is looked for under the names that servers use.
const PUBLIC_TOOLS: &[&str] = &["publicTools", "public_tools", "authentication/publicTools"];
const TOOL_COUNTS: &[&str] =
    &["toolCount", "tool_count", "toolsCount", "tools_count", "totalTools", "total_tools", "tools", "tools/count"];
const AUTH_FLAGS: &[&str] =
    &["authentication/required", "auth/required", "authRequired", "auth_required", "requiresAuth"];
const AUTH_TYPES: &[&str] = &["authentication", "auth", "authentication/type", "auth/type"];
const PROTOCOL_LISTS: &[&str] = &["protocolVersions", "supportedProtocolVersions", "supportedVersions"];
const HEALTH_URLS: &[&str] = &["health", "healthUrl", "health_url", "endpoints/health"];
const RESOURCE_LISTS: &[&str] = &["resources", "endpoints", "items", "accepts"];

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
    /// What `read` makes of the first of these places that it can read. A slash leads into an object.
    fn claim<T>(&self, places: &[&str], read: impl Fn(Json<'_>) -> Option<T>) -> Option<Claim<T>> {
        places.iter().find_map(|place| {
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
            versions: entries.iter().filter_map(|entry| claim(entry, "version", entry.version.clone())).collect(),
            requires_auth: entries
                .iter()
                .filter_map(|entry| claim(entry, "headers.isRequired", entry.requires_credential))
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
        if is_credited {
            self.credited.push(surface);
        }
    }

    fn add_part(&mut self, part: &Part<'_>, endpoint: &Url) {
        self.versions.extend(part.claim(&["serverInfo/version"], trimmed_text));
        self.tool_lists.extend(part.claim(&["tools", "capabilities/tools"], tool_names));
        self.public_lists.extend(part.claim(PUBLIC_TOOLS, tool_names));
        self.tool_counts.extend(part.claim(TOOL_COUNTS, |count| count.as_count()?.try_into().ok()));
        let auth_flag = part.claim(AUTH_FLAGS, |flag| flag.as_bool());
        self.requires_auth.extend(auth_flag.or_else(|| part.claim(AUTH_TYPES, no_auth)));
        self.payments.extend(part.claim(&["x402", "payment", "payments"], payment_offer));
        self.protocol_lists.extend(part.claim(PROTOCOL_LISTS, revisions));
        self.protocols.extend(part.claim(&["protocolVersion", "protocol_version"], revision));
        if self.health.is_none() {
            self.health = part.claim(HEALTH_URLS, |json| url_on_origin(json, endpoint)).map(|claim| claim.value);
        }
    }

    /// Says whether the manifest speaks of the endpoint. On a shared origin, only the resources at it are its own.
    fn add_manifest(&mut self, manifest: Json<'_>, endpoint: &Url, is_alone: bool) -> bool {
        let Some((key, list)) = resource_list(manifest) else { return false };
        let is_ours =
            |resource: &Json<'_>| is_alone || url_of(*resource).is_some_and(|url| scope::is_endpoint(&url, endpoint));
        let all = list.items().chain(list.members().map(|(_, resource)| resource));
        let resources: Vec<_> = all.filter(is_ours).collect();
        if resources.is_empty() && !is_alone {
            return false;
        }
        let claim = Claim { surface: Surface::X402, path: format!("/{key}"), value: resources.len() };
        self.manifest = Some((claim, resources.into_iter().filter_map(tool_of).collect()));
        true
    }
}

/// The first list of an x402 manifest that has items, or else its first list or map at all.
fn resource_list(manifest: Json<'_>) -> Option<(&'static str, Json<'_>)> {
    let members = RESOURCE_LISTS.iter().filter_map(|key| Some((*key, manifest.get(key)?)));
    let lists = members.filter(|(_, list)| list.is_array() || list.is_object());
    lists.min_by_key(|(_, list)| list.items().next().is_none())
}

fn url_of(resource: Json<'_>) -> Option<String> {
    resource.as_str().or_else(|| resource.string("url")).or_else(|| resource.string("resource")).map(String::from)
}

fn tool_of(resource: Json<'_>) -> Option<String> {
    match resource.string("tool").or_else(|| resource.string("toolName")) {
        Some(name) => Some(name.into_owned()),
        None => Some(url_of(resource)?.strip_prefix("mcp://tool/")?.to_owned()),
    }
}

fn trimmed_text(json: Json<'_>) -> Option<String> {
    let text = json.as_str()?.trim().to_owned();
    if text.is_empty() { None } else { Some(text) }
}

/// A document must not send the census to another origin, or with a query.
fn url_on_origin(json: Json<'_>, endpoint: &Url) -> Option<Url> {
    let named = trimmed_text(json).filter(|url| url.starts_with('/') || url.starts_with("http"))?;
    let mut url = endpoint.join(&named).ok().filter(|url| url.origin() == endpoint.origin())?;
    url.set_query(None);
    census_model::endpoint::identify(url.as_str()).ok()?.endpoint.parse().ok()
}

/// `None` unless it is a list of tools. An empty one, or `["dynamic"]`, says only that they must be asked for.
fn tool_names(list: Json<'_>) -> Option<Names> {
    let names = list.items().map(|tool| tool.as_str().or_else(|| tool.string("name")).map(String::from));
    names.collect::<Option<Names>>().filter(|names| names.iter().any(|name| name != "dynamic"))
}

/// Only the word "none" is a claim: the name of a scheme does not say that it is required.
fn no_auth(json: Json<'_>) -> Option<bool> {
    if json.as_str()?.eq_ignore_ascii_case("none") { Some(false) } else { None }
}

fn revisions(list: Json<'_>) -> Option<Names> {
    let all: Names = list.items().filter_map(revision).collect();
    if all.is_empty() { None } else { Some(all) }
}

/// MCP's revisions are dates. Anything else is the version of some other thing.
fn revision(json: Json<'_>) -> Option<String> {
    let text = json.as_str()?;
    let is_date = text.split('-').map(str::len).eq([4, 2, 2]);
    if is_date { Some(text.into_owned()) } else { None }
}

fn payment_offer(json: Json<'_>) -> Option<String> {
    if says_yes(json) { Some("offered".to_owned()) } else { None }
}

fn says_yes(json: Json<'_>) -> bool {
    let is_off =
        ["enabled", "required", "supported"].iter().any(|key| json.get(key).and_then(Json::as_bool) == Some(false));
    let is_free = json
        .members()
        .filter_map(|(_, value)| value.as_str())
        .any(|word| ["free", "none"].contains(&word.to_lowercase().as_str()));
    json.as_bool() == Some(true)
        || (!is_off && !is_free && json.members().next().is_some())
        || json.as_str().is_some_and(|word| word == "x402")
}
