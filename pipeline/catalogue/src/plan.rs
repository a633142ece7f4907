//! Draws a plan from a frame. Anyone can draw it again from the frame and the rule.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashSet},
    time::Duration,
};

use census_model::{
    Digest,
    frame::FramedEndpoint,
    plan::{BusiestHost, Excluded, Exclusion, PlanFigures, Planned, RankedBy, Rule, Top},
};

pub const DEFAULT_SEED: &str = "mcp-census";

/// The rows of a plan, each list in its published order.
pub struct Plan {
    pub figures: PlanFigures,
    pub planned: Vec<Planned>,
    pub excluded: Vec<Excluded>,
}

impl Plan {
    pub fn draw(frame: impl IntoIterator<Item = FramedEndpoint>, rule: Rule) -> Self {
        let (mut planned, mut excluded) = (Vec::new(), Vec::new());
        for framed in frame {
            match candidate(framed) {
                Ok(candidate) => planned.push(candidate),
                Err(exclusion) => excluded.push(exclusion),
            }
        }
        planned.sort_by_cached_key(|candidate| Digest::of(format!("{}\n{}", rule.seed, candidate.endpoint)));
        let (size, reason) = match rule.sample {
            Some(sample) => (Some(Top::Count(sample.get())), Exclusion::NotSampled),
            None => (rule.top, Exclusion::BeyondTop),
        };
        let cut = size.map_or(planned.len(), |size| size.of(planned.len()));
        excluded.extend(planned.drain(cut..).map(|left| Excluded { endpoint: left.endpoint, reason }));
        excluded.sort_by(|a, b| a.endpoint.cmp(&b.endpoint));
        planned.iter_mut().zip(1..).for_each(|(row, rank)| row.rank = rank);
        Self { figures: count(rule, &planned, &excluded), planned, excluded }
    }
}

fn candidate(framed: FramedEndpoint) -> Result<Planned, Excluded> {
    let FramedEndpoint { endpoint, host, operator, had_query, listings } = framed;
    let Some((host, operator)) = host.zip(operator) else {
        return Err(Excluded { endpoint, reason: Exclusion::UrlTemplate });
    };
    if listings.iter().all(|listing| listing.status.as_deref() == Some("deleted")) {
        return Err(Excluded { endpoint, reason: Exclusion::Deleted });
    }
    let listed_as_sse = listings.iter().all(|listing| listing.transport.as_deref() == Some("sse"));
    Ok(Planned {
        rank: 0,
        ranked_by: RankedBy::SeededHash,
        endpoint,
        host,
        operator,
        had_query,
        listed_as_sse,
        reach: None,
        cohort: None,
    })
}

/// The figures of a plan's rows.
pub fn count(rule: Rule, planned: &[Planned], excluded: &[Excluded]) -> PlanFigures {
    fn tally<K: Ord>(keys: impl Iterator<Item = K>) -> BTreeMap<K, u64> {
        keys.fold(BTreeMap::new(), |mut counts, key| {
            *counts.entry(key).or_default() += 1;
            counts
        })
    }
    let (hosts, excluded) = (tally(planned.iter().map(|row| &row.host)), tally(excluded.iter().map(|row| row.reason)));
    let busiest = hosts.iter().min_by_key(|(_, endpoints)| Reverse(**endpoints));
    PlanFigures {
        rule,
        candidates: planned.len() as u64
            + [Exclusion::BeyondTop, Exclusion::NotSampled].iter().filter_map(|cut| excluded.get(cut)).sum::<u64>(),
        planned: planned.len() as u64,
        tiers: tally(planned.iter().map(|row| row.ranked_by)),
        excluded,
        hosts: hosts.len() as u64,
        operators: planned.iter().map(|row| &row.operator).collect::<HashSet<_>>().len() as u64,
        busiest_host: busiest.map(|(host, &endpoints)| BusiestHost { host: host.to_string(), endpoints }),
        mix: None,
        lookups: BTreeMap::new(),
        cohorts: BTreeMap::new(),
    }
}

/// The time that the busiest host needs if each endpoint takes two requests after robots.txt, as one
/// that responds or asks for a credential does at the least.
pub fn least_time(figures: &PlanFigures, host_interval: Duration) -> Duration {
    let endpoints = figures.busiest_host.as_ref().map_or(0, |busiest| busiest.endpoints);
    host_interval.saturating_mul(u32::try_from(endpoints * 2).unwrap_or(u32::MAX))
}

#[cfg(test)]
mod tests {
    use census_model::frame::Listing;

    use super::*;

    fn framed(endpoint: &str, listings: &[(&str, &str)]) -> FramedEndpoint {
        let host = (!endpoint.contains('{')).then(|| "a.example".to_owned());
        let listings = listings.iter().map(|(transport, status)| Listing {
            source: "s".into(),
            name: "n".into(),
            transport: Some(transport.to_string()),
            status: Some(status.to_string()),
        });
        FramedEndpoint {
            endpoint: endpoint.into(),
            operator: host.clone(),
            host,
            had_query: false,
            listings: listings.collect(),
        }
    }

    #[test]
    fn the_books_balance_and_the_order_is_the_seeded_hash() {
        let frame = [
            framed("a", &[("sse", "deleted"), ("sse", "active")]),
            framed("b", &[("sse", "active"), ("streamable-http", "active")]),
            framed("c", &[("sse", "deprecated")]),
            framed("d", &[("sse", "deleted")]),
            framed("{e}", &[("sse", "active")]),
        ];
        let plan = Plan::draw(frame, Rule { seed: "s".into(), top: Some("50%".parse().unwrap()), ..Rule::default() });
        let mut by_hash = ["a", "b", "c"];
        by_hash.sort_by_key(|endpoint| Digest::of(format!("s\n{endpoint}")));
        let planned: Vec<_> =
            plan.planned.iter().map(|row| (row.rank, row.endpoint.as_str(), row.listed_as_sse)).collect();
        assert_eq!(planned, [(1, by_hash[0], by_hash[0] != "b"), (2, by_hash[1], by_hash[1] != "b")]);
        let excluded: Vec<_> = plan.excluded.iter().map(|row| (row.endpoint.as_str(), row.reason)).collect();
        assert_eq!(
            excluded,
            [(by_hash[2], Exclusion::BeyondTop), ("d", Exclusion::Deleted), ("{e}", Exclusion::UrlTemplate)]
        );
        assert_eq!(plan.figures.candidates, 3);
    }
}
