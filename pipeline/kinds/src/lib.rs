//! Each kind of census: what it lists, what it asks, how its evidence becomes rows, and how its rows become figures.
//!
//! A kind is a module that implements [`Kind`], and a line in [`ALL`]. The rest of this crate serves every kind: it
//! replays evidence, and adds rows up. Nothing here has a socket or a clock, so the verifier can run all of it.

pub mod cards;
pub mod packages;
pub mod parity;
pub mod remote;
pub mod spaces;

mod kind;
mod replay;
mod row;
mod rules;
mod stored;
mod summary;
mod wording;

pub use kind::{
    AnyKind, Job, Kind, Observed, Profile, Ranking, Report, ServiceOffer, Supports, UnknownKind, UnusablePlan,
};
pub use replay::{Evidence, FirstAnswers, Graded, History, Invocations, ReplayError, Replayer, Standing};
pub use row::{AnyRow, Outcome, Row, RowError, Served, Tone, shared_digests};
pub use rules::{Rules, UnknownMethod};
pub use stored::{ForeignWord, complete_schema};
pub use summary::Tally;
pub use wording::{Occasion, does_not_show};

/// Every kind, in the order in which reports list them. The first is the default.
pub const ALL: &[AnyKind] = &[
    AnyKind::of(&remote::Remote),
    AnyKind::of(&spaces::Spaces),
    AnyKind::of(&cards::AgentCards),
    AnyKind::of(&parity::Parity),
    AnyKind::of(&packages::Packages),
];
