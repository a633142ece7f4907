//! Turns a file that a user gives to `--from` into frame evidence.
//!
//! The content decides the format, and each format has a reader in its own module. A reader cuts the file into
//! [`Item`]s, which are masked here and stored. [`crate::SourceReader`] then makes entries of the stored items, so a
//! replay needs no copy of the file.

mod client_config;
mod dump;
mod npm_search;
mod package_list;
mod records;
mod repository_table;
mod table;
mod url_list;

use std::{io, iter, path::Path};

use census_model::{
    Digest,
    evidence::{FileRead, FrameEvent, Item},
    files::FileError,
    frame::SourceFormat,
    mask::Masker,
};

pub use self::{
    client_config::{ConfigError, ConfiguredServer, URL_KEYS, configured_servers},
    npm_search::{NoSearchResults, SEARCH_LIMIT},
};
use crate::{
    providers::docker,
    registry,
    text::{TextError, TextFile, Unpacked, listed_lines, trim_value},
};

/// A line of a list or a cell of a table is kept only this long, in bytes.
const MAX_LINE_BYTES: usize = 16 << 10;

/// Why nothing can be read from a file.
#[derive(Debug, thiserror::Error)]
enum FormatError {
    #[error(transparent)]
    Text(#[from] TextError),
    #[error("it is not a whole tar archive ({0}); download it again")]
    DamagedArchive(io::Error),
    #[error("the archive has no servers/NAME/server.yaml; only the Docker MCP registry is read from one")]
    OtherArchive,
    #[error(transparent)]
    Dump(#[from] dump::DumpError),
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Table(#[from] table::TableError),
}

/// What a reader found in a file, before masking.
struct Contents<'a> {
    format: SourceFormat,
    /// The file shows that it holds only a part of its source.
    is_cut_short: bool,
    items: Box<dyn Iterator<Item = Item> + 'a>,
}

impl<'a> Contents<'a> {
    fn whole(format: SourceFormat, items: impl Iterator<Item = Item> + 'a) -> Self {
        Self { format, is_cut_short: false, items: Box::new(items) }
    }

    /// The evidence: one event for the file, which has this hash and size, and one for each masked item.
    fn into_events(self, source: &str, sha256: Digest, bytes: u64) -> impl Iterator<Item = FrameEvent> + use<'a> {
        let format = self.format;
        let file = FileRead {
            source: source.to_owned(),
            format,
            original_sha256: sha256,
            bytes,
            is_cut_short: self.is_cut_short,
            second_read_of: None,
        };
        let mut masker = Masker::default();
        let items = self.items.map(move |item| {
            let text = item.text.map(|text| mask(text, format, &mut masker));
            FrameEvent::Item(Item { text, ..item })
        });
        iter::once(FrameEvent::File(file)).chain(items)
    }
}

fn mask(text: String, format: SourceFormat, masker: &mut Masker) -> String {
    match format {
        SourceFormat::RegistryDump => registry::mask_urls(&text, masker),
        // The readers of these formats write each row themselves, as JSON.
        SourceFormat::DockerArchive
        | SourceFormat::RepositoryTable
        | SourceFormat::PackageList
        | SourceFormat::NpmSearch => text,
        _ => masker.listed_url(&text[..text.floor_char_boundary(MAX_LINE_BYTES)]),
    }
}

/// Which column is read from a table that has several of URLs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WantedUrl {
    Endpoint,
    AgentCard,
}

/// Gives `each` the evidence of the file at `path`, event by event.
pub fn read(
    wanted: WantedUrl,
    source: &str,
    path: &Path,
    each: impl FnMut(FrameEvent) -> Result<(), FileError>,
) -> Result<(), FileError> {
    let invalid = |error: FormatError| FileError::invalid(path, error);
    let file = Unpacked::read(path)?;
    if file.is_tar() {
        let contents = read_archive(&file.content).map_err(invalid)?;
        return contents.into_events(source, file.sha256, file.bytes).try_for_each(each);
    }
    let file = file.into_text().map_err(|error| invalid(error.into()))?;
    let contents = read_text(&file.text, wanted).map_err(invalid)?;
    contents.into_events(source, file.sha256, file.bytes).try_for_each(each)
}

/// The evidence of what `npm search --json` printed.
pub fn search_events<'a>(
    source: &str,
    printed: &'a TextFile,
) -> Result<impl Iterator<Item = FrameEvent> + use<'a>, NoSearchResults> {
    let contents = npm_search::read(&printed.text)?;
    Ok(contents.into_events(source, printed.sha256, printed.bytes))
}

fn read_archive(tar: &[u8]) -> Result<Contents<'static>, FormatError> {
    let rows = docker::rows_of_archive(tar, &mut Masker::default()).map_err(FormatError::DamagedArchive)?;
    if rows.is_empty() {
        return Err(FormatError::OtherArchive);
    }
    let items = rows.into_iter().zip(1..).map(|(row, number)| item(format!("row {number}"), &row));
    Ok(Contents::whole(SourceFormat::DockerArchive, items))
}

/// Tries the formats from the most particular to the least. Any text can be read as a list of URLs.
fn read_text(text: &str, wanted: WantedUrl) -> Result<Contents<'_>, FormatError> {
    if starts_like_json(text)
        && let Some(contents) = read_json(text)?
    {
        return Ok(contents);
    }
    if let Some(contents) = package_list::read_table(text) {
        return Ok(contents);
    }
    if !has_url_cell(text)
        && let Some(contents) = package_list::read_lines(text)
    {
        return Ok(contents);
    }
    if let Some(contents) = repository_table::read(text) {
        return Ok(contents);
    }
    if let Some(contents) = table::read(text, wanted)? {
        return Ok(contents);
    }
    Ok(url_list::read(text))
}

fn starts_like_json(text: &str) -> bool {
    listed_lines(text).next().is_some_and(|(_, line)| line.starts_with(['{', '[']) || line.starts_with("/*"))
}

/// `None` for a list of URLs that only starts like JSON, as under the heading `[servers]`.
fn read_json(text: &str) -> Result<Option<Contents<'_>>, FormatError> {
    let dump_error = match dump::read(text) {
        Ok(contents) => return Ok(Some(contents)),
        Err(error) => error,
    };
    let config_error = match client_config::read(text) {
        Ok(contents) => return Ok(Some(contents)),
        Err(error) => error,
    };
    if !text.contains('"') && listed_lines(text).any(|(_, line)| looks_like_url(line)) {
        return Ok(None);
    }
    // A config may have comments, at which the reader of dumps stops before the real mistake.
    if text.contains("\"mcpServers\"") { Err(config_error.into()) } else { Err(dump_error.into()) }
}

fn has_url_cell(text: &str) -> bool {
    let mut cells = listed_lines(text).flat_map(|(_, line)| line.split(records::SEPARATORS.map(char::from)));
    cells.any(|cell| looks_like_url(trim_value(cell)))
}

fn item(place: String, text: &str) -> Item {
    Item { place, name: None, transport: None, headers: Vec::new(), text: Some(text.to_owned()) }
}

fn looks_like_url(text: &str) -> bool {
    let has_scheme = |scheme: &str| text.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme));
    has_scheme("http://") || has_scheme("https://")
}

/// Only an item's text is masked, so a name that holds a URL is dropped.
fn is_plain_name(name: &str) -> bool {
    !name.contains("://")
}

#[cfg(test)]
mod tests;
