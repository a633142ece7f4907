//! `correct`: adds a record that supersedes the newest one. No signed byte is touched.

use std::{
    fs,
    path::{Path, PathBuf},
};

use census_kinds::{Fidelity, Tally};
use census_model::{
    Digest, METHOD_VERSION, TOOL_VERSION, Timestamp,
    correction::{ChangedRow, CitedSource, Correction, Scope},
    estimate::Estimates,
    figures::ProbeSummary,
    files::{self, FileEntry, FileError, RelativePath, all_rows},
    json, layout,
    record::{Record, Wording},
    text::one_line,
};
use census_tables::Table;
use serde_json::Value;

use crate::{
    Chain, Error, Link,
    chain::document_path,
    derive::{Archive, OwnTally, changed_fields, outcomes, row_file},
    documents, envelope,
    error::refuse,
    identity::{DidDocument, Signer},
    timestamp::proof_paths,
    verify::{Options, verify},
};

pub const MAX_SOURCE_BYTES: u64 = 32 << 20;

/// A primary source as it was fetched, and the passages that the correction rests on.
pub struct Citation {
    /// With any secrets masked.
    pub url: String,
    pub fetched_at: Timestamp,
    pub bytes: Vec<u8>,
    pub quotes: Vec<String>,
}

/// What the publisher has to say.
pub struct Request<'a> {
    pub scope: Scope,
    pub what_was_wrong: String,
    pub what_is_right: String,
    /// Passages of the old record.
    pub quotes: Vec<String>,
    /// For a correction of wording: each passage, and what takes its place.
    pub replacements: Vec<(String, String)>,
    pub citations: Vec<Citation>,
    /// For a regrade of a release whose evidence is withheld.
    pub evidence: Option<PathBuf>,
    pub signer: &'a Signer,
    pub signed_at: Timestamp,
}

pub(crate) fn source_quotes(bytes: &[u8], quote: &str) -> bool {
    !quote.trim().is_empty() && memchr::memmem::find(bytes, quote.as_bytes()).is_some()
}

/// A passage may be quoted as the record's bytes have it, or as one of its strings reads.
pub(crate) fn record_quotes(bytes: &[u8], quote: &str) -> bool {
    let escaped = json::quoted(quote);
    source_quotes(bytes, quote) || source_quotes(bytes, &escaped[1..escaped.len() - 1])
}

/// Removes the files of a correction that did not come to an end.
#[derive(Default)]
struct Added(Vec<PathBuf>);

impl Added {
    fn create(&mut self, path: PathBuf, bytes: &[u8]) -> files::Result<()> {
        files::create(&path, bytes)?;
        self.0.push(path);
        Ok(())
    }
}

impl Drop for Added {
    fn drop(&mut self) {
        self.0
            .iter()
            .for_each(|path| drop(if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }));
    }
}

pub fn correct(root: &Path, request: Request<'_>) -> Result<Chain, Error> {
    let _only_writer = census_model::run::lock(root)?;
    let mut chain = Chain::open(root)?;
    let old = chain.newest().clone();
    let mut options = Options {
        trusted: Some(request.signer.document.clone()),
        evidence: request.evidence.clone(),
        skip_derivation: true,
        ..Options::default()
    };
    check_request(&chain, &request, &options)?;
    let version = old.record.record_version.next();
    let mut added = Added::default();
    let mut record = Record { record_version: version, ..old.record.clone() };
    let mut correction = statement(root, &old, &request, &mut added)?;
    match request.scope {
        Scope::Wording => record.wording = reworded(&old.record.wording, &request.replacements)?,
        Scope::Withdrawn => {}
        Scope::Regrade => {
            added.0.push(root.join(format!("v{version}")));
            regrade(
                Archive { root, disclosed: request.evidence.as_deref(), record: &old.record },
                chain.fidelity(),
                &mut record,
            )?;
            correction.changed_rows = changed_rows(root, &old.record, &record)?;
            if correction.changed_rows.is_empty() && record.measured == old.record.measured {
                return refuse(
                    "this mcp-census derives the same rows and figures from the evidence, so there is nothing to \
                     regrade",
                );
            }
        }
    }
    let new = Link::of(Record { correction: Some(correction), ..record });
    let mut copies = chain
        .links
        .iter()
        .rev()
        .filter_map(|link| DidDocument::read(&document_path(link.record.record_version).under(root)).ok());
    if copies.next().as_ref() != Some(&request.signer.document) {
        added.create(document_path(version).under(root), &request.signer.document.to_bytes())?;
    }
    added.create(
        version.signature_path().under(root),
        &envelope::sign(new.path().as_str(), &new.bytes, request.signer, request.signed_at),
    )?;
    added.create(new.path().under(root), &new.bytes)?;
    options.skip_derivation = request.scope != Scope::Regrade;
    if let Some(problem) = verify(root, &options)?.first_damage() {
        return refuse(format!("the correction does not verify, so it was not added: {problem}"));
    }
    added.0.clear();
    chain.links.push(new);
    documents::write(&chain)?;
    Ok(chain)
}

fn check_request(chain: &Chain, request: &Request<'_>, options: &Options<'_>) -> Result<(), Error> {
    let did = &chain.newest().record.did;
    let signer = request.signer.document.did();
    if did != signer {
        return refuse(format!(
            "a correction must come from {}, and this key is {signer}'s; pass that key with --key",
            one_line(did, 100)
        ));
    }
    if chain.is_withdrawn() {
        return refuse("the release is withdrawn, and that is final; publish a new one");
    }
    if request.what_was_wrong.trim().is_empty() || request.what_is_right.trim().is_empty() {
        return refuse("say what was wrong with --wrong, and what is right with --right");
    }
    if request.scope != Scope::Wording && !request.replacements.is_empty() {
        return refuse("--replace belongs to --scope wording; make one correction for each scope");
    }
    verify(&chain.root, options)?
        .first_damage()
        .map_or(Ok(()), |problem| refuse(format!("the release is damaged; restore it before correcting it: {problem}")))
}

fn statement(root: &Path, old: &Link, request: &Request<'_>, added: &mut Added) -> Result<Correction, Error> {
    let quotes: Vec<_> =
        request.quotes.iter().chain(request.replacements.iter().map(|(passage, _)| passage)).cloned().collect();
    if let Some(quote) = quotes.iter().find(|quote| !record_quotes(&old.bytes, quote)) {
        return refuse(format!("{} does not say \"{}\"; quote it word for word", old.path(), one_line(quote, 80)));
    }
    let mut sources = Vec::new();
    for Citation { url, fetched_at, bytes, quotes } in &request.citations {
        if let Some(quote) = quotes.iter().find(|quote| !source_quotes(bytes, quote)) {
            return refuse(format!(
                "{url} does not say \"{}\"; quote its bytes exactly, markup included",
                one_line(quote, 80)
            ));
        }
        let sha256 = Digest::of(bytes);
        // The ending keeps a browser from running a fetched page.
        let path = RelativePath::known(format!("{}{sha256}.txt", layout::CITED_SOURCES));
        if !path.under(root).exists() {
            added.create(path.under(root), bytes)?;
        }
        sources.push(CitedSource { url: url.clone(), fetched_at: *fetched_at, path, sha256, quotes: quotes.clone() });
    }
    let signed = [old.path(), old.record.record_version.signature_path()];
    let pinned = signed.iter().flat_map(proof_paths).chain(signed.clone()).filter(|name| name.under(root).exists());
    Ok(Correction {
        scope: request.scope,
        supersedes: pinned
            .map(|name| Ok((name.clone(), FileEntry::of_stored(&name.under(root))?.sha256)))
            .collect::<files::Result<_>>()?,
        what_was_wrong: request.what_was_wrong.clone(),
        quotes,
        what_is_right: request.what_is_right.clone(),
        sources,
        changed_rows: Vec::new(),
    })
}

fn reworded(wording: &Wording, replacements: &[(String, String)]) -> Result<Wording, Error> {
    fn replace_in(value: &mut Value, old: &str, new: &str) {
        match value {
            Value::String(text) => *text = text.replace(old, new),
            Value::Array(items) => items.iter_mut().for_each(|item| replace_in(item, old, new)),
            Value::Object(members) => members.values_mut().for_each(|member| replace_in(member, old, new)),
            _ => {}
        }
    }
    let mut value = serde_json::to_value(wording).unwrap_or_default();
    for (old, new) in replacements {
        let before = value.clone();
        replace_in(&mut value, old, new);
        if value == before {
            return refuse(format!(
                "\"{}\" is not in the record's `wording`, and a correction of wording changes nothing else",
                one_line(old, 80)
            ));
        }
    }
    serde_json::from_value(value).or_else(|why| refuse(why.to_string()))
}

/// Derives the rows again into the folder of the new version, and states them in `record`.
fn regrade(archive: Archive<'_>, fidelity: Fidelity, record: &mut Record) -> Result<(), Error> {
    if !archive.is_at_hand() {
        return refuse("a regrade needs the evidence; pass the run folder with --evidence DIR");
    }
    let root = archive.root;
    let invocations = archive.invocations()?;
    let rows = archive.replay(&all_rows(&root.join(layout::PLAN))?, &invocations, fidelity, None, |outcome| outcome)?;
    let mut tally = Tally::of(record.kind);
    let mut own = OwnTally::new(root, &record.own_entries.domains, &record.own_entries.namespaces)?;
    for row in &rows {
        tally.add(row);
        own.add(row);
    }
    (record.measured, record.own_entries) = (tally.finish(invocations.conditions()), own.finish());
    record.estimates = Estimates::of(&record.plan, &record.measured.probe);
    (record.method_version, record.tool_version) = (METHOD_VERSION, TOOL_VERSION.to_owned());
    record.rows_under = format!("v{}/", record.record_version);

    let (mut summary, _): (ProbeSummary, _) =
        files::read_json(&row_file(root, archive.record, layout::PROBE_SUMMARY)?)?;
    (summary.method_version, summary.measured) = (METHOD_VERSION, record.measured.clone());
    summary.files.retain(|name, _| name.as_str().starts_with(layout::EVIDENCE));
    let named = |name: &str| RelativePath::known(format!("{}{name}", record.rows_under));
    for table in Table::of(record.kind) {
        let parquet = named(table.files().0);
        let lines = named(table.files().1);
        let own_rows = rows.iter().filter(|row| row.skip().is_some() == (table == Table::NotAttempted));
        let entry = files::write_rows(&lines.under(root), own_rows)?;
        record.published_files.insert(parquet.clone(), table.write(&lines.under(root), &parquet.under(root))?);
        record.published_files.insert(lines.clone(), entry.clone());
        summary.files.insert(lines, entry);
    }
    let name = named(layout::PROBE_SUMMARY);
    record.published_files.insert(name.clone(), files::replace(&name.under(root), &files::pretty_json(&summary))?);
    Ok(())
}

/// Every row that differs between two records of one release.
pub(crate) fn changed_rows(root: &Path, old: &Record, new: &Record) -> Result<Vec<ChangedRow>, FileError> {
    let mut changed = Vec::new();
    for (before, after) in outcomes(root, old)?.zip(outcomes(root, new)?) {
        let before = before?;
        let after = after?;
        if before != after {
            changed.push(ChangedRow {
                rank: after.rank(),
                endpoint: after.endpoint().to_owned(),
                fields: changed_fields(&before, &after),
            });
        }
    }
    Ok(changed)
}
