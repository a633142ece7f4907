//! One list of tools: its names, its cost in tokens, the validity of its schemas and the hashes of its contract.
//!
//! Rows are made from these, so the verifier needs them. Comparing two lists is the job of the `contract` crate.

pub mod normal;
pub mod schema;
mod tokens;

use census_model::{Digest, Hasher, json::Json, row::ContractHashes};
pub use tokens::TOKENIZER;

/// One entry of a `tools/list` result that has a string `name`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tool {
    name: String,
    json: String,
}

impl Tool {
    /// `None` if the entry has no string name. It must have passed [`Json::check_depth`].
    pub fn read(entry: Json<'_>) -> Option<Self> {
        Some(Self { name: entry.string("name")?.into_owned(), json: entry.text().to_owned() })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Why the schema in this field is not valid JSON Schema. `None` if it is, or is absent.
    pub fn schema_fault(&self, field: &str) -> Option<String> {
        let schema = self.json().get(field).filter(|schema| !schema.is_null())?;
        schema::Document::new(normal::data(schema)).fault()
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
        &self.json
    }

    /// With sorted keys, and without what the normal form leaves out.
    pub fn normal_form(&self) -> serde_json::Value {
        normal::value(self.json())
    }

    /// Whether it has an output schema, and whether it has annotations. An empty object of annotations is none.
    pub fn declares(&self) -> [bool; 2] {
        let [output, annotations] =
            self.json().pick(["outputSchema", "annotations"]).map(|it| it.filter(|it| it.is_object()));
        [output.is_some(), annotations.is_some_and(|hints| hints.members().next().is_some())]
    }

    pub fn json(&self) -> Json<'_> {
        Json::parse(&self.json).expect("the text was JSON when it was read")
    }
}

/// The hash of the names, sorted by their UTF-8 bytes and joined by newlines.
pub fn names_sha256(tools: &[Tool]) -> Digest {
    let mut names: Vec<_> = tools.iter().map(Tool::name).collect();
    names.sort_unstable();
    Digest::of(names.join("\n"))
}

/// The tokens that a client spends on showing the tools to a model; `None` if the tokenizer gives up.
pub fn token_cost(tools: &[Tool]) -> Option<u32> {
    tokens::count(tools.iter().map(Tool::json))
}

/// For each surface, the hash of a line for each tool: its quoted name, a space and that surface's hash.
pub fn contract_hashes(tools: &[Tool]) -> ContractHashes {
    let mut lines: Vec<_> = tools.iter().map(|tool| normal::surfaces(tool.json())).collect();
    lines.sort_unstable();
    let mut overall = Hasher::default();
    let [input, output, text, annotations] = [0, 1, 2, 3].map(|surface| {
        let mut hasher = Hasher::default();
        for (name, surfaces) in &lines {
            hasher.update(format!("{name} {}\n", surfaces[surface]));
        }
        let digest = hasher.finish();
        overall.update(format!("{digest}\n"));
        Some(digest)
    });
    ContractHashes {
        contract_sha256: Some(overall.finish()),
        input_schemas_sha256: input,
        output_schemas_sha256: output,
        descriptions_sha256: text,
        annotations_sha256: annotations,
    }
}

#[cfg(test)]
mod tests;
