//! The frame of services: the remote frame, with what each endpoint's registry entries claim.

use std::collections::HashMap;

use census_catalogue::{Catalogue, Framing, lines};
use census_model::{
    KindData, Method, Tagged,
    frame::{DeclaredHeader, Entry, FramedEndpoint, Remote, SourceFigures, SourceFormat},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::{Origin, Url};

use super::Parity;

const REGISTRIES: [SourceFormat; 2] = [Catalogue::McpRegistry.format(), SourceFormat::RegistryDump];
const OWN_LISTS: [SourceFormat; 3] = [SourceFormat::UrlList, SourceFormat::Table, SourceFormat::ClientConfig];

/// All that the probe must know of a service.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListedService {
    pub claims: Vec<RegistryClaim>,
    /// No other server in the frame has an endpoint on its origin.
    pub is_alone: bool,
    /// One of the publisher's own lists names it, so it is compared whatever it answers.
    pub is_watched: bool,
}

impl Tagged for ListedService {
    const TAG: &str = "service";
}

/// What one registry entry says of an endpoint.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RegistryClaim {
    pub name: String,
    pub version: Option<String>,
    /// Null if it declares no header for a credential.
    pub requires_credential: Option<bool>,
}

impl Framing for Parity {
    fn lines(&self, entries: &[Entry], sources: &[SourceFigures], method: &Method) -> Vec<FramedEndpoint> {
        let is_among = |formats: &[SourceFormat], name: &str| {
            sources.iter().any(|source| source.name == name && formats.contains(&source.format))
        };
        let mut claims: HashMap<&str, Vec<RegistryClaim>> = HashMap::new();
        for entry in entries.iter().filter(|entry| !entry.is_deleted() && is_among(&REGISTRIES, &entry.source)) {
            for remote in &entry.remotes {
                let Some(endpoint) = &remote.endpoint else { continue };
                claims.entry(endpoint).or_default().push(claim(entry, remote));
            }
        }

        let mut frame = lines::of_remotes(entries, method);
        let has_one_server = origins_with_one_server(&frame);
        for framed in &mut frame {
            let listed = ListedService {
                claims: claims.remove(framed.endpoint.as_str()).unwrap_or_default(),
                is_alone: has_one_server.get(&origin_of(framed)) == Some(&true),
                is_watched: framed.listings.iter().any(|listing| is_among(&OWN_LISTS, &listing.source)),
            };
            framed.subject = Some(KindData::new(&listed));
        }
        frame
    }
}

fn origin_of(framed: &FramedEndpoint) -> Option<Origin> {
    Some(Url::parse(&framed.endpoint).ok()?.origin())
}

/// One server may have several endpoints on an origin, and then one name lists them all.
fn origins_with_one_server(frame: &[FramedEndpoint]) -> HashMap<Option<Origin>, bool> {
    let mut by_origin: HashMap<_, Vec<&FramedEndpoint>> = HashMap::new();
    for framed in frame {
        by_origin.entry(origin_of(framed)).or_default().push(framed);
    }
    let is_listed_as = |framed: &FramedEndpoint, name: &str| framed.listings.iter().any(|listing| listing.name == name);
    let share_a_name = |endpoints: &[&FramedEndpoint]| {
        endpoints[0].listings.iter().any(|listing| endpoints.iter().all(|framed| is_listed_as(framed, &listing.name)))
    };
    by_origin.into_iter().map(|(origin, endpoints)| (origin, share_a_name(&endpoints))).collect()
}

fn claim(entry: &Entry, remote: &Remote) -> RegistryClaim {
    let credentials = remote.headers.iter().filter(|header| is_credential(header));
    let requires_credential = credentials.filter_map(|header| header.required).max();
    RegistryClaim { name: entry.name.clone(), version: entry.version.clone(), requires_credential }
}

fn is_credential(header: &DeclaredHeader) -> bool {
    let name = header.name.to_ascii_lowercase();
    header.secret == Some(true) || ["authorization", "key", "token"].iter().any(|word| name.ends_with(word))
}
