//! One request to a provider, with the faults that every list and look-up shares.

use std::str::FromStr;

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use url::form_urlencoded;

use super::{Holdings, ProviderFault};
use crate::wire::request::Seen;

pub(super) struct Ask<'a> {
    pub seen: &'a Seen,
    pub fault: Option<ProviderFault>,
    pub holdings: &'a Holdings,
    pub origin: &'a str,
    pub foreign_origin: &'a str,
}

impl Ask<'_> {
    pub fn suffers(&self, fault: ProviderFault) -> bool {
        self.fault == Some(fault)
    }

    /// The parts of the path, still encoded.
    pub fn segments(&self) -> Vec<&str> {
        self.seen.path().split('/').skip(1).collect()
    }

    fn parameters(&self) -> form_urlencoded::Parse<'_> {
        form_urlencoded::parse(self.seen.query().unwrap_or_default().as_bytes())
    }

    pub fn all(&self, name: &str) -> Vec<String> {
        self.parameters().filter(|(key, _)| key == name).map(|(_, value)| value.into_owned()).collect()
    }

    pub fn get(&self, name: &str) -> Option<String> {
        self.all(name).pop()
    }

    /// `default` if the parameter is absent, and `None` if it is malformed.
    pub fn number<T: FromStr>(&self, name: &str, default: T) -> Option<T> {
        self.get(name).map_or(Some(default), |text| text.parse().ok())
    }

    /// This request's path and query, with one parameter replaced.
    pub fn target_with(&self, name: &str, value: &str) -> String {
        let mut query = form_urlencoded::Serializer::new(String::new());
        query.extend_pairs(self.parameters().filter(|(key, _)| key != name)).append_pair(name, value);
        format!("{}?{}", self.seen.path(), query.finish())
    }

    /// Up to `size` rows from `start`, as the fault leaves them.
    pub fn page(&self, rows: &[&Value], start: usize, size: usize) -> Vec<Value> {
        let start = if self.suffers(ProviderFault::RepeatedPage) { 0 } else { start };
        let size = if self.suffers(ProviderFault::EmptyPage) { 0 } else { size };
        rows.iter().skip(start).take(size).map(|&row| self.row(row.clone())).collect()
    }

    pub fn row(&self, row: Value) -> Value {
        if self.suffers(ProviderFault::UnknownShape) { json!({"unexpected": true}) } else { row }
    }

    pub fn total(&self, rows: usize) -> usize {
        match self.fault {
            Some(ProviderFault::InflatedTotal) => 2 * rows + 1,
            Some(ProviderFault::EmptyPage) => rows.max(1),
            _ => rows,
        }
    }
}

pub(super) fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// Whether a list in `row` holds `item`. A row without the list passes, so that malformed rows reach the client.
pub(super) fn lists(row: &Value, field: &str, item: &str) -> bool {
    row[field].as_array().is_none_or(|items| items.iter().any(|listed| listed == item))
}

/// The time `seconds` from now, as rate-limit headers state it.
pub(super) fn epoch_in(seconds: i64) -> String {
    (jiff::Timestamp::now().as_second() + seconds).to_string()
}
