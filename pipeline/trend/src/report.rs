//! The top level of `trend.json`. Each part is defined in the module that computes it.

use census_kinds::AnyKind;
use census_model::{
    Digest, ReadState,
    figures::Window,
    record::{RecordVersion, ReleaseId},
    schema_tag,
};
use census_release::verify::Step;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    cohort::CohortFigures,
    concentration::Concentration,
    drift::{Changed, Drift},
    lifetimes::Lifetime,
    successors::Successors,
    turnover::Turnover,
    versions::NewVersion,
};

schema_tag!(TrendSchema = "mcp-census.trend/1");

#[derive(Debug, Serialize, JsonSchema)]
pub struct Trend {
    pub schema: TrendSchema,
    pub tool_version: &'static str,
    pub kind: AnyKind,
    pub lab_data: bool,
    /// What limits the comparison, in sentences.
    pub notes: Vec<String>,
    /// Oldest first.
    pub releases: Vec<Release>,
    /// One for each release but the first.
    pub periods: Vec<Period>,
    /// Over all periods, for each cohort.
    pub concentration: Vec<Concentration>,
    /// Each endpoint that any release attempted, over all of them.
    pub endpoints: Vec<Lifetime>,
}

/// One release, by its newest record.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Release {
    pub id: ReleaseId,
    pub record_version: RecordVersion,
    pub record_sha256: Digest,
    pub did: String,
    /// That of its record.
    pub method_version: u32,
    /// That under which its rows are compared: the latest of any release here, unless its evidence is withheld.
    pub compared_under: u32,
    pub window: Window,
    pub frame_read_state: ReadState,
    /// The steps that `verify` could not check. With `replay` among them, the tool lists were not at hand.
    pub not_checked: Vec<Step>,
    /// The current cohort, and then any control. An endpoint may be in both, so they are not to be added.
    pub cohorts: Vec<CohortFigures>,
}

/// From one release to the next. Its shares hold for this period, and are no rate.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Period {
    pub from: ReleaseId,
    pub to: ReleaseId,
    /// From the start of one probe to the start of the next.
    pub seconds: u64,
    /// Whether the two records have one method. If not, the rows are compared under the newer, or left out.
    pub same_method: bool,
    /// For each cohort of the later release.
    pub drift: Vec<Drift>,
    /// Each endpoint whose contract changed, once, whichever cohorts it is in.
    pub changed: Vec<Changed>,
    pub turnover: Turnover,
    pub successors: Successors,
    pub new_versions: Vec<NewVersion>,
}
