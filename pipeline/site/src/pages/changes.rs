//! The page of what came, went, moved or broke in the last releases.

use census_kinds::AnyKind;
use census_model::text::thousands;
use maud::{Markup, html};

use super::{
    layout::Page,
    parts::{
        self,
        Heading::{Number, Text},
    },
    server_link,
};
use crate::{
    api::{Changes, Event, Mover, changes_path},
    content::Site,
};

const MAX_RELEASES: usize = 10;

pub(super) fn changes(site: &Site) -> Page {
    let body = html! {
        h1 { "What changed" }
        p.lead {
            "What came, went, moved or broke, by the census that first saw it. A server that blocked the census is left \
             out. Follow it with the " a href="changes.atom" { "Atom feed" } "."
        }
        @for (population, directory) in site.populations() {
            @let all_movers = &directory.changes.movers;
            h2 { (population.kind.title) }
            (of_kind(site, population.kind, &directory.changes))
            (movers("Healthier than they are famous", all_movers.iter().filter(|mover| mover.gap > 0).collect()))
            (movers("More famous than they are healthy", all_movers.iter().filter(|mover| mover.gap < 0).collect()))
        }
    };
    Page { path: "changes.html".to_owned(), title: "What changed".to_owned(), section: "Changes", body }
}

fn of_kind(site: &Site, kind: AnyKind, changes: &Changes) -> Markup {
    if changes.from.is_none() {
        return html! { p.source { "There is only one release so far." } };
    }
    let by_release: Vec<_> = changes.events.chunk_by(|one, other| one.release == other.release).collect();
    html! {
        @if !changes.event_counts.contains_key(&changes.to.release) {
            p { "The last census, on " (changes.to.date) ", saw nothing come, go, move or break." }
        }
        @if !changes.notes.is_empty() { div.source { (parts::bullets(&changes.notes)) } }
        @for events in by_release.iter().take(MAX_RELEASES) { (of_release(site, changes, events)) }
        @if by_release.len() > MAX_RELEASES {
            p.source { a href=(changes_path(kind)) { "The API" } " goes further back." }
        }
    }
}

fn of_release(site: &Site, changes: &Changes, events: &[Event]) -> Markup {
    let cite = &site.release(&events[0].release).cite;
    let counts = &changes.event_counts[&cite.release];
    html! {
        h3 { (cite.date) }
        p.source {
            @for (happened, count) in counts { (happened.meaning()) ": " (thousands(*count)) ". " }
            @if counts.values().sum::<u64>() > events.len() as u64 { "These are the " (events.len()) " most urgent. " }
            "From " (parts::record("", cite)) "."
        }
        (parts::table(&format!("Changes in {}", cite.release), &[Text("Server"), Text("What happened")], html! {
            @for event in events {
                tr {
                    th.named scope="row" {
                        @if event.is_listed {
                            a href=(server_link(&event.key, event.has_page)) { bdi { (event.name) } }
                        } @else { bdi { (event.name) } }
                        @if event.endpoint != event.name { small { bdi { (event.endpoint) } } }
                    }
                    td.prose { strong { (event.happened.meaning()) } ". " (parts::edit(&event.detail)) }
                }
            }
        }))
    }
}

fn movers(title: &str, movers: Vec<&Mover>) -> Markup {
    html! {
        @if !movers.is_empty() {
            h3 { (title) }
            (parts::table(title, &[Text("Server"), Text("Standing"), Number("Places between its ranks by stars and by score")], html! {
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
