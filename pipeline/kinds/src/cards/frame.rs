//! The frame of agents. An agent goes by the URL of its card, and in a user's list each URL is that of a card.

use census_catalogue::{Catalogue, Framing, lines, row::text, user_files::WantedUrl};
use census_model::{
    KindData, Method, Tagged,
    frame::{Entry, FramedEndpoint, Remote, SourceFigures, SourceFormat},
    json::Json,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use super::AgentCards;

/// What the catalogue says of an agent, beyond the usual fields of an entry.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct AgentDetails {
    card_url: Option<String>,
    protocol_version: Option<String>,
}

impl Tagged for AgentDetails {
    const TAG: &str = "agent";
}

/// All that the probe must know of an agent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListedAgent {
    /// That of the first listing with this card.
    pub id: String,
    pub protocol_version: Option<String>,
}

impl Tagged for ListedAgent {
    const TAG: &str = "agent";
}

impl Framing for AgentCards {
    fn details(&self, format: SourceFormat, row: Json<'_>, _: &Method) -> Option<KindData> {
        if format != Catalogue::A2aRegistry.format() {
            return None;
        }
        let card_url = text(row.get("wellKnownURI"));
        let protocol_version = text(row.get("protocolVersion"));
        Some(KindData::new(&AgentDetails { card_url, protocol_version }))
    }

    fn lines(&self, entries: &[Entry], _: &[SourceFigures], method: &Method) -> Vec<FramedEndpoint> {
        lines::merged(entries.iter().flat_map(|entry| lines_of(entry, method)))
    }

    fn wanted_url(&self) -> WantedUrl {
        WantedUrl::AgentCard
    }
}

fn lines_of(entry: &Entry, method: &Method) -> Vec<FramedEndpoint> {
    let Some(details) = entry.details_as::<AgentDetails>() else {
        let listed = ListedAgent { id: entry.name.clone(), protocol_version: None };
        return entry.remotes.iter().filter_map(|remote| lines::at_url(entry, &remote.url, &listed, method)).collect();
    };
    let listed = ListedAgent { id: entry.name.clone(), protocol_version: details.protocol_version };
    let mut urls = details.card_url.into_iter().chain(entry.remotes.iter().filter_map(well_known_card));
    match urls.find_map(|url| lines::at_url(entry, &url, &listed, method)) {
        Some(line) => vec![line],
        // It still gets a row, which says that it has no usable URL.
        None => vec![lines::without_host(entry, format!("agent:{}", entry.name), &listed)],
    }
}

fn well_known_card(remote: &Remote) -> Option<String> {
    let endpoint = Url::parse(remote.endpoint.as_ref()?).ok()?;
    Some(endpoint.join("/.well-known/agent-card.json").ok()?.into())
}
