//! The registry's rules for filtering, ordering and paging.

use jiff::Timestamp;
use serde_json::{Value, json};
use url::form_urlencoded;

use super::OFFICIAL_META;

const DEFAULT_LIMIT: usize = 30;
const MAX_LIMIT: usize = 100;
const MIN_SEARCH_CHARS: usize = 3;

/// Why a query is refused.
#[derive(Debug, thiserror::Error)]
pub(super) enum QueryError {
    #[error("limit must be from 1 to 100")]
    Limit,
    #[error("search needs three characters")]
    ShortSearch,
    #[error("updated_since must be an RFC 3339 time")]
    UpdatedSince,
    #[error("include_deleted must be true or false")]
    IncludeDeleted,
    #[error("updated_since always includes deleted rows")]
    UpdatesWithoutDeleted,
}

impl QueryError {
    pub fn status(&self) -> u16 {
        match self {
            Self::Limit | Self::ShortSearch | Self::IncludeDeleted => 422,
            Self::UpdatedSince | Self::UpdatesWithoutDeleted => 400,
        }
    }
}

pub(super) struct Query {
    limit: usize,
    cursor: Option<String>,
    version: Option<String>,
    search: Option<String>,
    updated_since: Option<Timestamp>,
    include_deleted: bool,
}

impl Query {
    /// Reads a query string. Unknown parameters are ignored.
    pub fn parse(text: &str) -> Result<Query, QueryError> {
        let limit = match parameter(text, "limit") {
            Some(limit) => limit.parse().map_err(|_| QueryError::Limit)?,
            None => DEFAULT_LIMIT,
        };
        if !(1..=MAX_LIMIT).contains(&limit) {
            return Err(QueryError::Limit);
        }
        let search = parameter(text, "search").map(|search| search.to_lowercase());
        if search.as_ref().is_some_and(|search| search.chars().count() < MIN_SEARCH_CHARS) {
            return Err(QueryError::ShortSearch);
        }
        let updated_since = match parameter(text, "updated_since") {
            Some(time) => Some(time.parse().map_err(|_| QueryError::UpdatedSince)?),
            None => None,
        };
        let include_deleted: bool = match parameter(text, "include_deleted") {
            Some(flag) => flag.parse().map_err(|_| QueryError::IncludeDeleted)?,
            None => updated_since.is_some(),
        };
        if updated_since.is_some() && !include_deleted {
            return Err(QueryError::UpdatesWithoutDeleted);
        }
        let cursor = parameter(text, "cursor");
        let version = parameter(text, "version");
        Ok(Query { limit, cursor, version, search, updated_since, include_deleted })
    }

    /// A cursor that leads to the page this query asks for. `:` comes before every name.
    pub fn own_cursor(&self) -> String {
        self.cursor.clone().unwrap_or_else(|| ":".to_owned())
    }

    fn matches(&self, row: &Row) -> bool {
        let version_fits = match self.version.as_deref() {
            None => true,
            Some("latest") => row.is_latest,
            Some(version) => row.version == version,
        };
        version_fits
            && (self.include_deleted || !row.is_deleted)
            && self.search.as_ref().is_none_or(|search| row.name.to_lowercase().contains(search))
            && self.updated_since.is_none_or(|since| row.updated_at.is_some_and(|updated| updated > since))
    }

    /// Whether the row belongs to an earlier page than the cursor asks for.
    fn has_passed(&self, row: &Row) -> bool {
        let Some(cursor) = self.cursor.as_deref() else { return false };
        match cursor.split_once(':') {
            Some(key) => row.key() <= key,
            // The real API takes a malformed cursor for a name, and so skips rows without complaint.
            None => row.name.as_str() <= cursor,
        }
    }
}

/// The first value of a parameter that is not empty.
fn parameter(query: &str, name: &str) -> Option<String> {
    let (_, value) = form_urlencoded::parse(query.as_bytes()).find(|(key, value)| key == name && !value.is_empty())?;
    Some(value.into_owned())
}

/// A row's text, with the facts that filters and cursors look at.
struct Row {
    name: String,
    version: String,
    is_latest: bool,
    is_deleted: bool,
    updated_at: Option<Timestamp>,
    json: String,
}

impl Row {
    fn new(row: &Value) -> Row {
        let text = |spellings: &[&str]| field(row, spellings).and_then(Value::as_str).unwrap_or_default();
        Row {
            name: text(&["name"]).to_owned(),
            version: text(&["version"]).to_owned(),
            is_latest: field(row, &["isLatest", "is_latest"]).and_then(Value::as_bool).unwrap_or(true),
            is_deleted: text(&["status"]) == "deleted",
            updated_at: text(&["updatedAt", "updated_at"]).parse().ok(),
            json: row.to_string(),
        }
    }

    /// What rows are sorted by. Versions compare as text.
    fn key(&self) -> (&str, &str) {
        (&self.name, &self.version)
    }
}

/// Each generation of the API kept the same facts in another place, under another spelling.
fn field<'a>(row: &'a Value, spellings: &[&str]) -> Option<&'a Value> {
    let places = [&row["_meta"][OFFICIAL_META], &row["server"], row, &row["version_detail"], &row["_meta"]];
    for place in places {
        for name in spellings {
            if let Some(value) = place.get(name) {
                return Some(value);
            }
        }
    }
    None
}

/// Every row, sorted by its key.
pub(super) struct Table(Vec<Row>);

pub(super) struct Page<'a> {
    /// Its position in a walk with these filters and this limit, from 1.
    pub number: usize,
    pub rows: Vec<&'a str>,
    /// The cursor that would follow these rows, even if no page does.
    pub last_key: Option<String>,
    pub next_cursor: Option<String>,
}

impl Table {
    pub fn new(rows: &[Value]) -> Table {
        let mut rows: Vec<_> = rows.iter().map(Row::new).collect();
        rows.sort_by(|a, b| a.key().cmp(&b.key()));
        Table(rows)
    }

    /// Every version of one server, as a first page with no cursor.
    pub fn versions(&self, name: &str, query: &Query) -> Option<Page<'_>> {
        let mut rows = Vec::new();
        for row in &self.0 {
            if row.name == name && (query.include_deleted || !row.is_deleted) {
                rows.push(row.json.as_str());
            }
        }
        if rows.is_empty() {
            return None;
        }
        Some(Page { number: 1, rows, last_key: None, next_cursor: None })
    }

    pub fn page(&self, query: &Query) -> Page<'_> {
        let start = self.0.partition_point(|row| query.has_passed(row));
        let (behind, ahead) = self.0.split_at(start);
        let rows_behind = behind.iter().filter(|row| query.matches(row)).count();
        let rows: Vec<_> = ahead.iter().filter(|row| query.matches(row)).take(query.limit).collect();
        let last_key = rows.last().map(|row| format!("{}:{}", row.name, row.version));
        // A full page has a cursor even if it is the last, so a walk can end on an empty page.
        let next_cursor = if rows.len() == query.limit { last_key.clone() } else { None };
        Page {
            number: rows_behind.div_ceil(query.limit) + 1,
            rows: rows.iter().map(|row| row.json.as_str()).collect(),
            last_key,
            next_cursor,
        }
    }
}

impl Page<'_> {
    pub fn to_json(&self) -> String {
        let metadata = match &self.next_cursor {
            Some(cursor) => json!({"nextCursor": cursor, "count": self.rows.len()}),
            None => json!({"count": self.rows.len()}),
        };
        format!(r#"{{"servers":[{}],"metadata":{metadata}}}"#, self.rows.join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Four listed rows in three shapes, out of order, and a deleted one.
    fn table() -> Table {
        let meta = |facts: Value| json!({"io.modelcontextprotocol.registry/official": facts});
        Table::new(&[
            json!({"name": "x/c", "version_detail": {"version": "1", "is_latest": true}}),
            json!({"server": {"name": "x/a", "version": "9"}, "_meta": meta(json!({"isLatest": false}))}),
            json!({"server": {"name": "x/a", "version": "10+b"}, "_meta": meta(json!({"isLatest": true}))}),
            json!({"name": "x/b", "version": "1", "_meta": meta(json!({"is_latest": false}))}),
            json!({"name": "x/d", "version": "1", "status": "deleted", "updated_at": "2026-02-01T00:00:00.5Z"}),
        ])
    }

    /// The page's number, how many rows it has, and its cursor.
    fn page_for(query: &str) -> (usize, usize, Option<String>) {
        let table = table();
        let page = table.page(&Query::parse(query).unwrap());
        (page.number, page.rows.len(), page.next_cursor)
    }

    fn row_count(query: &str) -> usize {
        table().page(&Query::parse(query).unwrap()).rows.len()
    }

    #[test]
    fn versions_sort_as_text_and_the_cursor_names_the_last_row() {
        assert_eq!(page_for("limit=1"), (1, 1, Some("x/a:10+b".into())));
        assert_eq!(page_for("limit=1&cursor=x%2Fa%3A10%2Bb"), (2, 1, Some("x/a:9".into())));
    }

    #[test]
    fn only_a_full_page_has_a_cursor() {
        assert_eq!(page_for("limit=5"), (1, 4, None));
        assert_eq!(page_for("limit=4"), (1, 4, Some("x/c:1".into())));
        let last = table().page(&Query::parse("limit=4&cursor=x/c:1").unwrap()).to_json();
        assert_eq!(last, r#"{"servers":[],"metadata":{"count":0}}"#);
    }

    #[test]
    fn filters_read_every_shape() {
        assert_eq!(row_count("version=latest"), 2);
        assert_eq!(row_count("verison=latest"), 4);
        assert_eq!(row_count("search=X/A"), 2);
        assert_eq!(row_count("include_deleted=true"), 5);
        assert_eq!(row_count("updated_since=2026-02-01T00:00:00Z"), 1);
    }

    #[test]
    fn a_malformed_cursor_skips_rows() {
        assert_eq!(row_count("cursor=x/a"), 2);
    }

    #[test]
    fn bad_parameters_are_refused_and_not_clamped() {
        let status = |query| Query::parse(query).err().map(|error| error.status());
        for query in ["limit=0", "limit=101", "limit=many", "search=ab"] {
            assert_eq!(status(query), Some(422), "{query}");
        }
        assert_eq!(status("updated_since=yesterday"), Some(400));
        assert_eq!(status("limit=100"), None);
    }
}
