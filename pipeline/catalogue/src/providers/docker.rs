//! The Docker MCP registry, which is a git repository: its head commit, that commit's tree, and its archive.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::{self, Read},
};

use census_model::{
    evidence::Exchange,
    frame::{DeclaredHeader, Entry, Package},
    json::{self, Json},
    mask::Masker,
};
use flate2::read::MultiGzDecoder;
use serde::{Deserialize, Serialize};
use url::Url;

use super::{PAGE_BYTES, Pager, route, rows_in};
use crate::row::{Version, remote};

const REPOSITORY: &str = "/docker/mcp-registry";
/// Real files have up to 6 kB, and the whole archive 3 MB.
const MAX_YAML_BYTES: u64 = 256 << 10;
const MAX_ARCHIVE_BYTES: u64 = 1 << 30;

/// Stands for a header's value that names a variable of the user's.
const FROM_VARIABLE: &str = "${}";

#[derive(Debug)]
enum Step {
    Commit,
    Tree { commit: String },
    Archive { commit: String, folders: BTreeSet<String> },
    End,
}

#[derive(Debug)]
pub(super) struct Checkout {
    api_url: String,
    archive_url: String,
    step: Step,
    is_tree_truncated: bool,
}

impl Checkout {
    pub fn new(api_url: &str, archive_url: &str) -> Result<Self, String> {
        route(api_url, REPOSITORY, "").and(route(archive_url, REPOSITORY, ""))?;
        let api_url = api_url.to_owned();
        let archive_url = archive_url.to_owned();
        Ok(Self { api_url, archive_url, step: Step::Commit, is_tree_truncated: false })
    }
}

impl Pager for Checkout {
    fn next_page(&self) -> Option<Url> {
        let api = |path: &str, query| route(&self.api_url, &format!("/repos{REPOSITORY}/{path}"), query).ok();
        match &self.step {
            Step::Commit => api("commits/main", ""),
            Step::Tree { commit } => api(&format!("git/trees/{commit}"), "recursive=1"),
            Step::Archive { commit, .. } => route(&self.archive_url, &format!("{REPOSITORY}/tar.gz/{commit}"), "").ok(),
            Step::End => None,
        }
    }

    fn kept(&self, body: &[u8], masker: &mut Masker) -> String {
        let text = || String::from_utf8_lossy(body).into_owned();
        match self.step {
            // The rest of a commit has people's addresses.
            Step::Commit if text().contains(r#""sha""#) => Json::parse(&text())
                .map(|commit| format!(r#"{{"sha":{}}}"#, commit.get("sha").map_or("null", Json::text)))
                .unwrap_or_default(),
            Step::Archive { .. } => match rows_of_archive(MultiGzDecoder::new(body), masker) {
                Ok(rows) => format!("[{}]", rows.join(",")),
                Err(why) => json::quoted(&why.to_string()),
            },
            _ => text(),
        }
    }

    fn turn<'a>(&mut self, page: Json<'a>, _: &Exchange) -> Result<Vec<Json<'a>>, String> {
        let mut rows = Vec::new();
        self.step = match &self.step {
            Step::Commit => {
                let is_id = |id: &str| matches!(id.len(), 40 | 64) && id.bytes().all(|byte| byte.is_ascii_hexdigit());
                Step::Tree { commit: page.string("sha").filter(|id| is_id(id)).ok_or("it names no commit")?.into() }
            }
            Step::Tree { commit } => {
                let paths = page.get("tree").into_iter().flat_map(Json::items).filter_map(|item| item.string("path"));
                let folders: BTreeSet<_> = paths.filter_map(|path| Some(folder_of(&path)?.to_owned())).collect();
                folders.first().ok_or("the tree has no servers")?;
                self.is_tree_truncated = page.get("truncated").and_then(Json::as_bool) != Some(false);
                Step::Archive { commit: commit.clone(), folders }
            }
            Step::Archive { folders, .. } if page.is_array() => {
                rows = rows_in(Some(page), read_row)?;
                let found: BTreeSet<_> = rows.iter().filter_map(|row| Some(row.string("folder")?.into())).collect();
                match folders.difference(&found).count() {
                    0 => Step::End,
                    absent => {
                        return Err(format!("the archive lacks {absent} of the tree's {} servers", folders.len()));
                    }
                }
            }
            Step::Archive { .. } | Step::End => return Err("it is not a whole tar archive".to_owned()),
        };
        Ok(rows)
    }

    fn shortfall(&self) -> Option<String> {
        self.is_tree_truncated.then(|| "the tree is truncated, so the archive could not be checked".to_owned())
    }
}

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
    source: Option<Origin>,
    remote: Option<Address>,
}

#[derive(Serialize, Deserialize)]
struct Origin {
    project: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Address {
    url: Option<String>,
    transport_type: Option<String>,
    headers: Option<BTreeMap<String, String>>,
}

fn folder_of(path: &str) -> Option<&str> {
    path.strip_prefix("servers/")?.strip_suffix("/server.yaml").filter(|folder| !folder.contains('/'))
}

/// The masked row of each server in a tar archive, with or without a top folder.
pub(crate) fn rows_of_archive(tar: impl Read, masker: &mut Masker) -> io::Result<Vec<String>> {
    let mut archive = tar::Archive::new(tar.take(MAX_ARCHIVE_BYTES));
    let mut rows = Vec::new();
    let mut kept_bytes = 0;
    for member in archive.entries()? {
        let member = member?;
        let path = String::from_utf8_lossy(&member.path_bytes()).trim_start_matches("./").to_owned();
        let Some(folder) = folder_of(&path).or_else(|| folder_of(path.split_once('/')?.1)) else { continue };
        let mut yaml = Vec::new();
        let is_whole = member.take(MAX_YAML_BYTES + 1).read_to_end(&mut yaml)? as u64 <= MAX_YAML_BYTES;
        let server = is_whole.then(|| serde_saphyr::from_str(&String::from_utf8_lossy(&yaml)).ok()).flatten();
        let server = server.map(|server| masked(server, masker));
        let row = serde_json::to_string(&Row { folder: folder.to_owned(), server })?;
        kept_bytes += row.len();
        if kept_bytes > PAGE_BYTES {
            return Err(io::Error::other("its servers take more than the limit of 32 MiB"));
        }
        rows.push(row);
    }
    // The reader stops at the first block of zeros, or where a cut file ends between two members.
    let mut rest = archive.into_inner();
    match io::copy(&mut rest, &mut io::sink())? {
        _ if rest.limit() == 0 => Err(io::Error::other("it is larger than the limit of 1 GiB")),
        0 => Err(io::Error::other("it has no end mark")),
        _ => Ok(rows),
    }
}

fn masked(mut server: Server, masker: &mut Masker) -> Server {
    let project = server.source.as_mut().and_then(|source| source.project.as_mut());
    let address = server.remote.as_mut().and_then(|remote| remote.url.as_mut());
    project.into_iter().chain(address).for_each(|url| *url = masker.listed_url(url));
    for value in server.remote.iter_mut().flat_map(|remote| &mut remote.headers).flat_map(BTreeMap::values_mut) {
        *value = if value.contains("${") { FROM_VARIABLE.to_owned() } else { masker.value(value) };
    }
    server
}

pub(super) fn read_row(row: Json<'_>) -> Result<Version, &'static str> {
    let Ok(Row { folder, server: Some(server) }) = serde_json::from_str(row.text()) else {
        return Err("its server.yaml is not YAML that names a server");
    };
    let remotes = server.remote.map(|address| {
        let headers = address.headers.into_iter().flatten().map(|(name, value)| DeclaredHeader {
            name,
            required: None,
            secret: Some(value == FROM_VARIABLE),
        });
        remote(&address.url.unwrap_or_default(), address.transport_type, headers.collect())
    });
    let image = |image| Package { registry_type: Some("oci".to_owned()), identifier: Some(image), version: None };
    let entry = Entry {
        name: folder,
        repository: server.source.and_then(|source| source.project),
        remotes: remotes.into_iter().collect(),
        packages: server.image.map(image).into_iter().collect(),
        ..Entry::default()
    };
    Ok(entry.into())
}
