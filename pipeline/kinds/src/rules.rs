//! A kind of census under one of its methods. It is read from a record or a run folder, and passed down from there.

use census_catalogue::FrameRules;
use census_model::{
    Method, Term,
    evidence::{Format, Limits},
};
use census_protocol::quota::QuotaRules;

use crate::AnyKind;

/// Everything that turns the evidence of one census into its frame, plan, rows and figures.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rules {
    pub kind: AnyKind,
    pub method: &'static Method,
}

/// Only a newer tool can say whether such rows follow from their evidence, so this is never a pass.
#[derive(Debug, thiserror::Error)]
#[error("it names method {version} of the kind {kind}, which this version of mcp-census does not know")]
pub struct UnknownMethod {
    pub kind: AnyKind,
    pub version: u32,
}

impl Rules {
    /// For the start of a new run or of a regrade. All else goes by the method that is stored.
    pub fn latest(kind: AnyKind) -> Self {
        Self { kind, method: kind.methods.last().expect("every kind has a method") }
    }

    pub fn of(kind: AnyKind, version: u32) -> Result<Self, UnknownMethod> {
        match kind.methods.iter().find(|method| method.version == version) {
            Some(method) => Ok(Self { kind, method }),
            None => Err(UnknownMethod { kind, version }),
        }
    }

    /// The states that a record counts, zeros included. One that a later method added would alter its figures.
    pub fn states(self) -> Vec<Term> {
        self.kind.states().into_iter().filter(|state| self.method.includes(state.since)).collect()
    }

    /// `None` if no quota is waited for. A package asks services only for signals, which are unknown if they fail.
    pub fn quota_rules(self, limits: &Limits) -> Option<QuotaRules> {
        if self.kind.supports.packages {
            return None;
        }
        QuotaRules::of(self.method, limits)
    }

    /// The part that the frame and the plan need.
    pub fn for_frame(self) -> FrameRules {
        FrameRules { kind: self.kind.framing(), method: self.method }
    }

    /// The first event of an evidence file.
    pub fn evidence_format(self) -> Format {
        Format::of(self.kind.stored_name())
    }
}
