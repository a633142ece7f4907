//! The plan: which endpoints are probed, and in what order.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    num::NonZeroU32,
    str::FromStr,
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Digest, KindData, KindName, Tagged,
    files::Manifest,
    reach::{Finding, Signal},
    record::ReleaseId,
    schema_tag, vocabulary,
};

schema_tag!(PlanSchema = "mcp-census.plan/1");

vocabulary! {
    /// What gave an endpoint its place in the plan.
    RankedBy {
        SeededHash = "seeded_hash": "the SHA-256 of the seed, a newline and the endpoint, lowest first",
        NpmDownloads = "npm_weekly_downloads": "its standing by a week's downloads from npm",
        PypiDownloads = "pypi_weekly_downloads": "its standing by a week's downloads from PyPI",
        DockerHubPulls = "docker_hub_pulls": "its standing by pulls from Docker Hub",
        SmitheryUses = "smithery_uses": "its standing by Smithery's count of uses",
        GithubStars = "github_stars": "its standing by the stars of its repository",
        SpaceLikes = "space_likes": "its likes on the Hub, and then its id",
        EarlierPlan = "earlier_plan": "an earlier release has it; it is still a candidate, but was not drawn",
        EarlierFrame = "earlier_frame": "an earlier release has it; it is no longer a candidate",
    }
}

vocabulary! {
    /// Whose figures an endpoint counts in. Only plans with more than one cohort name them.
    Cohort {
        Current = "current": "drawn from this frame",
        Control = "control": "planned by an earlier release, and probed again",
        Both = "both": "in both cohorts; it is probed once and counts in the figures of each",
        Former = "former": "the old address of a server that has moved; it counts in no other cohort's figures",
    }
}

impl Cohort {
    pub fn is_current(cohort: Option<Self>) -> bool {
        matches!(cohort, None | Some(Self::Current | Self::Both))
    }

    pub fn is_control(cohort: Option<Self>) -> bool {
        matches!(cohort, Some(Self::Control | Self::Both))
    }

    pub fn is_former(cohort: Option<Self>) -> bool {
        cohort == Some(Self::Former)
    }
}

vocabulary! {
    /// Why a framed endpoint is not in the plan.
    Exclusion {
        UrlTemplate = "url_template": "its URL has a template with no default",
        Deleted = "deleted": "every listing of it is marked deleted",
        A2aAgent = "a2a_agent": "it is listed only as an A2A agent, which is no MCP server",
        HfSpace = "hf_space": "it is listed only as a Hugging Face Space, which a request could wake",
        BeyondTop = "beyond_top": "it ranks below the plan's cut",
        NotSampled = "not_sampled": "the sample did not draw it",
    }
}

/// An endpoint to probe.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Planned {
    /// From 1.
    pub rank: u32,
    pub ranked_by: RankedBy,
    pub endpoint: String,
    pub host: String,
    pub operator: String,
    pub had_query: bool,
    /// Every listing says `sse`, so the conversation starts on that transport.
    pub listed_as_sse: bool,
    /// Absent unless a signal ranked it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reach: Option<Reach>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cohort: Option<Cohort>,
    /// What the kind of census must know of it in order to probe it. Absent where the URL is enough.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<KindData>,
}

impl Planned {
    pub fn subject_as<T: Tagged>(&self) -> Option<T> {
        self.subject.as_ref()?.get()
    }
}

/// An endpoint's place within the one signal that ranked it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reach {
    /// In the signal's own unit.
    pub value: u64,
    /// Of the candidates that have this signal, the share with a larger value plus half of that with the same.
    pub standing_per_million: u64,
}

/// A framed endpoint that is not probed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Excluded {
    pub endpoint: String,
    pub reason: Exclusion,
}

/// How many endpoints a plan takes, written `500` or `12.5%`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Top {
    Count(u32),
    /// In ten-thousandths of a percent, so that no rounding can differ between machines.
    Share(u32),
}

impl Top {
    const WHOLE: u32 = 1_000_000;

    /// A share is rounded up.
    pub fn of(self, candidates: usize) -> usize {
        match self {
            Self::Count(count) => candidates.min(count as usize),
            Self::Share(share) => (candidates * share as usize).div_ceil(Self::WHOLE as usize),
        }
    }
}

#[derive(Debug, Clone, Copy, thiserror::Error)]
#[error("give a count from 1, such as 500, or a share above 0% and up to 100%, such as 12.5%")]
pub struct BadTop;

impl FromStr for Top {
    type Err = BadTop;

    fn from_str(text: &str) -> Result<Self, BadTop> {
        let Some(percent) = text.strip_suffix('%') else {
            let count: NonZeroU32 = text.parse().map_err(|_| BadTop)?;
            return Ok(Self::Count(count.get()));
        };
        let (whole, decimals) = percent.split_once('.').unwrap_or((percent, ""));
        let share = format!("{whole}{decimals:0<4}").parse().map_err(|_| BadTop)?;
        if decimals.len() > 4 || !(1..=Self::WHOLE).contains(&share) {
            return Err(BadTop);
        }
        Ok(Self::Share(share))
    }
}

impl fmt::Display for Top {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count(count) => write!(f, "{count}"),
            Self::Share(share) => {
                let percent = format!("{}.{:04}", share / 10_000, share % 10_000);
                write!(f, "{}%", percent.trim_end_matches('0').trim_end_matches('.'))
            }
        }
    }
}

crate::stored_as_string!(Top, "pattern": "^[0-9]+(\\.[0-9]+)?%?$");

/// Everything needed to draw the plan again from the frame.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Rule {
    pub seed: String,
    /// Null for every candidate.
    pub top: Option<Top>,
    /// In place of `top`: the size of a probability sample, whose shares the record then estimates.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sample: Option<NonZeroU32>,
    /// The signals that were looked up.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub signals: BTreeSet<Signal>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub control: Option<EarlierCohort>,
    /// The old addresses of servers that have moved since an earlier release.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub former: Option<EarlierCohort>,
}

impl Rule {
    /// Whether each row names its cohort.
    pub fn has_cohorts(&self) -> bool {
        self.control.is_some() || self.former.is_some()
    }

    /// Whether signals order the plan: those that the frame holds, and those that were looked up.
    pub fn ranks_by_reach(&self) -> bool {
        self.sample.is_none() && (self.top.is_some() || !self.signals.is_empty())
    }
}

/// Endpoints that were taken from an earlier release.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct EarlierCohort {
    pub release: ReleaseId,
    /// The hash of its `record.json`.
    pub record_sha256: Digest,
    pub endpoints: u64,
    /// The hash of the endpoints, sorted by their UTF-8 bytes and joined by newlines.
    pub endpoints_sha256: Digest,
}

/// The ten heaviest namespaces and operators of the plan and of the candidates, counted in both.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Mix {
    /// By the first two labels of a listing's name, such as `io.github`.
    pub namespaces: Vec<Weight>,
    pub operators: Vec<Weight>,
}

/// The endpoints of one namespace or operator.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Weight {
    pub name: String,
    pub planned: u64,
    pub candidates: u64,
}

/// The host with the most planned endpoints, which sets the least time that the probe can take.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct BusiestHost {
    pub host: String,
    pub endpoints: u64,
}

/// What was planned. Only `busiest_host` and `cohorts` count other cohorts, and `excluded` has none of their endpoints.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PlanFigures {
    pub rule: Rule,
    /// Framed endpoints that could have been planned.
    pub candidates: u64,
    pub planned: u64,
    pub tiers: BTreeMap<RankedBy, u64>,
    pub excluded: BTreeMap<Exclusion, u64>,
    pub hosts: u64,
    pub operators: u64,
    pub busiest_host: Option<BusiestHost>,
    /// Absent if every candidate is planned.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mix: Option<Mix>,
    /// For each signal that was looked up, how the look-ups ended.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub lookups: BTreeMap<Signal, BTreeMap<Finding, u64>>,
    /// The rows of the plan by their `cohort`, where there are several.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub cohorts: BTreeMap<Cohort, u64>,
}

impl PlanFigures {
    /// The tiers as reports list them: the hash last, as in the plan.
    pub fn tiers_in_order(&self) -> impl Iterator<Item = (&RankedBy, &u64)> {
        let by_signal = self.tiers.iter().filter(|(tier, _)| **tier != RankedBy::SeededHash);
        by_signal.chain(self.tiers.get_key_value(&RankedBy::SeededHash))
    }

    /// Whether a signal ranked any endpoint.
    pub fn has_signal_tiers(&self) -> bool {
        self.tiers.keys().any(|tier| *tier != RankedBy::SeededHash)
    }
}

/// `plan/summary.json`
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PlanSummary {
    pub schema: PlanSchema,
    pub kind: KindName,
    /// The hash of `frame/summary.json`.
    pub frame_sha256: Digest,
    pub plan: PlanFigures,
    /// The hashes of the previous release's opt-outs, which a probe of this plan honours unless it is given others.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub opt_outs: Vec<Digest>,
    pub files: Manifest,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_top_is_exact_and_rounds_up() {
        for (text, of_21_880) in [("20%", 4376), ("0.001%", 1), ("12.5%", 2735), ("100%", 21_880), ("50", 50)] {
            let top: Top = text.parse().unwrap();
            assert_eq!((top.of(21_880), top.to_string().as_str()), (of_21_880, text));
        }
        for text in ["0", "0%", "101%", "-1", "1.5", "%", "0.00001%"] {
            assert!(text.parse::<Top>().is_err(), "{text}");
        }
    }
}
