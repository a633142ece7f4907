//! How a kind of census has its frame read and its plan drawn. The kinds are in the `kinds` crate, above this one.

use std::cmp::Reverse;

use census_model::{
    KindData, Method,
    frame::{Entry, FramedEndpoint, SourceFigures, SourceFormat},
    json::Json,
    plan::{Planned, RankedBy},
    reach::Signal,
};

use crate::user_files::WantedUrl;

/// A kind of census under one of its methods, as far as the frame and the plan need it.
#[derive(Clone, Copy)]
pub struct FrameRules {
    pub kind: &'static dyn Framing,
    pub method: &'static Method,
}

/// The part of a kind that comes before the probe. Only [`Framing::lines`] has no default.
pub trait Framing: Sync {
    /// One line for each thing that it measures, sorted by endpoint. [`lines`](super::lines) has the usual ways.
    fn lines(&self, entries: &[Entry], sources: &[SourceFigures], method: &Method) -> Vec<FramedEndpoint>;

    /// What it keeps of a source's row, beyond the usual fields of an entry.
    fn details(&self, _format: SourceFormat, _row: Json<'_>, _method: &Method) -> Option<KindData> {
        None
    }

    /// Which column it takes from a user's table that has several of URLs.
    fn wanted_url(&self) -> WantedUrl {
        WantedUrl::Endpoint
    }

    /// A candidate's place by a count of the kind's own, which goes before any reach signal.
    fn own_rank(&self, _planned: &Planned) -> Option<OwnRank> {
        None
    }

    /// Whether the probe will not attempt it. It then goes last, so that a cut does not spend a place on it.
    fn will_be_skipped(&self, _planned: &Planned) -> bool {
        false
    }

    /// The signals of a line that is not an entry's URL, and so does not get those of its entries.
    fn own_signals(&self, _framed: &FramedEndpoint) -> OwnSignals {
        OwnSignals::default()
    }
}

/// Sorts with the largest count first, and then by name.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct OwnRank {
    pub ranked_by: RankedBy,
    pub count: Reverse<Option<u64>>,
    pub name: String,
}

#[derive(Debug, Default)]
pub struct OwnSignals {
    /// The stars of its repository, if the frame holds them.
    pub stars: Option<u64>,
    /// What to look up for each signal, if the plan's rule names that signal.
    pub subjects: Vec<(Signal, String)>,
}

#[cfg(test)]
impl FrameRules {
    /// A kind whose lines are the listed URLs.
    pub(crate) const PLAIN: Self = Self { kind: &ListedUrls, method: Method::V1 };
}

#[cfg(test)]
struct ListedUrls;

#[cfg(test)]
impl Framing for ListedUrls {
    fn lines(&self, entries: &[Entry], _: &[SourceFigures], method: &Method) -> Vec<FramedEndpoint> {
        super::lines::of_remotes(entries, method)
    }
}
