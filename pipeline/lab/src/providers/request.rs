//! One request to a provider, with the faults that every list and look-up shares.

use std::str::FromStr;

use serde_json::{Value, json};
use url::form_urlencoded;

use super::{Holdings, ProviderFault};
use crate::wire::{
    reply::{HTML, Reply},
    request::Seen,
};

pub(super) struct ApiRequest<'a> {
    pub seen: &'a Seen,
    /// The fault that applies to this request.
    pub fault: Option<ProviderFault>,
    pub holdings: &'a Holdings,
    /// The provider's own origin, for links.
    pub origin: &'a str,
    /// Another provider's origin, for [`ProviderFault::ForeignNextLink`].
    pub foreign_origin: &'a str,
}

impl ApiRequest<'_> {
    pub fn has_fault(&self, fault: ProviderFault) -> bool {
        self.fault == Some(fault)
    }

    /// Every value of a query parameter.
    pub fn parameters(&self, name: &str) -> Vec<String> {
        self.seen.query_pairs().filter(|(key, _)| key == name).map(|(_, value)| value.into_owned()).collect()
    }

    /// The last value of a query parameter.
    pub fn parameter(&self, name: &str) -> Option<String> {
        self.parameters(name).pop()
    }

    /// `default` if the parameter is absent, and `None` if it is malformed.
    pub fn number<T: FromStr>(&self, name: &str, default: T) -> Option<T> {
        match self.parameter(name) {
            Some(text) => text.parse().ok(),
            None => Some(default),
        }
    }

    /// This request's path and query, with one parameter replaced.
    pub fn target_with(&self, name: &str, value: &str) -> String {
        let mut query = form_urlencoded::Serializer::new(String::new());
        query.extend_pairs(self.seen.query_pairs().filter(|(key, _)| key != name));
        query.append_pair(name, value);
        format!("{}?{}", self.seen.path(), query.finish())
    }

    /// Up to `size` rows from `start`, as the fault leaves them.
    pub fn page(&self, rows: &[&Value], start: usize, size: usize) -> Vec<Value> {
        let start = if self.has_fault(ProviderFault::RepeatedPage) { 0 } else { start };
        let size = if self.has_fault(ProviderFault::EmptyPage) { 0 } else { size };
        rows.iter().skip(start).take(size).map(|&row| self.row(row.clone())).collect()
    }

    /// One row, as the fault leaves it.
    pub fn row(&self, row: Value) -> Value {
        if self.has_fault(ProviderFault::UnknownShape) { json!({"unexpected": true}) } else { row }
    }

    /// The total that a list of `rows` rows claims, as the fault leaves it.
    pub fn total(&self, rows: usize) -> usize {
        match self.fault {
            Some(ProviderFault::InflatedTotal) => 2 * rows + 1,
            Some(ProviderFault::EmptyPage) => rows.max(1),
            _ => rows,
        }
    }
}

/// Whether a list in `row` holds `item`. A row without the list passes, so that malformed rows reach the client.
pub(super) fn list_contains(row: &Value, field: &str, item: &str) -> bool {
    row[field].as_array().is_none_or(|items| items.iter().any(|listed| listed == item))
}

/// Whether any of the row's `fields` holds `word`, in any case.
pub(super) fn mentions(row: &Value, fields: &[&str], word: &str) -> bool {
    let word = word.to_lowercase();
    let mut texts = fields.iter().filter_map(|field| row[field].as_str());
    texts.any(|text| text.to_lowercase().contains(&word))
}

/// The time `seconds` from now, as rate-limit headers state it.
pub(super) fn epoch_seconds_in(seconds: i64) -> String {
    (jiff::Timestamp::now().as_second() + seconds).to_string()
}

pub(super) fn firewall() -> Reply {
    Reply::new(403, HTML, "<html><h1>Access denied</h1></html>")
}
