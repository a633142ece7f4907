//! The Docker MCP registry, which is a git repository on GitHub.
//!
//! Its three "pages" are the head commit, that commit's tree, and its archive. The tree says which servers the
//! archive must hold, which is how a cut archive is noticed.

mod archive;

use std::collections::BTreeSet;

pub(crate) use archive::rows_of_archive;
use census_model::{
    evidence::{Exchange, Walk},
    frame::SourceFormat,
    json::{self, Json},
    mask::Masker,
};
use flate2::read::MultiGzDecoder;
use url::Url;

use self::archive::{read_row, server_folder};
use super::{
    Contents, Description, Terms, github,
    lookup::{Lookup, ReadBack},
    pager::{BadUrl, PageFault, Pager, route, rows_in},
};
use crate::service::{Pace, Service};

pub(super) const DESCRIPTION: Description = Description {
    name: "docker",
    about: "one commit of the Docker MCP registry, read from GitHub",
    format: SourceFormat::pages("docker_repository"),
    file_format: Some(SourceFormat::DockerArchive),
    contents: Contents::Servers,
    terms: Terms::Open,
    service: github::API,
    archive_service: Some(Service::new("github-archive", "https://codeload.github.com")),
    hosting_service: None,
    page_pace: Pace::ONE_SECOND,
    pager: |start, _| Checkout::open(start),
    read_row,
    read_back: ReadBack::new(20, Lookup::WholeList { asked: "its catalogue's head commit" }),
};

const REPOSITORY: &str = "/docker/mcp-registry";

/// What is asked for next.
#[derive(Debug)]
enum Step {
    Commit,
    Tree { commit: String },
    Archive { commit: String, folders: BTreeSet<String> },
    End,
}

#[derive(Debug)]
struct Checkout {
    api_url: String,
    archive_url: String,
    step: Step,
    is_tree_truncated: bool,
}

impl Checkout {
    fn open(start: &Walk) -> Result<Box<dyn Pager>, BadUrl> {
        let api_url = start.base_url.clone();
        let archive_url = start.archive_url.clone().unwrap_or_default();
        route(&api_url, REPOSITORY, "")?;
        route(&archive_url, REPOSITORY, "")?;
        Ok(Box::new(Self { api_url, archive_url, step: Step::Commit, is_tree_truncated: false }))
    }
}

impl Pager for Checkout {
    fn next_page(&self) -> Option<Url> {
        let url = match &self.step {
            Step::Commit => route(&self.api_url, &format!("/repos{REPOSITORY}/commits/main"), ""),
            Step::Tree { commit } => {
                route(&self.api_url, &format!("/repos{REPOSITORY}/git/trees/{commit}"), "recursive=1")
            }
            Step::Archive { commit, .. } => route(&self.archive_url, &format!("{REPOSITORY}/tar.gz/{commit}"), ""),
            Step::End => return None,
        };
        url.ok()
    }

    fn kept(&self, body: &[u8], masker: &mut Masker) -> String {
        match self.step {
            Step::Commit => kept_commit(&String::from_utf8_lossy(body)),
            Step::Archive { .. } => match rows_of_archive(MultiGzDecoder::new(body), masker) {
                Ok(rows) => format!("[{}]", rows.join(",")),
                Err(why) => json::quoted(&why.to_string()),
            },
            Step::Tree { .. } | Step::End => String::from_utf8_lossy(body).into_owned(),
        }
    }

    fn advance<'a>(&mut self, page: Json<'a>, _: &Exchange) -> Result<Vec<Json<'a>>, PageFault> {
        match &self.step {
            Step::Commit => {
                self.step = Step::Tree { commit: commit_id(page)? };
                Ok(Vec::new())
            }
            Step::Tree { commit } => {
                self.step = Step::Archive { commit: commit.clone(), folders: folders_in_tree(page)? };
                self.is_tree_truncated = page.get("truncated").and_then(Json::as_bool) != Some(false);
                Ok(Vec::new())
            }
            Step::Archive { folders, .. } if page.is_array() => {
                let rows = rows_in(Some(page), read_row)?;
                expect_folders(&rows, folders)?;
                self.step = Step::End;
                Ok(rows)
            }
            Step::Archive { .. } | Step::End => Err(PageFault::invalid("it is not a whole tar archive")),
        }
    }

    fn shortfall(&self) -> Option<String> {
        if self.is_tree_truncated {
            return Some("the tree is truncated, so the archive could not be checked".to_owned());
        }
        None
    }
}

/// Only the id is kept, since the rest of a commit has people's addresses.
fn kept_commit(body: &str) -> String {
    if !body.contains(r#""sha""#) {
        return body.to_owned();
    }
    match Json::parse(body) {
        Ok(commit) => format!(r#"{{"sha":{}}}"#, commit.get("sha").map_or("null", Json::text)),
        Err(_) => String::new(),
    }
}

/// A SHA-1 or a SHA-256 in hex, and so safe in the next URLs.
fn commit_id(commit: Json<'_>) -> Result<String, PageFault> {
    match commit.string("sha") {
        Some(id) if matches!(id.len(), 40 | 64) && id.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
            Ok(id.into_owned())
        }
        _ => Err(PageFault::invalid("it names no commit")),
    }
}

fn folders_in_tree(page: Json<'_>) -> Result<BTreeSet<String>, PageFault> {
    let mut folders = BTreeSet::new();
    for item in page.get("tree").into_iter().flat_map(Json::items) {
        if let Some(folder) = item.string("path").as_deref().and_then(server_folder) {
            folders.insert(folder.to_owned());
        }
    }
    if folders.is_empty() {
        return Err(PageFault::invalid("the tree has no servers"));
    }
    Ok(folders)
}

fn expect_folders(rows: &[Json<'_>], expected: &BTreeSet<String>) -> Result<(), PageFault> {
    let found: BTreeSet<_> = rows.iter().filter_map(|row| row.string("folder")).map(String::from).collect();
    let absent = expected.difference(&found).count();
    if absent > 0 {
        return Err(PageFault::invalid(format!("the archive lacks {absent} of the tree's {} servers", expected.len())));
    }
    Ok(())
}
