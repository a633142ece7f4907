//! The hashes by which a row names a tool list without holding any of its text.

use census_model::{Digest, Hasher, row::ContractHashes};

use crate::Tool;

/// The hash of the names, sorted by their UTF-8 bytes and joined by newlines.
pub fn names_sha256(tools: &[Tool]) -> Digest {
    let mut names: Vec<_> = tools.iter().map(Tool::name).collect();
    names.sort_unstable();
    Digest::of(names.join("\n"))
}

/// For each surface, the hash of a line for each tool: its quoted name, a space and that surface's hash.
pub fn contract_hashes(tools: &[Tool]) -> ContractHashes {
    let mut lines: Vec<_> = tools.iter().map(Tool::surfaces).collect();
    lines.sort_unstable();
    let hash_of_surface = |surface: usize| {
        let mut hasher = Hasher::default();
        for (name, surfaces) in &lines {
            hasher.update(format!("{name} {}\n", surfaces[surface]));
        }
        hasher.finish()
    };
    let input = hash_of_surface(0);
    let output = hash_of_surface(1);
    let text = hash_of_surface(2);
    let annotations = hash_of_surface(3);
    ContractHashes {
        contract_sha256: Some(Digest::of(format!("{input}\n{output}\n{text}\n{annotations}\n"))),
        input_schemas_sha256: Some(input),
        output_schemas_sha256: Some(output),
        descriptions_sha256: Some(text),
        annotations_sha256: Some(annotations),
    }
}
