//! Which method each part of a release is derived under. Steps 4 to 6 need them all, and fail without one.

use census_kinds::Rules;
use census_model::text::one_line;

use crate::{Chain, Link, Record};

/// A record names a method that this tool lacks. Passing over that would let a publisher escape replay.
#[derive(Debug, thiserror::Error)]
#[error("{record}: {cause}. Install mcp-census {tool_version} or later, which the record says derived its rows")]
pub(super) struct UnknownMethod {
    record: String,
    cause: census_kinds::UnknownMethod,
    tool_version: String,
}

pub(super) struct Methods<'a> {
    /// For the frame, the plan and the scheduler's decisions.
    pub gathered: Rules,
    /// For the rows in force.
    pub graded: Rules,
    /// For each method that a regrade has left behind, the last record under it. Oldest first.
    pub superseded: Vec<(&'a Record, Rules)>,
}

impl<'a> Methods<'a> {
    pub fn of(chain: &'a Chain) -> Result<Self, UnknownMethod> {
        let mut superseded = Vec::new();
        for (old, new) in chain.links.iter().zip(&chain.links[1..]) {
            if old.record.method_version != new.record.method_version {
                superseded.push((&old.record, rules_of(old)?));
            }
        }
        Ok(Self { gathered: rules_of(chain.first())?, graded: rules_of(chain.newest())?, superseded })
    }
}

fn rules_of(link: &Link) -> Result<Rules, UnknownMethod> {
    link.record.rules().map_err(|cause| UnknownMethod {
        record: link.path().to_string(),
        cause,
        tool_version: one_line(&link.record.tool_version, 40),
    })
}
