//! A row of a kind that is chosen at run time.

use std::{any::Any, borrow::Cow, fmt, sync::Arc};

use census_model::{
    canonical::first_difference,
    columns::{Cell, Column, Columns as _},
    text::one_line,
};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Serialize, Serializer};

use super::{Fields as _, Row, RowHead, Served, Status, Tone};
use crate::{ALL, Kind, summary::Counts};

/// A [`Row`] of any kind. A view of one kind gets the typed fields back with [`AnyRow::fields`].
#[derive(Clone)]
pub struct AnyRow(Arc<dyn ErasedRow>);

#[derive(Debug, thiserror::Error)]
pub enum RowError {
    #[error(transparent)]
    Unreadable(#[from] serde_json::Error),
    #[error("rank {rank} is not exactly a row of the kind {kind}, at {}", one_line(pointer, 100))]
    Inexact { rank: u32, kind: &'static str, pointer: String },
}

impl AnyRow {
    pub fn new<K: Kind>(row: Row<K::Fields>) -> Self {
        Self(Arc::new(RowOf::<K>(row)))
    }

    /// Refuses a line with a member that the row lacks, or without one that it has: nothing else would check those.
    pub(crate) fn read<K: Kind>(line: &[u8]) -> Result<Self, RowError> {
        let row: Row<K::Fields> = serde_json::from_slice(line)?;
        // Nearly every line is spelled as this tool would write it, and then needs no second parse.
        if serde_json::to_vec(&row)? != line
            && let Some((pointer, ..)) = first_difference(&serde_json::from_slice(line)?, &serde_json::to_value(&row)?)
        {
            return Err(RowError::Inexact { rank: row.head.rank, kind: K::PROFILE.name, pointer });
        }
        Ok(Self::new::<K>(row))
    }

    pub fn head(&self) -> &RowHead {
        self.0.head()
    }

    pub fn status(&self) -> Status {
        self.0.status()
    }

    /// `None` if it is a row of another kind.
    pub fn fields<K: Kind>(&self) -> Option<&K::Fields> {
        let row: &dyn Any = &*self.0;
        Some(&row.downcast_ref::<RowOf<K>>()?.0.fields)
    }

    pub fn columns(&self) -> Vec<Column> {
        self.0.columns()
    }

    /// One for each of its columns.
    pub fn cells(&self) -> Vec<Cell<'_>> {
        self.0.cells()
    }

    pub fn served(&self) -> Option<&Served> {
        self.0.served()
    }

    pub fn tone(&self) -> Tone {
        self.0.tone()
    }

    pub(crate) fn count(&self, counts: &mut Counts) {
        self.0.count(counts);
    }
}

impl Serialize for AnyRow {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        erased_serde::serialize(self.0.as_serialize(), serializer)
    }
}

impl JsonSchema for AnyRow {
    fn schema_name() -> Cow<'static, str> {
        "Result".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": ALL.iter().map(|kind| kind.result_schema()).collect::<Vec<_>>()})
    }
}

impl fmt::Debug for AnyRow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.cells()).finish()
    }
}

impl PartialEq for AnyRow {
    fn eq(&self, other: &Self) -> bool {
        self.cells() == other.cells()
    }
}

struct RowOf<K: Kind>(Row<K::Fields>);

trait ErasedRow: Any + Send + Sync {
    fn head(&self) -> &RowHead;
    fn status(&self) -> Status;
    fn columns(&self) -> Vec<Column>;
    fn cells(&self) -> Vec<Cell<'_>>;
    fn served(&self) -> Option<&Served>;
    fn tone(&self) -> Tone;
    fn count(&self, counts: &mut Counts);
    fn as_serialize(&self) -> &dyn erased_serde::Serialize;
}

impl<K: Kind> ErasedRow for RowOf<K> {
    fn head(&self) -> &RowHead {
        &self.0.head
    }

    fn status(&self) -> Status {
        self.0.fields.status()
    }

    fn columns(&self) -> Vec<Column> {
        Row::<K::Fields>::columns()
    }

    fn cells(&self) -> Vec<Cell<'_>> {
        self.0.cells()
    }

    fn served(&self) -> Option<&Served> {
        K::served(&self.0.fields)
    }

    fn tone(&self) -> Tone {
        K::tone(&self.0.fields)
    }

    fn count(&self, counts: &mut Counts) {
        K::count(&self.0, counts);
    }

    fn as_serialize(&self) -> &dyn erased_serde::Serialize {
        &self.0
    }
}
