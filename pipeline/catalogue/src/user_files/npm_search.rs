//! Reads what `npm search --json` printed. It keeps nothing about who published a package.

use census_model::{frame::SourceFormat, json::Json};
use serde_json::json;

use super::{Contents, item};
use crate::repository::github_name;

/// npm gives no more results for one search.
pub const SEARCH_LIMIT: usize = 250;

#[derive(Debug, thiserror::Error)]
#[error("npm printed no list")]
pub struct NoSearchResults;

pub(super) fn read(text: &str) -> Result<Contents<'_>, NoSearchResults> {
    let results = Json::parse(text).map_err(|_| NoSearchResults)?;
    if !results.is_array() {
        return Err(NoSearchResults);
    }
    let items = results.items().zip(1..).map(|(package, number)| item(format!("row {number}"), &row_of(package)));
    Ok(Contents {
        format: SourceFormat::NpmSearch,
        is_cut_short: results.items().count() >= SEARCH_LIMIT,
        items: Box::new(items),
    })
}

fn row_of(package: Json<'_>) -> String {
    let row = json!({
        "type": "npm",
        "name": package.string("name"),
        "version": package.string("version"),
        "description": package.string("description"),
        "repository": repository_of(package),
    });
    row.to_string()
}

fn repository_of(package: Json<'_>) -> Option<String> {
    let url = package.get("links")?.string("repository")?;
    Some(format!("https://github.com/{}", github_name(&url)?))
}
