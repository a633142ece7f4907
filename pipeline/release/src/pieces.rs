//! A site serves a large file of a release in pieces, since static hosts limit the size of a file.

/// The size of each piece but the last. A smaller file is served whole.
pub const PIECE_BYTES: u64 = 20_000_000;

/// The files that, joined in this order, are the file `name`. There are none unless it is larger than one piece.
pub fn pieces_of(name: &str, bytes: u64) -> impl Iterator<Item = String> {
    let count = if bytes > PIECE_BYTES { bytes.div_ceil(PIECE_BYTES) } else { 0 };
    (1..=count).map(move |number| format!("{name}.piece-{number:03}"))
}
