//! The shares of one cohort of one release.

use std::{cmp::Reverse, collections::BTreeMap};

use census_model::{Kind, plan::Cohort, row::State};
use serde::Serialize;

use crate::{
    dated::{Dated, Declared, Lists, Liveness, Probed},
    share::{Population, Share, Shares},
};

#[derive(Debug, Serialize)]
pub struct CohortFigures {
    pub cohort: Cohort,
    pub planned: u64,
    pub attempted: u64,
    /// Of the attempted.
    pub states: BTreeMap<State, Shares>,
    /// The largest first.
    pub platforms: Vec<Platform>,
    /// Tools that declare an output schema. Null without the evidence.
    pub output_schemas: Option<Declaring>,
    /// Tools that declare annotations. Null without the evidence.
    pub annotations: Option<Declaring>,
}

/// The attempted endpoints on one hosting platform.
#[derive(Debug, Serialize)]
pub struct Platform {
    /// Null for all hosts whose names show none.
    pub domain: Option<String>,
    pub failed: Shares,
    pub inconclusive: Shares,
}

/// Of the tools in lists that were read whole.
#[derive(Debug, Serialize)]
pub struct Declaring {
    pub per_tool: Share,
    /// An endpoint counts by the share of its tools that do. One with no tools is left out.
    #[serde(flatten)]
    pub shares: Shares,
}

impl CohortFigures {
    pub(crate) fn of(release: &Dated, lists: Option<&Lists>, cohort: Cohort) -> Self {
        let planned = || release.rows.iter().filter(|(_, row)| row.is_in(cohort));
        let attempted: Vec<_> = planned().map(|(_, row)| row).filter(|row| row.state.is_some()).collect();
        let states = Population::of(attempted.iter().map(|row| (&row.whose, row.state)));
        let listed = lists.map(|lists| {
            let declared = planned().filter_map(|(endpoint, row)| Some((&row.whose, *lists.declared.get(endpoint)?)));
            Population::of(declared.filter(|(_, declared)| declared.tools > 0))
        });
        let [output_schemas, annotations] = [0, 1].map(|part| Some(declaring(listed.as_ref()?, part)));
        Self {
            cohort,
            planned: planned().count() as u64,
            attempted: attempted.len() as u64,
            states: State::of(Kind::Remote)
                .iter()
                .map(|state| (*state, states.shares(|found| *found == Some(*state))))
                .collect(),
            platforms: platforms(&attempted),
            output_schemas,
            annotations,
        }
    }
}

fn declaring(lists: &Population<Declared>, part: usize) -> Declaring {
    Declaring {
        per_tool: lists.pooled(|list| (list.declaring[part], list.tools)),
        shares: lists.means(|list| f64::from(list.declaring[part]) / f64::from(list.tools)),
    }
}

fn platforms(attempted: &[&Probed]) -> Vec<Platform> {
    let mut by_domain: BTreeMap<_, Vec<_>> = BTreeMap::new();
    attempted.iter().for_each(|row| by_domain.entry(&row.platform).or_default().push((&row.whose, row.liveness)));
    let platform = |(domain, rows): (&Option<String>, Vec<_>)| {
        let hosted = Population::of(rows);
        let [failed, inconclusive] =
            [Liveness::Failed, Liveness::Inconclusive].map(|wanted| hosted.shares(|found| *found == wanted));
        Platform { domain: domain.clone(), failed, inconclusive }
    };
    let mut platforms: Vec<_> = by_domain.into_iter().map(platform).collect();
    platforms.sort_by_key(|platform| Reverse(platform.failed.per_url.of));
    platforms
}
