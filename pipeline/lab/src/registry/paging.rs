//! The registry's rules for filtering, ordering and paging.

use jiff::Timestamp;
use serde_json::{Value, json};

pub(super) struct Query {
    limit: usize,
    cursor: Option<String>,
    version: Option<String>,
    search: Option<String>,
    updated_since: Option<Timestamp>,
    include_deleted: bool,
}

impl Query {
    /// Reads a query string, or gives the status and detail of its refusal. Unknown parameters are ignored.
    pub fn parse(text: &str) -> Result<Query, (u16, &'static str)> {
        let get = |name: &str| {
            let mut pairs = url::form_urlencoded::parse(text.as_bytes());
            pairs.find(|(key, value)| key == name && !value.is_empty()).map(|(_, value)| value.into_owned())
        };
        let limit = get("limit").map_or(Some(30), |limit| limit.parse().ok());
        let limit = limit.filter(|limit| (1..=100).contains(limit)).ok_or((422, "limit must be from 1 to 100"))?;
        let search = get("search").map(|search| search.to_lowercase());
        if search.as_ref().is_some_and(|search| search.chars().count() < 3) {
            return Err((422, "search needs three characters"));
        }
        let updated_since = get("updated_since").map(|time| time.parse()).transpose();
        let updated_since = updated_since.map_err(|_| (400, "updated_since must be an RFC 3339 time"))?;
        let include_deleted = get("include_deleted").map(|flag| flag.parse()).transpose();
        let include_deleted = include_deleted.map_err(|_| (422, "include_deleted must be true or false"))?;
        if updated_since.is_some() && include_deleted == Some(false) {
            return Err((400, "updated_since always includes deleted rows"));
        }
        let include_deleted = include_deleted.unwrap_or(updated_since.is_some());
        Ok(Query { limit, cursor: get("cursor"), version: get("version"), search, updated_since, include_deleted })
    }

    /// A cursor that leads to the page this query asks for. `:` comes before every name.
    pub fn own_cursor(&self) -> String {
        self.cursor.clone().unwrap_or_else(|| ":".to_owned())
    }

    fn admits(&self, row: &Row) -> bool {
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

    fn has_passed(&self, row: &Row) -> bool {
        self.cursor.as_deref().is_some_and(|cursor| match cursor.split_once(':') {
            Some(key) => (row.name.as_str(), row.version.as_str()) <= key,
            // The real API takes a malformed cursor for a name, and so skips rows without complaint.
            None => row.name.as_str() <= cursor,
        })
    }
}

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
        // Each generation of the API kept the same facts in another place, under another spelling.
        let official = &row["_meta"]["io.modelcontextprotocol.registry/official"];
        let places = [official, &row["server"], row, &row["version_detail"], &row["_meta"]];
        let field = |names: &[&str]| places.iter().find_map(|place| names.iter().find_map(|name| place.get(name)));
        let text = |names: &[&str]| field(names).and_then(Value::as_str).unwrap_or_default();
        Row {
            name: text(&["name"]).to_owned(),
            version: text(&["version"]).to_owned(),
            is_latest: field(&["isLatest", "is_latest"]).and_then(Value::as_bool).unwrap_or(true),
            is_deleted: text(&["status"]) == "deleted",
            updated_at: text(&["updatedAt", "updated_at"]).parse().ok(),
            json: row.to_string(),
        }
    }
}

pub(super) struct Table(Vec<Row>);

pub(super) struct Page<'a> {
    /// Its position in a walk with these filters and this limit, from 1.
    pub number: usize,
    pub rows: Vec<&'a str>,
    pub last_key: Option<String>,
    pub next_cursor: Option<String>,
}

impl Table {
    pub fn new(rows: &[Value]) -> Table {
        let mut rows: Vec<_> = rows.iter().map(Row::new).collect();
        rows.sort_by(|a, b| (&a.name, &a.version).cmp(&(&b.name, &b.version)));
        Table(rows)
    }

    /// Every version of one server, as a first page with no cursor.
    pub fn versions(&self, name: &str, query: &Query) -> Option<Page<'_>> {
        let rows = self.0.iter().filter(|row| row.name == name && (query.include_deleted || !row.is_deleted));
        let rows: Vec<_> = rows.map(|row| row.json.as_str()).collect();
        (!rows.is_empty()).then_some(Page { number: 1, rows, last_key: None, next_cursor: None })
    }

    pub fn page(&self, query: &Query) -> Page<'_> {
        let (behind, ahead) = self.0.split_at(self.0.partition_point(|row| query.has_passed(row)));
        let rows: Vec<_> = ahead.iter().filter(|row| query.admits(row)).take(query.limit).collect();
        let last_key = rows.last().map(|row| format!("{}:{}", row.name, row.version));
        Page {
            number: behind.iter().filter(|row| query.admits(row)).count().div_ceil(query.limit) + 1,
            next_cursor: last_key.clone().filter(|_| rows.len() == query.limit),
            last_key,
            rows: rows.iter().map(|row| row.json.as_str()).collect(),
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

    fn ask(query: &str) -> (usize, usize, Option<String>) {
        let table = table();
        let page = table.page(&Query::parse(query).unwrap());
        (page.number, page.rows.len(), page.next_cursor)
    }

    #[test]
    fn versions_sort_as_text_and_the_cursor_names_the_last_row() {
        assert_eq!(ask("limit=1"), (1, 1, Some("x/a:10+b".into())));
        assert_eq!(ask("limit=1&cursor=x%2Fa%3A10%2Bb"), (2, 1, Some("x/a:9".into())));
    }

    #[test]
    fn only_a_full_page_has_a_cursor() {
        assert_eq!(ask("limit=5"), (1, 4, None));
        assert_eq!(ask("limit=4"), (1, 4, Some("x/c:1".into())));
        let last = table().page(&Query::parse("limit=4&cursor=x/c:1").unwrap()).to_json();
        assert_eq!(last, r#"{"servers":[],"metadata":{"count":0}}"#);
    }

    #[test]
    fn filters_read_every_shape() {
        assert_eq!(ask("version=latest").1, 2);
        assert_eq!(ask("verison=latest").1, 4);
        assert_eq!(ask("search=X/A").1, 2);
        assert_eq!(ask("include_deleted=true").1, 5);
        assert_eq!(ask("updated_since=2026-02-01T00:00:00Z").1, 1);
    }

    #[test]
    fn a_malformed_cursor_skips_rows() {
        assert_eq!(ask("cursor=x/a").1, 2);
    }

    #[test]
    fn bad_parameters_are_refused_and_not_clamped() {
        let status = |query| Query::parse(query).err().map(|(status, _)| status);
        assert_eq!(["limit=0", "limit=101", "limit=many", "search=ab"].map(status), [Some(422); 4]);
        assert_eq!(status("updated_since=yesterday"), Some(400));
        assert_eq!(status("limit=100"), None);
    }
}
