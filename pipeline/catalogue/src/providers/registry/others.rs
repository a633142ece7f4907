//! The registries that others keep in the official one's shape, each with `_meta` of its own.

use census_model::{frame::SourceFormat, json::Json};

use super::{
    LATEST, LIST, inspect,
    pages::RegistryPages,
    row::{self, read_recency, remotes_without_secrets},
};
use crate::{
    providers::{
        Contents, Description, Terms,
        lookup::{Lookup, ReadBack},
        pager::route,
    },
    row::{UnusableRow, Version, remote, text},
    service::{Access, Pace, Service},
};

const WHOLE_LIST: Lookup = Lookup::WholeList { asked: "its whole list" };

pub const GITHUB: Description = Description {
    name: "github-registry",
    about: "pages of GitHub's MCP registry",
    format: SourceFormat::pages("github_registry_api"),
    file_format: None,
    contents: Contents::Servers,
    terms: Terms::WhenNamed,
    service: Service::new("github-registry", "https://api.mcp.github.com"),
    archive_service: None,
    hosting_service: None,
    page_pace: Pace::ONE_SECOND,
    pager: |start, method| Ok(RegistryPages::open(route(&start.base_url, LIST, LATEST)?, method)),
    read_row,
    read_back: ReadBack { inspect, ..ReadBack::new(70, WHOLE_LIST) },
};

pub const ANTHROPIC: Description = Description {
    name: "anthropic",
    about: "pages of Anthropic's MCP registry",
    format: SourceFormat::pages("anthropic_api"),
    service: Service::new("anthropic", "https://api.anthropic.com/mcp-registry"),
    pager: |start, method| {
        let query = "version=latest&limit=100&visibility=commercial";
        Ok(RegistryPages::open(route(&start.base_url, "/v0/servers", query)?, method))
    },
    read_row: read_anthropic_row,
    read_back: ReadBack { inspect, ..ReadBack::new(71, WHOLE_LIST) },
    ..GITHUB
};

pub const PULSE_MCP: Description = Description {
    name: "pulsemcp",
    about: "pages of PulseMCP's registry",
    format: SourceFormat::pages("pulsemcp_api"),
    service: Service {
        token_variables: &["PULSEMCP_API_KEY"],
        access: Access::ApiKey { tenant_variable: "PULSEMCP_TENANT_ID" },
        ..Service::new("pulsemcp", "https://api.pulsemcp.com")
    },
    read_row: read_pulse_row,
    read_back: ReadBack { inspect, ..ReadBack::new(72, WHOLE_LIST) },
    ..GITHUB
};

fn read_row(listed: Json<'_>) -> Result<Version, UnusableRow> {
    let mut version = row::read_row(listed)?;
    version.entry.remotes = remotes_without_secrets(listed);
    Ok(version)
}

fn read_anthropic_row(listed: Json<'_>) -> Result<Version, UnusableRow> {
    let mut version = read_row(listed)?;
    let own = listed.get("_meta").and_then(|meta| meta.get("com.anthropic.api/mcp-registry"));
    if version.entry.remotes.is_empty()
        && let Some(url) = text(own.and_then(|own| own.get("url")))
    {
        version.entry.remotes.push(remote(&url, None, Vec::new()));
    }
    Ok(version)
}

fn read_pulse_row(listed: Json<'_>) -> Result<Version, UnusableRow> {
    let mut version = read_row(listed)?;
    if let Some(own) = listed.get("_meta").and_then(|meta| meta.get("com.pulsemcp/server-version")) {
        version.entry.status = text(own.get("status"));
        version.recency = read_recency(Some(own));
    }
    Ok(version)
}
