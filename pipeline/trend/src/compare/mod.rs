//! `compare`: what two observers saw of the same endpoints.
//!
//! Servers change, and answer differently by network. So each difference is sorted by what could explain it, and none is
//! held against an observer.

mod digests;
mod reading;
mod recheck;
mod report;

use std::{
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use census_contract::diff::diff;
use census_model::{Method, endpoint::identify, files};
use census_release::verified::{ChangedLists, ComparedWith, Keep, Progress, Series, Trust, VerifiedRelease, View};
use reading::{Reading, Side};
pub use recheck::check_recheck;
pub use report::{Agreement, Cause, Comparison, ComparisonSchema, Difference, LeftOut, Observer, OperatorShare, Seen};

use crate::Error;

#[derive(Debug, thiserror::Error)]
pub enum CompareError {
    #[error("{0} and {1} have no endpoint in common")]
    NothingInCommon(String, String),
    #[error("of the endpoints that {0} and {1} have in common, none can be compared: {why}", why = .2.meaning())]
    NothingComparable(String, String, LeftOut),
    #[error("{0} is under another method and withholds its evidence, so it cannot be graded again to compare it")]
    OtherMethod(String),
    #[error(
        "{0} is under method 1, whose rows have no shared digest; its publisher can add them with `correct --scope regrade`"
    )]
    NoSharedDigests(String),
    #[error("{0} is no recheck of {1}: {2}")]
    NoRecheck(String, String, &'static str),
}

/// One side of a comparison.
pub enum Observed {
    Release(PathBuf),
    /// Another observer's rows, and what to call them.
    Digests {
        path: PathBuf,
        name: String,
    },
}

/// Each release as a side, in the order in which they were named.
#[derive(Default)]
struct Sides(Vec<Side>);

impl View for Sides {
    fn keep(&self) -> Keep {
        Keep {
            changed: Some(ChangedLists { served_by: reading::served_by, compared_with: ComparedWith::AllReleases }),
            briefs: false,
        }
    }

    fn add(&mut self, release: &VerifiedRelease) -> files::Result<()> {
        self.0.push(Side::of_release(release)?);
        Ok(())
    }
}

/// Verifies each release.
pub fn compare(observed: [Observed; 2], trust: &Trust, progress: Progress<'_>) -> Result<Comparison, Error> {
    let mut folders = Vec::new();
    for side in &observed {
        if let Observed::Release(folder) = side {
            folders.push(folder.clone());
        }
    }
    let mut releases = Vec::new();
    if !folders.is_empty() {
        let followed = Series::of_observers(&folders, trust)?.follow(Sides::default(), trust, progress)?;
        check_methods(followed.previous.as_ref(), &followed.newest)?;
        releases = followed.view.0;
    }
    let side_of = |observed: Observed| match observed {
        Observed::Release(_) => Ok(releases.remove(0)),
        Observed::Digests { path, name } => digests::read(&path, &name),
    };
    let [a, b] = observed.map(side_of);
    let (mut a, mut b) = (a?, b?);
    if folders.len() < 2 {
        a.keep_only_digests();
        b.keep_only_digests();
    }
    Ok(of_sides(a, b)?)
}

/// Compares a release that has been verified with its recheck, which is under the same method.
pub fn compare_with(original: &VerifiedRelease, recheck: &Path, trust: &Trust) -> Result<Comparison, Error> {
    let recheck = VerifiedRelease::open(recheck, &Trust { read_table: trust.read_table, ..Trust::default() }, &|_| ())?;
    let mut a = Side::of_release(original)?;
    let mut b = Side::of_release(&recheck)?;

    let has_other_list = |endpoint: &String| {
        let [own, other] = [&a, &b].map(|side| side.readings.get(endpoint)?.first()?.contract);
        own.zip(other).is_some_and(|(own, other)| own != other)
    };
    let changed: HashSet<_> = b.readings.keys().filter(|endpoint| has_other_list(endpoint)).cloned().collect();
    if !changed.is_empty() {
        a.lists = original.lists_of(changed.clone())?.map(Arc::new);
        b.lists = recheck.lists_of(changed)?.map(Arc::new);
    }
    Ok(of_sides(a, b)?)
}

/// With one release, the other side is a file.
fn check_methods(first: Option<&VerifiedRelease>, last: &VerifiedRelease) -> Result<(), CompareError> {
    let name = |release: &VerifiedRelease| release.record().id.to_string();
    if first.is_none() && !last.compared_under().states_shared_digests {
        return Err(CompareError::NoSharedDigests(name(last)));
    }
    match first.into_iter().chain([last]).find(|release| release.is_left_behind()) {
        Some(release) => Err(CompareError::OtherMethod(name(release))),
        None => Ok(()),
    }
}

/// What has been counted so far.
#[derive(Default)]
struct Tally {
    whole: Agreement,
    states: Agreement,
    tool_lists: Agreement,
    seconds_apart: Vec<u64>,
    better_in: [u64; 2],
    /// By operator, the differences and all that were compared.
    operators: BTreeMap<String, (u64, u64)>,
    differences: Vec<Difference>,
}

fn of_sides(a: Side, b: Side) -> Result<Comparison, CompareError> {
    let mut tally = Tally::default();
    for (endpoint, readings) in &a.readings {
        let others = b.readings.get(endpoint).into_iter().flatten();
        let pairs = others.flat_map(|other| readings.iter().map(move |own| Pair(own, other)));
        if let Some(pair) = pairs.min_by_key(|pair| pair.seconds_apart()) {
            tally.add(endpoint, pair, [&a, &b]);
        }
    }
    let left_out = left_out(&a, &b);
    let Tally { mut whole, mut states, mut tool_lists, mut seconds_apart, better_in, operators, differences } = tally;
    if whole.compared == 0 {
        let (a, b) = (a.observer.name, b.observer.name);
        return Err(match left_out.into_keys().find(|why| ![LeftOut::OnlyInA, LeftOut::OnlyInB].contains(why)) {
            Some(why) => CompareError::NothingComparable(a, b, why),
            None => CompareError::NothingInCommon(a, b),
        });
    }
    if a.observer.is_sample || b.observer.is_sample {
        [&mut whole, &mut states, &mut tool_lists].into_iter().for_each(Agreement::estimate);
    }
    seconds_apart.sort_unstable();
    let last = seconds_apart.len() - 1;
    let mut causes = BTreeMap::new();
    for difference in &differences {
        *causes.entry(difference.cause).or_default() += 1;
    }
    let operators = operators.into_iter().map(|(operator, (differences, compared))| OperatorShare {
        operator,
        differences,
        compared,
    });
    Ok(Comparison {
        schema: ComparisonSchema::V1,
        a: a.observer,
        b: b.observer,
        compared: whole.compared,
        agree: whole.agree,
        interval_per_million: whole.interval_per_million,
        states,
        tool_lists,
        seconds_apart: [0, last / 2, last].map(|index| seconds_apart[index]),
        left_out,
        causes,
        better_in,
        top_operator: operators.filter(|share| share.differences > 1).max_by_key(|share| share.differences),
        differences,
    })
}

fn left_out(a: &Side, b: &Side) -> BTreeMap<LeftOut, u64> {
    let has = |side: &Side, endpoint| side.readings.contains_key(endpoint) || side.unread.contains_key(endpoint);
    let mut counts = BTreeMap::new();
    for endpoint in a.readings.keys().chain(a.unread.keys()) {
        let why = if has(b, endpoint) {
            a.unread.get(endpoint).or(b.unread.get(endpoint)).copied()
        } else {
            Some(LeftOut::OnlyInA)
        };
        if let Some(why) = why {
            *counts.entry(why).or_default() += 1;
        }
    }
    for _ in b.readings.keys().chain(b.unread.keys()).filter(|endpoint| !has(a, endpoint)) {
        *counts.entry(LeftOut::OnlyInB).or_default() += 1;
    }
    counts
}

impl Tally {
    fn add(&mut self, endpoint: &str, pair: Pair<'_>, sides: [&Side; 2]) {
        let agrees = pair.agrees();
        self.whole.count(Some(agrees));
        self.states.count(pair.states_agree());
        self.tool_lists.count(pair.lists_agree());
        self.seconds_apart.push(pair.seconds_apart());
        let host = identify(endpoint).ok().and_then(|identity| identity.host).unwrap_or_else(|| endpoint.to_owned());
        let of_operator = self.operators.entry(Method::LATEST.suffix_list.operator_of(&host).to_owned()).or_default();
        of_operator.1 += 1;
        if agrees {
            return;
        }
        of_operator.0 += 1;
        let Pair(a, b) = pair;
        if pair.states_agree().is_some() {
            self.better_in[0] += u64::from(a.health() > b.health());
            self.better_in[1] += u64::from(a.health() < b.health());
        }
        let [old, new] = sides.map(|side| side.lists.as_ref()?.whole(endpoint)?.tools());
        let changes = old.zip(new).map(|(old, new)| diff(&old, &new));
        self.differences.push(Difference {
            endpoint: endpoint.to_owned(),
            cause: pair.cause(),
            a: seen(a),
            b: seen(b),
            changes,
        });
    }
}

/// The readings of one endpoint by A and by B.
#[derive(Clone, Copy)]
struct Pair<'a>(&'a Reading, &'a Reading);

impl Pair<'_> {
    fn seconds_apart(self) -> u64 {
        self.0.at.zip(self.1.at).map_or(0, |(a, b)| a.seconds().abs_diff(b.seconds()))
    }

    fn states_agree(self) -> Option<bool> {
        Some(self.0.verdict?.state == self.1.verdict?.state)
    }

    fn lists_agree(self) -> Option<bool> {
        match self.0.contract.zip(self.1.contract) {
            Some((a, b)) => Some(a == b),
            None => Some(self.0.shared_digest.as_ref()? == self.1.shared_digest.as_ref()?),
        }
    }

    /// A list that only one of two censuses could read is a difference too.
    fn agrees(self) -> bool {
        match self.states_agree() {
            Some(states_agree) => states_agree && self.0.contract == self.1.contract,
            None => self.lists_agree() == Some(true),
        }
    }

    fn cause(self) -> Cause {
        let Self(a, b) = self;
        if a.is_blocked() != b.is_blocked() {
            Cause::Blocked
        } else if a.is_down() != b.is_down() {
            Cause::Down
        } else if self.lists_agree() == Some(false) {
            Cause::ToolsChanged
        } else {
            Cause::Unknown
        }
    }
}

fn seen(reading: &Reading) -> Seen {
    Seen {
        at: reading.at,
        state: reading.verdict.map(|verdict| verdict.state.to_string()),
        reason: reading.verdict.and_then(|verdict| verdict.reason).map(|reason| reason.to_string()),
        tools_list_status: reading.list_status.map(|status| status.to_string()),
        shared_digest: reading.shared_digest.clone(),
    }
}
