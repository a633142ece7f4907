//! What a frame may know of a config: names, URLs, the names of headers, and packages. Never an argument or a value.

use census_model::{evidence::Item, frame::SourceFormat};
use serde_json::json;

use super::{ConfigError, ConfiguredPackage, ConfiguredServer, Connection, configured_servers};
use crate::user_files::{Contents, WantedUrl, item, known_transport, unusable_item};

pub fn read(text: &str, wanted: WantedUrl) -> Result<Contents<'static>, ConfigError> {
    let servers = configured_servers(text)?.into_iter().zip(1..);
    let items = servers.map(move |(server, number)| item_of(&server, number, wanted));
    Ok(Contents::whole(SourceFormat::ClientConfig, items))
}

fn item_of(server: &ConfiguredServer, number: usize, wanted: WantedUrl) -> Item {
    let unusable = |reason| unusable_item(format!("server {number}"), &server.name, reason);
    if server.is_disabled {
        return unusable("it is disabled");
    }
    let Some(connection) = &server.connection else { return unusable("it has neither a URL nor a command") };
    let name = server.name.split('?').next().unwrap_or_default();
    let named = Item { name: Some(name.to_owned()), text: None, ..item(format!("server {name}"), "") };
    if wanted == WantedUrl::Package {
        let Connection::Command(command) = connection else { return unusable("it is a URL, and no package") };
        let Some(package) = command.package() else { return unusable("its command names no package of npm or PyPI") };
        return Item { package: Some(row_of(&package, server)), ..named };
    }
    match connection {
        Connection::Command(_) => named,
        Connection::Remote(remote) => Item {
            transport: remote.transport.as_deref().and_then(known_transport),
            headers: remote.headers.iter().map(|(name, _)| name.clone()).collect(),
            text: Some(as_template(&remote.url)),
            ..named
        },
    }
}

fn row_of(package: &ConfiguredPackage, server: &ConfiguredServer) -> String {
    let row = json!({
        "type": package.ecosystem,
        "name": package.name,
        "version": package.version,
        "requires_value": package.has_arguments || !server.environment.is_empty() || server.env_file.is_some(),
    });
    row.to_string()
}

/// The URL with `{NAME}` for each `${NAME}`. A default is dropped, since it may be the secret itself.
fn as_template(url: &str) -> String {
    let mut template = String::new();
    let mut rest = url;
    while let Some((before, from_reference)) = rest.split_once("${") {
        let (reference, after) = from_reference.split_once('}').unwrap_or(("", ""));
        let name = reference.split_once(":-").map_or(reference, |(name, _)| name);
        template += &format!("{before}{{{name}}}");
        rest = after;
    }
    template + rest
}
