//! The phrases by which the messages of installers and packages are read. All are in lower case.

use super::PackageReason;

pub(super) type Phrases = &'static [&'static str];

pub(super) fn says(text: &str, phrases: Phrases) -> bool {
    phrases.iter().any(|phrase| text.contains(phrase))
}

/// The reason of the first row whose phrases the text has.
pub(super) fn first_said(text: &str, table: &[(Phrases, PackageReason)]) -> Option<PackageReason> {
    let (_, reason) = table.iter().find(|(phrases, _)| says(text, phrases))?;
    Some(*reason)
}

pub(super) const CAPS: &[(Phrases, PackageReason)] = &[
    (&["enospc", "no space left on device"], PackageReason::DiskCap),
    (&["out of memory", "memoryerror", "cannot allocate memory", "allocation failed"], PackageReason::MemoryCap),
];

pub(super) const INSTALL_FAILURES: &[(Phrases, PackageReason)] = &[
    (
        &["git dep", "git executable", "git operation", "git ls-remote", "ls-remote", "url dependenc", "eallowgit"],
        PackageReason::ForeignDependency,
    ),
    (
        &["no usable wheels", "building from source is disabled", "--no-build", "source distributions"],
        PackageReason::SourceBuild,
    ),
    (
        &["ebadplatform", "does not satisfy python", "requires python", "no wheels with a matching", "has no wheels"],
        PackageReason::OtherRuntime,
    ),
    // An index that refuses us says nothing of the package, although the installer goes on to call it missing.
    (&["could not be queried", "(401 ", "(403 ", "code e401", "code e403"], PackageReason::InstallUnexplained),
    (
        &[
            "code e404",
            "code etarget",
            "code enoversions",
            "not found in the package registry",
            "there is no version of",
            "there are no versions of",
        ],
        PackageReason::NotOnIndex,
    ),
    (&["code eresolve", "no solution found", "code eunsupportedprotocol"], PackageReason::Unresolvable),
];

pub(super) const NO_NETWORK: Phrases = &[
    "enotfound",
    "eai_again",
    "eai again",
    "enetunreach",
    "econnrefused",
    "getaddrinfo",
    "fetch failed",
    "name resolution",
    "network is unreachable",
    "connection refused",
    "connecterror",
    "connectionerror",
    "name or service not known",
];

pub(super) const CANNOT_LOAD: Phrases = &[
    "importerror",
    "modulenotfounderror",
    "attributeerror",
    "cannot find module",
    "cannot find package",
    "syntaxerror",
];
/// Beside one of those, these mean a missing value or a mere warning.
pub(super) const LOADS_AFTER_ALL: Phrases = &["nonetype", "warn"];
pub(super) const OTHER_RUNTIME: Phrases = &["unknown builtin module", "cannot open shared object"];

pub(super) const DEMANDS: Phrases = &[
    "required",
    "missing",
    "set ",
    "must ",
    "need",
    "please ",
    "provide",
    "not set",
    "not configured",
    "not defined",
    "not found",
    "keyerror",
    "no ",
];
pub(super) const CREDENTIALS: Phrases =
    &["api key", "apikey", "api-key", "token", "credential", "secret", "password", "log in", "login"];
pub(super) const SETTINGS: Phrases =
    &["argument", "option", "environment", "variable", "config", "setting", "keyerror", "field required"];
pub(super) const LISTENS_ON_A_PORT: Phrases =
    &["listening on", "listening at", "uvicorn running", "running on http", "running at http", "on port ", "at port "];
