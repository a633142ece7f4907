//! How far a server's fame and its health lie apart: its rank by stars less its rank by score.

#[derive(Clone, Copy)]
pub(crate) struct Ranked {
    pub stars: i64,
    pub score: i64,
}

/// The gap of each server. A tie spans several ranks, and the gap is the least that any order within the ties gives.
pub(crate) fn gaps(servers: &[Ranked]) -> Vec<i64> {
    let by_stars = Ranking::of(servers.iter().map(|server| server.stars).collect());
    let by_score = Ranking::of(servers.iter().map(|server| server.score).collect());
    let mut gaps = Vec::new();
    for server in servers {
        let lowest = by_stars.best_rank(server.stars) - by_score.worst_rank(server.score);
        let highest = by_stars.worst_rank(server.stars) - by_score.best_rank(server.score);
        let nearest_to_zero = 0.clamp(lowest, highest);
        gaps.push(nearest_to_zero);
    }
    gaps
}

/// Values from the greatest, which has rank 1.
struct Ranking(Vec<i64>);

impl Ranking {
    fn of(mut values: Vec<i64>) -> Self {
        values.sort_unstable();
        values.reverse();
        Self(values)
    }

    fn best_rank(&self, value: i64) -> i64 {
        self.0.partition_point(|other| *other > value) as i64 + 1
    }

    fn worst_rank(&self, value: i64) -> i64 {
        self.0.partition_point(|other| *other >= value) as i64
    }
}
