//! Step 7: each correction pins the record before it, stays within its scope, and quotes truly.

use census_model::{
    correction::{Correction, Scope},
    files::{self, FileEntry, FileError},
    record::Record,
    text::one_line,
};

use super::{Check, Online, Options, expect_same, hashes::Hashes, identity::Keys};
use crate::{
    Chain, Link, chain,
    correct::{MAX_SOURCE_BYTES, changed_rows, record_quotes, source_quotes},
    series::{self, Index},
};

pub(super) fn check(chain: &Chain, keys: &Keys, hashes: &Hashes, options: &Options<'_>) -> Check {
    let first = &chain.links[0];
    let newest = chain.newest();
    let mut problems: Vec<_> = chain::versions(&chain.root).err().into_iter().collect();
    if first.record.correction.is_some() || !first.record.rows_under.is_empty() {
        problems.push(FileError::invalid(&first.path().under(&chain.root), "a first record cannot be a correction"));
    }
    problems
        .extend(chain.links.windows(2).filter_map(|pair| check_link(chain, &pair[0], &pair[1], hashes, options).err()));
    let here = match &newest.record.correction {
        Some(correction) => format!(
            "{} supersedes {} ({}): {}",
            newest.path(),
            first.path(),
            correction.scope,
            one_line(&correction.what_was_wrong, 200)
        ),
        None => "there is none here".to_owned(),
    };
    let is_partial = !hashes.has_rows && chain.links.len() > 1;
    let check = match options.online.zip(newest.record.home.as_ref()) {
        _ if is_partial => Check::not_checked(format!("{here}; with files missing, it was checked only in part")),
        Some((online, home)) => check_home(chain, home, keys, online, &here),
        None if newest.record.home.is_some() => Check::passed(format!("{here}; --online looks for later ones")),
        None => Check::passed(here),
    };
    check.unless(problems)
}

fn check_link(chain: &Chain, old: &Link, new: &Link, hashes: &Hashes, options: &Options<'_>) -> Result<(), FileError> {
    let file = new.path().under(&chain.root);
    let fault = |why: String| Err(FileError::invalid(&file, why));
    let Some(correction) = &new.record.correction else { return fault("it does not say what it corrects".to_owned()) };
    if old.scope() == Some(Scope::Withdrawn) {
        return fault("nothing may follow a withdrawal".to_owned());
    }
    if let Some(unpinned) = [old.path(), old.record.record_version.signature_path()]
        .iter()
        .find(|name| !correction.supersedes.contains_key(*name))
    {
        return fault(format!("it forks the chain: it does not pin {unpinned}"));
    }
    for (name, pinned) in &correction.supersedes {
        match FileEntry::of_stored(&name.under(&chain.root)) {
            Ok(found) if found.sha256 == *pinned => {}
            Err(error) if error.is_missing() && options.allow_missing => {}
            _ => return fault(format!("it pins {name}, which is missing or has another hash")),
        }
    }
    if let Some(quote) = correction.quotes.iter().find(|quote| !record_quotes(&old.bytes, quote)) {
        return fault(format!("it quotes \"{}\", which {} does not say", one_line(quote, 80), old.path()));
    }
    for source in correction.sources.iter().filter(|source| source.path.under(&chain.root).exists()) {
        let bytes = files::read(&source.path.under(&chain.root), MAX_SOURCE_BYTES)?;
        if let Some(quote) = source.quotes.iter().find(|quote| !source_quotes(&bytes, quote)) {
            return fault(format!("it quotes \"{}\", which {} does not say", one_line(quote, 80), source.path));
        }
    }
    let scope = format!("a correction of scope {} must keep", correction.scope);
    expect_same(&file, "", &new.record, &allowed(&old.record, &new.record, correction), &scope)?;
    let changed = match correction.scope {
        Scope::Regrade if !hashes.has_rows => return Ok(()),
        Scope::Regrade => changed_rows(&chain.root, &old.record, &new.record)?,
        Scope::Wording | Scope::Withdrawn => Vec::new(),
    };
    expect_same(&file, "/correction/changed_rows", &correction.changed_rows, &changed, "the rows give")
}

/// The old record, with those parts of the new one that the scope lets change.
fn allowed(old: &Record, new: &Record, correction: &Correction) -> Record {
    let mut allowed =
        Record { record_version: new.record_version, correction: Some(correction.clone()), ..old.clone() };
    match correction.scope {
        Scope::Wording => allowed.wording = new.wording.clone(),
        Scope::Withdrawn => {}
        Scope::Regrade => {
            allowed.rows_under = format!("v{}/", new.record_version);
            let added = new.published_files.iter().filter(|(name, _)| name.as_str().starts_with(&allowed.rows_under));
            allowed.published_files.extend(added.map(|(name, entry)| (name.clone(), entry.clone())));
            allowed.estimates = new.estimates.clone();
            (allowed.method_version, allowed.tool_version) = (new.method_version, new.tool_version.clone());
            (allowed.measured, allowed.own_entries.states) = (new.measured.clone(), new.own_entries.states.clone());
        }
    }
    allowed
}

fn check_home(chain: &Chain, home: &str, keys: &Keys, online: &dyn Online, here: &str) -> Check {
    let get = |name: &str| {
        let url = format!("{home}{name}").parse().map_err(|_| "the record's home is not a URL")?;
        online.get(&url)?.ok_or(format!("there is no {name}"))
    };
    let home = one_line(home, 200);
    let (index, signature) = match get(series::INDEX).and_then(|index| Ok((index, get(series::INDEX_SIGNATURE)?))) {
        Ok(both) => both,
        Err(why) => return Check::not_checked(format!("{here}; the index at {home} could not be read: {why}")),
    };
    let key = |key_id: &str| match keys.revoked(key_id) {
        Some(_) => Err("its key is revoked".to_owned()),
        None => keys.best(key_id).map(|(key, _)| key),
    };
    let index = match Index::open(&index, &signature, &chain.newest().record.did, key) {
        Ok(index) => index,
        Err(why) => return Check::failed([format!("the index at {home} is not the publisher's: {why}")]),
    };
    let Some(listed) = index.release(&chain.newest().record.id) else {
        return Check::not_checked(format!("{here}; the index at {home} does not list this release"));
    };
    if let Some(link) = listed.fork_from(chain) {
        return Check::failed([format!("{}: the index at {home} has another record of this version", link.path())]);
    }
    match listed.records.get(chain.links.len()..).and_then(<[_]>::last) {
        Some(later) => {
            let scope = later.scope.map(|scope| format!(" ({scope})")).unwrap_or_default();
            Check::failed([format!(
                "this copy is superseded by record {}{scope}; get {home}{}",
                later.version,
                series::folder(&listed.id)
            )])
        }
        None => Check::passed(format!("{here}; the index at {home} has no later one")),
    }
}
