//! The table of changes to contracts. `export` writes it too, with more columns.

use census_model::{columns, plan::Cohort, record::ReleaseId};

use crate::drift::{Change, Changed, Class, Surface};

columns! {
    /// One change of one endpoint.
    #[derive(serde::Serialize)]
    pub struct ChangeRow {
        /// The last release that read it before.
        pub since: String,
        /// The release that found the change.
        pub release: String,
        /// As in `results`.
        pub endpoint: String,
        /// The host's registrable domain.
        pub operator: String,
        /// The names under which it is listed.
        pub names: Vec<String>,
        /// The cohorts that count it.
        pub cohorts: Vec<Cohort>,
        /// Every surface that changed in this comparison of the endpoint.
        pub endpoint_surfaces: Vec<Surface>,
        /// The worst class of those changes. Null without the evidence.
        pub endpoint_class: Option<Class>,
        /// 1 if it is back at a contract of an earlier release, and 0 if not. Null if no earlier release read it.
        pub reverted: Option<u32>,
        /// The tool's name. Null for the instructions, and without the evidence.
        pub tool: Option<String>,
        pub surface: Option<Surface>,
        /// The rule of `diff` that found it.
        pub rule: Option<String>,
        pub class: Option<Class>,
        /// A JSON Pointer into the surface.
        pub path: Option<String>,
        /// As JSON, arguments that the new schema refuses or a result that the old one does.
        pub witness: Option<String>,
    }
}

pub(super) fn rows(release: &ReleaseId, changed: &[Changed]) -> Vec<ChangeRow> {
    let mut rows = Vec::new();
    for changed in changed {
        rows.extend(changes_of(changed).into_iter().map(|change| ChangeRow::of(release, changed, change)));
    }
    rows
}

/// An endpoint whose changes are not known still has a row.
pub(crate) fn changes_of(changed: &Changed) -> Vec<Option<&Change>> {
    match changed.changes.as_deref() {
        None | Some([]) => vec![None],
        Some(changes) => changes.iter().map(Some).collect(),
    }
}

impl ChangeRow {
    pub fn of(release: &ReleaseId, changed: &Changed, change: Option<&Change>) -> Self {
        Self {
            since: changed.since.to_string(),
            release: release.to_string(),
            endpoint: changed.endpoint.clone(),
            operator: changed.operator.clone(),
            names: changed.names.clone(),
            cohorts: changed.cohorts.clone(),
            endpoint_surfaces: changed.surfaces.clone(),
            endpoint_class: changed.class,
            reverted: changed.reverted.map(u32::from),
            tool: change.map(|change| change.tool.clone()),
            surface: change.map(|change| change.surface),
            rule: change.map(|change| change.rule.to_string()),
            class: change.map(|change| change.class),
            path: change.map(|change| change.path.clone()),
            witness: change.and_then(|change| change.witness.as_ref()).map(ToString::to_string),
        }
    }
}
