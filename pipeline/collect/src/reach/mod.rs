//! Looks up the counts that rank a plan: first in the cache, and then from all providers at once.
//!
//! `census_catalogue::reach` says what to ask and what an answer means. This module makes the requests, and keeps
//! the answers as the plan's evidence.

mod cache;
mod cost;
mod provider;

use std::{cell::Cell, cmp::Reverse, collections::BTreeSet, path::PathBuf, time::Duration};

use census_catalogue::reach::{self, Readings, Subjects};
use census_kinds::Rules;
use census_model::{
    Progress,
    evidence::{ReachAnswer, ReachEvent},
    reach::{Signal, SignalReading},
    text::counted,
};
pub use cost::Cost;
use futures_util::future::try_join_all;

use self::{cache::Cache, provider::Provider};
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

/// What is known so far, and the answers that it rests on.
struct Known {
    readings: Readings,
    answers: Vec<ReachAnswer>,
}

impl Lookups {
    /// What [`Self::read`] would take. No request is made.
    pub fn costs(&self, signals: &BTreeSet<Signal>, subjects: &Subjects) -> Result<Vec<Cost>, Error> {
        let known = self.read_cache(subjects)?;
        Ok(signals.iter().map(|signal| self.cost(*signal, subjects, &known.readings)).collect())
    }

    /// A look-up that fails leaves its subjects unknown, and is no error.
    pub async fn read(
        &self,
        rules: Rules,
        signals: &BTreeSet<Signal>,
        subjects: &Subjects,
        progress: &dyn Progress,
    ) -> Result<LookedUp, Error> {
        let mut known = self.read_cache(subjects)?;
        let mut requests = 0;
        for &signal in signals {
            let cost = self.cost(signal, subjects, &known.readings);
            progress.notice(&cost.to_string());
            requests += cost.requests;
        }
        if requests > 0 {
            self.ask_providers(signals, &mut known, requests, progress).await?;
        }
        for &signal in signals {
            let unknown = known.readings.unknown(signal).count() as u64;
            if unknown > 0 {
                let unknown = counted(unknown, "subject");
                progress
                    .notice(&format!("{signal}: {unknown} left unknown. `plan` again asks only for what is unknown"));
            }
        }
        let mut evidence = vec![ReachEvent::Format(rules.evidence_format())];
        evidence.extend(known.answers.into_iter().map(|answer| ReachEvent::Answer(Box::new(answer))));
        Ok(LookedUp { readings: known.readings.finish(), evidence })
    }

    async fn ask_providers(
        &self,
        signals: &BTreeSet<Signal>,
        known: &mut Known,
        requests: u64,
        progress: &dyn Progress,
    ) -> Result<(), Error> {
        let cache = Cache::open(&self.cache)?;
        let done = Cell::new(0);
        let advance = || {
            done.update(|done| done + 1);
            progress.advance("look-ups", done.get(), Some(requests));
        };
        let mut asking = Vec::new();
        for &signal in signals {
            let provider = Provider { signal, services: &self.services, cache: &cache, progress };
            let batches = reach::batches(signal, known.readings.unknown(signal));
            asking.push(provider.ask_all(batches, self.interval(signal), &advance));
        }
        for answer in try_join_all(asking).await?.into_iter().flatten() {
            known.readings.take(&answer).map_err(|why| Error::OurFault(format!("a look-up went astray: {why}")))?;
            known.answers.push(answer);
        }
        Ok(cache.sync()?)
    }

    /// What the cache settles, newest answers first.
    fn read_cache(&self, subjects: &Subjects) -> Result<Known, Error> {
        let mut answers = Cache::read(&self.cache, |answer| self.is_wanted(answer, subjects))?;
        answers.sort_by_key(|answer| (answer.signal, Reverse(answer.page.exchange.received.started)));
        let mut known = Known { readings: Readings::new(reach::each(subjects)), answers: Vec::new() };
        for answer in answers {
            if known.readings.take(&answer) == Ok(true) {
                known.answers.push(answer);
            }
        }
        Ok(known)
    }

    /// A batch with a name that this plan does not ask for is of no use, since as evidence it would publish a name
    /// from another census.
    fn is_wanted(&self, answer: &ReachAnswer, subjects: &Subjects) -> bool {
        let Some(wanted) = subjects.get(&answer.signal) else { return false };
        answer.base_url == self.services.url(reach::service(answer.signal))
            && answer.subjects.iter().all(|subject| wanted.contains(subject))
    }

    fn interval(&self, signal: Signal) -> Duration {
        let service = reach::service(signal);
        self.interval.unwrap_or(service.pace.interval(self.services.has_token(service)))
    }

    fn cost(&self, signal: Signal, subjects: &Subjects, readings: &Readings) -> Cost {
        let subjects = subjects.get(&signal).map_or(0, BTreeSet::len) as u64;
        let requests = reach::batches(signal, readings.unknown(signal)).len() as u64;
        let pauses = requests.saturating_sub(1);
        let interval = self.interval(signal);
        let service = reach::service(signal);
        let would_token_help = pauses > 0 && self.interval.is_none() && interval > service.pace.with_token;
        Cost {
            signal,
            subjects,
            cached: subjects - readings.unknown(signal).count() as u64,
            requests,
            least_seconds: (interval.as_millis() as u64 * pauses).div_ceil(1000),
            faster_with: if would_token_help { service.token_variables.first().copied() } else { None },
        }
    }
}
