//! Docker's catalogue as a git repository with one commit, and the tarball of it.

use std::{collections::BTreeMap, io};

use flate2::{Compression, write::GzEncoder};
use sha1::{Digest, Sha1};
use tar::{Builder, EntryType, Header};

use super::{Holdings, ProviderFault, request::ApiRequest};
use crate::wire::reply::{Reply, TEXT};

pub(super) fn answer(request: &ApiRequest<'_>) -> Reply {
    let commit = commit(request.holdings);
    match request.seen.segments()[..] {
        ["docker", "mcp-registry", "tar.gz", revision] if revision == commit || revision == "main" => {
            match tarball(request, &format!("mcp-registry-{revision}"), &commit) {
                Ok(bytes) => Reply::new(200, "application/x-gzip", bytes),
                Err(error) => Reply::new(500, TEXT, error.to_string()),
            }
        }
        _ => Reply::new(404, TEXT, "404: Not Found"),
    }
}

/// Every path with its text, which a folder lacks. Some files are there only for a reader to pass over.
pub(super) fn files(holdings: &Holdings) -> BTreeMap<String, Option<&str>> {
    let mut files = BTreeMap::from([("README.md".to_owned(), Some("# Servers\n")), ("servers".to_owned(), None)]);
    for (folder, text) in &holdings.docker_servers {
        files.insert(format!("servers/{folder}"), None);
        files.insert(format!("servers/{folder}/server.yaml"), Some(text));
        files.insert(format!("servers/{folder}/tools.json"), Some("[]\n"));
    }
    files
}

/// An id that changes whenever a file does.
pub(super) fn commit(holdings: &Holdings) -> String {
    let mut texts = Vec::new();
    for (folder, text) in &holdings.docker_servers {
        texts.push(folder.as_str());
        texts.push(text.as_str());
    }
    object_id("commit", &texts.join("\0"))
}

/// The id that git gives an object.
pub(super) fn object_id(kind: &str, content: &str) -> String {
    hex::encode(Sha1::digest(format!("{kind} {}\0{content}", content.len())))
}

fn tarball(request: &ApiRequest<'_>, top: &str, commit: &str) -> io::Result<Vec<u8>> {
    let mut archive = Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    let mut append = |kind: EntryType, path: &str, text: &str| {
        let mut header = Header::new_ustar();
        header.set_entry_type(kind);
        header.set_mode(if kind.is_dir() { 0o775 } else { 0o664 });
        header.set_size(text.len() as u64);
        archive.append_data(&mut header, path, text.as_bytes())
    };
    // `git archive` begins with this member, which lies outside the top folder. 52 is the record's own length.
    append(EntryType::XGlobalHeader, "pax_global_header", &format!("52 comment={commit}\n"))?;
    append(EntryType::Directory, &format!("{top}/"), "")?;
    for (path, text) in files(request.holdings) {
        if request.has_fault(ProviderFault::EmptyPage) && path.starts_with("servers/") {
            continue;
        }
        let Some(text) = text else {
            append(EntryType::Directory, &format!("{top}/{path}/"), "")?;
            continue;
        };
        let text = if request.has_fault(ProviderFault::UnknownShape) { "unexpected: true\n" } else { text };
        append(EntryType::Regular, &format!("{top}/{path}"), text)?;
    }
    archive.into_inner()?.finish()
}
