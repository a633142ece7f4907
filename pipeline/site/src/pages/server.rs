//! One server's page: how it stands and why, its tools and its history, and what its operator can do.

use census_kinds::Ranking;
use census_model::text::counted;
use maud::{Markup, html};

use super::{
    layout::Page,
    parts::{
        self,
        Heading::{Number, Text},
    },
    server_path,
};
use crate::{
    api::{Conformance, Past, Server, shard_path},
    badge,
    content::Site,
    words::in_plain_words,
};

const ROOT: &str = "../";
/// A longer list is folded.
const MAX_VALUES_SHOWN: usize = 14;

pub(super) fn page(site: &Site, server: &Server) -> Page {
    let summary = &server.summary;
    let figures = [
        ("Score out of 100", summary.score.map(i64::unsigned_abs)),
        ("Tools", summary.n_tools.map(u64::from)),
        ("Tokens to load them", summary.tool_tokens.map(u64::from)),
    ];
    let body = html! {
        p.crumb { a href={ (ROOT) (server.kind) "/index.html" } { (server.kind.title) } }
        h1.name { bdi { (summary.name) } }
        @if !summary.endpoint.ends_with(&summary.name) { p.address { code { bdi { (summary.endpoint) } } } }
        @if let Some(description) = &server.description { p.quoted { bdi { (description) } } }
        section.card {
            p.verdict { (parts::standing(summary)) " " (parts::sentence(&server.why)) }
            @if figures.iter().any(|(_, value)| value.is_some()) {
                dl.figures {
                    @for (name, value) in figures {
                        @if value.is_some() { div { dt { (name) } dd { (parts::count(value)) } } }
                    }
                }
            }
            p.source {
                "On " (server.cite.date) ", from one vantage point. Signed record: " (parts::record(ROOT, &server.cite))
                "."
            }
        }
        (points(server))
        (tools(server))
        (history(server))
        @if let Some(results) = &server.conformance { (conformance(results)) }
        (facts(server))
        @for url in &server.listing_urls { p { "Listed at " a href=(url) { bdi { (url) } } "." } }
        (citation_and_contact(site, server))
    };
    Page { path: server_path(summary), title: summary.name.clone(), section: "Directory", body }
}

fn points(server: &Server) -> Markup {
    html! {
        @if !server.points.is_empty() {
            h2 { "How it scored" }
            (parts::table("Points", &[Text("Observation"), Text("Rule"), Number("Points")], html! {
                @for point in &server.points {
                    tr {
                        td { (parts::sentence(&point.observation)) } td.soft { (point.rule) }
                        td.n { (format!("{:+}", point.points)) }
                    }
                }
            }))
        }
    }
}

fn tools(server: &Server) -> Markup {
    html! {
        @if let Some(count) = server.summary.n_tools.filter(|count| *count > 0) {
            h2 { "Tools" }
            @if let Some(tools) = &server.tools {
                p.source {
                    "In the server's own words, which nobody has checked."
                    @if tools.len() < count as usize { " These are the first " (tools.len()) "." }
                }
                dl.tools {
                    @for tool in tools.iter() {
                        div {
                            dt { code { bdi { (tool.name) } } }
                            dd { bdi { (tool.description.as_deref().unwrap_or_default()) } }
                        }
                    }
                }
            } @else {
                p {
                    "The release does not publish its evidence, so the " (counted(count.into(), "tool"))
                    " cannot be shown."
                }
            }
        }
    }
}

fn history(server: &Server) -> Markup {
    html! {
        @if !server.history.is_empty() {
            h2 { "History" }
            (parts::table("History", &[Text("Date"), Text("State"), Text("Signed record")], html! {
                @for past in &server.history {
                    tr {
                        td.whole { (past.cite.date) }
                        td { (past_state(past)) }
                        td { (parts::record(ROOT, &past.cite)) }
                    }
                }
            }))
        }
        @if !server.drift.is_empty() {
            h2 { "How its tools changed" }
            (parts::table("Changes to its tools", &[Text("Release"), Text("Tool"), Text("Class"), Text("Change")], html! {
                @for drift in &server.drift {
                    tr {
                        td { (drift.release) }
                        td { @if let Some(tool) = &drift.tool { code { bdi { (tool) } } } }
                        td { strong { (in_plain_words(drift.class.as_deref().unwrap_or("unknown"))) } }
                        td {
                            bdi { (drift.detail) }
                            @if let Some(witness) = &drift.witness { small { "Witness: " code { bdi { (witness) } } } }
                        }
                    }
                }
            }))
        }
    }
}

fn past_state(past: &Past) -> Markup {
    let state_and_reason = |state: &Option<String>, reason: &Option<String>| {
        html! { (parts::state(state.as_deref())) @if let Some(reason) = reason { " " code { (reason) } } }
    };
    html! {
        @if let Some(gap) = past.left_out {
            "Left out: " (gap.meaning())
        } @else { (state_and_reason(&past.state, &past.reason)) }
        @if let Some(signed) = &past.signed {
            small { "As signed, under method " (signed.method_version) ": " (state_and_reason(&signed.state, &signed.reason)) }
        }
    }
}

fn conformance(results: &Conformance) -> Markup {
    html! {
        h2 { "Conformance" }
        p {
            "It passed " (counted(results.passed as u64, "rule")) " and failed " (results.failed.len()) "; "
            (results.not_checked) " could not be checked."
        }
        @if !results.failed.is_empty() {
            (parts::table("Rules that it failed", &[Text("Rule"), Text("Level"), Text("To pass")], html! {
                @for rule in &results.failed {
                    tr {
                        td { code { (rule.id) } } td { (rule.level) }
                        td { (parts::sentence(rule.about)) small { (rule.fix) } }
                    }
                }
            }))
        }
    }
}

fn facts(server: &Server) -> Markup {
    let lines = |values: &[String]| html! { @for value in values { p { bdi { (value) } } } };
    html! {
        @if !server.facts.is_empty() {
            h2 { "What was observed" }
            dl.facts {
                @for fact in &server.facts {
                    div {
                        dt { (fact.name) }
                        dd {
                            @if fact.values.len() > MAX_VALUES_SHOWN {
                                details { summary { (fact.values.len()) " in all" } (lines(&fact.values)) }
                            } @else { (lines(&fact.values)) }
                        }
                    }
                }
            }
        }
    }
}

fn citation_and_contact(site: &Site, server: &Server) -> Markup {
    let summary = &server.summary;
    let badge = format!("{ROOT}{}", badge::path(&server.summary));
    let release = site.index.releases.iter().find(|release| release.cite.release == server.cite.release);
    let method = site.method.kinds.iter().find(|method| method.kind == server.kind);
    let contact = method.and_then(|method| method.wording.contact.as_deref());
    html! {
        h2 { "Cite it" }
        blockquote { (release.map_or("", |release| &release.citation)) " Entry " bdi { (summary.endpoint) } "." }
        p {
            "The same as " a href={ (ROOT) (shard_path(&summary.key)) } { "JSON" } ", under the key "
            code { (summary.key) } "."
        }
        h2 { "Badge" }
        p {
            a #badge href=(badge) {
                img src=(badge) alt={ "MCP census: " (badge::text(summary)) } width=(badge::WIDTH) height="20";
            }
        }
        p #snippet hidden { code {} }
        h2 { "Is this yours?" }
        ul {
            li {
                strong { "To see why" }
                ", run " code { "mcp-census show THIS-SITE/" (release.map_or("", |release| &release.folder)) " ENDPOINT" } "."
                @if server.kind.asks_mcp_endpoints {
                    " " code { "mcp-census check URL" } " asks your server again, and says how to fix what it finds."
                }
            }
            li {
                strong { "To dispute it" } ", send that output to "
                @if let Some(contact) = contact { code { bdi { (contact) } } } @else { "the publisher" }
                ". A wrong row gets a " a href={ (ROOT) "corrections.html" } { "signed correction" } "."
            }
            li {
                strong { "To opt out" } ", ask there too. "
                @if server.kind.ranking == Ranking::Life {
                    "A package is read from its index, so no server of yours is contacted."
                } @else {
                    "From the next census, it is then not asked and has no page. Disallowing " code { "mcp-census" }
                    " in your robots.txt stops only the asking."
                }
            }
        }
    }
}
