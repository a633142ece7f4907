//! Decides which servers get a page, when there are more servers than `--max-pages`.
//!
//! The pages are shared out among the standings of every kind, so that a vast standing cannot crowd out a small one.

use std::collections::{BTreeMap, HashSet};

use crate::{api::Server, content::Directory};

pub(super) fn pages(directories: &mut [Directory], max_pages: usize) {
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
