//! The card at the root of a series: it loads each release, and the latest by default.

use census_model::{Kind, layout, text::thousands};

use super::markup::{front_matter, table, text};
use crate::series::{Index, Listed, folder};

pub fn series_card(index: &Index) -> String {
    const TITLE: &str = "MCP census";
    let table_of = |listed: &Listed| format!("{}{}{}", folder(&listed.id), listed.rows_under, layout::RESULTS_TABLE);
    let standing = || index.releases.iter().rev().filter(|listed| !listed.is_withdrawn());
    let newest = Kind::ALL.iter().filter_map(|kind| standing().find(|listed| listed.kind == *kind));
    let name = |listed: &Listed| {
        if listed.kind == Kind::Remote { "latest".to_owned() } else { format!("latest-{}", listed.kind) }
    };
    let latest: Vec<_> = newest.map(|listed| (name(listed), table_of(listed))).collect();
    let each = standing().map(|listed| (listed.id.to_string(), table_of(listed)));
    let each: Vec<_> = each.filter(|(name, _)| latest.iter().all(|(taken, _)| taken != name)).collect();
    let rows = index.releases.iter().rev().filter_map(|listed| {
        let newest = listed.records.last()?;
        let folder = folder(&listed.id);
        let scope = newest.scope.map(|scope| format!(", **{scope}**")).unwrap_or_default();
        Some([
            format!(
                "[{}]({folder}README.md){}",
                text(&listed.id.to_string()),
                if listed.lab_data { " (lab data)" } else { "" }
            ),
            listed.kind.to_string(),
            listed.started.map(|started| started.date()).unwrap_or_default(),
            format!("`{}`", listed.read_state),
            if matches!(listed.kind, Kind::Remote | Kind::Spaces) {
                thousands(listed.responded)
            } else {
                "-".to_owned()
            },
            thousands(listed.attempted),
            thousands(listed.planned.saturating_sub(listed.attempted)),
            format!("[{}]({folder}{}){scope}", newest.version, newest.version.record_path()),
        ])
    });
    format!(
        "{}# {TITLE}\n\nWhat listed Model Context Protocol servers answered, as dated releases signed by {}. Each \
         release is a config, and `latest` is the newest remote census. Kinds are never added together. A release's own card shows it as first published; the \
         record in this table is the one that stands.\n\n{}\
         ## How to verify\n\nDownload a folder under `releases/` and run `mcp-census verify FOLDER --online`. That \
         also reads the signed `index.json` here, and so tells you if your copy has been corrected. Each release's \
         `VERIFY.md` has the steps.\n",
        front_matter(TITLE, &[latest, each].concat()),
        text(&index.did),
        table("release|kind|date|read state|responded:|attempted:|not attempted:|record", rows),
    )
}
