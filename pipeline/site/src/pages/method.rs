//! The page on the method and the rubrics. It is made from the records and from the data that the code uses.

use census_kinds::Ranking;
use census_release::Record;
use census_trend::life::{self, Life};
use maud::{Markup, html};

use super::{
    layout::Page,
    parts::{
        self,
        Heading::{Number, Text},
    },
};
use crate::{api::KindMethod, content::Site, score, words::in_plain_words};

pub(super) fn method(site: &Site) -> Page {
    let body = html! {
        h1 { "Method" }
        p.lead {
            "A signed record holds measurements only. Standings and scores are views of it, under rubrics that nobody \
             can override."
        }
        nav.tabs aria-label="Kinds of census" {
            @for method in &site.method.kinds { a href={ "#" (method.kind) } { (method.kind.title) } }
        }
        @for method in &site.method.kinds {
            (measured(method))
            (provenance(site, &site.records_of(&method.cite.release).newest().record))
            @if method.kind.ranking == Ranking::Score { (scores(site.method.score_rubric)) }
            @if method.kind.ranking == Ranking::Life { (lives(site.method.life_rubric)) }
        }
    };
    Page { path: "method.html".to_owned(), title: "Method".to_owned(), section: "Method", body }
}

fn measured(KindMethod { kind, cite, wording, states }: &KindMethod) -> Markup {
    html! {
        h2 id=(kind) { (kind.title) }
        p {
            (wording.what_this_is) @if let Some(place) = &wording.vantage_point { " Vantage point: " (place) "." }
            " From " (parts::record("", cite)) "."
        }
        div.columns {
            div { h3 { "Sent" } (parts::bullets(&wording.sent)) }
            div { h3 { "Never sent" } (parts::bullets(&wording.never_sent)) }
            div { h3 { "Not evidence of" } (parts::bullets(&wording.not_evidence_of)) }
        }
        (parts::table(kind.title, &[Text("State"), Text("Meaning")], html! {
            @for (state, meaning) in states {
                tr { td { (parts::state(Some(state))) } td { (parts::sentence(meaning)) } }
            }
        }))
    }
}

fn provenance(site: &Site, record: &Record) -> Markup {
    html! {
        h3 { "Who measured it, and from what" }
        dl.facts {
            div { dt { "Publisher" } dd { bdi { (record.wording.publisher.as_deref().unwrap_or("not named")) } } }
            div { dt { "Contact" } dd { (parts::contact(site)) } }
            div { dt { "Signer" } dd { code { (record.did) } } }
            div { dt { "Method" } dd { (record.method_version) ", with mcp-census " (record.tool_version) } }
            @if record.kind.lists_tools { div { dt { "Tokenizer" } dd { (record.measured.tools.tokenizer) } } }
        }
        (parts::table("Catalogues", &[Text("Catalogue"), Number("Servers"), Text("How it was read")], html! {
            @for source in &record.frame.sources {
                tr {
                    td { bdi { (source.name) } }
                    td.n { (parts::count(Some(source.servers))) }
                    td {
                        (parts::sentence(source.read_state.meaning()))
                        @if let Some(shortfall) = &source.shortfall { small { bdi { (shortfall) } } }
                    }
                }
            }
        }))
    }
}

fn scores(rubric: &score::Rubric) -> Markup {
    html! {
        h3 { "Scores, rubric " (rubric.version) }
        p {
            "The bands cannot overlap, and what was not observed earns nothing. A server that was not seen to work, \
             and whose listing has a "
            "templated URL or requires a secret, " em { "needs login, as declared" }
            ", unless it failed before any HTTP answer, "
            "where no secret could have helped. A server is " em { "unscored" }
            ", and never dead, if it was not attempted, failed without the query that it lists, or met one of these:"
        }
        ul {
            @for reason in &rubric.unscored_reasons { li { (reason.meaning()) } }
            @for state in &rubric.unscored_states { li { (state.meaning()) } }
            @for status in &rubric.unscored_statuses { li { "HTTP " (status) } }
        }
        p {
            "A server that gave no handshake is " em { "down" } ", and " em { "dead" } " only after " (rubric.dead_after)
            " such releases in a row. Both are scored in the last band. One that takes a connection and gives no HTTP answer "
            "stays down, since only its robots.txt may have been asked for."
        }
        @for band in &rubric.bands {
            @let title = format!("{}: {} to {}", in_plain_words(band.band.as_str()), band.floor, band.cap);
            h4 { (title) }
            (parts::table(&title, &[Text("Observation"), Text("When"), Number("Points")], html! {
                tr {
                    td { (parts::sentence(band.band.meaning())) } td.soft { "always" }
                    td.n { (format!("{:+}", band.base)) }
                }
                @for rule in &band.rules {
                    tr {
                        td { (parts::sentence(rule.measure.meaning())) } td.soft { (rule.in_words()) }
                        td.n { (format!("{:+}", rule.points)) }
                    }
                }
            }))
        }
        p {
            "Among a registry's servers that have stars, one whose ranks by stars and by score differ by "
            (rubric.mover_gap)
            " or more, however ties are ordered, is a mover. One that is down or dead is never rising. The bands and points are \
             those that WorkingMCP published."
        }
    }
}

fn lives(rubric: &life::Rubric) -> Markup {
    html! {
        h3 { "Life states, rubric " (rubric.version) }
        (parts::table("Life states", &[Text("State"), Text("Meaning")], html! {
            @for life in Life::ALL {
                tr { td { (in_plain_words(life.as_str())) } td { (parts::sentence(life.meaning())) } }
            }
        }))
        p {
            "Death takes " (rubric.dead_after) " failed cycles in a row. To be alive takes a score of "
            (rubric.alive_min) ", and no failure in the "
            (rubric.intermittent_within)
            " cycles before. The score is the weight of the axes passed, out of those known. A commit is recent for "
            (rubric.commit_within_days) " days, and " (rubric.issues_answered_percent)
            "% of issues must be answered. The axes and weights are those that Deaddit published."
        }
        (parts::table("Axes", &[Text("Axis"), Text("Passed if"), Number("Weight")], html! {
            @for (axis, weight) in &rubric.weights {
                tr { td { (in_plain_words(axis.as_str())) } td { (parts::sentence(axis.meaning())) } td.n { (weight) } }
            }
        }))
    }
}
