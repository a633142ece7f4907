//! Step 7: each correction pins the record before it, quotes truly, and stays within its scope.
//!
//! Online, the series' signed index also shows whether this copy lacks a later correction.

use std::path::Path;

use census_model::{
    correction::{Correction, Scope},
    files::{self, FileEntry, FileError, RelativePath},
    text::one_line,
};

use super::{
    Check, LookupError, Online, Options, Status,
    compare::{FROM_ROWS, expect_same},
    hashes::FileHashes,
    keys::Keys,
};
use crate::{
    Chain, Link, Record, chain,
    correct::{
        MAX_SOURCE_BYTES, regrade,
        statement::{record_contains, source_contains},
    },
    identity::KeyLookupError,
    series::{self, Index},
};

pub(super) fn check(chain: &Chain, keys: &Keys, hashes: &FileHashes, options: &Options<'_>) -> Check {
    let root = &chain.root;
    let mut problems = Vec::new();
    if let Err(gap_or_fork) = chain::versions(root) {
        problems.push(gap_or_fork);
    }
    let first = chain.first();
    if first.record.correction.is_some() || !first.record.rows_under.is_empty() {
        problems.push(FileError::invalid(&first.path().under(root), "a first record cannot be a correction"));
    }
    for (old, new) in chain.links.iter().zip(&chain.links[1..]) {
        if let Err(problem) = check_correction(root, old, new, hashes, options) {
            problems.push(problem);
        }
    }

    let summary = summarize(chain);
    let check = match (&chain.newest().record.home, options.online) {
        (Some(home), Some(online)) => check_index(chain, home, keys, online, &summary),
        (Some(_), None) => Check::passed(format!("{summary}; --online looks for later ones")),
        (None, _) => Check::passed(summary),
    };
    if check.status != Status::Failed && !hashes.has_rows && chain.links.len() > 1 {
        return Check::not_checked(format!("{}; with files missing, it was checked only in part", summarize(chain)))
            .unless(problems);
    }
    check.unless(problems)
}

/// What this copy shows, in words.
fn summarize(chain: &Chain) -> String {
    let newest = chain.newest();
    let Some(correction) = &newest.record.correction else { return "there is none here".to_owned() };
    let what_was_wrong = one_line(&correction.what_was_wrong, 200);
    format!("{} supersedes {} ({}): {what_was_wrong}", newest.path(), chain.first().path(), correction.scope)
}

fn check_correction(
    root: &Path,
    old: &Link,
    new: &Link,
    hashes: &FileHashes,
    options: &Options<'_>,
) -> files::Result<()> {
    let file = new.path().under(root);
    let Some(correction) = &new.record.correction else {
        return Err(FileError::invalid(&file, "it does not say what it corrects"));
    };
    if old.scope() == Some(Scope::Withdrawn) {
        return Err(FileError::invalid(&file, "nothing may follow a withdrawal"));
    }
    check_pins(root, &file, old, correction, options)?;
    check_quotes(root, &file, old, correction)?;

    let allowed = with_allowed_changes(&old.record, &new.record, correction.scope);
    let from_scope = format!("a correction of scope {} must keep", correction.scope);
    expect_same(&file, "", &new.record, &allowed, &from_scope)?;

    let changed_rows = match correction.scope {
        Scope::Regrade if !hashes.has_rows => return Ok(()),
        Scope::Regrade => regrade::changed_rows(root, &old.record, &new.record)?,
        Scope::Wording | Scope::Withdrawn => Vec::new(),
    };
    expect_same(&file, "/correction/changed_rows", &correction.changed_rows, &changed_rows, FROM_ROWS)
}

fn check_pins(
    root: &Path,
    file: &Path,
    old: &Link,
    correction: &Correction,
    options: &Options<'_>,
) -> files::Result<()> {
    for name in [old.path(), old.signature_path()] {
        if !correction.supersedes.contains_key(&name) {
            return Err(FileError::invalid(file, format!("it forks the chain: it does not pin {name}")));
        }
    }
    for (name, pinned) in &correction.supersedes {
        match FileEntry::of_stored(&name.under(root)) {
            Ok(stored) if stored.sha256 == *pinned => {}
            Err(error) if error.is_missing() && options.allow_missing => {}
            _ => return Err(FileError::invalid(file, format!("it pins {name}, which is missing or has another hash"))),
        }
    }
    Ok(())
}

fn check_quotes(root: &Path, file: &Path, old: &Link, correction: &Correction) -> files::Result<()> {
    let misquoted = |quote: &str, quoted_file: &RelativePath| {
        FileError::invalid(file, format!("it quotes \"{}\", which {quoted_file} does not say", one_line(quote, 80)))
    };
    if let Some(quote) = correction.quotes.iter().find(|quote| !record_contains(&old.bytes, quote)) {
        return Err(misquoted(quote, &old.path()));
    }
    for source in &correction.sources {
        let path = source.path.under(root);
        // A missing source is for step 3 to report.
        if !path.exists() {
            continue;
        }
        let bytes = files::read(&path, MAX_SOURCE_BYTES)?;
        if let Some(quote) = source.quotes.iter().find(|quote| !source_contains(&bytes, quote)) {
            return Err(misquoted(quote, &source.path));
        }
    }
    Ok(())
}

/// The old record, with those parts of the new one that the scope lets change.
fn with_allowed_changes(old: &Record, new: &Record, scope: Scope) -> Record {
    let mut allowed = Record { record_version: new.record_version, correction: new.correction.clone(), ..old.clone() };
    match scope {
        Scope::Wording => allowed.wording = new.wording.clone(),
        Scope::Withdrawn => {}
        Scope::Regrade => {
            allowed.rows_under = regrade::folder(new.record_version);
            for (listed, now) in [
                (&mut allowed.published_files, &new.published_files),
                (&mut allowed.withheld_files, &new.withheld_files),
            ] {
                let added = now.iter().filter(|(name, _)| name.as_str().starts_with(&allowed.rows_under));
                listed.extend(added.map(|(name, entry)| (name.clone(), entry.clone())));
            }
            if new.tables.keys().eq(old.tables.keys()) {
                allowed.tables = new.tables.clone();
            }
            allowed.tree = old.tree.and(new.tree).or(old.tree);
            // A regrade never goes back to an older method.
            allowed.method_version = new.method_version.max(old.method_version);
            allowed.tool_version = new.tool_version.clone();
            allowed.measured = new.measured.clone();
            allowed.estimates = new.estimates.clone();
            allowed.own_entries.states = new.own_entries.states.clone();
        }
    }
    allowed
}

/// Compares this copy with the index at the series' home.
fn check_index(chain: &Chain, home: &str, keys: &Keys, online: &dyn Online, summary: &str) -> Check {
    let fetched = fetch_index(home, online);
    let home = one_line(home, 200);
    let (bytes, signature) = match fetched {
        Ok(fetched) => fetched,
        Err(why) => return Check::not_checked(format!("{summary}; the index at {home} could not be read: {why}")),
    };
    // An index has no timestamp that could show it to be older than a revocation.
    let find_unrevoked_key = |key_id: &str| {
        if keys.revoked(key_id).is_some() {
            return Err(KeyLookupError::Revoked);
        }
        let (key, _) = keys.find(key_id)?;
        Ok(key)
    };
    let record = &chain.newest().record;
    let index = match Index::open(&bytes, &signature, &record.did, find_unrevoked_key) {
        Ok((index, _)) => index,
        Err(why) => return Check::failed([format!("the index at {home} is not the publisher's: {why}")]),
    };
    let Some(listed) = index.release(&record.id) else {
        return Check::not_checked(format!("{summary}; the index at {home} does not list this release"));
    };
    if let Some(link) = listed.first_conflict(chain) {
        return Check::failed([format!("{}: the index at {home} has another record of this version", link.path())]);
    }
    if listed.records.len() > chain.links.len()
        && let Some(later) = listed.records.last()
    {
        let version = later.version;
        let scope = later.scope.map(|scope| format!(" ({scope})")).unwrap_or_default();
        let folder = series::folder(&listed.id);
        return Check::failed([format!("this copy is superseded by record {version}{scope}; get {home}{folder}")]);
    }
    Check::passed(format!("{summary}; the index at {home} has no later one"))
}

#[derive(Debug, thiserror::Error)]
enum FetchError {
    #[error("the record's home is not a URL")]
    BadHome,
    #[error("there is no {0}")]
    Absent(&'static str),
    #[error(transparent)]
    Lookup(LookupError),
}

/// The bytes of the index and of its signature.
fn fetch_index(home: &str, online: &dyn Online) -> Result<(Vec<u8>, Vec<u8>), FetchError> {
    let fetch = |name: &'static str| {
        let url = format!("{home}{name}").parse().map_err(|_| FetchError::BadHome)?;
        let body = online.get(&url).map_err(FetchError::Lookup)?;
        body.ok_or(FetchError::Absent(name))
    };
    Ok((fetch(series::INDEX)?, fetch(series::INDEX_SIGNATURE)?))
}
