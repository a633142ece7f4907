//! Looks reach signals up: first in the cache, and then from all providers at once.

mod cache;
mod cost;
mod provider;

use std::{cell::Cell, cmp::Reverse, collections::BTreeSet, path::PathBuf, time::Duration};

use cache::Cache;
use census_catalogue::reach::{self, Readings, Subjects};
use census_model::{
    Kind, Progress,
    evidence::{Format, ReachAnswer, ReachEvent},
    reach::{Signal, SignalReading},
    text::counted,
};
pub use cost::Cost;
use futures_util::future::try_join_all;
use provider::Provider;

use crate::{Error, service::Services};

/// How to look signals up.
pub struct Lookups {
    pub services: Services,
    /// Keeps answers between runs, so that one which is killed loses none.
    pub cache: PathBuf,
    /// Between requests to one provider, in place of that provider's own.
    pub interval: Option<Duration>,
}

/// The rows, and the evidence that they follow from.
pub struct LookedUp {
    pub readings: Vec<SignalReading>,
    pub evidence: Vec<ReachEvent>,
}

impl Lookups {
    pub fn costs(&self, signals: &BTreeSet<Signal>, subjects: &Subjects) -> Result<Vec<Cost>, Error> {
        let (readings, _) = self.recall(subjects)?;
        Ok(signals.iter().map(|signal| self.cost(*signal, subjects, &readings)).collect())
    }

    pub async fn read(
        &self,
        kind: Kind,
        signals: &BTreeSet<Signal>,
        subjects: &Subjects,
        progress: &dyn Progress,
    ) -> Result<LookedUp, Error> {
        let (mut readings, mut answers) = self.recall(subjects)?;
        let costs: Vec<_> = signals.iter().map(|signal| self.cost(*signal, subjects, &readings)).collect();
        costs.iter().for_each(|cost| progress.notice(&cost.to_string()));
        let total = costs.iter().map(|cost| cost.requests).sum();
        if total > 0 {
            let cache = Cache::open(&self.cache)?;
            let done = Cell::new(0);
            let advance = || progress.advance("look-ups", done.replace(done.get() + 1) + 1, Some(total));
            let asking = signals.iter().map(|&signal| {
                let provider = Provider::new(signal, &self.services, self.interval(signal), progress);
                provider.ask_all(reach::batches(signal, readings.unknown(signal)), &cache, &advance)
            });
            for answer in try_join_all(asking).await?.into_iter().flatten() {
                readings.take(&answer).map_err(|why| Error::OurFault(format!("a look-up went astray: {why}")))?;
                answers.push(answer);
            }
            cache.sync()?;
        }
        for (signal, unknown) in signals.iter().map(|signal| (signal, readings.unknown(*signal).count() as u64)) {
            if unknown > 0 {
                let unknown = counted(unknown, "subject");
                progress
                    .notice(&format!("{signal}: {unknown} left unknown. `plan` again asks only for what is unknown"));
            }
        }
        let answers = answers.into_iter().map(|answer| ReachEvent::Answer(answer.into()));
        let evidence = std::iter::once(ReachEvent::Format(Format::of(kind))).chain(answers).collect();
        Ok(LookedUp { readings: readings.finish(), evidence })
    }

    /// What the cache settles, newest answers first. A batch with a name that this plan does not ask for is of no
    /// use, since as evidence it would publish a name from another census.
    fn recall(&self, subjects: &Subjects) -> Result<(Readings, Vec<ReachAnswer>), Error> {
        let mut answers = Cache::recall(&self.cache, |answer| {
            let wanted = subjects.get(&answer.signal);
            answer.base_url == self.services.url(reach::service(answer.signal))
                && wanted.is_some_and(|wanted| answer.subjects.iter().all(|subject| wanted.contains(subject)))
        })?;
        answers.sort_by_key(|answer| (answer.signal, Reverse(answer.page.exchange.received.started)));
        let mut readings = Readings::new(reach::each(subjects));
        answers.retain(|answer| readings.take(answer) == Ok(true));
        Ok((readings, answers))
    }

    fn interval(&self, signal: Signal) -> Duration {
        let service = reach::service(signal);
        self.interval.unwrap_or(service.pace.interval(self.services.has_token(service)))
    }

    fn cost(&self, signal: Signal, subjects: &Subjects, readings: &Readings) -> Cost {
        let subjects = subjects.get(&signal).map_or(0, BTreeSet::len) as u64;
        let requests = reach::batches(signal, readings.unknown(signal)).len() as u64;
        let service = reach::service(signal);
        let is_slowed = self.interval.is_none() && self.interval(signal) > service.pace.interval(true);
        Cost {
            signal,
            subjects,
            cached: subjects - readings.unknown(signal).count() as u64,
            requests,
            least_seconds: (self.interval(signal).as_millis() as u64 * requests.saturating_sub(1)).div_ceil(1000),
            faster_with: service.token_variables.first().copied().filter(|_| is_slowed && requests > 1),
        }
    }
}
