//! What `life` gives. The doc comments of these types are published, in the site's schema of `life.json`.

use std::{collections::BTreeMap, sync::Arc};

use census_contract::diff::Change;
use census_kinds::packages::{Reason, State};
use census_model::{Digest, record::ReleaseId, schema_tag};
use census_release::{verified::Gap, verify::Step};
use census_toolset::Tool;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Axes, Axis, Life, Rubric};

schema_tag!(LifeSchema = "mcp-census.life/1");

#[derive(Serialize, JsonSchema)]
pub struct Lives {
    pub schema: LifeSchema,
    pub rubric: &'static Rubric,
    pub lab_data: bool,
    /// What limits the comparison, in sentences.
    pub notes: Vec<String>,
    /// Oldest first. Each is one cycle.
    pub releases: Vec<Cited>,
    /// The axes on which no two living packages differ, and which so tell nothing about any of them.
    pub constant_axes: Vec<Axis>,
    /// Their weight, out of 100. While it is over half, no score is shown.
    pub constant_weight: u32,
    /// Those of the newest release, by name.
    pub packages: Vec<Verdict>,
}

#[derive(Serialize, JsonSchema)]
pub struct Cited {
    pub id: ReleaseId,
    pub record_sha256: Digest,
    /// That of its record.
    pub method_version: u32,
    /// That under which its runs are judged: the latest of any release here, unless its evidence is withheld.
    pub compared_under: u32,
    /// How many of its packages are not judged in this cycle, because the releases differ in method.
    pub left_out: BTreeMap<Gap, u64>,
    /// The steps that `verify` could not check.
    #[schemars(with = "Vec<String>")]
    pub not_checked: Vec<Step>,
}

#[derive(Serialize, JsonSchema)]
pub struct Verdict {
    /// With its version only if the publisher pinned that.
    pub package: String,
    /// Null if its last run could not be judged.
    pub life: Option<Life>,
    pub why: String,
    pub score: Option<u32>,
    pub self_described_hostile: bool,
    /// Oldest first.
    pub runs: Vec<Run>,
    /// Oldest first. Like any cycle that does not judge it, each breaks a row of failures.
    pub left_out: Vec<LeftOutRun>,
}

#[derive(Serialize, JsonSchema)]
pub struct Run {
    pub release: ReleaseId,
    /// What names its row in that release.
    pub endpoint: String,
    pub version: Option<String>,
    pub state: State,
    pub reason: Option<Reason>,
    /// After this run.
    pub life: Option<Life>,
    pub axes: Axes,
    pub contract_sha256: Option<Digest>,
    /// How its tools differ from the last that were read whole. Null if none were, or if evidence is lacking.
    pub changes: Option<Vec<Change>>,
    #[serde(skip)]
    pub(super) is_hostile: bool,
    // Kept only for a package whose contract changes, and only until `changes` is filled in.
    #[serde(skip)]
    pub(super) tools: Option<Arc<[Tool]>>,
}

/// A cycle that had the package, and that is not judged because the releases differ in method.
#[derive(Serialize, JsonSchema)]
pub struct LeftOutRun {
    pub release: ReleaseId,
    /// What names its row in that release.
    pub endpoint: String,
    pub why: Gap,
}

impl Verdict {
    /// `None` if that release did not have the package, or is left out for it.
    pub fn run_in(&self, release: &ReleaseId) -> Option<&Run> {
        self.runs.iter().find(|run| run.release == *release)
    }

    /// What names the package's row in a release, whether it was judged or left out.
    pub fn endpoint_in(&self, release: &ReleaseId) -> Option<&str> {
        match self.run_in(release) {
            Some(run) => Some(&run.endpoint),
            None => Some(&self.left_out.iter().find(|run| run.release == *release)?.endpoint),
        }
    }
}
