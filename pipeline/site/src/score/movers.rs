//! How far a server's fame and its health lie apart.

/// For each pair of stars and score, its rank by stars less its rank by score. A tie spans several ranks, and the gap is
/// the least that any order within the ties would give.
pub(crate) fn gaps(servers: &[(i64, i64)]) -> Vec<i64> {
    let spans = |values: Vec<i64>| {
        let mut sorted = values.clone();
        sorted.sort_unstable_by(|a, b| b.cmp(a));
        values.into_iter().map(move |value| {
            (sorted.partition_point(|it| *it > value) as i64 + 1, sorted.partition_point(|it| *it >= value) as i64)
        })
    };
    let (stars, scores) = servers.iter().copied().unzip();
    spans(stars).zip(spans(scores)).map(|(fame, health)| 0.clamp(fame.0 - health.1, fame.1 - health.0)).collect()
}
