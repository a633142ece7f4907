//! The fields of a kind's rows, read off their types, for tables, cards and the data dictionary.

use std::{collections::BTreeMap, sync::LazyLock};

use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::Value;

use super::{SiblingRow, card::Card, package::Package, parity::Parity, space::Space};
use crate::Kind;

/// What a field or a column holds, where it is not null.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FieldType {
    Text,
    Integer,
    Flag,
    /// In UTC, to the millisecond.
    Time,
    /// In a table, an item that is an object is JSON text.
    TextList,
}

#[derive(Debug, Clone)]
pub struct Field {
    pub name: String,
    pub holds: FieldType,
    pub about: String,
    /// Each with its meaning, if the field has a vocabulary.
    pub words: Vec<(String, String)>,
}

impl Field {
    /// Its value in a row, or each item of it, with what that means. Null gives nothing.
    pub fn in_words(&self, row: &Value) -> Vec<String> {
        let value = &row[&self.name];
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        let worded = items.iter().filter(|item| !item.is_null()).map(|item| match item.as_str() {
            Some(word) => self.meaning_of(word).map_or(word.to_owned(), |meaning| format!("{word}: {meaning}")),
            None => item.to_string(),
        });
        worded.collect()
    }

    pub fn meaning_of(&self, word: &str) -> Option<&str> {
        self.words.iter().find(|(known, _)| known == word).map(|(_, meaning)| meaning.as_str())
    }
}

/// In the order of a row. `remote` has none here, since its rows are of another type.
pub fn fields(kind: Kind) -> &'static [Field] {
    static ALL: LazyLock<BTreeMap<Kind, Vec<Field>>> =
        LazyLock::new(|| Kind::ALL.iter().map(|kind| (*kind, read_off(*kind))).collect());
    &ALL[&kind]
}

fn read_off(kind: Kind) -> Vec<Field> {
    let own = match kind {
        Kind::Remote => return Vec::new(),
        Kind::Spaces => fields_of::<Space>(),
        Kind::AgentCards => fields_of::<Card>(),
        Kind::Parity => fields_of::<Parity>(),
        Kind::Packages => fields_of::<Package>(),
    };
    [fields_of::<SiblingRow>(), own].concat()
}

/// The fields whose words a record counts under `findings`.
pub fn counted_fields(kind: Kind) -> Vec<&'static str> {
    let names = match kind {
        Kind::Remote => "",
        Kind::Packages => {
            "ecosystem install start handshake tools_list schemas load readme_accurate secret_in_argument \
             wildcard_scope self_described_hostile"
        }
        Kind::Spaces => "complete stage_source contacted",
        Kind::AgentCards => "complete card_source sig_state integrity_only verify_results key_source_kinds verifies_as",
        Kind::Parity => {
            "complete live_state version version_reason tools tools_reason auth auth_reason payment payment_reason \
             protocol protocol_reason mcp_json server_card agent_card x402 health"
        }
    };
    names.split_whitespace().collect()
}

fn fields_of<T: JsonSchema>() -> Vec<Field> {
    let settings = SchemaSettings::draft2020_12().for_serialize().with(|settings| settings.inline_subschemas = true);
    let schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    // Only this list keeps the order of the declaration.
    let names = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    names.map(|name| field(name, &schema["properties"][name])).collect()
}

fn field(name: &str, schema: &Value) -> Field {
    let value = schema.pointer("/anyOf/0").unwrap_or(schema);
    let is = |name: &str| value["type"] == name || value["type"][0] == name;
    let holds = match () {
        () if is("array") => FieldType::TextList,
        () if is("integer") => FieldType::Integer,
        () if is("boolean") => FieldType::Flag,
        () if value["format"] == "date-time" => FieldType::Time,
        () => FieldType::Text,
    };
    let item = value.get("items").unwrap_or(value);
    let text = |value: &Value| Some(value.as_str()?.replace('\n', " "));
    let words = item["oneOf"].as_array().into_iter().flatten();
    Field {
        name: name.to_owned(),
        holds,
        about: [schema, value, item].iter().find_map(|it| text(&it["description"])).unwrap_or_default(),
        words: words.filter_map(|word| text(&word["const"]).zip(text(&word["description"]))).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_field_is_explained_and_only_closed_vocabularies_are_counted() {
        for kind in Kind::ALL {
            let all = fields(*kind);
            assert_eq!(all.iter().find(|field| field.about.is_empty()).map(|field| &field.name), None);
            for name in counted_fields(*kind) {
                let field = all.iter().find(|field| field.name == name).unwrap();
                assert!(field.holds == FieldType::Flag || !field.words.is_empty(), "{name}");
            }
        }
    }
}
