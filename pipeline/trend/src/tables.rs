//! A trend as Parquet tables.

use std::{collections::BTreeMap, fmt::Display, path::Path};

use census_model::{files, plan::Cohort, record::ReleaseId};
use census_tables::Column::{self, Integer, Text, TextList};

use crate::{
    Period, Trend,
    drift::{Change, Changed},
    share::{Share, Shares},
    successors::Pair,
    turnover::UrlFate,
    versions::NewVersion,
};

pub(crate) fn write(trend: &Trend, folder: &Path) -> files::Result<()> {
    let path = |name: &str| folder.join(format!("{name}.parquet"));
    census_tables::write(SHARES, &shares(trend), &path("shares"))?;
    write_rows(
        trend,
        &path("changes"),
        change_rows,
        vec![
            Text("endpoint", |(_, (it, _))| text(&it.endpoint)),
            Text("operator", |(_, (it, _))| text(&it.operator)),
            TextList("names", |(_, (it, _))| texts(&it.names)),
            TextList("cohorts", |(_, (it, _))| it.cohorts.iter().map(|cohort| cohort.as_str()).collect()),
            TextList("endpoint_surfaces", |(_, (it, _))| it.surfaces.iter().map(|surface| surface.as_str()).collect()),
            Text("endpoint_class", |(_, (it, _))| text(it.class?)),
            Integer("reverted", |(_, (it, _))| it.reverted.map(i64::from)),
            Text("tool", |(_, (_, change))| text(&(*change)?.tool)),
            Text("surface", |(_, (_, change))| text((*change)?.surface)),
            Text("rule", |(_, (_, change))| text((*change)?.rule)),
            Text("class", |(_, (_, change))| text((*change)?.class)),
            Text("path", |(_, (_, change))| text(&(*change)?.path)),
            Text("witness", |(_, (_, change))| text((*change)?.witness.as_ref()?)),
        ],
    )?;
    write_rows::<&UrlFate>(
        trend,
        &path("turnover"),
        |period| period.turnover.urls.iter().collect(),
        vec![
            Text("endpoint", |(_, url)| text(&url.endpoint)),
            Text("operator", |(_, url)| text(&url.operator)),
            TextList("names", |(_, url)| texts(&url.names)),
            Text("fate", |(_, url)| text(url.fate)),
            TextList("successors", |(_, url)| texts(&url.successors)),
        ],
    )?;
    write_rows::<&Pair>(
        trend,
        &path("successors"),
        |period| period.successors.pairs.iter().collect(),
        vec![
            Text("old", |(_, pair)| text(&pair.old)),
            Text("new", |(_, pair)| text(&pair.new)),
            TextList("names", |(_, pair)| texts(&pair.names)),
            Text("old_liveness", |(_, pair)| text(pair.old_liveness)),
            Text("new_liveness", |(_, pair)| text(pair.new_liveness)),
            Text("identity", |(_, pair)| text(pair.identity)),
        ],
    )?;
    write_rows::<&NewVersion>(
        trend,
        &path("versions"),
        |period| period.new_versions.iter().collect(),
        vec![
            Text("source", |(_, entry)| text(&entry.source)),
            Text("name", |(_, entry)| text(&entry.name)),
            Text("old_version", |(_, entry)| text(&entry.version[0])),
            Text("new_version", |(_, entry)| text(&entry.version[1])),
            TextList("endpoints", |(_, entry)| texts(&entry.endpoints)),
            Text("standing", |(_, entry)| text(entry.standing)),
            Text("measured_in", |(_, entry)| text(entry.measured_in.as_ref()?)),
        ],
    )
}

/// The rows of all periods, each after the ids of its two releases.
fn write_rows<'a, R>(
    trend: &'a Trend,
    path: &Path,
    rows_of: fn(&'a Period) -> Vec<R>,
    columns: Vec<Column<(&'a Period, R)>>,
) -> files::Result<()> {
    let mut all: Vec<Column<(&Period, R)>> =
        vec![Text("since", |(period, _)| text(&period.from)), Text("release", |(period, _)| text(&period.to))];
    all.extend(columns);
    let rows = trend.periods.iter().flat_map(|period| rows_of(period).into_iter().map(move |row| (period, row)));
    census_tables::write(&all, &rows.collect::<Vec<_>>(), path).map(drop)
}

/// An endpoint whose changes are not known still has a row.
fn change_rows(period: &Period) -> Vec<(&Changed, Option<&Change>)> {
    let mut rows = Vec::new();
    for changed in &period.changed {
        match changed.changes.as_deref() {
            None | Some([]) => rows.push((changed, None)),
            Some(changes) => rows.extend(changes.iter().map(|change| (changed, Some(change)))),
        }
    }
    rows
}

fn text(value: impl ToString) -> Option<String> {
    Some(value.to_string())
}

fn texts(values: &[String]) -> Vec<&str> {
    values.iter().map(String::as_str).collect()
}

/// Whose share it is.
#[derive(Clone)]
struct Scope {
    since: Option<ReleaseId>,
    release: ReleaseId,
    cohort: Option<Cohort>,
}

struct ShareRow {
    scope: Scope,
    measure: &'static str,
    value: Option<String>,
    per: &'static str,
    share: Share,
}

const SHARES: &[Column<ShareRow>] = &[
    Text("since", |row| text(row.scope.since.as_ref()?)),
    Text("release", |row| text(&row.scope.release)),
    Text("cohort", |row| text(row.scope.cohort?)),
    Text("measure", |row| text(row.measure)),
    Text("value", |row| row.value.clone()),
    Text("per", |row| text(row.per)),
    Integer("count", |row| row.share.count.try_into().ok()),
    Integer("of", |row| row.share.of.try_into().ok()),
    Integer("operators", |row| row.share.operators.try_into().ok()),
    Integer("per_million", |row| row.share.per_million?.try_into().ok()),
    Integer("low_per_million", |row| row.share.interval_per_million?[0].try_into().ok()),
    Integer("high_per_million", |row| row.share.interval_per_million?[1].try_into().ok()),
];

#[derive(Default)]
struct ShareRows(Vec<ShareRow>);

impl ShareRows {
    fn add(&mut self, scope: &Scope, measure: &'static str, value: Option<String>, shares: &Shares) {
        let views = [("url", shares.per_url), ("name", shares.per_name), ("operator", shares.per_operator)];
        self.0.extend(views.map(|(per, share)| ShareRow {
            scope: scope.clone(),
            measure,
            value: value.clone(),
            per,
            share,
        }));
    }

    fn add_each(&mut self, scope: &Scope, measure: &'static str, all: Option<&BTreeMap<impl Display, Shares>>) {
        all.into_iter().flatten().for_each(|(value, shares)| self.add(scope, measure, text(value), shares));
    }
}

fn shares(trend: &Trend) -> Vec<ShareRow> {
    let mut rows = ShareRows::default();
    for release in &trend.releases {
        for figures in &release.cohorts {
            let scope = Scope { since: None, release: release.id.clone(), cohort: Some(figures.cohort) };
            rows.add_each(&scope, "state", Some(&figures.states));
            for platform in &figures.platforms {
                rows.add(&scope, "failed_on_platform", platform.domain.clone(), &platform.failed);
                rows.add(&scope, "inconclusive_on_platform", platform.domain.clone(), &platform.inconclusive);
            }
            for (measure, found) in [("output_schemas", &figures.output_schemas), ("annotations", &figures.annotations)]
            {
                let Some(found) = found else { continue };
                rows.add(&scope, measure, None, &found.shares);
                rows.0.push(ShareRow {
                    scope: scope.clone(),
                    measure,
                    value: None,
                    per: "tool",
                    share: found.per_tool,
                });
            }
        }
    }
    for period in &trend.periods {
        let scope = Scope { since: Some(period.from.clone()), release: period.to.clone(), cohort: None };
        for drift in &period.drift {
            let scope = Scope { cohort: Some(drift.cohort), ..scope.clone() };
            rows.add(&scope, "changed", None, &drift.changed);
            rows.add_each(&scope, "surface", drift.surfaces.as_ref());
            rows.add_each(&scope, "surface_by_hash", Some(&drift.surfaces_by_hash));
            rows.add_each(&scope, "class", drift.classes.as_ref());
            drift.reverted.iter().for_each(|shares| rows.add(&scope, "reverted", None, shares));
        }
        rows.add_each(&scope, "fate", Some(&period.turnover.shares));
        rows.add_each(&scope, "successors", Some(&period.successors.table));
        rows.add_each(&scope, "identity", Some(&period.successors.identity));
    }
    rows.0
}
