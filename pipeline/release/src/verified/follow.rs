//! Takes a view through the releases of a series, verifying each in turn, from its checkpoint if it has one.
//!
//! Only the last two releases stay in memory, so a series of years costs what one of two nights does.

use std::{
    collections::{HashSet, VecDeque},
    path::Path,
    sync::Arc,
};

use census_model::files;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{
    Keep, ListCollector, Progress, Series, SignatureRows, ToolLists, Trust, VerifiedRecords, VerifiedRelease,
    cache::Checkpoints,
    changed_lists::{Contracts, WantedLists},
};
use crate::{
    Chain, Error,
    verify::{Options, Step},
};

/// The steps that rest on more than the records, and that a checkpoint therefore remembers.
const REMEMBERED_STEPS: [Step; 5] = [Step::Files, Step::Figures, Step::Plan, Step::Replay, Step::Corrections];

/// What is made of a series, release by release.
pub trait View {
    /// The tool lists that it needs.
    fn keep(&self) -> Keep;

    /// Takes the releases oldest first.
    fn add(&mut self, release: &VerifiedRelease) -> files::Result<()>;
}

/// A view that can be kept in the cache. What it holds may depend on nothing but the releases.
pub trait CachedView: View + Serialize + DeserializeOwned {
    const NAME: &str;

    fn can_be_cached(&self) -> bool {
        true
    }
}

/// A view that has taken every release.
pub struct Followed<V> {
    pub view: V,
    /// Oldest first, and without the last two.
    pub earlier: Vec<VerifiedRecords>,
    pub previous: Option<VerifiedRelease>,
    pub newest: VerifiedRelease,
}

impl<V> Followed<V> {
    /// Of all releases, oldest first.
    pub fn records(&self) -> Vec<&VerifiedRecords> {
        let last_two = self.previous.iter().chain([&self.newest]).map(VerifiedRelease::records);
        self.earlier.iter().chain(last_two).collect()
    }
}

/// A view after the first releases of a series.
#[derive(Serialize, Deserialize)]
struct State<V> {
    view: V,
    /// For each of those releases, the steps that were not checked.
    not_checked: Vec<Vec<Step>>,
    /// Those of the last of them.
    contracts: Option<Contracts>,
}

impl<V> State<V> {
    fn new(view: V) -> Self {
        Self { view, not_checked: Vec::new(), contracts: None }
    }
}

impl Series {
    /// Verifies every release.
    pub fn follow<V: View>(self, view: V, trust: &Trust, progress: Progress<'_>) -> Result<Followed<V>, Error> {
        self.go_on(State::new(view), trust, progress, |_| ())
    }

    /// Of the releases that the cache covers, it checks only the signatures and the hashes of the files.
    pub fn follow_cached<V: CachedView>(
        self,
        view: V,
        trust: &Trust,
        progress: Progress<'_>,
    ) -> Result<Followed<V>, Error> {
        let Some(checkpoints) = self.checkpoints(&view, trust) else { return self.follow(view, trust, progress) };
        let state = checkpoints.load(self.most_cached()).map_or_else(|| State::new(view), |(state, _)| state);
        // The first serves these releases again, and the second serves them with one more. None can end with the newest, since
        // which lists a release must keep depends on the next.
        let to_keep = [self.most_cached(), self.most_cached() + 1];
        self.go_on(state, trust, progress, |state| {
            if to_keep.contains(&state.not_checked.len()) {
                checkpoints.save(state, state.not_checked.len());
            }
        })
    }

    /// How many of the first releases the cache covers. Only their records need to be at hand.
    pub fn cached_count<V: CachedView>(&self, view: &V, trust: &Trust) -> usize {
        let loaded =
            self.checkpoints(view, trust).and_then(|checkpoints| checkpoints.load::<State<V>>(self.most_cached()));
        loaded.map_or(0, |(_, count)| count)
    }

    /// A view needs the last two releases themselves.
    fn most_cached(&self) -> usize {
        self.chains.len().saturating_sub(2)
    }

    fn checkpoints<V: CachedView>(&self, view: &V, trust: &Trust) -> Option<Checkpoints> {
        // In a series of several methods, a new release can change what is compared of an old one.
        let can_be_cached = self.chains.len() > 1 && !self.is_mixed() && view.can_be_cached();
        Some(Checkpoints::of(trust.cache.as_deref().filter(|_| can_be_cached)?, V::NAME, &self.chains))
    }

    fn go_on<V: View>(
        self,
        mut state: State<V>,
        trust: &Trust,
        progress: Progress<'_>,
        after_each: impl Fn(&State<V>),
    ) -> Result<Followed<V>, Error> {
        let mut earlier = Vec::new();
        for (chain, remembered) in self.chains.iter().zip(&state.not_checked) {
            earlier.push(self.check_unaltered(chain, remembered, trust)?);
        }

        let keep = state.view.keep();
        let method = self.method();
        let signature_rows = Arc::new(SignatureRows::of(&self.chains, method));
        let new_chains = &self.chains[earlier.len()..];
        let mut wanted_lists = WantedLists::new(new_chains, keep.changed.filter(|_| self.chains.len() > 1), method);
        let mut last_two: VecDeque<VerifiedRelease> = VecDeque::new();
        for (index, chain) in new_chains.iter().enumerate() {
            progress(&chain.root);
            let wanted = wanted_lists.next(index, &mut state.contracts);
            let lists = ListCollector::new(wanted.clone(), keep.briefs && index + 1 == new_chains.len());
            let mut release = VerifiedRelease::verify(chain.clone(), &self.options(chain, trust), Some(lists))?;
            release.records.lacks_predecessor = self.lacks_predecessor(chain);
            release.join_series(method, self.is_mixed(), signature_rows.clone(), ListCollector::new(wanted, false))?;

            state.view.add(&release)?;
            state.not_checked.push(release.records.not_checked.clone());
            after_each(&state);
            if let Some(before) = last_two.back_mut() {
                before.drop_tool_lists();
            }
            if last_two.len() == 2 {
                earlier.extend(last_two.pop_front().map(VerifiedRelease::into_records));
            }
            last_two.push_back(release);
        }
        let newest = last_two.pop_back().expect("a series is never empty");
        Ok(Followed { view: state.view, earlier, previous: last_two.pop_back(), newest })
    }

    fn check_unaltered(&self, chain: &Chain, remembered: &[Step], trust: &Trust) -> Result<VerifiedRecords, Error> {
        let allow_missing = trust.has_partial_copies;
        let options =
            Options { skip_derivation: true, skip_unpacking: true, allow_missing, ..self.options(chain, trust) };
        let mut records = VerifiedRecords::verify(chain.clone(), &options, None)?;
        let was_not_checked = |step: &Step| {
            if REMEMBERED_STEPS.contains(step) { remembered.contains(step) } else { records.not_checked.contains(step) }
        };
        records.not_checked = Step::ALL.iter().copied().filter(was_not_checked).collect();
        records.lacks_predecessor = self.lacks_predecessor(chain);
        Ok(records)
    }
}

/// A view that takes nothing, for one who wants only the release.
struct Unwatched;

impl View for Unwatched {
    fn keep(&self) -> Keep {
        Keep::default()
    }

    fn add(&mut self, _: &VerifiedRelease) -> files::Result<()> {
        Ok(())
    }
}

impl VerifiedRelease {
    /// Verifies one release alone.
    pub fn open(folder: &Path, trust: &Trust, progress: Progress<'_>) -> Result<Self, Error> {
        Ok(Series::open(&[folder.to_owned()], trust)?.follow(Unwatched, trust, progress)?.newest)
    }

    /// Replays it once more for the whole lists of these endpoints. `None` if the evidence is withheld.
    pub fn lists_of(&self, endpoints: HashSet<String>) -> files::Result<Option<ToolLists>> {
        let lists = ListCollector::new(endpoints, false);
        self.each_finding(&|planned, finding| lists.add(planned, finding))?;
        Ok(self.was_replayed().then(|| lists.finish()))
    }
}
