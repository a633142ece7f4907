//! A part of the topic, by the time at which its repositories were made.

use census_model::Timestamp;

/// Forks are left out unless asked for, and a token would let private repositories in.
const QUERY: &str = "topic:mcp-server fork:true is:public";
/// October 2007, when GitHub began.
const FIRST_SECOND: i64 = 1_191_196_800;

/// Seconds of creation, both ends included. The outermost slices are open, so that nothing lies outside.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Slice {
    from: Option<i64>,
    to: Option<i64>,
}

impl Slice {
    pub fn query(self) -> String {
        let written = |second: i64| Timestamp::from_millis(second * 1000).to_the_second();
        match (self.from, self.to) {
            (None, None) => QUERY.to_owned(),
            (Some(from), None) => format!("{QUERY} created:>={}", written(from)),
            (None, Some(to)) => format!("{QUERY} created:<={}", written(to)),
            (Some(from), Some(to)) => format!("{QUERY} created:{}..{}", written(from), written(to)),
        }
    }

    /// The later half first. `None` for a single second.
    pub fn halves(self, now: Timestamp) -> Option<[Self; 2]> {
        let from = self.from.unwrap_or(FIRST_SECOND);
        let to = self.to.unwrap_or(now.millis() / 1000);
        if from >= to {
            return None;
        }
        let middle = from.midpoint(to);
        Some([Self { from: Some(middle + 1), ..self }, Self { to: Some(middle), ..self }])
    }
}
