//! The rows of a census. Every kind's row is a [`Row`]: five columns from the plan, and then the kind's own [`Fields`].

mod any;
mod assessment;
mod outcome;
mod served;

use std::fmt::Debug;

pub use any::{AnyRow, RowError};
pub use assessment::{Assessment, KindReason};
use census_model::{
    Term, columns,
    columns::Columns,
    figures::Window,
    plan::{Cohort, Planned, RankedBy},
    vocabulary,
};
pub use outcome::Outcome;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
pub use served::{Served, shared_digests, token};

columns! {
    /// One measured line of the plan: a line of `probe/results.public.jsonl.gz`.
    #[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
    pub struct Row<F: Columns> {
        #[serde(flatten)]
        pub head: RowHead,
        #[serde(flatten)]
        pub fields: F,
    }
}

columns! {
    /// The columns that a row takes from its line in the plan.
    #[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
    pub struct RowHead {
        /// Its place in the plan, from 1.
        pub rank: u32,
        pub ranked_by: RankedBy,
        /// What identifies it in the frame and the plan. A listed URL stands without userinfo, query or fragment.
        pub endpoint: String,
        /// The host that is asked first, without its port.
        pub host: String,
        /// The host's registrable domain.
        pub operator: String,
    }
}

impl RowHead {
    pub fn of(planned: &Planned) -> Self {
        Self {
            rank: planned.rank,
            ranked_by: planned.ranked_by,
            endpoint: planned.endpoint.clone(),
            host: planned.host.clone(),
            operator: planned.operator.clone(),
        }
    }
}

/// The part of a row that its kind decides. It has a `state` column and a `reason` column.
pub trait Fields: Columns + Serialize + DeserializeOwned + JsonSchema + Debug + Send + Sync + 'static {
    fn status(&self) -> Status;
}

/// What code that serves every kind must know of a row.
#[derive(Debug, Clone, Copy)]
pub struct Status {
    pub state: Term,
    pub reason: Option<Term>,
    /// False if something that the row needed was not read.
    pub is_complete: bool,
    pub window: Window,
    pub cohort: Option<Cohort>,
    /// `None` if the kind's rows do not repeat this from the plan.
    pub had_query: Option<bool>,
}

vocabulary! {
    /// How a standing is shown. Each has a sign as well as a colour.
    Tone {
        Good = "good": "it works",
        Gated = "gated": "it works in part, or not for strangers",
        Idle = "idle": "it was not run",
        Unknown = "unknown": "it could not be judged",
        Bad = "bad": "it failed",
    }
}
