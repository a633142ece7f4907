//! Reads a user's file into evidence, and refuses one that would add nothing to the frame.

use std::{collections::HashSet, path::Path};

use census_catalogue::{Catalogue, Source, SourceReader, user_files};
use census_kinds::Rules;
use census_model::{
    Progress,
    evidence::{FrameEvent, Item},
    files::{FileError, RowWriter},
    frame::{Rejected, SourceFormat},
    json::Json,
    layout,
    run::Staging,
    text::{counted, one_line},
};

use crate::Error;

const REJECTS_SHOWN: usize = 5;

/// Why a file that could be read is of no use. Some quote its first unusable line.
#[derive(Debug, thiserror::Error)]
enum Useless {
    #[error(
        "it lists no server of {0} by name and version. Give a dump of that catalogue, or another frame's \
         entries.jsonl.gz"
    )]
    NoSecondRead(String),
    #[error("it tells of no repository; {}", .0.as_deref().unwrap_or("it has only a header"))]
    NoRepository(Option<String>),
    #[error(
        "it lists no package; write npm:NAME@VERSION or pypi:NAME==VERSION on each line, or give a registry dump or a client's config"
    )]
    NoPackage,
    #[error("it lists packages; measure those with --kind packages")]
    OnlyPackages,
    #[error(
        "nothing in it can be probed; {}. Give a list of http(s) URLs, a table with a URL column, a registry dump or \
         a client's config",
        .0.as_deref().unwrap_or("it names no server with a URL")
    )]
    NoEndpoint(Option<String>),
}

/// The names that the sources of a frame's files have taken.
#[derive(Default)]
pub(super) struct SourceNames(HashSet<String>);

impl SourceNames {
    /// `file:NAME`, followed by the file's number if an earlier file is called the same.
    pub fn take(&mut self, path: &Path, number: usize) -> String {
        let name = format!("file:{}", path.file_name().unwrap_or_default().to_string_lossy());
        if self.0.insert(name.clone()) { name } else { format!("{name} ({number})") }
    }
}

/// Where the evidence of the frame's file with this number goes.
pub(super) fn evidence_name(number: usize) -> String {
    format!("{}file-{number}.jsonl.gz", layout::FRAME_EVIDENCE)
}

pub(super) struct UserFile<'a> {
    pub rules: Rules,
    pub path: &'a Path,
    /// The name of its source.
    pub name: String,
    /// Its place among the frame's files, from 1.
    pub number: usize,
    pub second_read_of: Option<&'a str>,
}

impl UserFile<'_> {
    pub fn read(&self, staging: &mut Staging<'_>, progress: &dyn Progress) -> Result<Source, Error> {
        let mut reader = SourceReader::new(self.rules.for_frame());
        let mut shown = Vec::new();
        staging.add(&evidence_name(self.number), |evidence| {
            let mut writer = RowWriter::create(evidence)?;
            self.each_event(|event| {
                let rejected = reader.take_and_redact(event).map_err(|why| FileError::invalid(self.path, why))?;
                if shown.len() < REJECTS_SHOWN {
                    shown.extend(rejected);
                }
                writer.push(event)
            })?;
            writer.finish()
        })?;
        let source = reader.finish().map_err(|why| FileError::invalid(self.path, why))?;
        // After the lines that were left out come the unusable URLs of rows that were kept.
        shown.extend(source.rejected.iter().take(REJECTS_SHOWN).skip(shown.len()).cloned());
        self.check_useful(&source, shown.first()).map_err(|why| FileError::invalid(self.path, why))?;
        self.report_rejects(&shown, source.figures.rejected, progress);
        let figures = &source.figures;
        tracing::info!(number = self.number, format = %figures.format, rows = figures.rows, "read a file");
        Ok(source)
    }

    fn each_event(&self, mut keep: impl FnMut(&mut FrameEvent) -> Result<(), FileError>) -> Result<(), FileError> {
        keep(&mut FrameEvent::Format(self.rules.evidence_format()))?;
        user_files::read(self.rules.kind.framing().wanted_url(), &self.name, self.path, |mut event| {
            match (&mut event, self.second_read_of) {
                (FrameEvent::File(file), Some(of)) => file.second_read_of = Some(of.to_owned()),
                (FrameEvent::Item(item), Some(of)) if is_of_another_source(item, of) => return Ok(()),
                _ => {}
            }
            keep(&mut event)
        })
    }

    fn check_useful(&self, source: &Source, first_reject: Option<&Rejected>) -> Result<(), Useless> {
        let figures = &source.figures;
        let first_reject = first_reject.map(describe);
        let has_servers = figures.servers > 0;
        let (is_useful, otherwise) = match (self.second_read_of, figures.format) {
            (Some(of), format) => {
                (has_servers && Catalogue::of_format(format).is_some(), Useless::NoSecondRead(of.to_owned()))
            }
            (None, SourceFormat::RepositoryTable) => {
                (figures.rows != figures.rejected, Useless::NoRepository(first_reject))
            }
            (None, format) if self.rules.kind.supports.packages => {
                let lists_packages = matches!(
                    format,
                    SourceFormat::PackageList | SourceFormat::RegistryDump | SourceFormat::ClientConfig
                );
                (has_servers && lists_packages, Useless::NoPackage)
            }
            (None, SourceFormat::PackageList) => return Err(Useless::OnlyPackages),
            // Most of Docker's servers are images, which have no URL.
            (None, SourceFormat::DockerArchive) if has_servers => return Ok(()),
            (None, _) => (figures.endpoints > 0, Useless::NoEndpoint(first_reject)),
        };
        if is_useful { Ok(()) } else { Err(otherwise) }
    }

    fn report_rejects(&self, shown: &[Rejected], rejected: u64, progress: &dyn Progress) {
        let path = self.path.display();
        for line in shown {
            progress.notice(&format!("{path}, {}", describe(line)));
        }
        if rejected > shown.len() as u64 {
            let mut total = format!("{path}: {} in all", counted(rejected, "unusable line"));
            // A second read's rejects are not published.
            if self.second_read_of.is_none() {
                total += &format!(", listed in {}", layout::REJECTED);
            }
            progress.notice(&total);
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
