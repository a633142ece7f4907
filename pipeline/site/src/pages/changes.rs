//! Two pages: what changed in the newest cycle, and the trends over all of them.

use census_kinds::AnyKind;
use census_model::text::thousands;
use maud::{Markup, html};

use super::{
    layout::Page,
    parts::{
        self,
        Heading::{Number, Text},
    },
};
use crate::{
    api::{Changes, Mover, changes_path},
    content::Site,
};

const MAX_ROWS: usize = 500;

pub(super) fn changes(site: &Site) -> Page {
    let body = html! {
        h1 { "What changed" }
        p.lead {
            "Servers that were measured in the last two releases, and whose state differs. One that blocked the \
             census is left out."
        }
        @for (population, directory) in site.populations() {
            @let all_movers = &directory.changes.movers;
            h2 { (population.kind.title) }
            (changes_of_state(population.kind, &directory.changes))
            (movers("Healthier than they are famous", all_movers.iter().filter(|mover| mover.gap > 0).collect()))
            (movers("More famous than they are healthy", all_movers.iter().filter(|mover| mover.gap < 0).collect()))
        }
    };
    Page { path: "changes.html".to_owned(), title: "What changed".to_owned(), section: "Changes", body }
}

fn changes_of_state(kind: AnyKind, changes: &Changes) -> Markup {
    let Some(from) = &changes.from else {
        return html! { p.source { "There is only one release so far." } };
    };
    html! {
        p.source {
            (thousands(changes.changed.len() as u64)) " changed between " (parts::record("", from)) " and "
            (parts::record("", &changes.to)) ". "
            @if changes.changed.len() > MAX_ROWS {
                "Here are " (MAX_ROWS) ", and " a href=(changes_path(kind)) { "the API" } " has all."
            }
        }
        @if !changes.notes.is_empty() { div.source { (parts::bullets(&changes.notes)) } }
        @if !changes.changed.is_empty() {
            (parts::table(kind.title, &[Text("Server"), Text("Was"), Text("Is"), Text("Standing")], html! {
                @for changed in changes.changed.iter().take(MAX_ROWS) {
                    tr {
                        (parts::named("", &changed.server))
                        td { (parts::state(Some(&changed.was))) }
                        td { (parts::state(changed.server.state.as_deref())) }
                        td { (parts::standing(&changed.server)) }
                    }
                }
            }))
        }
    }
}

fn movers(title: &str, movers: Vec<&Mover>) -> Markup {
    html! {
        @if !movers.is_empty() {
            h3 { (title) }
            (parts::table(title, &[Text("Server"), Text("Standing"), Number("Rank by stars less rank by score")], html! {
                @for mover in movers {
                    tr {
                        (parts::named("", &mover.server)) td { (parts::standing(&mover.server)) }
                        td.n { (format!("{:+}", mover.gap)) }
                    }
                }
            }))
        }
    }
}

pub(super) fn trends(site: &Site) -> Page {
    let body = html! {
        h1 { "Trends" }
        p.lead {
            "Each figure holds for its own dates, and is no rate. Intervals take an operator's servers to move \
             together. Signed results under different methods cannot be compared, but the charts keep to one method."
        }
        @for population in &site.index.populations {
            h2 { (population.kind.title) }
            (parts::table(population.kind.title, &[Text("Date"), Text("Result, as signed"), Number("Method"), Text("Signed record")], html! {
                @for release in site.releases_in_force(population.kind) {
                    tr {
                        td.whole { (release.cite.date) } td { (release.headline) } td.n { (release.method_version) }
                        td { (parts::record("", &release.cite)) }
                    }
                }
            }))
            div.charts.long { @for chart in &population.trends { (parts::chart(chart)) } }
            @if !population.notes.is_empty() { div.source { (parts::bullets(&population.notes)) } }
        }
    };
    Page { path: "trends.html".to_owned(), title: "Trends".to_owned(), section: "Trends", body }
}
