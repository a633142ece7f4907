//! Turns a tar archive of the Docker MCP registry into one JSON row for each server, and reads those rows.
//!
//! Evidence keeps the rows and not the archive. A user's own copy of the archive is read the same way.

use std::{
    collections::BTreeMap,
    io::{self, Read},
};

use census_model::{
    frame::{DeclaredHeader, Entry, Package, Remote},
    json::Json,
    mask::Masker,
};
use serde::{Deserialize, Serialize};

use crate::{
    providers::PAGE_BYTES,
    row::{UnusableRow, Version, remote},
};

/// Real files have up to 6 kB, and the whole archive 3 MB.
const MAX_YAML_BYTES: u64 = 256 << 10;
const MAX_ARCHIVE_BYTES: u64 = 1 << 30;
/// Stands for a header's value that names a variable of the user's.
const FROM_VARIABLE: &str = "${}";

/// What is kept of one `servers/FOLDER/server.yaml`. The server is null if the file could not be read as one.
#[derive(Serialize, Deserialize)]
struct Row {
    folder: String,
    server: Option<Server>,
}

#[derive(Serialize, Deserialize)]
struct Server {
    name: String,
    image: Option<String>,
    source: Option<ServerSource>,
    remote: Option<ServerRemote>,
}

#[derive(Serialize, Deserialize)]
struct ServerSource {
    project: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct ServerRemote {
    url: Option<String>,
    transport_type: Option<String>,
    headers: Option<BTreeMap<String, String>>,
}

/// `FOLDER`, if the path is `servers/FOLDER/server.yaml`.
pub(super) fn server_folder(path: &str) -> Option<&str> {
    let folder = path.strip_prefix("servers/")?.strip_suffix("/server.yaml")?;
    if folder.contains('/') { None } else { Some(folder) }
}

/// The masked row of each server in a tar archive, with or without a top folder.
pub(crate) fn rows_of_archive(tar: impl Read, masker: &mut Masker) -> io::Result<Vec<String>> {
    let mut archive = tar::Archive::new(tar.take(MAX_ARCHIVE_BYTES));
    let mut rows = Vec::new();
    let mut kept_bytes = 0;
    for member in archive.entries()? {
        let member = member?;
        let path = String::from_utf8_lossy(&member.path_bytes()).trim_start_matches("./").to_owned();
        let below_top_folder = path.split_once('/').map_or("", |(_, rest)| rest);
        let Some(folder) = server_folder(&path).or(server_folder(below_top_folder)) else { continue };
        let mut server = read_server(member)?;
        if let Some(server) = &mut server {
            server.mask(masker);
        }
        let row = serde_json::to_string(&Row { folder: folder.to_owned(), server })?;
        kept_bytes += row.len();
        if kept_bytes > PAGE_BYTES {
            return Err(io::Error::other("its servers take more than the limit of 32 MiB"));
        }
        rows.push(row);
    }
    // The reader stops at the first block of zeros, and also where a cut file ends between two members.
    // Only a whole archive has more after that: the second block of its end mark.
    let mut rest = archive.into_inner();
    let trailing_bytes = io::copy(&mut rest, &mut io::sink())?;
    if rest.limit() == 0 {
        return Err(io::Error::other("it is larger than the limit of 1 GiB"));
    }
    if trailing_bytes == 0 {
        return Err(io::Error::other("it has no end mark"));
    }
    Ok(rows)
}

/// `None` if the file is too large, or is not YAML that names a server.
fn read_server(file: impl Read) -> io::Result<Option<Server>> {
    let mut yaml = Vec::new();
    file.take(MAX_YAML_BYTES + 1).read_to_end(&mut yaml)?;
    if yaml.len() as u64 > MAX_YAML_BYTES {
        return Ok(None);
    }
    Ok(serde_saphyr::from_str(&String::from_utf8_lossy(&yaml)).ok())
}

impl Server {
    fn mask(&mut self, masker: &mut Masker) {
        if let Some(ServerSource { project: Some(url) }) = &mut self.source {
            *url = masker.listed_url(url);
        }
        let Some(remote) = &mut self.remote else { return };
        if let Some(url) = &mut remote.url {
            *url = masker.listed_url(url);
        }
        for value in remote.headers.iter_mut().flat_map(BTreeMap::values_mut) {
            *value = if value.contains("${") { FROM_VARIABLE.to_owned() } else { masker.value(value) };
        }
    }
}

pub(super) fn read_row(row: Json<'_>) -> Result<Version, UnusableRow> {
    let Ok(Row { folder, server: Some(server) }) = serde_json::from_str(row.text()) else {
        return Err(UnusableRow("its server.yaml is not YAML that names a server"));
    };
    let mut entry =
        Entry { name: folder, repository: server.source.and_then(|source| source.project), ..Entry::default() };
    if let Some(listed) = server.remote {
        entry.remotes = vec![read_remote(listed)];
    }
    if let Some(image) = server.image {
        entry.packages =
            vec![Package { registry_type: Some("oci".to_owned()), identifier: Some(image), version: None }];
    }
    Ok(entry.into())
}

fn read_remote(listed: ServerRemote) -> Remote {
    let mut headers = Vec::new();
    for (name, value) in listed.headers.unwrap_or_default() {
        headers.push(DeclaredHeader { name, required: None, secret: Some(value == FROM_VARIABLE) });
    }
    remote(&listed.url.unwrap_or_default(), listed.transport_type, headers)
}
