//! A badge for every server, at a URL that does not change.
//!
//! A server has a file of its own where the limit on files allows. All are also in 256 shared files, where the fragment of
//! the URL picks one. Image proxies, such as GitHub's, drop that.

use census_kinds::Tone;
use census_model::files;
use maud::{Markup, html};

use crate::{
    api::{Summary, shard_of},
    content::Site,
    output::Output,
};

pub(crate) const WIDTH: usize = 280;
/// The left part, which names the census.
const LABEL_WIDTH: usize = 84;
const MESSAGE_CENTRE: usize = (LABEL_WIDTH + WIDTH) / 2;

pub(crate) fn own_path(key: &str) -> String {
    format!("badges/{key}.svg")
}

pub(crate) fn shared_path(server: &Summary) -> String {
    format!("badges/{}.svg#s{}", shard_of(&server.key), server.key)
}

pub(crate) fn text(server: &Summary) -> String {
    let mut text = server.standing.label.clone();
    if let Some(score) = server.score {
        text += &format!(" · {score}");
    }
    if server.self_described_hostile {
        text += " · hostile";
    }
    text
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
    for (shard, servers) in site.shards() {
        let messages = html! {
            style { "g{display:none}g:target{display:inline}" }
            // This shows where an image proxy has dropped the fragment.
            text x=(MESSAGE_CENTRE) y="14" { "see the directory" }
            @for server in servers.values() { (message(&server.summary)) }
        };
        output.write(&format!("badges/{shard}.svg"), svg(site.index.lab_data, messages))?;
    }
    for server in site.servers() {
        if let Some(path) = &server.badge {
            output.write(path, own(&server.summary, site.index.lab_data))?;
        }
    }
    Ok(())
}

pub(crate) fn own(server: &Summary, is_lab_data: bool) -> String {
    svg(is_lab_data, message(server))
}

fn svg(is_lab_data: bool, messages: Markup) -> String {
    let svg = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(WIDTH) height="20" font-family="Verdana, sans-serif"
            font-size="11" fill="#fff" text-anchor="middle" {
            rect width=(WIDTH) height="20" rx="3" fill="#30363d" {}
            text x=(LABEL_WIDTH / 2) y="14" { @if is_lab_data { "MCP lab" } @else { "MCP census" } }
            (messages)
        }
    };
    svg.into_string()
}

/// The right part of one server's badge.
fn message(server: &Summary) -> Markup {
    html! {
        g id={ "s" (server.key) } {
            rect x=(LABEL_WIDTH) width=(WIDTH - LABEL_WIDTH) height="20" rx="3" fill=(colour(server.standing.tone)) {}
            text x=(MESSAGE_CENTRE) y="14" { (text(server)) }
        }
    }
}
