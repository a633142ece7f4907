//! The card at the root of a series. It lists every release, and lets a data hub load each, the latest by default.

use census_kinds::AnyKind;
use census_model::{
    row::State,
    text::{one_line, thousands},
};
use census_tables::Table;

use super::markdown::{
    DatasetConfig,
    Heading::{Number, Text},
    code, front_matter, table, text,
};
use crate::series::{Index, Listed, folder};

const TITLE: &str = "MCP census";

pub fn series_card(index: &Index) -> String {
    let headings = [
        Text("release"),
        Text("kind"),
        Text("date"),
        Text("read state"),
        Number("responded"),
        Number("attempted"),
        Number("not attempted"),
        Text("record"),
    ];
    let releases = table(headings, index.releases.iter().rev().filter_map(row));
    let rechecks = rechecks(index);
    let front_matter = front_matter(TITLE, &configs(index));
    let did = text(&index.did);
    format!(
        "{front_matter}# {TITLE}\n\nWhat listed Model Context Protocol servers answered, as dated releases signed by \
         {did}. Each release is a config, and `latest` is the newest remote census, with its other tables as \
         `latest-tools` and so on. Kinds are never added together. \
         A release's own card shows it as first published; the record in this table is the one that stands.\n\n\
         {releases}{rechecks}\
         ## How to verify\n\nDownload a folder under `releases/` and run `mcp-census verify FOLDER --online`. That \
         also reads the signed `index.json` here, and so tells you if your copy has been corrected. Each release's \
         `VERIFY.md` has the steps.\n"
    )
}

fn rechecks(index: &Index) -> String {
    let mut rows = Vec::new();
    for listed in index.releases.iter().rev() {
        for recheck in &listed.rechecks {
            let name = recheck.publisher.as_ref().map(|name| format!("{}, ", one_line(name, 100))).unwrap_or_default();
            let date = recheck.started.map(|started| started.date()).unwrap_or_default();
            rows.push([
                text(&listed.id.to_string()),
                text(&format!("{name}{}", one_line(&recheck.did, 150))),
                format!("[{date}]({}README.md)", recheck.folder()),
                thousands(recheck.agree),
                thousands(recheck.compared),
            ]);
        }
    }
    if rows.is_empty() {
        return String::new();
    }
    let table = table([Text("release"), Text("rechecked by"), Text("date"), Number("agree"), Number("of")], rows);
    format!(
        "## Rechecks by others\n\nEach asked a random sample of a release's endpoints again, and signed what it saw. The publisher chooses which to list. `mcp-census compare` counts the agreement again.\n\n{table}"
    )
}

/// The latest release of each kind, and then every release by its id. A withdrawn one cannot be loaded.
fn configs(index: &Index) -> Vec<DatasetConfig> {
    let newest_first: Vec<_> = index.releases.iter().rev().filter(|listed| !listed.is_withdrawn()).collect();
    let mut configs = Vec::new();
    for kind in census_kinds::ALL {
        if let Some(latest) = newest_first.iter().find(|listed| listed.kind == *kind) {
            let name = if *kind == AnyKind::default() { "latest".to_owned() } else { format!("latest-{kind}") };
            configs.push(config(name.clone(), latest, Table::Results(*kind)));
            for table in Table::of_evidence(*kind) {
                if latest.tables.iter().any(|published| published == table.name()) {
                    configs.push(config(format!("{name}-{}", table.name()), latest, table));
                }
            }
        }
    }
    let latest_count = configs.len();
    for listed in newest_first {
        let name = listed.id.to_string();
        // A release may itself have an id such as `latest`.
        if configs[..latest_count].iter().all(|latest| latest.name != name) {
            configs.push(config(name, listed, Table::Results(listed.kind)));
        }
    }
    configs
}

fn config(name: String, listed: &Listed, table: Table) -> DatasetConfig {
    DatasetConfig { name, parquet: format!("{}{}{}", folder(&listed.id), listed.rows_under, table.parquet_file()) }
}

fn row(listed: &Listed) -> Option<[String; 8]> {
    let newest = listed.records.last()?;
    let folder = folder(&listed.id);
    let lab_mark = if listed.lab_data { " (lab data)" } else { "" };
    let scope = newest.scope.map(|scope| format!(", **{scope}**")).unwrap_or_default();
    let can_respond = listed.kind.states().iter().any(|state| state.is(State::Responded));
    Some([
        format!("[{}]({folder}README.md){lab_mark}", text(&listed.id.to_string())),
        listed.kind.to_string(),
        listed.started.map(|started| started.date()).unwrap_or_default(),
        code(listed.read_state),
        if can_respond { thousands(listed.responded) } else { "-".to_owned() },
        thousands(listed.attempted),
        thousands(listed.planned.saturating_sub(listed.attempted)),
        format!("[{}]({folder}{}){scope}", newest.version, newest.version.record_path()),
    ])
}
