//! Looks for a text in everything that a command wrote, however that is packed.

use census_model::evidence::Body;

use serde_json::Value;

use crate::harness::{Scratch, unpack};

/// Each file under `folder` that holds `text` in any case, with the words that follow it there.
pub fn findings(scratch: &Scratch, folder: &str, text: &str) -> Vec<String> {
    let mut found = Vec::new();
    for (name, content) in scratch.files(folder) {
        let plain = format!("{name}\n{}", opened(&scratch.path(folder).join(&name), content)).to_lowercase();
        for (at, _) in plain.match_indices(&text.to_lowercase()) {
            found.push(format!("{name}: {}", plain[at..].chars().take(50).collect::<String>()));
        }
    }
    found
}

fn opened(path: &std::path::Path, content: Vec<u8>) -> String {
    let content = match path.extension().and_then(|ending| ending.to_str()) {
        Some("gz") => unpack(&content),
        Some("parquet") => census_tables::read_texts(path).unwrap().join("\n").into_bytes(),
        _ => content,
    };
    let mut text = String::from_utf8_lossy(&content).into_owned();
    let with_base64 = text.lines().filter(|line| line.contains(r#""base64""#));
    let rows: Vec<Value> = with_base64.filter_map(|line| serde_json::from_str(line).ok()).collect();
    for row in &rows {
        add_binary_bodies(row, &mut text);
    }
    text
}

fn add_binary_bodies(value: &Value, text: &mut String) {
    match value {
        Value::Object(members) if members.get("base64").is_some_and(Value::is_string) => {
            *text += &serde_json::from_value::<Body>(value.clone()).unwrap().text();
        }
        Value::Object(members) => members.values().for_each(|member| add_binary_bodies(member, text)),
        Value::Array(items) => items.iter().for_each(|item| add_binary_bodies(item, text)),
        _ => {}
    }
}
