//! The rules for going on in a run folder: which stage comes next, and when to refuse. Nothing here does I/O.
//!
//! A stage is run again only if it must be, because a new frame makes the plan stale and a new plan sets the probe
//! aside, which can cost hours of work.

use std::path::{Path, PathBuf};

use census_kinds::AnyKind;
use census_model::{
    Digest,
    frame::{FrameFigures, SourceFormat},
    run::Stage,
};

use super::FrameSettings;
use crate::frame::Listed;

/// Why a run cannot go on as it was asked to.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ResumeError {
    #[error("{run} holds a census of the kind {stored}; name a new folder")]
    OtherKind { run: PathBuf, stored: AnyKind },
    #[error(
        "the run's frame was made without some of these files, or before they changed; run `mcp-census frame` with \
         them, or use a new folder"
    )]
    UnreadFiles,
}

/// What a run folder holds.
#[derive(Debug)]
pub(super) struct RunState {
    pub frame: FrameState,
    pub plan: PlanState,
    /// Whether `frame` would go on with a catalogue from the page at which it stopped.
    pub has_unfinished_walk: bool,
}

#[derive(Debug)]
pub(super) enum FrameState {
    /// There is none, or it is damaged.
    Missing,
    /// From an earlier invocation.
    Stored(StoredFrame),
    /// From this invocation.
    JustRead,
}

#[derive(Debug, Clone)]
pub(super) struct StoredFrame {
    kind: AnyKind,
    source_names: Vec<String>,
    has_npm_search: bool,
    /// Files and npm searches.
    local_sources: usize,
    second_reads: usize,
    file_hashes: Vec<Digest>,
}

impl StoredFrame {
    pub fn of(kind: AnyKind, frame: &FrameFigures, file_hashes: Vec<Digest>) -> Self {
        let sources = &frame.sources;
        Self {
            kind,
            source_names: sources.iter().map(|source| source.name.clone()).collect(),
            has_npm_search: sources.iter().any(|source| source.format == SourceFormat::NpmSearch),
            local_sources: sources.iter().filter(|source| source.url.is_none()).count(),
            second_reads: frame.second_reads.len(),
            file_hashes,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum PlanState {
    Missing,
    /// Drawn from another frame, or damaged.
    Stale,
    /// Drawn from this frame, by another rule than the user names.
    OtherRule,
    /// Kept even if its signals are old: counts move on, so a second draw would differ.
    Usable,
}

/// The frame that the user asks for, in the terms of [`StoredFrame`].
#[derive(Debug, Clone)]
pub(super) struct FrameRequest {
    kind: Option<AnyKind>,
    names_sources: bool,
    catalogue_names: Vec<String>,
    local_sources: usize,
    second_reads: usize,
    file_hashes: Vec<Digest>,
}

impl FrameRequest {
    pub fn of(settings: &FrameSettings, file_hashes: Vec<Digest>) -> Self {
        Self {
            kind: settings.kind,
            names_sources: settings.names_sources,
            catalogue_names: settings.catalogues.iter().map(Listed::name).collect(),
            local_sources: settings.files.len() + settings.npm_searches.len(),
            second_reads: settings.second_reads.len(),
            file_hashes,
        }
    }
}

/// The first stage that the folder `run` still needs.
pub(super) fn next_stage(run: &Path, state: &RunState, request: &FrameRequest) -> Result<Stage, ResumeError> {
    match &state.frame {
        FrameState::Missing => return Ok(Stage::Frame),
        FrameState::Stored(stored) => {
            if request.kind.is_some_and(|kind| kind != stored.kind) {
                return Err(ResumeError::OtherKind { run: run.to_owned(), stored: stored.kind });
            }
            if !keeps_frame(stored, state, request) {
                return Ok(Stage::Frame);
            }
            // A frame that is kept must not pass for one with files that it has never read.
            let has_fewer = stored.local_sources < request.local_sources || stored.second_reads < request.second_reads;
            if has_fewer || request.file_hashes.iter().any(|hash| !stored.file_hashes.contains(hash)) {
                return Err(ResumeError::UnreadFiles);
            }
        }
        FrameState::JustRead => {}
    }
    match state.plan {
        PlanState::Usable => Ok(Stage::Probe),
        PlanState::Missing | PlanState::Stale | PlanState::OtherRule => Ok(Stage::Plan),
    }
}

fn keeps_frame(stored: &StoredFrame, state: &RunState, request: &FrameRequest) -> bool {
    // With no kind named, the sources in the request are those of the default kind, and cannot replace this frame's.
    if stored.kind != request.kind.unwrap_or_default() {
        return true;
    }
    if state.has_unfinished_walk && state.plan == PlanState::Missing {
        return false;
    }
    if !request.names_sources {
        return true;
    }
    // Files alone are read again, which changes nothing unless they have changed. A catalogue or a search never
    // reads the same twice.
    if request.catalogue_names.is_empty() {
        return stored.has_npm_search;
    }
    request.catalogue_names.iter().all(|name| stored.source_names.contains(name))
}

#[cfg(test)]
mod tests;
