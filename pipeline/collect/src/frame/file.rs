//! Reads a user's file into evidence.

use std::path::Path;

use census_catalogue::{Source, SourceReader, user_files};
use census_model::{
    Kind, Progress,
    evidence::{Format, FrameEvent, Item},
    files::{FileError, RowWriter},
    frame::{Rejected, SourceFormat},
    json::Json,
    layout,
    run::Staging,
    text::{counted, one_line},
};

use crate::Error;

const REJECTS_SHOWN: usize = 5;

pub(super) struct Brought<'a> {
    pub kind: Kind,
    pub path: &'a Path,
    /// The name of its source.
    pub name: String,
    /// Its place among the frame's files, from 1.
    pub number: usize,
    pub second_read_of: Option<&'a str>,
}

impl Brought<'_> {
    pub fn read(&self, staging: &mut Staging<'_>, progress: &dyn Progress) -> Result<Source, Error> {
        let path = self.path;
        let mut reader = SourceReader::default();
        staging.add(&format!("{}file-{}.jsonl.gz", layout::FRAME_EVIDENCE, self.number), |evidence| {
            let mut writer = RowWriter::create(evidence)?;
            let format = FrameEvent::Format(Format::of(self.kind));
            reader.take(&format).map_err(|why| FileError::invalid(path, why))?;
            writer.push(&format)?;
            user_files::read(self.kind, &self.name, path, |mut event| {
                match (&mut event, self.second_read_of) {
                    (FrameEvent::File(file), of) => file.second_read_of = of.map(str::to_owned),
                    (FrameEvent::Item(item), Some(of)) if is_of_another_source(item, of) => return Ok(()),
                    _ => {}
                }
                reader.take(&event).map_err(|why| FileError::invalid(path, why))?;
                writer.push(&event)
            })?;
            writer.finish()
        })?;
        let source = reader.finish().map_err(|why| FileError::invalid(path, why))?;
        if let Some(why) = self.why_useless(&source) {
            return Err(FileError::invalid(path, why).into());
        }
        for rejected in source.rejected.iter().take(REJECTS_SHOWN) {
            progress.notice(&format!("{}, {}", path.display(), describe(rejected)));
        }
        if source.rejected.len() > REJECTS_SHOWN {
            let all = counted(source.rejected.len() as u64, "unusable line");
            let list = self.second_read_of.map_or(format!(", listed in {}", layout::REJECTED), |_| String::new());
            progress.notice(&format!("{}: {all} in all{list}", path.display()));
        }
        Ok(source)
    }

    fn why_useless(&self, Source { figures, rejected, .. }: &Source) -> Option<String> {
        let why = |otherwise: &str| rejected.first().map_or(otherwise.to_owned(), describe);
        match (self.second_read_of, figures.format) {
            (Some(of), format) => (figures.servers == 0
                || !matches!(format, SourceFormat::RegistryDump | SourceFormat::DockerArchive))
            .then(|| {
                format!(
                    "it lists no server of {of} by name and version. Give a dump of that catalogue, or another \
                     frame's entries.jsonl.gz"
                )
            }),
            (None, SourceFormat::RepositoryTable) => (figures.rows == figures.rejected)
                .then(|| format!("it tells of no repository; {}", why("it has only a header"))),
            (None, format) if self.kind == Kind::Packages => {
                let lists_packages = matches!(format, SourceFormat::PackageList | SourceFormat::RegistryDump);
                (!lists_packages || figures.servers == 0).then(|| {
                    "it lists no package; write npm:NAME@VERSION or pypi:NAME==VERSION on each line, or give \
                        a registry dump"
                        .to_owned()
                })
            }
            (None, SourceFormat::PackageList) => {
                Some("it lists packages; measure those with --kind packages".to_owned())
            }
            (None, SourceFormat::DockerArchive) if figures.servers > 0 => None,
            (None, _) => (figures.endpoints == 0).then(|| {
                format!(
                    "nothing in it can be probed; {}. Give a list of http(s) URLs, a table with a URL column, a \
                     registry dump or a client's config",
                    why("it names no server with a URL")
                )
            }),
        }
    }
}

/// A second read may be the entries of another frame, whose other sources must not be published with this one.
fn is_of_another_source(item: &Item, source: &str) -> bool {
    let row = item.text.as_deref().and_then(|row| Json::parse(row).ok());
    row.and_then(|row| row.string("source")).is_some_and(|named| named != source)
}

fn describe(rejected: &Rejected) -> String {
    format!("{}: {} (\"{}\")", one_line(&rejected.place, 80), rejected.reason, one_line(&rejected.text, 60))
}
