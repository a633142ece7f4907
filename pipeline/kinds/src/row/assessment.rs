//! The usual shape of a kind's fields: a state, a reason and the time of the attempt, and then its details.

use std::fmt::{self, Debug};

use census_model::{
    Term, Timestamp, Vocabulary, columns,
    columns::{CellValue, Columns},
    figures::Window,
    row::Reason,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Fields, Status};

columns! {
    /// `S` and `R` are the kind's states and reasons. `D` names the kind in the row, by `#[serde(tag = "kind")]`.
    #[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
    pub struct Assessment<S: CellValue, R: CellValue, D: Columns> {
        pub state: S,
        /// Why it is in that state, where the state does not say it all.
        pub reason: Option<R>,
        /// False if something that the row needed was not read. One such row makes the probe `PARTIAL`.
        pub complete: bool,
        /// When the attempt that decided began.
        pub started: Timestamp,
        /// When it ended.
        pub finished: Timestamp,
        #[serde(flatten)]
        pub details: D,
    }
}

impl<S, R, D> Fields for Assessment<S, R, D>
where
    S: Vocabulary,
    R: Vocabulary,
    D: Columns,
    Self: Serialize + DeserializeOwned + JsonSchema + Debug + Send + Sync + 'static,
{
    fn status(&self) -> Status {
        Status {
            state: self.state.term(),
            reason: self.reason.map(R::term),
            is_complete: self.complete,
            window: Window { started: self.started, finished: self.finished },
            cohort: None,
            had_query: None,
        }
    }
}

/// The reasons of a kind that has some of its own, beside those for which any request can fail.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum KindReason<Own> {
    Request(Reason),
    Own(Own),
}

impl<Own: Vocabulary> Vocabulary for KindReason<Own> {
    const ABOUT: &str = Own::ABOUT;

    fn terms() -> Vec<Term> {
        let mut terms = Reason::terms();
        terms.extend(Own::terms().into_iter().map(after_those_of_requests));
        terms
    }

    fn term(self) -> Term {
        match self {
            Self::Request(reason) => reason.term(),
            Self::Own(reason) => after_those_of_requests(reason.term()),
        }
    }
}

impl<Own: Vocabulary> fmt::Display for KindReason<Own> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.term(), f)
    }
}

fn after_those_of_requests(own: Term) -> Term {
    Term { position: Reason::ALL.len() + own.position, ..own }
}
