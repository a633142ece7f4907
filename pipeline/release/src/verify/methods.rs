//! Which method each part of a release is derived under. Steps 4 to 6 need them all, and fail without one.

use census_kinds::Rules;
use census_model::files::{self, FileError};

use crate::{Chain, Link, Record, RecordError};

pub(super) struct Methods<'a> {
    /// For the frame, the plan and the scheduler's decisions.
    pub gathered: Rules,
    /// For the rows in force.
    pub graded: Rules,
    /// For each method that a regrade has left behind, the last record under it. Oldest first.
    pub superseded: Vec<(&'a Record, Rules)>,
}

impl<'a> Methods<'a> {
    pub fn of(chain: &'a Chain) -> files::Result<Self> {
        let mut superseded = Vec::new();
        for (old, new) in chain.links.iter().zip(&chain.links[1..]) {
            if old.record.method_version != new.record.method_version {
                superseded.push((&old.record, rules_of(chain, old)?));
            }
        }
        Ok(Self { gathered: rules_of(chain, chain.first())?, graded: rules_of(chain, chain.newest())?, superseded })
    }
}

fn rules_of(chain: &Chain, link: &Link) -> files::Result<Rules> {
    link.record.rules().map_err(|cause| {
        let why = RecordError::unknown_method(cause, &link.record.tool_version);
        FileError::invalid(&link.path().under(&chain.root), why)
    })
}
