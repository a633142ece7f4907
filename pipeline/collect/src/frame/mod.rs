//! The `frame` stage: reads sources into evidence, and writes the frame that follows from it.

mod registry;

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use census_catalogue::{Frame, Source, SourceReader, brought, text::TextFile};
use census_model::{
    Kind, METHOD_VERSION, ReadState,
    evidence::{Format, FrameEvent},
    files::{FileError, RowWriter},
    frame::{FrameSchema, FrameSummary},
    layout,
    run::{Previous, Run, Stage, Staging},
    text::{counted, one_line},
};
pub use registry::{RegistrySource, has_unfinished_walk};

use crate::{Error, Progress};

const REJECTS_SHOWN: usize = 5;

/// What to read.
pub struct Sources {
    pub registry: Option<RegistrySource>,
    pub files: Vec<PathBuf>,
}

pub async fn frame(run: &Run, sources: &Sources, progress: &dyn Progress) -> Result<FrameSummary, Error> {
    let (mut staging, mut read, mut names) = (run.stage(Stage::Frame)?, Vec::new(), HashSet::new());
    // Files come first, so that a mistyped path does not wait for a walk.
    for (path, number) in sources.files.iter().zip(1..) {
        let stem = format!("file:{}", path.file_name().unwrap_or_default().to_string_lossy());
        let name = if names.insert(stem.clone()) { stem } else { format!("{stem} ({number})") };
        read.push(read_file(&mut staging, path, &name, number, progress)?);
    }
    if let Some(registry) = &sources.registry {
        read.push(registry.read(run, &mut staging, progress).await?);
    }
    let frame = Frame::of(read);
    if frame.endpoints.is_empty() {
        let why =
            frame.figures.sources.iter().find_map(|source| source.shortfall.as_deref()).unwrap_or("it lists no URL");
        return Err(Error::Input(format!(
            "the registry gave no endpoint ({why}); check its URL, then run the same command again"
        )));
    }
    staging.add_rows(layout::ENTRIES, &frame.entries)?;
    staging.add_rows(layout::ENDPOINTS, &frame.endpoints)?;
    staging.add_rows(layout::REJECTED, &frame.rejected)?;
    let summary = FrameSummary {
        schema: FrameSchema::V1,
        kind: Kind::Remote,
        method_version: METHOD_VERSION,
        frame: frame.figures,
        files: staging.manifest(),
    };
    staging.commit(&summary, Previous::Keep)?;
    let walked = summary.frame.sources.iter().find(|source| source.pages.is_some());
    if walked.is_some_and(|source| source.read_state == ReadState::Exhausted) {
        registry::forget_walk(run)?;
    }
    Ok(summary)
}

fn read_file(
    staging: &mut Staging<'_>,
    path: &Path,
    name: &str,
    number: u32,
    progress: &dyn Progress,
) -> Result<Source, Error> {
    let file = TextFile::read(path)?;
    let events = brought::events(name, &file).map_err(|why| FileError::invalid(path, why))?;
    let mut reader = SourceReader::default();
    staging.add(&format!("{}file-{number}.jsonl.gz", layout::FRAME_EVIDENCE), |evidence| {
        let mut writer = RowWriter::create(evidence)?;
        for event in std::iter::once(FrameEvent::Format(Format::of(Kind::Remote))).chain(events) {
            reader.take(&event).map_err(|why| FileError::invalid(path, why))?;
            writer.push(&event)?;
        }
        writer.finish()
    })?;
    let source = reader.finish().map_err(|why| FileError::invalid(path, why))?;
    let describe = |rejected: &census_model::frame::Rejected| {
        format!("{}: {} (\"{}\")", one_line(&rejected.place, 80), rejected.reason, one_line(&rejected.text, 60))
    };
    if source.figures.endpoints == 0 {
        let why = source.rejected.first().map_or("it names no server with a URL".to_owned(), describe);
        let way_out = "Give a list of http(s) URLs, a table with a URL column, a registry dump or a client's config";
        return Err(FileError::invalid(path, format!("nothing in it can be probed; {why}. {way_out}")).into());
    }
    for rejected in source.rejected.iter().take(REJECTS_SHOWN) {
        progress.notice(&format!("{}, {}", path.display(), describe(rejected)));
    }
    if source.rejected.len() > REJECTS_SHOWN {
        let all = counted(source.rejected.len() as u64, "unusable line");
        progress.notice(&format!("{}: {all} in all, listed in {}", path.display(), layout::REJECTED));
    }
    Ok(source)
}
