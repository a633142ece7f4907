//! Turns a file that a user gives to `--from` into frame evidence.
//!
//! The content decides the format, and each format has a reader in its own module. A reader cuts the file into
//! [`Item`]s, which are masked here and stored. [`crate::SourceReader`] then makes entries of the stored items, so a
//! replay needs no copy of the file.

mod client_config;
mod dump;
mod markdown;
mod npm_search;
mod package_list;
mod records;
mod repository_table;
mod table;
mod url_list;

use std::{io, iter, path::Path};

use census_model::{
    Digest,
    endpoint::has_template,
    evidence::{FileRead, FrameEvent, Item},
    files::FileError,
    frame::SourceFormat,
    mask::Masker,
};

use self::client_config::Syntax;
pub use self::{
    client_config::{
        ConfigError, ConfiguredCommand, ConfiguredPackage, ConfiguredRemote, ConfiguredServer, Connection,
        configured_servers,
    },
    npm_search::{NoSearchResults, SEARCH_LIMIT},
};
use crate::{
    providers::docker,
    registry,
    text::{TextError, TextFile, Unpacked, listed_lines, trim_value},
};

/// A line of a list or a cell of a table is kept only this long, in bytes.
const MAX_LINE_BYTES: usize = 16 << 10;
/// A larger text is not tried as TOML or YAML, only to name its format.
const MAX_SETTINGS_BYTES: usize = 1 << 20;
/// A column headed `type` may hold anything, so only these are kept of it, as [`records::normalized`] writes them.
const TRANSPORTS: [&str; 9] =
    ["http", "streamablehttp", "streamable", "sse", "httpsse", "websocket", "jsonrpc", "grpc", "httpjson"];

/// Why nothing can be read from a file.
#[derive(Debug, thiserror::Error)]
enum FormatError {
    #[error(transparent)]
    Text(#[from] TextError),
    #[error("it is not a whole tar archive ({0}); download it again")]
    DamagedArchive(io::Error),
    #[error("the archive has no servers/NAME/server.yaml; only the Docker MCP registry is read from one")]
    OtherArchive,
    #[error(
        "it is {0}, a format that we do not read; give a list of URLs, a CSV or Markdown table, or a client's config"
    )]
    OtherFormat(&'static str),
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

/// What is read from a file that could give several things, such as a table with several columns of URLs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WantedUrl {
    Endpoint,
    AgentCard,
    /// No URL, but the packages that a config starts.
    Package,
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
    if is_markup(text) {
        return Err(FormatError::OtherFormat("HTML or XML"));
    }
    // A damaged config must not pass for a list, since some of its lines are URLs. A listing may quote a config.
    if Syntax::of_server_key(text).is_some() && !dump::has_registry_rows(text) {
        return Ok(client_config::read(text, wanted)?);
    }
    let has_settings = |syntax: Syntax| text.len() <= MAX_SETTINGS_BYTES && syntax.has_settings(text);
    if has_settings(Syntax::Toml) {
        return Ok(client_config::read(text, wanted)?);
    }
    if starts_like_json(text)
        && let Some(contents) = read_json(text, wanted)?
    {
        return Ok(contents);
    }
    if let Some(contents) = package_list::read_table(text)? {
        return Ok(contents);
    }
    let has_url_line = url_list::has_url(text);
    if !has_url_line
        && !has_url_cell(text)
        && let Some(contents) = package_list::read_lines(text)
    {
        return Ok(contents);
    }
    if let Some(contents) = repository_table::read(text)? {
        return Ok(contents);
    }
    if let Some(contents) = table::read(text, wanted)? {
        return Ok(contents);
    }
    if !has_url_line && has_settings(Syntax::Yaml) {
        return Err(ConfigError::NoServers { syntax: Syntax::Yaml.name() }.into());
    }
    Ok(url_list::read(text))
}

fn is_markup(text: &str) -> bool {
    let start: String = text.trim_start().chars().take(10).collect();
    ["<!doctype", "<html", "<?xml", "<table"].iter().any(|tag| start.to_lowercase().starts_with(tag))
}

fn starts_like_json(text: &str) -> bool {
    listed_lines(text).next().is_some_and(|(_, line)| line.starts_with(['{', '[']) || line.starts_with("/*"))
}

/// `None` for a list of URLs that only starts like JSON, as under the heading `[servers]`.
fn read_json(text: &str, wanted: WantedUrl) -> Result<Option<Contents<'_>>, FormatError> {
    let dump_error = match dump::read(text) {
        Ok(contents) => return Ok(Some(contents)),
        Err(error) => error,
    };
    let config_error = match client_config::read(text, wanted) {
        Ok(contents) => return Ok(Some(contents)),
        Err(error) => error,
    };
    let is_list = !text.contains('"') && url_list::has_url(text);
    let starts_with_link =
        listed_lines(text).next().is_some_and(|(_, line)| line.starts_with('[') && line.contains("]("));
    if is_list || (starts_with_link && matches!(config_error, ConfigError::Syntax { .. })) {
        return Ok(None);
    }
    // A config may have comments, at which the reader of dumps stops before the real mistake.
    let is_sound = matches!(config_error, ConfigError::NoServers { .. });
    if is_sound || text.contains("\"mcpServers\"") { Err(config_error.into()) } else { Err(dump_error.into()) }
}

fn has_url_cell(text: &str) -> bool {
    let mut cells = listed_lines(text).flat_map(|(_, line)| line.split(records::SEPARATORS.map(char::from)));
    cells.any(|cell| looks_like_url(markdown::unmarked(trim_value(cell))))
}

fn item(place: String, text: &str) -> Item {
    Item { place, text: Some(text.to_owned()), ..Item::default() }
}

/// A line that its reader already knows to be of no use. The text is for the terminal.
fn unusable_item(place: String, text: &str, reason: &str) -> Item {
    Item { unusable: Some(reason.to_owned()), ..item(place, text) }
}

/// A line or a cell that should be a URL. Braces make nearly any text a template, which would be stored whole.
fn url_item(place: String, text: &str) -> Item {
    let before_query = text.split('?').next().unwrap_or(text);
    let is_url = (looks_like_url(text) || text.contains("}/")) && !before_query.contains(char::is_whitespace);
    if has_template(before_query) && !is_url {
        return unusable_item(place, text, "it is not an http or https URL");
    }
    item(place, text)
}

fn known_transport(written: &str) -> Option<String> {
    if TRANSPORTS.contains(&records::normalized(written).as_str()) { Some(written.to_lowercase()) } else { None }
}

/// Tells a mistyped address, which is reported, from a title or a heading, which is not.
fn could_be_address(text: &str) -> bool {
    let is_dotted =
        |around: &[u8]| around[0].is_ascii_alphanumeric() && around[1] == b'.' && around[2].is_ascii_alphabetic();
    text.contains("://")
        || text.starts_with("localhost")
        || text.matches('.').count() >= 3
        || text.as_bytes().windows(3).any(is_dotted)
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
