//! Draws a plan from a frame. Anyone can draw it again from the frame, the rule and the signals that were read.

mod control;
mod figures;
mod mix;
mod standing;
#[cfg(test)]
mod tests;

use std::{cmp::Reverse, path::Path};

use census_model::{
    Digest,
    files::{self, all_rows, read_rows},
    frame::{Entry, FramedEndpoint},
    layout,
    plan::{Excluded, Exclusion, PlanFigures, Planned, RankedBy, Rule, Top},
    reach::SignalReading,
    sibling::Subject,
};
pub use control::{Control, endpoints_sha256};
pub use figures::{count, count_all, least_time};
use standing::Mentions;

use crate::{Catalogue, providers::Contents, reach::Subjects};

pub const DEFAULT_SEED: &str = "mcp-census";

/// The rows of a plan, each list in its published order.
pub struct Plan {
    pub figures: PlanFigures,
    pub planned: Vec<Planned>,
    pub excluded: Vec<Excluded>,
}

impl Plan {
    /// With no signals and no control. A [`Draft`] can take those.
    pub fn draw(frame: impl IntoIterator<Item = FramedEndpoint>, rule: Rule) -> Self {
        Draft { frame: frame.into_iter().collect(), mentions: Mentions::default(), rule }.draw(&[], &[])
    }
}

/// A frame and a rule, before anything is looked up.
pub struct Draft {
    frame: Vec<FramedEndpoint>,
    mentions: Mentions,
    rule: Rule,
}

impl Draft {
    /// From the frame in a run folder or a release.
    pub fn read(root: &Path, rule: Rule) -> files::Result<Self> {
        Self::of(all_rows(&root.join(layout::ENDPOINTS))?, read_rows(&root.join(layout::ENTRIES))?, rule)
    }

    /// Entries pass one at a time, and only if the rule has a use for them.
    pub fn of(
        frame: Vec<FramedEndpoint>,
        entries: impl Iterator<Item = files::Result<Entry>>,
        rule: Rule,
    ) -> files::Result<Self> {
        let has_use = rule.ranks_by_reach() || !rule.signals.is_empty();
        let mentions = if has_use { Mentions::gather(&frame, entries, &rule.signals)? } else { Mentions::default() };
        Ok(Self { frame, mentions, rule })
    }

    /// What the rule's signals have to look up.
    pub fn subjects(&self) -> &Subjects {
        &self.mentions.subjects
    }

    /// `earlier` has the rows of the cohorts that the rule names. Old addresses are marked as `former`.
    pub fn draw(self, readings: &[SignalReading], earlier: &[Planned]) -> Plan {
        let Self { frame, mentions, rule } = self;
        let mut standings = if rule.ranks_by_reach() { mentions.standings(readings) } else { Default::default() };
        let mut planned = Vec::new();
        let mut excluded = Vec::new();
        for (index, framed) in frame.iter().enumerate() {
            match (candidate(framed), standings.remove(&index)) {
                (Ok(row), _) if rule.sample.is_none() && likes(&row).is_some() => {
                    planned.push(Planned { ranked_by: RankedBy::SpaceLikes, ..row });
                }
                (Ok(row), Some((ranked_by, reach))) => planned.push(Planned { ranked_by, reach: Some(reach), ..row }),
                (Ok(row), None) => planned.push(row),
                (Err(reason), _) => excluded.push(Excluded { endpoint: framed.endpoint.clone(), reason }),
            }
        }
        planned.sort_by_cached_key(|row| {
            let standing = row.reach.map(|reach| standing::order(row.ranked_by, reach));
            let by_likes = likes(row).filter(|_| row.ranked_by == RankedBy::SpaceLikes);
            // A cut should not spend its places on packages that will not be attempted.
            let is_idle = rule.sample.is_none()
                && matches!(row.subject.as_deref(), Some(Subject::Package(it)) if it.name.is_none());
            (is_idle, by_likes, standing.is_none(), standing, Digest::of(format!("{}\n{}", rule.seed, row.endpoint)))
        });
        let (size, reason) = match rule.sample {
            Some(sample) => (Some(Top::Count(sample.get())), Exclusion::NotSampled),
            None => (rule.top, Exclusion::BeyondTop),
        };
        let mut undrawn = planned.split_off(size.map_or(planned.len(), |size| size.of(planned.len())));
        if rule.has_cohorts() {
            control::add(earlier, &mut planned, &mut undrawn, &mut excluded);
            control::add_former(earlier, &frame, &mut planned);
        }
        excluded.extend(undrawn.into_iter().map(|left| Excluded { endpoint: left.endpoint, reason }));
        excluded.sort_by(|a, b| a.endpoint.cmp(&b.endpoint));
        planned.iter_mut().zip(1..).for_each(|(row, rank)| row.rank = rank);
        Plan { figures: count_all(rule, &frame, &planned, &excluded, readings), planned, excluded }
    }
}

/// A Space's place: by likes, and then by id.
fn likes(row: &Planned) -> Option<Box<(Reverse<Option<u64>>, String)>> {
    let Subject::Space(space) = row.subject.as_deref()? else { return None };
    Some((Reverse(space.likes), space.id.clone()).into())
}

/// The host and the operator of a candidate, or why the endpoint is none.
fn admit(framed: &FramedEndpoint) -> Result<(&String, &String), Exclusion> {
    let place = framed.host.as_ref().zip(framed.operator.as_ref()).ok_or(Exclusion::UrlTemplate)?;
    let is_only_in = |contents: &[Contents]| {
        let mut catalogues = framed.listings.iter().map(|listing| Catalogue::named(&listing.source));
        catalogues.all(|catalogue| catalogue.is_some_and(|catalogue| contents.contains(&catalogue.contents())))
    };
    match () {
        () if framed.is_deleted() => Err(Exclusion::Deleted),
        () if framed.subject.is_some() => Ok(place),
        () if is_only_in(&[Contents::Agents]) => Err(Exclusion::A2aAgent),
        () if is_only_in(&[Contents::Agents, Contents::HostedServers]) => Err(Exclusion::HfSpace),
        () => Ok(place),
    }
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
