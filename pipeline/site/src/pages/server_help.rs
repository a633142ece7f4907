//! The end of a server's page: how to cite it, follow it and show its badge, and what its operator can do.

use census_kinds::Ranking;
use maud::{Markup, html};

use super::{parts, server_link};
use crate::{
    api::{Server, shard_path},
    badge,
    content::Site,
};

const ROOT: &str = "../";

pub(super) fn sharing(site: &Site, server: &Server) -> Markup {
    let summary = &server.summary;
    let badge = server.badge.clone().unwrap_or_else(|| badge::shared_path(summary));
    html! {
        h2 { "Cite it, follow it, or show its badge" }
        (parts::copyable(html! {
            "Entry " bdi { (summary.endpoint) } " in: " (parts::citation(site.release(&server.cite.release)))
        }))
        p {
            @if let Some(feed) = &server.feed { a href={ (ROOT) (feed) } { "Its Atom feed" } " has each change. " }
            "This page is also " a href={ (ROOT) (shard_path(&summary.key)) } { "JSON" } ", under the key "
            code { (summary.key) } "."
        }
        p #badge {
            img src={ (ROOT) (badge) } alt={ "MCP census: " (badge::text(summary)) } width=(badge::WIDTH) height="20";
        }
        (parts::copyable(html! {
            "[![MCP census](" (parts::own_url(&badge)) ")](" (parts::own_url(&server_link(&summary.key, true))) ")"
        }))
        @if server.badge.is_none() { p.source { "This site had no room for a badge that works in a README on GitHub." } }
    }
}

pub(super) fn for_its_operator(site: &Site, server: &Server) -> Markup {
    let endpoint = parts::quoted(&server.summary.endpoint);
    let folder = &site.release(&server.cite.release).folder;
    html! {
        h2 { "Is this yours?" }
        @if server.rank.is_some() {
            p {
                strong { "To see why" } ", " a href={ (ROOT) "verify.html" } { "get mcp-census" }
                " and read what the census sent, and what came back:"
            }
            (parts::copyable(html! { "mcp-census show " (parts::own_url(folder)) " " (endpoint) }))
            @if server.kind.asks_mcp_endpoints {
                p { "This asks your server again, and says how to fix what it finds:" }
                (parts::copyable(html! { "mcp-census check " (endpoint) }))
            }
        }
        p {
            strong { "To dispute it or to opt out" } ": " (parts::contact(site)) ". A wrong row gets a "
            a href={ (ROOT) "corrections.html" } { "signed correction" } ". "
            @if server.kind.ranking == Ranking::Life {
                "A package is read from its index, so no server of yours is contacted."
            } @else {
                "You can also disallow " code { "mcp-census" } " in your robots.txt. From the next census, a server that \
                 has opted out is not asked and has no page."
            }
        }
    }
}
