//! A copy of a release in which a dead server is said to answer.

use std::{fs, path::Path};

use anyhow::Result;
use census_model::{files, layout};
use census_release::Chain;
use serde_json::{Value, json};

pub fn forge(release: &Path, copy: &Path, endpoint: &str) -> Result<()> {
    for file in Chain::open(release)?.files() {
        let path = file.name.under(copy);
        files::make_parent(&path)?;
        file.copy_to(&mut fs::File::create(path)?)?;
    }
    let results = copy.join(layout::RESULTS);
    let mut rows: Vec<Value> = files::all_rows(&results)?;
    for row in rows.iter_mut().filter(|row| row["endpoint"] == endpoint) {
        row["state"] = json!("RESPONDED");
        row["reason"] = Value::Null;
    }
    fs::remove_file(&results)?;
    files::write_rows(&results, &rows)?;
    Ok(())
}
