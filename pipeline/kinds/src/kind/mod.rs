//! What a kind of census supplies. Scheduling, evidence, resuming, publishing and verifying are written once, against
//! this trait.

mod any;
mod profile;
#[cfg(test)]
mod tests;

pub use any::{AnyKind, Observed, UnknownKind};
use census_catalogue::{Framing, Service};
use census_model::{
    Method,
    evidence::Invocation,
    figures::{Measurements, Window},
    plan::Planned,
    record::Wording,
};
use census_protocol::{AccessPolicy, Finding, Machine, Scripted};
pub use profile::{Profile, Ranking, Report, Supports};

use crate::{Occasion, Row, Served, Tone, row::Fields, summary::Counts};

/// One kind of census. Its supertrait says how its frame is read, and the items here go on from the plan.
pub trait Kind: Framing + Sized + 'static {
    const PROFILE: &Profile;

    /// Its row, after the columns that come from the plan.
    type Fields: Fields;

    /// What one attempt saw. Grading comes apart from seeing, so that the prober need not do it between requests.
    type Seen: Send + 'static;

    /// The machine that makes one attempt, whether the network answers it or the evidence does.
    fn conversation(job: Job<'_>) -> Result<impl Machine<Outcome = Scripted<Self::Seen>> + Send, UnusablePlan>;

    /// `window` is when the attempt began and ended.
    fn grade(seen: &Self::Seen, job: Job<'_>, window: Window) -> Self::Fields;

    /// The prose of its record, before the publisher's own details are added.
    fn wording(occasion: Occasion<'_>) -> Wording;

    /// A census in one sentence, with every denominator.
    fn headline(measured: &Measurements) -> String;

    /// What its one MCP conversation found, for the tables and the views that need more than the row.
    fn into_finding(_seen: Self::Seen) -> Option<Finding> {
        None
    }

    /// Whether a second try could not better the row, whatever failed on the way.
    fn is_settled(_seen: &Self::Seen) -> bool {
        false
    }

    /// The outside services that its conversation asks.
    fn services(_offer: ServiceOffer) -> Vec<Service> {
        Vec::new()
    }

    /// What a row says of a tool list, if it has the columns for one.
    fn served(_fields: &Self::Fields) -> Option<&Served> {
        None
    }

    /// Adds to the figures what goes beyond a row's state, its reason and [`Profile::counted_columns`].
    fn count(row: &Row<Self::Fields>, counts: &mut Counts) {
        if let Some(served) = Self::served(&row.fields) {
            counts.add_served(served);
        }
    }

    /// How the site colours a row, where it goes by [`Ranking::State`].
    fn tone(_fields: &Self::Fields) -> Tone {
        Tone::Unknown
    }
}

/// All that a kind is given for one attempt at one line of the plan.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub planned: &'a Planned,
    pub invocation: &'a Invocation,
    pub policy: &'a AccessPolicy,
}

impl Job<'_> {
    pub fn method(&self) -> &'static Method {
        self.policy.method()
    }

    /// What the kind's frame noted of this line.
    pub fn subject<T: census_model::Tagged>(&self) -> Result<T, UnusablePlan> {
        self.planned.subject_as().ok_or(UnusablePlan::NoSubject)
    }

    /// The base URL of a service, if this invocation was set to ask it.
    pub fn service(&self, service: Service) -> Option<url::Url> {
        self.invocation.service(service.name)
    }
}

/// A line that no plan of this kind would have.
#[derive(Debug, thiserror::Error)]
pub enum UnusablePlan {
    #[error("its endpoint is not a URL")]
    NotAUrl,
    #[error("its line in the plan is not one of this kind of census")]
    NoSubject,
}

/// The settings of a probe that decide which services a kind may ask.
#[derive(Debug, Clone, Copy)]
pub struct ServiceOffer {
    pub has_sandbox: bool,
    /// There is a token for GitHub, and a private channel to send it over.
    pub has_github_token: bool,
}
