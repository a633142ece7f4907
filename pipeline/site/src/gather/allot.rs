//! Shares the pages out among the standings of every kind.

use std::collections::{BTreeMap, HashSet};

use crate::api::{Directory, Server};

pub(super) fn pages(directories: &mut [Directory], most: usize) {
    let mut groups = BTreeMap::<_, Vec<&mut Server>>::new();
    for server in directories.iter_mut().flat_map(|directory| &mut directory.servers).filter(|it| !it.has_opted_out) {
        groups.entry((server.kind, server.summary.standing.clone())).or_default().push(server);
    }
    let shares = shares(&groups.values().map(Vec::len).collect::<Vec<_>>(), most);
    let mut paged = HashSet::new();
    for server in groups.into_values().zip(shares).flat_map(|(group, share)| group.into_iter().take(share)) {
        server.summary.has_page = paged.insert(server.summary.key.clone());
    }
    for changes in directories.iter_mut().map(|directory| &mut directory.changes) {
        let mentioned = changes
            .changed
            .iter_mut()
            .map(|it| &mut it.server)
            .chain(changes.movers.iter_mut().map(|it| &mut it.server));
        mentioned.for_each(|server| server.has_page = paged.contains(&server.key));
    }
}

/// Half of the pages are shared equally, as each group's floor, and the rest in proportion to what each still lacks.
fn shares(sizes: &[usize], most: usize) -> Vec<usize> {
    let floor = (most / 2 / sizes.len().max(1)).max(usize::from(most >= sizes.len()));
    let floors = sizes.iter().map(|size| floor.min(*size));
    let mut left = most - floors.clone().sum::<usize>();
    let mut lacking = sizes.iter().sum::<usize>() - floors.clone().sum::<usize>();
    let share = |(size, floor): (&usize, usize)| {
        let more = (left.min(lacking) * (size - floor)).checked_div(lacking).unwrap_or(0);
        (left, lacking) = (left - more, lacking - (size - floor));
        floor + more
    };
    sizes.iter().zip(floors).map(share).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_band_keeps_its_pages_beside_a_vast_one_and_no_page_is_left_over() {
        assert_eq!(shares(&[100_000, 50, 3000], 600), [440, 50, 110]);
        assert_eq!(shares(&[9, 9, 9], 3), [1, 1, 1]);
        assert_eq!(shares(&[2, 1], usize::MAX), [2, 1]);
        assert_eq!(shares(&[2, 1], 0), [0, 0]);
    }
}
