//! Decides which servers get a page, a badge and a feed of their own, within `--max-pages` and `--max-files`.
//!
//! The pages are shared out among the standings of every kind, so that a vast standing cannot crowd out a small one.

use std::collections::{BTreeMap, HashSet};

use crate::{Limits, api::Server, badge, content::Directory, feed};

/// The most that the API, the search index, the shared badges and the lists can take.
const SHARED_FILES: usize = 3_400;

/// Pages come first, then badges, and then feeds. `copied` files are those of the releases.
pub(super) fn files(directories: &mut [Directory], limits: Limits, copied: usize) {
    let mut room = limits.max_files.saturating_sub(SHARED_FILES + copied);
    pages(directories, limits.max_pages.min(room));
    let mut servers: Vec<_> = directories.iter_mut().flat_map(|directory| &mut directory.servers).collect();
    servers.sort_by_key(|server| !server.summary.has_page);
    room -= servers.iter().filter(|server| server.summary.has_page).count();
    for server in servers.iter_mut().take(room) {
        server.badge = Some(badge::own_path(&server.summary.key));
    }
    room = room.saturating_sub(servers.len());
    for server in servers.iter_mut().take(room) {
        server.feed = Some(feed::own_path(&server.summary.key));
    }
}

fn pages(directories: &mut [Directory], max_pages: usize) {
    let mut groups: BTreeMap<_, Vec<&mut Server>> = BTreeMap::new();
    for server in directories.iter_mut().flat_map(|directory| &mut directory.servers) {
        groups.entry((server.kind, server.summary.standing.clone())).or_default().push(server);
    }
    let sizes: Vec<_> = groups.values().map(Vec::len).collect();
    let mut keys_with_page = HashSet::new();
    for (group, quota) in groups.into_values().zip(quotas(&sizes, max_pages)) {
        for server in group.into_iter().take(quota) {
            // A key names a page, so only the first server with a key can have one.
            server.summary.has_page = keys_with_page.insert(server.summary.key.clone());
        }
    }
    // The lists of changes hold copies of the summaries.
    for directory in directories {
        for changed in &mut directory.changes.changed {
            changed.server.has_page = keys_with_page.contains(&changed.server.key);
        }
        for event in &mut directory.changes.events {
            event.has_page = keys_with_page.contains(&event.key);
        }
        for mover in &mut directory.changes.movers {
            mover.server.has_page = keys_with_page.contains(&mover.server.key);
        }
    }
}

/// Half of the pages are shared equally, as each group's floor, and the rest in proportion to what each still lacks.
fn quotas(sizes: &[usize], max_pages: usize) -> Vec<usize> {
    let mut floor = max_pages / 2 / sizes.len().max(1);
    if floor == 0 && max_pages >= sizes.len() {
        floor = 1;
    }
    let mut quotas: Vec<_> = sizes.iter().map(|size| floor.min(*size)).collect();
    let allotted: usize = quotas.iter().sum();
    let mut pages_left = max_pages - allotted;
    let mut servers_left = sizes.iter().sum::<usize>() - allotted;
    // Each group takes its share of what is left, so rounding loses no page.
    for (quota, size) in quotas.iter_mut().zip(sizes) {
        let lacking = size - *quota;
        let extra = (pages_left.min(servers_left) * lacking).checked_div(servers_left).unwrap_or(0);
        *quota += extra;
        pages_left -= extra;
        servers_left -= lacking;
    }
    quotas
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_band_keeps_its_pages_beside_a_vast_one_and_no_page_is_left_over() {
        assert_eq!(quotas(&[100_000, 50, 3000], 600), [440, 50, 110]);
        assert_eq!(quotas(&[9, 9, 9], 3), [1, 1, 1]);
        assert_eq!(quotas(&[2, 1], usize::MAX), [2, 1]);
        assert_eq!(quotas(&[2, 1], 0), [0, 0]);
    }
}
