//! Files that people bring to `--from`. The content decides the format, and only masked items are kept.

mod client_config;
mod dump;
mod package_list;
mod records;
mod repository_table;
mod table;

use std::path::Path;

use census_model::{
    Kind,
    evidence::{FileRead, FrameEvent, Item},
    files::FileError,
    frame::SourceFormat,
    mask::Masker,
};

pub use self::{
    client_config::{URL_KEYS, configured_servers},
    package_list::SEARCH_LIMIT,
};
use crate::{
    providers::docker,
    registry,
    text::{TextFile, Unpacked, listed_lines},
};

/// An unusable line is kept only this long, in bytes.
const MAX_LINE_BYTES: usize = 16 << 10;

/// What a file holds, before masking.
struct Contents<'a> {
    format: SourceFormat,
    is_cut_short: bool,
    items: Box<dyn Iterator<Item = Item> + 'a>,
}

/// Gives `each` the evidence of the file at `path`, event by event.
pub fn read(
    kind: Kind,
    source: &str,
    path: &Path,
    each: impl FnMut(FrameEvent) -> Result<(), FileError>,
) -> Result<(), FileError> {
    let file = Unpacked::read(path)?;
    if file.is_tar() {
        return archive_events(source, &file).map_err(|why| FileError::invalid(path, why))?.try_for_each(each);
    }
    let file = file.into_text().map_err(|why| FileError::invalid(path, why))?;
    let contents = contents(&file.text, kind).map_err(|why| FileError::invalid(path, why))?;
    masked_events(source, &file, contents).try_for_each(each)
}

fn archive_events(source: &str, file: &Unpacked) -> Result<impl Iterator<Item = FrameEvent> + use<>, String> {
    let rows = docker::rows_of_archive(&*file.content, &mut Masker::default())
        .map_err(|why| format!("it is not a whole tar archive ({why}); download it again"))?;
    rows.first().ok_or("the archive has no servers/NAME/server.yaml; only the Docker MCP registry is read from one")?;
    let read = FileRead {
        source: source.to_owned(),
        format: SourceFormat::DockerArchive,
        original_sha256: file.sha256,
        bytes: file.bytes,
        is_cut_short: false,
        second_read_of: None,
    };
    let items = rows.into_iter().zip(1..).map(|(row, number)| FrameEvent::Item(item(format!("row {number}"), &row)));
    Ok(std::iter::once(FrameEvent::File(read)).chain(items))
}

/// The evidence of one text file in a remote census, or why it cannot be read at all.
pub fn events<'a>(source: &str, file: &'a TextFile) -> Result<impl Iterator<Item = FrameEvent> + use<'a>, String> {
    Ok(masked_events(source, file, contents(&file.text, Kind::Remote)?))
}

/// The evidence of what `npm search --json` printed.
pub fn search_events<'a>(
    source: &str,
    printed: &'a TextFile,
) -> Result<impl Iterator<Item = FrameEvent> + use<'a>, String> {
    Ok(masked_events(source, printed, package_list::of_search(&printed.text)?))
}

fn masked_events<'a>(
    source: &str,
    file: &TextFile,
    contents: Contents<'a>,
) -> impl Iterator<Item = FrameEvent> + use<'a> {
    let Contents { format, is_cut_short, items } = contents;
    let read = FileRead {
        source: source.to_owned(),
        format,
        original_sha256: file.sha256,
        bytes: file.bytes,
        is_cut_short,
        second_read_of: None,
    };
    let mut masker = Masker::default();
    let masked = items.map(move |item| {
        let text = item.text.map(|text| match format {
            SourceFormat::RegistryDump => registry::mask_urls(&text, &mut masker),
            SourceFormat::RepositoryTable | SourceFormat::PackageList | SourceFormat::NpmSearch => text,
            _ => masker.listed_url(&text[..text.floor_char_boundary(MAX_LINE_BYTES)]),
        });
        FrameEvent::Item(Item { text, ..item })
    });
    std::iter::once(FrameEvent::File(read)).chain(masked)
}

fn contents(text: &str, kind: Kind) -> Result<Contents<'_>, String> {
    let first = listed_lines(text).next().map_or("", |(_, line)| line);
    if first.starts_with(['{', '[']) || first.starts_with("/*") {
        match dump::read(text).or_else(|why| client_config::read(text).ok_or(why)) {
            Err(_) if listed_lines(text).any(|(_, line)| looks_like_url(line)) && !text.contains('"') => {}
            Err(why) if text.contains("\"mcpServers\"") => return Err(configured_servers(text).err().unwrap_or(why)),
            read => return read,
        }
    }
    let is_url_row = |line: &str| line.split([',', ';', '\t', '|']).any(|cell| looks_like_url(crate::text::bare(cell)));
    let has_no_url = !listed_lines(text).any(|(_, line)| is_url_row(line));
    if let Some(list) = package_list::of_table(text).or_else(|| has_no_url.then(|| package_list::read(text))?) {
        return Ok(list);
    }
    if let Some(table) = repository_table::read(text) {
        return Ok(table);
    }
    if let Some(table) = table::read(text, kind)? {
        return Ok(table);
    }
    let header =
        listed_lines(text).take_while(|(_, line)| !looks_like_url(line)).position(|(_, line)| table::names_urls(line));
    let items = listed_lines(text)
        .skip(header.map_or(0, |at| at + 1))
        .flat_map(|(number, line)| urls_in(line).into_iter().map(move |url| item(format!("line {number}"), url)));
    Ok(Contents { format: SourceFormat::UrlList, is_cut_short: false, items: Box::new(items) })
}

/// The line, or its cells if each is a URL.
fn urls_in(line: &str) -> Vec<&str> {
    let cells: Vec<_> = line.split([',', ';', '|']).map(str::trim).collect();
    if !line.contains('?') && cells.iter().all(|cell| looks_like_url(cell)) { cells } else { vec![line] }
}

fn item(place: String, text: &str) -> Item {
    Item { place, name: None, transport: None, headers: Vec::new(), text: Some(text.to_owned()) }
}

fn looks_like_url(text: &str) -> bool {
    ["http://", "https://"]
        .iter()
        .any(|scheme| text.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme)))
}

#[cfg(test)]
mod tests;
