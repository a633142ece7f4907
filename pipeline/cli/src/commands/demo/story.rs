//! What the demo tells. Every finding in it is read from the releases, by way of their site.

use std::path::Path;

use census_kinds::{AnyKind, remote::Remote};
use census_site::api::{Changes, Index};

use crate::render::table;

pub fn censuses(index: &Index) -> String {
    let weekly = index.releases.iter().rev().filter(|release| release.kind == AnyKind::of(&Remote));
    let others = index.populations.iter().filter(|population| population.kind != AnyKind::of(&Remote));
    format!(
        "A census in each week, signed and with what every server said:\n{}\nAnd one of each other kind:\n{}",
        table(weekly.map(|release| [release.cite.date.clone(), release.headline.clone()])),
        table(others.map(|population| [population.kind.to_string(), population.headline.clone()]))
    )
}

/// Oldest first.
pub fn findings(index: &Index, changes: &Changes) -> String {
    let mut text = "What they found:\n".to_owned();
    for release in index.releases.iter().rev() {
        for event in changes.events.iter().filter(|event| event.release == release.cite.release) {
            text += &format!(
                "  {}  {}: {}\n{:14}{}\n",
                release.cite.date,
                event.name,
                event.happened.meaning(),
                "",
                event.detail
            );
        }
    }
    for release in &index.releases {
        for corrected in &release.corrections {
            let date = release.cite.corrected.as_deref().unwrap_or_default();
            text += &format!(
                "\nThe release of {} was corrected on {date}, by a further signed record:\n  {} {}\n",
                release.cite.date, corrected.correction.what_was_wrong, corrected.correction.what_is_right
            );
        }
    }
    text
}

pub fn next_steps(dir: &Path, dead_server: &str) -> String {
    let dir = dir.display();
    format!(
        "Try next:
  # Read it as a site, search it, and check it in your browser.
  mcp-census serve {dir}/site
  # See how a team's own servers stand. This asks none of them.
  mcp-census audit {dir}/mcp.json --lock {dir}/mcp.lock.json --release {dir}/release
  # See why a server is marked broken: what was sent, and what came back.
  mcp-census show {dir}/release {dead_server}
"
    )
}
