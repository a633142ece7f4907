//! How far a server's fame and its health lie apart.

/// For each pair of stars and score, its rank by stars less its rank by score. A tie shares its middle rank.
pub(crate) fn gaps(servers: &[(i64, i64)]) -> Vec<i64> {
    let twice_the_ranks = |values: Vec<i64>| {
        let mut sorted = values.clone();
        sorted.sort_unstable_by(|a, b| b.cmp(a));
        values
            .into_iter()
            .map(move |value| sorted.partition_point(|it| *it > value) + sorted.partition_point(|it| *it >= value))
    };
    let (stars, scores) = servers.iter().copied().unzip();
    twice_the_ranks(stars)
        .zip(twice_the_ranks(scores))
        .map(|(fame, health)| (fame as i64 - health as i64) / 2)
        .collect()
}
