//! How much of a release a copy has.

use census_model::layout;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// The records, their signatures, proofs and summaries, and the sources that corrections cite.
    Records,
    /// Also the plan and the rows, but not the frame or the evidence, which are most of its bytes.
    Results,
    Whole,
}

impl Extent {
    pub fn has(self, name: &str) -> bool {
        let is_bulk = name.ends_with(".gz") || name.ends_with(".parquet");
        match self {
            _ if name.starts_with(layout::CITED_SOURCES) => true,
            Self::Records => !is_bulk && !name.starts_with("frame/"),
            Self::Results => !name.starts_with("frame/") && !layout::holds_others_text(name),
            Self::Whole => true,
        }
    }
}
