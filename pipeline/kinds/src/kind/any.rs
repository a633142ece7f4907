//! A kind that is chosen at run time, by a flag or by a stored file.

use std::{fmt, ops::Deref, path::Path, str::FromStr};

use census_catalogue::{Framing, Service};
use census_model::{
    KindName, Term,
    columns::{Column, Columns as _},
    figures::{Measurements, Window},
    files::{self, Lines, MAX_ROW_BYTES},
    record::Wording,
    text::one_line,
};
use census_protocol::{Finding, Input, Machine, Scripted, Step};
use schemars::{Schema, SchemaGenerator};

use super::{Job, Kind, Profile, ServiceOffer, UnusablePlan};
use crate::{ALL, AnyRow, Occasion, Row, RowError, row::RowHead};

/// Any one of [`ALL`]. It dereferences to the kind's [`Profile`].
#[derive(Clone, Copy)]
pub struct AnyKind {
    profile: &'static Profile,
    kind: &'static dyn ErasedKind,
}

#[derive(Debug, thiserror::Error)]
#[error("there is no kind of census called \"{name}\"; use one of: {}", names().join(", "))]
pub struct UnknownKind {
    name: String,
}

fn names() -> Vec<&'static str> {
    ALL.iter().map(|kind| kind.name).collect()
}

/// The machine of one attempt, for any kind.
type Conversation<'a> = Box<dyn Machine<Outcome = Scripted<Box<dyn Observed>>> + Send + 'a>;

impl AnyKind {
    pub const fn of<K: Kind>(kind: &'static K) -> Self {
        Self { profile: K::PROFILE, kind }
    }

    pub fn named(name: &KindName) -> Result<Self, UnknownKind> {
        name.as_str().parse()
    }

    pub fn stored_name(self) -> KindName {
        KindName::new(self.name)
    }

    pub fn framing(self) -> &'static dyn Framing {
        self.kind
    }

    /// The one place where a machine is picked, for the prober and for replay alike.
    pub fn conversation(self, job: Job<'_>) -> Result<Conversation<'_>, UnusablePlan> {
        self.kind.conversation(job)
    }

    pub fn services(self, offer: ServiceOffer) -> Vec<Service> {
        self.kind.services(offer)
    }

    /// The columns of its results, in the order of a row.
    pub fn columns(self) -> Vec<Column> {
        self.kind.columns()
    }

    /// The states that its rows can have.
    pub fn states(self) -> Vec<Term> {
        self.words_of("state")
    }

    /// The reasons that its rows can have.
    pub fn reasons(self) -> Vec<Term> {
        self.words_of("reason")
    }

    fn words_of(self, name: &str) -> Vec<Term> {
        let column = self.columns().into_iter().find(|column| column.name == name);
        column.map(|column| column.words).unwrap_or_default()
    }

    /// The rows of its `probe/results.public.jsonl.gz`.
    pub fn read_rows(self, path: &Path) -> files::Result<impl Iterator<Item = files::Result<AnyRow>> + use<>> {
        let mut lines = Lines::open(path, MAX_ROW_BYTES)?;
        Ok(std::iter::from_fn(move || lines.next_with(|line| self.kind.read_row(line)).transpose()))
    }

    pub fn read_row(self, line: &[u8]) -> Result<AnyRow, RowError> {
        self.kind.read_row(line)
    }

    pub(crate) fn row_schema(self, generator: &mut SchemaGenerator) -> Schema {
        self.kind.row_schema(generator)
    }

    pub fn wording(self, occasion: Occasion<'_>) -> Wording {
        self.kind.wording(occasion)
    }

    pub fn headline(self, measured: &Measurements) -> String {
        self.kind.headline(measured)
    }

    fn position(self) -> Option<usize> {
        ALL.iter().position(|kind| *kind == self)
    }
}

impl Deref for AnyKind {
    type Target = Profile;

    fn deref(&self) -> &Profile {
        self.profile
    }
}

impl Default for AnyKind {
    fn default() -> Self {
        ALL[0]
    }
}

impl FromStr for AnyKind {
    type Err = UnknownKind;

    fn from_str(name: &str) -> Result<Self, UnknownKind> {
        let known = ALL.iter().find(|kind| kind.name == name);
        known.copied().ok_or_else(|| UnknownKind { name: one_line(name, 40) })
    }
}

impl fmt::Display for AnyKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

impl fmt::Debug for AnyKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

census_model::stored_as_string!(AnyKind, "enum": names());

impl PartialEq for AnyKind {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for AnyKind {}

/// In the order of [`ALL`].
impl Ord for AnyKind {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.position().cmp(&other.position())
    }
}

impl PartialOrd for AnyKind {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

/// [`Kind`] without its associated types, so that kinds can stand in one list.
trait ErasedKind: Framing {
    fn conversation<'a>(&self, job: Job<'a>) -> Result<Conversation<'a>, UnusablePlan>;
    fn services(&self, offer: ServiceOffer) -> Vec<Service>;
    fn columns(&self) -> Vec<Column>;
    fn read_row(&self, line: &[u8]) -> Result<AnyRow, RowError>;
    fn row_schema(&self, generator: &mut SchemaGenerator) -> Schema;
    fn wording(&self, occasion: Occasion<'_>) -> Wording;
    fn headline(&self, measured: &Measurements) -> String;
}

impl<K: Kind> ErasedKind for K {
    fn conversation<'a>(&self, job: Job<'a>) -> Result<Conversation<'a>, UnusablePlan> {
        Ok(Box::new(ErasedMachine { machine: K::conversation(job)?, erase: erase::<K> }))
    }

    fn services(&self, offer: ServiceOffer) -> Vec<Service> {
        K::services(offer)
    }

    fn columns(&self) -> Vec<Column> {
        Row::<K::Fields>::columns()
    }

    fn read_row(&self, line: &[u8]) -> Result<AnyRow, RowError> {
        AnyRow::read::<K>(line)
    }

    fn row_schema(&self, generator: &mut SchemaGenerator) -> Schema {
        <Row<K::Fields> as schemars::JsonSchema>::json_schema(generator)
    }

    fn wording(&self, occasion: Occasion<'_>) -> Wording {
        K::wording(occasion)
    }

    fn headline(&self, measured: &Measurements) -> String {
        K::headline(measured)
    }
}

/// What one attempt of any kind saw.
pub trait Observed: Send {
    fn row(&self, job: Job<'_>, window: Window) -> AnyRow;

    /// See [`Kind::into_finding`].
    fn into_finding(self: Box<Self>) -> Option<Finding>;

    /// See [`Kind::is_settled`].
    fn is_settled(&self) -> bool;
}

struct SeenBy<K: Kind>(K::Seen);

impl<K: Kind> Observed for SeenBy<K> {
    fn row(&self, job: Job<'_>, window: Window) -> AnyRow {
        AnyRow::new::<K>(Row { head: RowHead::of(job.planned), fields: K::grade(&self.0, job, window) })
    }

    fn into_finding(self: Box<Self>) -> Option<Finding> {
        K::into_finding(self.0)
    }

    fn is_settled(&self) -> bool {
        K::is_settled(&self.0)
    }
}

fn erase<K: Kind>(ended: Scripted<K::Seen>) -> Scripted<Box<dyn Observed>> {
    let result = ended.result.map(|seen| Box::new(SeenBy::<K>(seen)) as Box<dyn Observed>);
    Scripted { result, second_try: ended.second_try, stops_host: ended.stops_host }
}

/// A kind's own machine, with its outcome boxed.
struct ErasedMachine<M: Machine> {
    machine: M,
    erase: fn(M::Outcome) -> Scripted<Box<dyn Observed>>,
}

impl<M: Machine> Machine for ErasedMachine<M> {
    type Outcome = Scripted<Box<dyn Observed>>;

    fn start(&mut self) -> Step<Self::Outcome> {
        self.machine.start().map(self.erase)
    }

    fn advance(&mut self, input: Input<'_>) -> Step<Self::Outcome> {
        self.machine.advance(input).map(self.erase)
    }

    fn abandon(&mut self) -> Self::Outcome {
        (self.erase)(self.machine.abandon())
    }

    fn without_rest_of_inventory(&mut self) -> Option<Self::Outcome> {
        self.machine.without_rest_of_inventory().map(self.erase)
    }
}
