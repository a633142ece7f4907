//! Reads a user's file into evidence.

use std::path::Path;

use census_catalogue::{Source, SourceReader, brought};
use census_model::{
    Kind,
    evidence::{Format, FrameEvent},
    files::{FileError, RowWriter},
    frame::{Rejected, SourceFormat},
    layout,
    run::Staging,
    text::{counted, one_line},
};

use crate::{Error, Progress};

const REJECTS_SHOWN: usize = 5;

pub(super) struct Brought<'a> {
    pub path: &'a Path,
    /// The name of its source.
    pub name: String,
    /// Its place among the frame's files, from 1.
    pub number: usize,
    pub second_read_of: Option<&'a str>,
}

impl Brought<'_> {
    pub fn read(&self, staging: &mut Staging<'_>, progress: &dyn Progress) -> Result<Source, Error> {
        let (path, mut reader) = (self.path, SourceReader::default());
        staging.add(&format!("{}file-{}.jsonl.gz", layout::FRAME_EVIDENCE, self.number), |evidence| {
            let mut writer = RowWriter::create(evidence)?;
            writer.push(&FrameEvent::Format(Format::of(Kind::Remote)))?;
            brought::read(&self.name, path, |mut event| {
                if let FrameEvent::File(file) = &mut event {
                    file.second_read_of = self.second_read_of.map(str::to_owned);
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
            (Some(of), _) => (figures.servers == 0).then(|| {
                format!(
                    "it names no server of {of}. Give a dump of that catalogue, or another frame's entries.jsonl.gz"
                )
            }),
            (None, SourceFormat::RepositoryTable) => (figures.rows == figures.rejected)
                .then(|| format!("it tells of no repository; {}", why("it has only a header"))),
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

fn describe(rejected: &Rejected) -> String {
    format!("{}: {} (\"{}\")", one_line(&rejected.place, 80), rejected.reason, one_line(&rejected.text, 60))
}
