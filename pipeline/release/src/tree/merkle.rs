//! The Merkle tree of RFC 9162, section 2.1.

use census_model::{Digest, Hasher};

/// The hash of a leaf whose content is these hashes, one after another.
pub fn leaf(parts: impl IntoIterator<Item = Digest>) -> Digest {
    let mut hasher = Hasher::default();
    hasher.update([0]);
    for part in parts {
        hasher.update(part.0);
    }
    hasher.finish()
}

fn node(left: Digest, right: Digest) -> Digest {
    let mut hasher = Hasher::default();
    hasher.update([1]);
    hasher.update(left.0);
    hasher.update(right.0);
    hasher.finish()
}

/// How many of two or more leaves are on the left: the largest power of two that leaves some for the right.
fn left_size(size: usize) -> usize {
    1 << (size - 1).ilog2()
}

pub fn root(leaves: &[Digest]) -> Digest {
    match leaves {
        [] => Digest::of(""),
        [only] => *only,
        _ => {
            let (left, right) = leaves.split_at(left_size(leaves.len()));
            node(root(left), root(right))
        }
    }
}

/// The siblings on the way from the leaf at `index` up to the root.
pub fn path(leaves: &[Digest], index: usize) -> Vec<Digest> {
    Levels::of(leaves.to_vec()).path(index)
}

/// Every node, from the leaves up, so that many paths cost no more hashing than one.
pub struct Levels(Vec<Vec<Digest>>);

impl Levels {
    pub fn of(leaves: Vec<Digest>) -> Self {
        let mut levels = vec![leaves];
        while let Some(level) = levels.last().filter(|level| level.len() > 1) {
            levels.push(level.chunks(2).map(root).collect());
        }
        Self(levels)
    }

    /// A last node with no sibling moves up as it is.
    pub fn path(&self, index: usize) -> Vec<Digest> {
        self.0.iter().enumerate().filter_map(|(height, level)| level.get((index >> height) ^ 1).copied()).collect()
    }
}

/// Where a path leads. `None` unless it has the length that this place in a tree of `size` leaves needs.
pub fn root_from(leaf: Digest, index: usize, size: usize, path: &[Digest]) -> Option<Digest> {
    if size < 2 {
        return (index < size && path.is_empty()).then_some(leaf);
    }
    let (sibling, below) = path.split_last()?;
    let left = left_size(size);
    if index < left {
        Some(node(root_from(leaf, index, left, below)?, *sibling))
    } else {
        Some(node(*sibling, root_from(leaf, index - left, size - left, below)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_leads_to_the_root_only_from_its_own_leaf_and_place() {
        for size in 1..=33 {
            let leaves: Vec<_> = (0..size).map(|number| leaf([Digest::of([number as u8])])).collect();
            let root = Some(root(&leaves));
            for index in 0..size {
                let path = path(&leaves, index);
                for place in 0..=size {
                    assert_eq!(root_from(leaves[index], place, size, &path) == root, place == index);
                }
                assert_ne!(root_from(leaf([]), index, size, &path), root);
            }
        }
    }

    #[test]
    fn the_hashes_are_those_of_certificate_transparency() {
        let hash = |content: &[u8]| Digest::of([&[0], content].concat());
        assert_eq!(leaf([]), hash(b""));
        let three = root(&[hash(b""), hash(b"\x00"), hash(b"\x10")]);
        assert_eq!(three.to_string(), "aeb6bcfe274b70a14fb067a5e5578264db0fa9b51af5e0ba159158f329e06e77");
    }
}
