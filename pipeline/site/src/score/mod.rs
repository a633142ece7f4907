//! Scores of remote servers, under a rubric that is data. A score is a view, and no part of a signed record.
//!
//! The numbers are in `rubric.toml`. The site publishes the rubric, and its doc comments as a schema.

pub(crate) mod movers;
#[cfg(test)]
mod tests;

use std::{collections::BTreeMap, sync::LazyLock};

use census_model::{
    row::{Reason, State},
    text::{counted, thousands},
    vocabulary,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

vocabulary! {
    /// Every score of one band is above every score of the next.
    Band {
        Alive = "alive": "it spoke MCP",
        NeedsLogin = "needs_login": "it wants a credential",
        NotExecuted = "not_executed": "it is listed with no usable URL, and this census did not run it",
        Dead = "dead": "it gave no handshake",
    }
}

vocabulary! {
    /// Something that was observed of a server. One that was not earns nothing, and costs nothing.
    Measure {
        Tools = "tools": "tools in its whole list",
        Tokens = "tokens": "tokens in that list",
        HandshakeMs = "handshake_ms": "milliseconds for the handshake",
        Stars = "stars": "stars of its repository",
        DaysSincePush = "days_since_push": "days since the last push",
        Licence = "licence": "its repository has a licence",
        Archived = "archived": "its repository is archived",
        OpenRepository = "open_repository": "its repository exists and is not archived",
        PackageExists = "package_exists": "its package exists on npm or PyPI",
        Description = "description": "its listing has a description",
    }
}

/// A fact that holds is 1, and one that does not is 0.
pub type Observations = BTreeMap<Measure, u64>;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rubric {
    pub version: String,
    pub mover_gap: i64,
    /// A server in the band `dead` stands as down until it has failed in this many releases in a row.
    pub dead_after: usize,
    pub unscored_reasons: Vec<Reason>,
    pub unscored_states: Vec<State>,
    pub unscored_statuses: Vec<u16>,
    /// From the best to the worst.
    pub bands: Vec<BandRules>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BandRules {
    pub band: Band,
    pub floor: i64,
    pub cap: i64,
    pub base: i64,
    pub rules: Vec<Rule>,
}

/// It gives its points once for a value from `from` to `to`, or once for each whole `per` or power of ten.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub measure: Measure,
    pub from: Option<u64>,
    pub to: Option<u64>,
    pub per: Option<u64>,
    #[serde(default)]
    pub log10: bool,
    pub points: i64,
    /// How often at most.
    pub most: Option<u32>,
}

#[derive(Debug, PartialEq, Serialize, JsonSchema)]
pub struct Point {
    pub points: i64,
    pub observation: String,
    pub rule: String,
}

pub static RUBRIC: LazyLock<Rubric> =
    LazyLock::new(|| toml::from_str(include_str!("rubric.toml")).expect("a test reads it"));

impl Measure {
    /// The others are facts, which hold or do not.
    fn is_count(self) -> bool {
        matches!(self, Self::Tools | Self::Tokens | Self::HandshakeMs | Self::Stars | Self::DaysSincePush)
    }

    fn in_words(self, value: u64) -> String {
        match self {
            Self::Tools => counted(value, "tool"),
            Self::Tokens => counted(value, "token"),
            Self::HandshakeMs => format!("a handshake in {} ms", thousands(value)),
            Self::Stars => counted(value, "star"),
            Self::DaysSincePush => format!("a push {} before the census", counted(value, "day")),
            fact => fact.meaning().to_owned(),
        }
    }
}

impl Rule {
    /// How often this value earns the rule's points.
    fn times(&self, value: u64) -> u32 {
        let times = if let Some(per) = self.per {
            u32::try_from(value / per).unwrap_or(u32::MAX)
        } else if self.log10 {
            value.checked_ilog10().unwrap_or(0)
        } else {
            let range = self.from.unwrap_or(0)..=self.to.unwrap_or(u64::MAX);
            u32::from(range.contains(&value))
        };
        times.min(self.most.unwrap_or(u32::MAX))
    }

    /// When it gives its points.
    pub fn in_words(&self) -> String {
        if !self.measure.is_count() {
            return "if so".to_owned();
        }
        let limit = self.most.map(|most| format!(", at most {most} times")).unwrap_or_default();
        if self.log10 {
            return format!("for each power of ten{limit}");
        }
        if let Some(per) = self.per {
            return format!("for each {per}{limit}");
        }
        match (self.from.map(thousands), self.to.map(thousands)) {
            (Some(from), Some(to)) => format!("{from} to {to}"),
            (Some(from), None) => format!("{from} or more"),
            (None, to) => format!("{} or fewer", to.unwrap_or_default()),
        }
    }
}

impl Rubric {
    /// They add up to the score. `placed_by` is the observation that gave the band.
    pub fn points(&self, band: Band, placed_by: &str, observed: &Observations) -> Vec<Point> {
        let Some(BandRules { floor, cap, base, rules, .. }) = self.bands.iter().find(|rules| rules.band == band) else {
            return Vec::new();
        };
        let mut points =
            vec![Point { points: *base, observation: placed_by.to_owned(), rule: "the base of its band".to_owned() }];
        for rule in rules {
            let Some(&value) = observed.get(&rule.measure) else { continue };
            let earned = rule.points * i64::from(rule.times(value));
            if earned != 0 {
                points.push(Point { points: earned, observation: rule.measure.in_words(value), rule: rule.in_words() });
            }
        }
        // A sum outside the band gets one more line, which brings it back in.
        let sum: i64 = points.iter().map(|point| point.points).sum();
        let score = sum.clamp(*floor, *cap);
        if score != sum {
            points.push(Point {
                points: score - sum,
                observation: format!("the points above come to {sum}"),
                rule: format!("its band runs from {floor} to {cap}"),
            });
        }
        points
    }
}
