//! Fills in what the stored formats leave open for the kinds: their names, their words and their own types.

use census_model::{
    Term,
    figures::{ByWord, Measurements},
    text::one_line,
};
use schemars::{Schema, SchemaGenerator, generate::SchemaSettings, json_schema};
use serde_json::{Value, json};

use crate::{ALL, AnyKind};

#[derive(Debug, thiserror::Error)]
#[error("it counts \"{word}\", which is no state or reason of the kind {kind}")]
pub struct ForeignWord {
    word: String,
    kind: AnyKind,
}

impl AnyKind {
    /// A record is written with sorted keys. This puts its states back in the order of reports.
    pub fn order_states<T>(self, values: &mut ByWord<T>) -> Result<(), ForeignWord> {
        self.order(values, &self.states())
    }

    /// The same for the states and the reasons of each cohort.
    pub fn order_measurements(self, measured: &mut Measurements) -> Result<(), ForeignWord> {
        self.order_states(&mut measured.probe.states)?;
        self.order(&mut measured.probe.reasons, &self.reasons())?;
        match &mut measured.control {
            Some(control) => self.order_measurements(control),
            None => Ok(()),
        }
    }

    fn order<T>(self, values: &mut ByWord<T>, terms: &[Term]) -> Result<(), ForeignWord> {
        let position = |word: &str| terms.iter().position(|term| term.word == word);
        if let Some(word) = values.keys().find(|word| position(word).is_none()) {
            return Err(ForeignWord { word: one_line(word, 40), kind: self });
        }
        values.sort_by_cached_key(|word, _| position(word));
        Ok(())
    }

    /// Each of its states that `counts` has, with its count.
    pub fn states_in(self, counts: &ByWord<u64>) -> Vec<(Term, u64)> {
        self.states().into_iter().filter_map(|state| Some((state, *counts.get(state.word)?))).collect()
    }

    /// The schema of one of its rows.
    pub fn result_schema(self) -> Schema {
        let mut schema = self.row_schema(&mut inlining_generator());
        schema.insert("title".to_owned(), self.name.into());
        schema
    }
}

fn inlining_generator() -> SchemaGenerator {
    SchemaSettings::draft2020_12().for_serialize().with(|settings| settings.inline_subschemas = true).into_generator()
}

/// Lists the known kinds, and the types that they store, in a schema that has either.
pub fn complete_schema(schema: &mut Schema) {
    if let Some(Value::Object(name)) = schema.pointer_mut("/$defs/Kind") {
        let names: Vec<_> = ALL.iter().map(|kind| json!({"const": kind.name, "description": kind.about})).collect();
        name.insert("oneOf".to_owned(), names.into());
    }
    if let Some(data) = schema.pointer_mut("/$defs/KindData") {
        let stored_types = ALL.iter().flat_map(|kind| kind.stored_types);
        let schemas: Vec<_> = stored_types.map(|schema_of| schema_of(&mut inlining_generator())).collect();
        *data = json_schema!({"anyOf": schemas}).to_value();
    }
}
