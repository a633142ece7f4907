//! What came, went, moved or broke: from the servers' histories, the changes of their tools, and the catalogues.

use std::collections::HashMap;

use census_contract::diff::Class;
use census_kinds::AnyKind;
use census_model::{record::ReleaseId, text::one_line};
use census_release::verified::VerifiedRecords;
use census_trend::turnover::{Fate, UrlFate};

use super::server::key;
use crate::{
    api::{Event, Happening, Server},
    content::Directory,
    words::in_plain_words,
};

const MAX_RELEASES: usize = 30;
const MAX_IN_RELEASE: usize = 200;

/// Gives each server its own events, and the directory the most urgent of all. `records` are oldest first.
pub(super) fn add(directory: &mut Directory, kind: AnyKind, records: &[&VerifiedRecords]) {
    let ages: HashMap<_, _> =
        records.iter().rev().enumerate().map(|(age, records)| (&records.newest().record.id, age)).collect();
    let order = |event: &Event| (ages[&event.release], event.happened);

    let mut of_listings: HashMap<String, Vec<Event>> = HashMap::new();
    for period in directory.trend.iter().flat_map(|trend| &trend.periods) {
        for event in period.turnover.urls.iter().filter_map(|url| of_listing(kind, &period.to, url)) {
            of_listings.entry(event.key.clone()).or_default().push(event);
        }
    }
    let mut all = Vec::new();
    for server in &mut directory.servers {
        let mut events = of_listings.remove(&server.summary.key).unwrap_or_default();
        events.iter_mut().for_each(|event| event.is_listed = true);
        events.extend(of_states(server));
        events.extend(of_tools(server));
        events.sort_by_key(order);
        all.extend(events.iter().cloned());
        server.events = events;
    }
    let mut gone: Vec<_> = of_listings.into_values().flatten().collect();
    gone.sort_by(|one, other| one.key.cmp(&other.key));
    all.extend(gone);
    all.retain(|event| ages[&event.release] < MAX_RELEASES);
    all.sort_by_key(order);

    let changes = &mut directory.changes;
    for of_release in all.chunk_by(|one, other| one.release == other.release) {
        let counts = changes.event_counts.entry(of_release[0].release.clone()).or_default();
        of_release.iter().for_each(|event| *counts.entry(event.happened).or_default() += 1);
        changes.events.extend(of_release.iter().take(MAX_IN_RELEASE).cloned());
    }
}

fn event(server: &Server, release: &ReleaseId, happened: Happening, detail: String) -> Event {
    let summary = &server.summary;
    Event {
        release: release.clone(),
        happened,
        key: summary.key.clone(),
        name: summary.name.clone(),
        endpoint: summary.endpoint.clone(),
        detail,
        is_listed: true,
        has_page: false,
    }
}

fn of_listing(kind: AnyKind, release: &ReleaseId, url: &UrlFate) -> Option<Event> {
    let (happened, detail) = match url.fate {
        Fate::New => (Happening::Came, "It was not listed before.".to_owned()),
        Fate::Removed => (Happening::Went, "Its listing is gone, or marked deleted.".to_owned()),
        Fate::Dropped => (Happening::Went, "Its listing no longer has a URL.".to_owned()),
        Fate::Superseded if !url.successors.is_empty() => {
            (Happening::Moved, format!("It is now listed at {}", url.successors.join(" and ")))
        }
        _ => return None,
    };
    Some(Event {
        release: release.clone(),
        happened,
        key: key(kind, &url.endpoint),
        name: one_line(url.names.first().unwrap_or(&url.endpoint), 200),
        endpoint: one_line(&url.endpoint, 1000),
        detail: one_line(&detail, 1000),
        is_listed: false,
        has_page: false,
    })
}

/// A release that did not measure it, or that it blocked, is passed over.
fn of_states(server: &Server) -> Vec<Event> {
    let measured = server.history.iter().filter(|past| !past.was_blocked());
    let measured: Vec<_> = measured.filter_map(|past| Some((past, past.state.as_deref()?))).collect();
    let mut events = Vec::new();
    for (&(after, state), &(before, old_state)) in measured.iter().zip(measured.iter().skip(1)) {
        let happened = match (before.is_up, after.is_up) {
            _ if state == old_state => continue,
            (Some(true), Some(false)) => Happening::Broke,
            (Some(false), Some(true)) => Happening::Recovered,
            _ => Happening::ChangedState,
        };
        let detail = format!("It went from {} to {}.", in_plain_words(old_state), in_plain_words(state));
        events.push(event(server, &after.cite.release, happened, detail));
    }
    events
}

/// One for each release, with its worst change. Those that no caller and no model would notice are left out.
fn of_tools(server: &Server) -> Vec<Event> {
    let mut events = Vec::new();
    for changes in server.drift.chunk_by(|one, other| one.release == other.release) {
        let worst = &changes[0];
        let happened = match worst.class.as_deref().and_then(|class| class.parse().ok()) {
            Some(Class::Cosmetic | Class::Compatible) => continue,
            Some(Class::Breaking) => Happening::BrokeCallers,
            _ => Happening::ChangedTools,
        };
        let mut detail = worst.tool.as_ref().map(|tool| format!("{tool}: ")).unwrap_or_default() + &worst.detail;
        if changes.len() > 1 {
            detail += &format!(" (and {} more)", changes.len() - 1);
        }
        events.push(event(server, &worst.release, happened, detail));
    }
    events
}
