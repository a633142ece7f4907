//! The census that a schedule has in hand.

use census_model::{record::ReleaseId, schema_tag};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

schema_tag!(CycleSchema = "mcp-census.cycle/1");

/// `cycle.json`
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct InHand {
    pub schema: CycleSchema,
    pub id: ReleaseId,
    /// False if the series had this id already, so that there is nothing to do.
    pub due: bool,
}
