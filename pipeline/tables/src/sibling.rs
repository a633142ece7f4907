//! The table of any kind but `remote`. Its columns are read off the type of its rows.

use census_model::sibling::{Field, FieldType};
use polars_core::prelude::{BooleanChunked, Column, IntoColumn as _, NewChunkedArray as _};
use serde_json::Value;

use crate::columns;

pub(crate) fn column(field: &Field, rows: &[Value]) -> Column {
    let name = field.name.as_str();
    let values = rows.iter().map(|row| &row[&field.name]);
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    match field.holds {
        FieldType::Text => columns::texts(name, values.map(|value| (!value.is_null()).then(|| text(value)))),
        FieldType::Integer => columns::integers(name, values.map(Value::as_i64)),
        FieldType::Flag => BooleanChunked::from_iter_options(name.into(), values.map(Value::as_bool)).into_column(),
        FieldType::Time => columns::times(name, values.map(|it| it.as_str()?.parse().ok())),
        FieldType::TextList => {
            let lists: Vec<Vec<_>> =
                values.map(|list| list.as_array().into_iter().flatten().map(text).collect()).collect();
            columns::lists(name, lists.iter().map(|list| list.iter().map(String::as_str).collect()))
        }
    }
}
