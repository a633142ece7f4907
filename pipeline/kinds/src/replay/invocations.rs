//! The invocations of the prober that made one probe, and the settings that were in force in each.

use std::collections::{BTreeSet, HashMap};

use census_model::{Method, evidence::Invocation, figures::Conditions};
use census_protocol::AccessPolicy;

use super::ReplayError;
use crate::Rules;

#[derive(Clone)]
pub struct Invocations {
    /// The rules under which the evidence was gathered.
    gathered: Rules,
    /// The method under which it is graded.
    method: &'static Method,
    by_id: HashMap<String, (Invocation, AccessPolicy)>,
}

impl Invocations {
    /// For a probe that is gathered under `rules`.
    pub fn new(rules: Rules) -> Self {
        Self { gathered: rules, method: rules.method, by_id: HashMap::new() }
    }

    /// The same invocations, to be graded under the method of a regrade.
    pub fn under(&self, method: &'static Method) -> Self {
        let mut by_id = self.by_id.clone();
        for (invocation, policy) in by_id.values_mut() {
            *policy = AccessPolicy::of(invocation, method);
        }
        Self { gathered: self.gathered, method, by_id }
    }

    /// The rules under which they are graded.
    pub fn rules(&self) -> Rules {
        Rules { method: self.method, ..self.gathered }
    }

    /// The rules under which they were gathered.
    pub(super) fn gathered(&self) -> Rules {
        self.gathered
    }

    /// Under the method that gathered it, evidence must match request for request, with nothing missing and nothing
    /// over. Another method may ask for what was never sent, and then goes as far as the evidence does.
    pub(super) fn is_exact(&self) -> bool {
        self.method == self.gathered.method
    }

    /// A run is finished under the method that it began with, so an invocation under another one is refused.
    pub fn add(&mut self, invocation: Invocation) -> Result<(), ReplayError> {
        let of_run = self.gathered.method.version;
        if invocation.method_version != of_run {
            return Err(ReplayError::OtherMethod { of_invocation: invocation.method_version, of_run });
        }
        let policy = AccessPolicy::of(&invocation, self.method);
        self.by_id.insert(invocation.id.clone(), (invocation, policy));
        Ok(())
    }

    /// Oldest first.
    pub fn all(&self) -> Vec<&Invocation> {
        let mut all: Vec<_> = self.by_id.values().map(|(invocation, _)| invocation).collect();
        all.sort_by_key(|invocation| (invocation.started, &invocation.id));
        all
    }

    pub fn get(&self, id: &str) -> Result<&(Invocation, AccessPolicy), ReplayError> {
        self.by_id.get(id).ok_or(ReplayError::UnknownInvocation)
    }

    /// The settings that were in force, as a record states them.
    pub fn conditions(&self) -> Conditions {
        let all = self.all();
        let networks = all.iter().flat_map(|invocation| &invocation.allowed_networks);
        let services = all.iter().flat_map(|invocation| &invocation.services);
        Conditions {
            invocations: all.len() as u64,
            limits: distinct(all.iter().map(|invocation| invocation.limits)),
            fixed_limits: self.gathered.method.limits.stated(),
            user_agents: distinct(all.iter().map(|invocation| invocation.user_agent.clone())),
            allowed_networks: distinct(networks.map(ToString::to_string)),
            extra_roots: distinct(all.iter().flat_map(|invocation| invocation.extra_roots.clone())),
            redone: distinct(all.iter().flat_map(|invocation| invocation.redo.clone())),
            opt_outs: distinct(all.iter().flat_map(|invocation| invocation.opt_outs.clone())),
            sandboxes: distinct(all.iter().filter_map(|invocation| invocation.sandbox.as_deref().cloned())),
            inventory: all.iter().any(|invocation| invocation.inventory),
            services: distinct(services.map(|(name, url)| format!("{name}={url}"))),
        }
    }
}

fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    BTreeSet::from_iter(items).into_iter().collect()
}
