//! Takes out what an upgrade of a schema generator adds by itself, and what so is no change to the tool.

use census_toolset::schema::{Document, for_each_schema};
use serde_json::Value;

use super::wording::{Edit, Places};

const LARGEST_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

/// JavaScript has no other integers, so these bounds say nothing.
pub(crate) fn drop_safe_integer_bounds(document: &mut Document) {
    for_each_schema(&mut document.root, &mut |schema| {
        let names = |wanted: &str| {
            schema.get("type").is_some_and(|kind| {
                kind == wanted || kind.as_array().is_some_and(|kinds| kinds.iter().any(|kind| kind == wanted))
            })
        };
        if names("integer") && !names("number") {
            schema.retain(|keyword, bound| match keyword.as_str() {
                "minimum" => bound.as_f64() != Some(-LARGEST_SAFE_INTEGER),
                "maximum" => bound.as_f64() != Some(LARGEST_SAFE_INTEGER),
                _ => true,
            });
        }
    });
}

/// Takes each pattern that only spells out a format out of both schemas, and gives where it appeared.
pub(crate) fn drop_patterns_of_formats(old: &mut Document, new: &mut Document, places: &Places) -> Vec<Edit> {
    let spelled_out = places.patterns_of_formats();
    let text = |value: Option<&Value>| value.map(Value::to_string).unwrap_or_default();
    for document in [old, new] {
        for_each_schema(&mut document.root, &mut |schema| {
            let (format, pattern) = (text(schema.get("format")), text(schema.get("pattern")));
            if spelled_out.iter().any(|(of_format, edit)| *of_format == format && edit.after == pattern) {
                schema.remove("pattern");
            }
        });
    }
    spelled_out.into_iter().map(|(_, edit)| edit).collect()
}
