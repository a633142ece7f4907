//! A badge for every server, at a URL that does not change.
//!
//! A file for each would pass the limit on files. So servers share 256, and the fragment of the URL picks the badge.

use census_kinds::Tone;
use census_model::files;
use maud::html;

use crate::{
    api::{Site, Summary, shard_of},
    output::Output,
};

pub(crate) const WIDTH: usize = 280;
const LEFT: usize = 84;

pub(crate) fn path(server: &Summary) -> String {
    format!("badges/{}.svg#s{}", shard_of(&server.key), server.key)
}

pub(crate) fn words(server: &Summary) -> String {
    let score = server.score.map(|score| format!(" · {score}")).unwrap_or_default();
    format!("{}{score}{}", server.standing.label, if server.self_described_hostile { " · hostile" } else { "" })
}

fn colour(tone: Tone) -> &'static str {
    match tone {
        Tone::Good => "#17663a",
        Tone::Gated => "#835400",
        Tone::Idle => "#33589c",
        Tone::Unknown => "#5a6270",
        Tone::Bad => "#ab2b26",
    }
}

pub(crate) fn write(site: &Site, output: &Output) -> files::Result<()> {
    let label = if site.index.lab_data { "MCP lab" } else { "MCP census" };
    let middle = (LEFT + WIDTH) / 2;
    site.shards().into_iter().try_for_each(|(shard, servers)| {
        let svg = html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(WIDTH) height="20" font-family="Verdana, sans-serif" font-size="11" fill="#fff" text-anchor="middle" {
                style { "g{display:none}g:target{display:inline}" }
                rect width=(WIDTH) height="20" rx="3" fill="#30363d" {}
                text x=(LEFT / 2) y="14" { (label) }
                text x=(middle) y="14" { "see the directory" }
                @for server in servers.values().filter(|server| !server.has_opted_out).map(|server| &server.summary) {
                    g id={ "s" (server.key) } {
                        rect x=(LEFT) width=(WIDTH - LEFT) height="20" rx="3" fill=(colour(server.standing.tone)) {}
                        text x=(middle) y="14" { (words(server)) }
                    }
                }
            }
        };
        output.write(&format!("badges/{shard}.svg"), svg.into_string())
    })
}
