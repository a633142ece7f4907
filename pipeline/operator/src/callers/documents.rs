//! Which discovery document a path asks for, and in which spelling.

use super::Spelling;

const WELL_KNOWN: &str = "/.well-known/";
/// These describe a resource or an issuer, whose path may follow the name. Under any other name, what follows is
/// part of the name.
const TAKE_A_PATH: [&str; 3] = ["oauth-protected-resource", "oauth-authorization-server", "openid-configuration"];
const PLAIN_FILES: [&str; 4] = ["robots.txt", "llms.txt", "openapi.json", "server.json"];

pub(super) fn asked_for(path: &str) -> Option<(&str, Spelling)> {
    let Some((before, rest)) = path.split_once(WELL_KNOWN) else {
        let (before, file) = path.rsplit_once('/').filter(|(_, file)| PLAIN_FILES.contains(file))?;
        return Some((file, if before.is_empty() { Spelling::Root } else { Spelling::Appended }));
    };
    let rest = rest.trim_end_matches('/');
    let (name, after) = rest.split_once('/').filter(|(name, _)| TAKE_A_PATH.contains(name)).unwrap_or((rest, ""));
    let spelling = match (before.trim_matches('/'), after) {
        ("", "") => Spelling::Root,
        ("", _) => Spelling::Inserted,
        (_, "") => Spelling::Appended,
        _ => Spelling::Both,
    };
    // Certificate renewals are no discovery, and each has a path of its own.
    (!name.is_empty() && !name.starts_with("acme-challenge")).then_some((name, spelling))
}
