//! Every share of a trend, as one long table.

use std::{collections::BTreeMap, fmt::Display};

use census_model::{columns, plan::Cohort, record::ReleaseId};

use crate::{
    Period, Trend,
    cohort::CohortFigures,
    share::{Share, Shares},
};

columns! {
    /// One share, counted in one way.
    pub struct ShareRow {
        pub since: Option<String>,
        pub release: String,
        pub cohort: Option<Cohort>,
        pub measure: String,
        pub value: Option<String>,
        pub per: String,
        pub count: u64,
        pub of: u64,
        pub operators: u64,
        pub per_million: Option<u64>,
        pub low_per_million: Option<u64>,
        pub high_per_million: Option<u64>,
    }
}

pub(super) fn rows(trend: &Trend) -> Vec<ShareRow> {
    let mut rows = Vec::new();
    for release in &trend.releases {
        for figures in &release.cohorts {
            let mut scope = Scope { rows: &mut rows, since: None, release: &release.id, cohort: Some(figures.cohort) };
            scope.add_cohort(figures);
        }
    }
    for period in &trend.periods {
        let mut scope = Scope { rows: &mut rows, since: Some(&period.from), release: &period.to, cohort: None };
        scope.add_period(period);
    }
    rows
}

/// Adds the shares of one release, or of the period that ends with it.
struct Scope<'a> {
    rows: &'a mut Vec<ShareRow>,
    since: Option<&'a ReleaseId>,
    release: &'a ReleaseId,
    cohort: Option<Cohort>,
}

impl Scope<'_> {
    fn add_cohort(&mut self, figures: &CohortFigures) {
        self.add_each("state", &figures.states);
        for platform in &figures.platforms {
            self.add("failed_on_platform", platform.domain.as_deref(), &platform.failed);
            self.add("inconclusive_on_platform", platform.domain.as_deref(), &platform.inconclusive);
        }
        for (measure, found) in [("output_schemas", &figures.output_schemas), ("annotations", &figures.annotations)] {
            let Some(found) = found else { continue };
            self.add(measure, None, &found.shares);
            self.add_one(measure, None, "tool", found.per_tool);
        }
    }

    fn add_period(&mut self, period: &Period) {
        for drift in &period.drift {
            self.cohort = Some(drift.cohort);
            self.add("changed", None, &drift.changed);
            if let Some(surfaces) = &drift.surfaces {
                self.add_each("surface", surfaces);
            }
            self.add_each("surface_by_hash", &drift.surfaces_by_hash);
            if let Some(classes) = &drift.classes {
                self.add_each("class", classes);
            }
            if let Some(reverted) = &drift.reverted {
                self.add("reverted", None, reverted);
            }
        }
        self.cohort = None;
        self.add_each("fate", &period.turnover.shares);
        self.add_each("successors", &period.successors.table);
        self.add_each("identity", &period.successors.identity);
    }

    fn add_each(&mut self, measure: &str, by_value: &BTreeMap<impl Display, Shares>) {
        for (value, shares) in by_value {
            self.add(measure, Some(&value.to_string()), shares);
        }
    }

    fn add(&mut self, measure: &str, value: Option<&str>, shares: &Shares) {
        self.add_one(measure, value, "url", shares.per_url);
        self.add_one(measure, value, "name", shares.per_name);
        self.add_one(measure, value, "operator", shares.per_operator);
    }

    fn add_one(&mut self, measure: &str, value: Option<&str>, per: &str, share: Share) {
        self.rows.push(ShareRow {
            since: self.since.map(ToString::to_string),
            release: self.release.to_string(),
            cohort: self.cohort,
            measure: measure.to_owned(),
            value: value.map(String::from),
            per: per.to_owned(),
            count: share.count,
            of: share.of,
            operators: share.operators,
            per_million: share.per_million,
            low_per_million: share.interval_per_million.map(|[low, _]| low),
            high_per_million: share.interval_per_million.map(|[_, high]| high),
        });
    }
}
