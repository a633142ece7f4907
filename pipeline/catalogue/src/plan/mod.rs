//! Draws a plan from a frame. Anyone can draw it again from the frame, the rule and the signals that were read.

mod control;
mod figures;
mod mix;
mod standing;
#[cfg(test)]
mod tests;

use std::{collections::HashMap, path::Path};

use census_model::{
    Digest,
    files::{self, all_rows, read_rows},
    frame::{Entry, FramedEndpoint},
    layout,
    plan::{Excluded, Exclusion, PlanFigures, Planned, RankedBy, Reach, Rule, Top},
    reach::SignalReading,
};
pub use control::{Control, endpoints_sha256};
pub use figures::{count_all, probe_time};
use standing::Mentions;

use crate::{Catalogue, FrameRules, providers::Contents, reach::Subjects};

pub const DEFAULT_SEED: &str = "mcp-census";

/// The rows of a plan, each list in its published order.
pub struct Plan {
    pub figures: PlanFigures,
    pub planned: Vec<Planned>,
    pub excluded: Vec<Excluded>,
}

/// A frame and a rule, before anything is looked up.
pub struct Draft {
    frame: Vec<FramedEndpoint>,
    mentions: Mentions,
    rule: Rule,
    frame_rules: FrameRules,
}

impl Draft {
    /// From the frame in a run folder or a release.
    pub fn read(root: &Path, rule: Rule, frame_rules: FrameRules) -> files::Result<Self> {
        Self::of(all_rows(&root.join(layout::ENDPOINTS))?, read_rows(&root.join(layout::ENTRIES))?, rule, frame_rules)
    }

    /// Entries pass one at a time, and only if the rule has a use for them.
    fn of(
        frame: Vec<FramedEndpoint>,
        entries: impl Iterator<Item = files::Result<Entry>>,
        rule: Rule,
        frame_rules: FrameRules,
    ) -> files::Result<Self> {
        let mentions = if rule.ranks_by_reach() || !rule.signals.is_empty() {
            Mentions::gather(&frame, entries, &rule.signals, frame_rules.kind)?
        } else {
            Mentions::default()
        };
        Ok(Self { frame, mentions, rule, frame_rules })
    }

    /// What the rule's signals have to look up.
    pub fn subjects(&self) -> &Subjects {
        &self.mentions.subjects
    }

    /// `earlier` has the rows of the cohorts that the rule names. Old addresses are marked as `former`.
    pub fn draw(self, readings: &[SignalReading], earlier: &[Planned]) -> Plan {
        let Self { frame, mentions, rule, frame_rules } = self;
        let standings = if rule.ranks_by_reach() { mentions.standings(readings) } else { HashMap::new() };
        let (mut planned, mut excluded) = candidates(&frame, &standings);
        put_in_order(&mut planned, &rule, frame_rules);

        let (size, reason) = match rule.sample {
            Some(sample) => (Some(Top::Count(sample.get())), Exclusion::NotSampled),
            None => (rule.top, Exclusion::BeyondTop),
        };
        let drawn = size.map_or(planned.len(), |size| size.of(planned.len()));
        let mut undrawn = planned.split_off(drawn);
        if rule.has_cohorts() {
            let earlier = control::with_operators_of(frame_rules.method, earlier);
            control::add(&earlier, &mut planned, &mut undrawn, &mut excluded);
            control::add_former(&earlier, &frame, &mut planned);
        }
        excluded.extend(undrawn.into_iter().map(|left| Excluded { endpoint: left.endpoint, reason }));
        excluded.sort_by(|a, b| a.endpoint.cmp(&b.endpoint));
        for (row, rank) in planned.iter_mut().zip(1..) {
            row.rank = rank;
        }
        Plan { figures: count_all(rule, &frame, &planned, &excluded, readings), planned, excluded }
    }
}

/// `standings` goes by the index in the frame.
fn candidates(
    frame: &[FramedEndpoint],
    standings: &HashMap<usize, (RankedBy, Reach)>,
) -> (Vec<Planned>, Vec<Excluded>) {
    let mut planned = Vec::new();
    let mut excluded = Vec::new();
    for (index, framed) in frame.iter().enumerate() {
        match (candidate(framed), standings.get(&index)) {
            (Ok(row), Some(&(ranked_by, reach))) => planned.push(Planned { ranked_by, reach: Some(reach), ..row }),
            (Ok(row), None) => planned.push(row),
            (Err(reason), _) => excluded.push(Excluded { endpoint: framed.endpoint.clone(), reason }),
        }
    }
    (planned, excluded)
}

/// By the kind's own rank, then by standing in a signal, and then by the seeded hash. A sample goes by the hash alone.
fn put_in_order(planned: &mut [Planned], rule: &Rule, FrameRules { kind, .. }: FrameRules) {
    let is_sample = rule.sample.is_some();
    let own_rank = |row: &Planned| if is_sample { None } else { kind.own_rank(row) };
    for row in planned.iter_mut() {
        if let Some(own) = own_rank(row) {
            row.ranked_by = own.ranked_by;
            row.reach = None;
        }
    }
    planned.sort_by_cached_key(|row| {
        let goes_last = !is_sample && kind.will_be_skipped(row);
        let standing = row.reach.map(|reach| standing::order(row.ranked_by, reach));
        let hash = Digest::of(format!("{}\n{}", rule.seed, row.endpoint));
        // Boxed, since every row has a key and few have a rank of their own.
        (goes_last, own_rank(row).map(Box::new), standing.is_none(), standing, hash)
    });
}

/// The host and the operator of a candidate, or why the endpoint is none.
fn admit(framed: &FramedEndpoint) -> Result<(&String, &String), Exclusion> {
    let (Some(host), Some(operator)) = (&framed.host, &framed.operator) else { return Err(Exclusion::UrlTemplate) };
    if framed.is_deleted() {
        return Err(Exclusion::Deleted);
    }
    // A kind that gives its lines a subject has its own way to ask an agent or a Space.
    if framed.subject.is_none() {
        if is_listed_only_as(framed, &[Contents::Agents]) {
            return Err(Exclusion::A2aAgent);
        }
        if is_listed_only_as(framed, &[Contents::Agents, Contents::HostedServers]) {
            return Err(Exclusion::HfSpace);
        }
    }
    Ok((host, operator))
}

fn is_listed_only_as(framed: &FramedEndpoint, contents: &[Contents]) -> bool {
    let mut catalogues = framed.listings.iter().map(|listing| Catalogue::named(&listing.source));
    catalogues.all(|catalogue| catalogue.is_some_and(|catalogue| contents.contains(&catalogue.contents())))
}

fn candidate(framed: &FramedEndpoint) -> Result<Planned, Exclusion> {
    let (host, operator) = admit(framed)?;
    Ok(Planned {
        rank: 0,
        ranked_by: RankedBy::SeededHash,
        endpoint: framed.endpoint.clone(),
        host: host.clone(),
        operator: operator.clone(),
        had_query: framed.had_query,
        listed_as_sse: framed.listings.iter().all(|listing| listing.transport.as_deref() == Some("sse")),
        reach: None,
        cohort: None,
        subject: framed.subject.clone(),
    })
}
