//! Each table's columns, and how each is read from a row.

pub use census_model::sibling::FieldType as ColumnType;
use census_model::{
    Timestamp,
    row::{NotAttempted, Row, RuleId},
};
use polars_core::prelude::{
    BooleanChunked, Int64Chunked, IntoColumn as _, ListBuilderTrait as _, ListStringChunkedBuilder,
    NewChunkedArray as _, StringChunked, TimeUnit, TimeZone,
};

/// A column's name, and how it is read from a row.
pub enum Column<R> {
    Text(&'static str, fn(&R) -> Option<String>),
    Integer(&'static str, fn(&R) -> Option<i64>),
    Flag(&'static str, fn(&R) -> bool),
    Time(&'static str, fn(&R) -> Timestamp),
    TextList(&'static str, fn(&R) -> Vec<&str>),
}

impl<R> Column<R> {
    pub fn describe(&self) -> (&'static str, ColumnType) {
        match self {
            Self::Text(name, _) => (name, ColumnType::Text),
            Self::Integer(name, _) => (name, ColumnType::Integer),
            Self::Flag(name, _) => (name, ColumnType::Flag),
            Self::Time(name, _) => (name, ColumnType::Time),
            Self::TextList(name, _) => (name, ColumnType::TextList),
        }
    }

    pub(crate) fn of(&self, rows: &[R]) -> polars_core::prelude::Column {
        let name = self.describe().0;
        let rows = rows.iter();
        match self {
            Self::Text(_, get) => texts(name, rows.map(get)),
            Self::Integer(_, get) => integers(name, rows.map(get)),
            Self::Flag(_, get) => BooleanChunked::from_iter_values(name.into(), rows.map(get)).into_column(),
            Self::Time(_, get) => times(name, rows.map(get).map(Some)),
            Self::TextList(_, get) => lists(name, rows.map(get)),
        }
    }
}

type Built = polars_core::prelude::Column;

pub(crate) fn texts(name: &str, values: impl Iterator<Item = Option<String>>) -> Built {
    StringChunked::from_iter_options(name.into(), values).into_column()
}

pub(crate) fn integers(name: &str, values: impl Iterator<Item = Option<i64>>) -> Built {
    Int64Chunked::from_iter_options(name.into(), values).into_column()
}

pub(crate) fn times(name: &str, values: impl Iterator<Item = Option<Timestamp>>) -> Built {
    let millis = Int64Chunked::from_iter_options(name.into(), values.map(|time| time.map(Timestamp::millis)));
    millis.into_datetime(TimeUnit::Milliseconds, Some(TimeZone::UTC)).into_column()
}

pub(crate) fn lists<'a>(name: &str, values: impl ExactSizeIterator<Item = Vec<&'a str>>) -> Built {
    let mut lists = ListStringChunkedBuilder::new(name.into(), values.len(), values.len());
    values.for_each(|list| lists.append_values_iter(list.into_iter()));
    lists.finish().into_column()
}

fn text(value: impl ToString) -> Option<String> {
    Some(value.to_string())
}

fn rules(ids: Option<&Vec<RuleId>>) -> Vec<&str> {
    ids.into_iter().flatten().map(AsRef::as_ref).collect()
}

const COHORT: &str = "cohort";
const RULES: [&str; 3] = ["rules_passed", "rules_failed", "rules_not_checked"];

/// The columns that a table has only if its rows do.
#[derive(Debug, Clone, Copy, Default)]
pub struct Extras {
    pub cohort: bool,
    pub rules: bool,
}

impl Extras {
    pub const ALL: Self = Self { cohort: true, rules: true };

    pub(crate) fn admit(self, column: &str) -> bool {
        (self.cohort || column != COHORT) && (self.rules || !RULES.contains(&column))
    }
}

pub(crate) const RESULTS: &[Column<Row>] = &[
    Column::Integer("rank", |row| Some(row.rank.into())),
    Column::Text("ranked_by", |row| text(row.ranked_by)),
    Column::Text("endpoint", |row| text(&row.endpoint)),
    Column::Text("host", |row| text(&row.host)),
    Column::Text("operator", |row| text(&row.operator)),
    Column::Flag("had_query", |row| row.had_query),
    Column::Text("state", |row| text(row.state)),
    Column::Text("reason", |row| text(row.reason?)),
    Column::Integer("http_status", |row| row.http_status.map(i64::from)),
    Column::Text("reachable", |row| text(row.reachable)),
    Column::Text("negotiated", |row| text(row.negotiated)),
    Column::Text("auth", |row| text(row.auth)),
    Column::Text("contract_read", |row| text(row.contract_read)),
    Column::Text("transport", |row| text(row.transport?)),
    Column::Text("era", |row| text(row.era?)),
    Column::TextList("protocol_versions_offered", |row| {
        row.protocol_versions_offered.iter().map(String::as_str).collect()
    }),
    Column::Text("protocol_version_requested", |row| row.protocol_version_requested.clone()),
    Column::Text("protocol_version", |row| row.protocol_version.clone()),
    Column::Text("tools_list_status", |row| text(row.tools_list_status?)),
    Column::Flag("tools_complete", |row| row.tools_complete),
    Column::Integer("n_tools", |row| row.n_tools.map(i64::from)),
    Column::Text("tool_names_sha256", |row| text(row.tool_names_sha256?)),
    Column::Integer("tool_tokens", |row| row.tool_tokens.map(i64::from)),
    Column::Text("contract_sha256", |row| text(row.contract.contract_sha256?)),
    Column::Text("input_schemas_sha256", |row| text(row.contract.input_schemas_sha256?)),
    Column::Text("output_schemas_sha256", |row| text(row.contract.output_schemas_sha256?)),
    Column::Text("descriptions_sha256", |row| text(row.contract.descriptions_sha256?)),
    Column::Text("annotations_sha256", |row| text(row.contract.annotations_sha256?)),
    Column::TextList("quirks", |row| row.quirks.iter().map(|quirk| quirk.as_str()).collect()),
    Column::Integer("handshake_ms", |row| row.handshake_ms.map(i64::from)),
    Column::Time("started", |row| row.started),
    Column::Time("finished", |row| row.finished),
    Column::Text(COHORT, |row| text(row.cohort?)),
    Column::TextList(RULES[0], |row| rules(row.rules_passed.as_ref())),
    Column::TextList(RULES[1], |row| rules(row.rules_failed.as_ref())),
    Column::TextList(RULES[2], |row| rules(row.rules_not_checked.as_ref())),
];

pub(crate) const NOT_ATTEMPTED: &[Column<NotAttempted>] = &[
    Column::Integer("rank", |row| Some(row.rank.into())),
    Column::Text("endpoint", |row| text(&row.endpoint)),
    Column::Text("host", |row| text(&row.host)),
    Column::Text("reason", |row| text(row.reason)),
    Column::Text(COHORT, |row| text(row.cohort?)),
];
