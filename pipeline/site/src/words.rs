//! Turns the words of our own vocabularies into labels for people.

use census_contract::diff::Class;

/// Words that keep their own case in a label.
const NAMES: [&str; 9] = ["MCP", "SSE", "URL", "HF", "SDK", "HTTP", "README", "Gradio", "Space"];

/// `NOT_MCP` as `Not MCP`.
pub(crate) fn in_plain_words(word: &str) -> String {
    let mut parts = Vec::new();
    for part in word.split('_') {
        match NAMES.iter().find(|name| name.eq_ignore_ascii_case(part)) {
            Some(name) => parts.push(name.to_string()),
            None => parts.push(part.to_lowercase()),
        }
    }
    capitalized(parts.join(" "))
}

pub(crate) fn capitalized(mut text: String) -> String {
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    text
}

pub(crate) fn class_in_words(class: Class) -> &'static str {
    match class {
        Class::Cosmetic => "Only spelled differently",
        Class::Compatible => "Old calls still work",
        Class::Wording => "Text for the model changed",
        Class::SelectionRisk => "A tool was added",
        Class::ApprovalRisk => "May now run without approval",
        Class::Undecided => "May break callers",
        Class::Breaking => "Breaks callers",
    }
}
