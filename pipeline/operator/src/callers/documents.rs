//! Tells which discovery document a path asks for, and where in the path its name stands.

use super::Spelling;

const WELL_KNOWN: &str = "/.well-known/";
/// These describe a resource or an issuer, whose path may follow the name. Under any other name, what follows is
/// part of the name.
const NAMES_WITH_A_PATH: [&str; 3] = ["oauth-protected-resource", "oauth-authorization-server", "openid-configuration"];
const PLAIN_FILES: [&str; 4] = ["robots.txt", "llms.txt", "openapi.json", "server.json"];

/// The document's name and spelling. `None` if the path is not that of a discovery document.
pub(super) fn document_at(path: &str) -> Option<(&str, Spelling)> {
    match path.split_once(WELL_KNOWN) {
        Some((before, rest)) => well_known(before.trim_matches('/'), rest.trim_end_matches('/')),
        None => plain_file(path),
    }
}

fn well_known<'a>(before: &str, rest: &'a str) -> Option<(&'a str, Spelling)> {
    let (name, after) = match rest.split_once('/') {
        Some((name, after)) if NAMES_WITH_A_PATH.contains(&name) => (name, after),
        _ => (rest, ""),
    };
    // Certificate renewals are not discovery, and each has a path of its own.
    if name.is_empty() || name.starts_with("acme-challenge") {
        return None;
    }
    let spelling = match (before, after) {
        ("", "") => Spelling::Root,
        ("", _) => Spelling::Inserted,
        (_, "") => Spelling::Appended,
        _ => Spelling::Both,
    };
    Some((name, spelling))
}

fn plain_file(path: &str) -> Option<(&str, Spelling)> {
    let (before, file) = path.rsplit_once('/')?;
    if !PLAIN_FILES.contains(&file) {
        return None;
    }
    let spelling = if before.is_empty() { Spelling::Root } else { Spelling::Appended };
    Some((file, spelling))
}
