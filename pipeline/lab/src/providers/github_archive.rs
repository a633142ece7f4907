//! Docker's catalogue as a git repository with one commit, and the tarball of it.

use std::{collections::BTreeMap, io};

use flate2::{Compression, write::GzEncoder};
use sha1::{Digest, Sha1};
use tar::{Builder, EntryType, Header};

use super::{Holdings, ProviderFault, ask::Ask};
use crate::wire::reply::{Reply, TEXT};

pub(super) fn answer(ask: &Ask<'_>) -> Reply {
    let commit = commit(ask.holdings);
    match ask.segments()[..] {
        ["docker", "mcp-registry", "tar.gz", revision] if revision == commit || revision == "main" => {
            match tarball(ask, &format!("mcp-registry-{revision}"), &commit) {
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
    let texts: Vec<_> = holdings.docker_servers.iter().flat_map(|(folder, text)| [folder.as_str(), text]).collect();
    object_id("commit", &texts.join("\0"))
}

pub(super) fn object_id(kind: &str, content: &str) -> String {
    hex::encode(Sha1::digest(format!("{kind} {}\0{content}", content.len())))
}

fn tarball(ask: &Ask<'_>, top: &str, commit: &str) -> io::Result<Vec<u8>> {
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
    for (path, text) in files(ask.holdings) {
        let member = format!("{top}/{path}");
        match (text, ask.fault) {
            (_, Some(ProviderFault::EmptyPage)) if path.starts_with("servers/") => {}
            (None, _) => append(EntryType::Directory, &format!("{member}/"), "")?,
            (Some(_), Some(ProviderFault::UnknownShape)) => append(EntryType::Regular, &member, "unexpected: true\n")?,
            (Some(text), _) => append(EntryType::Regular, &member, text)?,
        }
    }
    archive.into_inner()?.finish()
}
