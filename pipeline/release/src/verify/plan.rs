//! Step 5: the plan, drawn again from the frame.

use std::path::Path;

use census_catalogue::plan::Plan;
use census_model::{
    files::{FileError, all_rows},
    layout,
    plan::Planned,
    record::Record,
};

use super::{Check, expect_rows, expect_same};

pub(super) fn check(root: &Path, record: &Record, stated: &[Planned]) -> Result<Check, FileError> {
    const SOURCE: &str = "the rule gives";
    let drawn = Plan::draw(all_rows(&root.join(layout::ENDPOINTS))?, record.plan.rule.clone());
    if let Some(index) =
        (0..stated.len().max(drawn.planned.len())).find(|index| stated.get(*index) != drawn.planned.get(*index))
    {
        expect_same(
            &root.join(layout::PLAN),
            &format!("line {}", index + 1),
            &stated.get(index),
            &drawn.planned.get(index),
            SOURCE,
        )?;
    }
    expect_rows(&root.join(layout::EXCLUDED), &drawn.excluded, SOURCE)?;
    Ok(Check::passed("drawn again from the frame, it is the same"))
}
