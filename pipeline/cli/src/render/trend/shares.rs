//! The table of shares that each part of a trend uses.

use std::{collections::BTreeMap, fmt::Display};

use census_model::text::thousands;
use census_trend::share::Shares;

use crate::render::table;

/// One measure, weighted in three ways.
pub struct ShareRow<'a> {
    pub label: String,
    /// What the shares are of, such as "3 of 8".
    pub urls: String,
    pub shares: &'a Shares,
}

impl<'a> ShareRow<'a> {
    pub fn new(label: impl Display, shares: &'a Shares) -> Self {
        let urls = format!("{} of {}", thousands(shares.per_url.count), thousands(shares.per_url.of));
        Self { label: label.to_string(), urls, shares }
    }
}

/// A row for each share that is not zero, labelled with `prefix` and its key.
pub fn nonzero_rows<'a>(prefix: &str, all: &'a BTreeMap<impl Display, Shares>) -> Vec<ShareRow<'a>> {
    let nonzero = all.iter().filter(|(_, shares)| shares.per_url.count > 0);
    nonzero.map(|(key, shares)| ShareRow::new(format!("{prefix}{key}"), shares)).collect()
}

pub fn share_table(rows: Vec<ShareRow<'_>>) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let mut cells = vec![["", "URLs", "per URL", "per name", "per operator"].map(String::from)];
    for ShareRow { label, urls, shares } in rows {
        cells.push([
            label,
            urls,
            shares.per_url.in_words(),
            shares.per_name.in_words(),
            shares.per_operator.in_words(),
        ]);
    }
    table(cells)
}
