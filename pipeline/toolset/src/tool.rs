//! One tool, kept as the JSON that its server wrote.

use std::sync::OnceLock;

use census_model::{
    Digest,
    json::{Json, JsonBuf},
};

use crate::{normal, schema};

/// One entry of a `tools/list` result that has a string `name`.
#[derive(Debug, Clone, Eq)]
pub struct Tool {
    name: String,
    json: JsonBuf,
    /// Both the row and the table of tools need them.
    surfaces: OnceLock<Surfaces>,
}

/// A tool's quoted name, and the hashes of its input schema, output schema, text and hints.
pub(crate) type Surfaces = (String, [Digest; 4]);

impl PartialEq for Tool {
    fn eq(&self, other: &Self) -> bool {
        self.json == other.json
    }
}

impl Tool {
    /// `None` if the entry has no string name. It must have passed [`Json::check_depth`].
    pub fn read(entry: Json<'_>) -> Option<Self> {
        let name = entry.string("name")?.into_owned();
        Some(Self { name, json: entry.into(), surfaces: OnceLock::new() })
    }

    pub(crate) fn surfaces(&self) -> &Surfaces {
        self.surfaces.get_or_init(|| normal::surfaces(self.json()))
    }

    /// The hash of its quoted name and of the hashes of its four surfaces, each on a line.
    pub fn sha256(&self) -> Digest {
        let (name, [input, output, text, hints]) = self.surfaces();
        Digest::of(format!("{name}\n{input}\n{output}\n{text}\n{hints}\n"))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Why the schema in this field is not valid JSON Schema. `None` if it is, or is absent.
    pub fn schema_fault(&self, field: &str) -> Option<String> {
        let schema = self.json().get(field).filter(|schema| !schema.is_null())?;
        schema::Document::new(normal::data(schema)).fault()
    }

    /// The same, where a schema that names no dialect may also be read as draft 7, as it could before 2025-11-25.
    pub fn schema_fault_in_any_dialect(&self, field: &str) -> Option<String> {
        let fault = self.schema_fault(field)?;
        let root = normal::data(self.json().get(field)?);
        if root.get("$schema").is_some() {
            return Some(fault);
        }
        schema::Document { root, dialect: schema::Dialect::Draft7 }.fault().and(Some(fault))
    }

    /// Whether its input schema says nothing at all.
    pub fn is_hollow(&self) -> bool {
        let schema = self.json().get("inputSchema").filter(|schema| schema.is_object());
        schema.is_some_and(|schema| schema.members().all(|(keyword, _)| keyword == "$schema"))
    }

    /// Why one of its two schemas is not valid.
    pub fn any_schema_fault(&self) -> Option<String> {
        ["inputSchema", "outputSchema"].iter().find_map(|field| self.schema_fault(field))
    }

    /// Its JSON, as the server wrote it.
    pub fn text(&self) -> &str {
        self.json().text()
    }

    /// With sorted keys, and without what the normal form leaves out.
    pub fn normal_form(&self) -> serde_json::Value {
        normal::value(self.json())
    }

    /// Whether it has an output schema, and whether it has annotations. An empty object of annotations is none.
    pub fn declares(&self) -> [bool; 2] {
        let output = self.json().get("outputSchema").filter(|schema| schema.is_object());
        let annotations = self.json().get("annotations");
        [output.is_some(), annotations.is_some_and(|hints| hints.members().next().is_some())]
    }

    pub fn json(&self) -> Json<'_> {
        self.json.as_json()
    }
}
