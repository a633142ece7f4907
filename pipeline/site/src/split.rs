//! Keeps a JSON file under the size that static hosts take. Its long arrays go on in further files, which `more` names.

use std::{collections::BTreeMap, path::Path};

use census_model::files::{self, FileError};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use crate::output::Output;

/// Of the arrays in one file. It leaves room for the other members, within 20 MB.
const MAX_BYTES: usize = 15_000_000;

type Object = BTreeMap<String, Box<RawValue>>;

pub(crate) fn write(output: &Output, name: &str, value: &impl Serialize, arrays: &[&str]) -> files::Result<()> {
    let parts = split(name, value, arrays, MAX_BYTES).map_err(|why| FileError::invalid(Path::new(name), why))?;
    parts.into_iter().try_for_each(|(name, text)| output.write(&name, text))
}

/// Each file has every member, so that all have one shape.
fn split(
    name: &str,
    value: &impl Serialize,
    arrays: &[&str],
    max_bytes: usize,
) -> serde_json::Result<Vec<(String, String)>> {
    let whole = serde_json::to_string(value)?;
    if whole.len() <= max_bytes {
        return Ok(vec![(name.to_owned(), whole)]);
    }
    let mut object: Object = serde_json::from_str(&whole)?;
    let mut parts: Vec<BTreeMap<&str, Vec<Box<RawValue>>>> = Vec::new();
    let mut room = 0;
    for &array in arrays {
        for item in serde_json::from_str::<Vec<Box<RawValue>>>(object[array].get())? {
            if item.get().len() > room {
                parts.push(BTreeMap::new());
                room = max_bytes;
            }
            room = room.saturating_sub(item.get().len());
            if let Some(part) = parts.last_mut() {
                part.entry(array).or_default().push(item);
            }
        }
    }

    let mut names = vec![name.to_owned()];
    names.extend((2..=parts.len()).map(|number| name.replace(".json", &format!("-{number}.json"))));
    let mut files = Vec::new();
    for (index, name) in names.iter().enumerate() {
        for &array in arrays {
            let items = parts.get(index).and_then(|part| part.get(array)).map_or(&[][..], Vec::as_slice);
            object.insert(array.to_owned(), to_raw_value(items)?);
        }
        object.insert("more".to_owned(), to_raw_value(&names[index + 1..])?);
        files.push((name.clone(), serde_json::to_string(&object)?));
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn long_arrays_go_on_in_files_of_the_same_shape() {
        let value = json!({"kept": 1, "a": [1000, 2000, 3000], "b": [4000, 5000]});
        let files = split("x/list.json", &value, &["a", "b"], 8).unwrap();
        let files: Value =
            files.iter().map(|(name, text)| (name, serde_json::from_str::<Value>(text).unwrap())).collect();
        assert_eq!(
            files,
            json!({
            "x/list.json": {"kept": 1, "a": [1000, 2000], "b": [], "more": ["x/list-2.json", "x/list-3.json"]},
            "x/list-2.json": {"kept": 1, "a": [3000], "b": [4000], "more": ["x/list-3.json"]},
            "x/list-3.json": {"kept": 1, "a": [], "b": [5000], "more": []},
            })
        );
    }
}
