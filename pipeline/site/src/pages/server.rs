//! One server's page: how it stands and why, its tools and its history.

use std::sync::Arc;

use census_model::text::{counted, percent};
use maud::{Markup, html};

use super::{
    layout::Page,
    parts::{
        self,
        Heading::{Number, Text},
    },
    server_help, server_link, verify,
};
use crate::{
    api::{Conformance, Drift, Past, Server, Uptime},
    content::Site,
    words::class_in_words,
};

const ROOT: &str = "../";
/// A longer list is folded.
const MAX_VALUES_SHOWN: usize = 14;
const ROWS_SHOWN: usize = 5;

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
            @if !server.story.is_empty() { p { bdi { (server.story.join(" ")) } } }
            (uptime(server.uptime))
            p.source {
                "On " (server.cite.date) ", from one vantage point. Signed record: " (parts::record(ROOT, &server.cite))
                "."
            }
        }
        (drift(site, server))
        (tools(server))
        (history(server))
        (points(server))
        @if let Some(results) = &server.conformance { (conformance(results)) }
        (facts(server))
        @for url in &server.listing_urls { p { "Listed at " a href=(url) { bdi { (url) } } "." } }
        @if server.rank.is_some() && site.row_paths(server.kind).is_some() {
            h2 { "Check this row" }
            (verify::form("Check this row", html! {
                input type="hidden" name="release" value=(server.cite.release);
                input type="hidden" name="key" value=(summary.key);
            }))
        }
        (server_help::sharing(site, server))
        (server_help::for_its_operator(site, server))
    };
    Page { path: server_link(&summary.key, true), title: summary.name.clone(), section: "Directory", body }
}

/// The frame that `assets/server.js` fills, for a server with no page of its own.
pub(super) fn from_the_api(site: &Site) -> Page {
    let body = html! {
        div #server { h1 { "A server" } p role="status" {} }
        noscript {
            p { "This server has no page of its own. Without JavaScript, read it from the " a href="api.html" { "API" } "." }
        }
        div #afterwards hidden {
            div #row {
                h2 { "Check this row" }
                (verify::form("Check this row", html! { input type="hidden" name="release"; input type="hidden" name="key"; }))
            }
            p { "To dispute this or to opt out: " (parts::contact(site)) "." }
        }
    };
    Page { path: "server.html".to_owned(), title: "A server".to_owned(), section: "Directory", body }
}

fn uptime(Uptime { up, judged }: Uptime) -> Markup {
    html! {
        @if judged > 1 {
            p {
                "It was up in " strong { (up) " of the " (judged) " censuses" } " that could judge it ("
                (percent(up.into(), judged.into())) ")."
            }
        }
    }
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
        @if let Some(why) = &server.tools_unread {
            h2 { "Tools" }
            p { "Its tools could not be read: " (why) "." }
        }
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
                            dt {
                                code { bdi { (tool.name) } }
                                @if let Some(tokens) = tool.tokens { small { (counted(tokens.into(), "token")) } }
                            }
                            dd {
                                bdi { (tool.description.as_deref().unwrap_or_default()) }
                                @for refusal in &tool.refusals { p.caveat { bdi { (refusal) } "." } }
                            }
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
    let (recent, earlier) = server.history.split_at(server.history.len().min(ROWS_SHOWN));
    let table = |label, rows: &[Arc<Past>]| {
        parts::table(
            label,
            &[Text("Date"), Text("State"), Text("Release")],
            html! {
                @for past in rows {
                    tr { td.whole { (past.cite.date) } td { (past_state(past)) } td { (parts::record(ROOT, &past.cite)) } }
                }
            },
        )
    };
    html! {
        @if !recent.is_empty() { h2 { "History" } (table("History", recent)) }
        @if !earlier.is_empty() {
            details { summary { "Earlier, and from further back each change of state" } (table("Earlier history", earlier)) }
        }
    }
}

fn drift(site: &Site, server: &Server) -> Markup {
    let class =
        |drift: &Drift| drift.class.as_deref().and_then(|class| class.parse().ok()).map_or("Changed", class_in_words);
    html! {
        @if !server.drift.is_empty() {
            h2 { "How its tools changed" }
            dl.facts {
                @for drift in &server.drift {
                    @let cite = &site.release(&drift.release).cite;
                    div {
                        dt { (cite.date) small { (parts::record(ROOT, cite)) } }
                        dd {
                            p {
                                strong { (class(drift)) }
                                @if let Some(tool) = &drift.tool { ", in " code { bdi { (tool) } } }
                            }
                            p { (parts::edit(&drift.detail)) }
                            @if let Some(witness) = &drift.witness {
                                small { "A value that shows it: " code { bdi { (witness) } } }
                            }
                        }
                    }
                }
            }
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
    let lines = |values: &[Box<str>]| html! { @for value in values { p { bdi { (value) } } } };
    let list = html! {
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
    };
    html! {
        @if !server.facts.is_empty() {
            h2 { "What was observed" }
            @if server.story.is_empty() { (list) } @else { details { summary { "Every field of its row" } (list) } }
        }
    }
}
