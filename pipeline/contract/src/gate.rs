//! Compares two sets of servers, and decides whether the changes may pass.

use std::{cmp::Reverse, collections::BTreeSet};

use census_model::schema_tag;
use census_toolset::clients::Client;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use crate::{
    calls::{self, Call, Refusal},
    diff::{Change, Class, short_hash},
    servers::{Pair, pair_servers},
    snapshot::Server,
};

schema_tag!(DiffSchema = "mcp-census.diff/1");

/// What may pass.
pub struct Policy {
    /// A change of this class or a worse one fails, unless it is accepted.
    pub fail_on: Class,
    /// The fingerprints of the changes that the user has approved.
    pub accepted: BTreeSet<String>,
    /// Recorded calls that must still be valid.
    pub calls: Option<Vec<Call>>,
    /// Those that must go on taking the tools.
    pub clients: Vec<Client>,
}

/// The output of `diff --json`.
#[derive(Serialize, JsonSchema)]
pub struct Report {
    pub schema: DiffSchema,
    /// The worst class, accepted or not, or `unchanged`.
    #[serde(serialize_with = "verdict")]
    #[schemars(with = "String")]
    pub verdict: Option<Class>,
    pub fail_on: Class,
    /// No change of that class or worse is left unaccepted, and no recorded call is refused.
    pub passed: bool,
    pub changes: Vec<Judged>,
    /// What the old side never pinned, and what so was not compared.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    #[schemars(default)]
    pub not_pinned: BTreeSet<&'static str>,
    /// Accepted fingerprints that match no change.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unused_fingerprints: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calls: Option<CallReport>,
}

#[derive(Serialize, JsonSchema)]
pub struct Judged {
    /// Its name in a client's config.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    #[serde(flatten)]
    pub change: Change,
    pub accepted: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct CallReport {
    pub checked: u64,
    pub refused: Vec<Refusal>,
}

fn verdict<S: Serializer>(class: &Option<Class>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(class.map_or("unchanged", Class::as_str))
}

impl Judged {
    pub fn fails(&self, fail_on: Class) -> bool {
        !self.accepted && self.change.class >= fail_on
    }
}

/// Why two sides cannot be compared.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("a snapshot has two servers of one name; take it again")]
    DuplicateServer,
    #[error("one side has several servers, and the other has one with no name; choose with --server")]
    AmbiguousServer,
    #[error("no recorded call names a tool that either side has; are they another server's?")]
    UnrelatedCalls,
}

impl Pair<'_> {
    fn has_tool_of(&self, call: &Call) -> bool {
        self.old_tools().iter().chain(self.new_tools()).any(|tool| tool.name() == call.tool())
    }
}

pub fn judge(old: &[Server], new: &[Server], policy: &Policy) -> Result<Report, Error> {
    let pairs = pair_servers(old, new)?;
    let changes = judge_changes(&pairs, policy);
    let calls = match &policy.calls {
        Some(calls) => Some(check_calls(calls, &pairs)?),
        None => None,
    };
    let worst_change = changes.iter().map(|judged| judged.change.class).max();
    let worst_call = calls.iter().flat_map(|calls| &calls.refused).filter_map(|refusal| refusal.class).max();
    let change_fails = changes.iter().any(|judged| judged.fails(policy.fail_on));
    let call_fails = worst_call.is_some_and(|class| class >= policy.fail_on);
    let is_unused = |accepted: &&String| changes.iter().all(|judged| judged.change.fingerprint != **accepted);
    Ok(Report {
        schema: DiffSchema::V1,
        verdict: worst_change.max(worst_call),
        fail_on: policy.fail_on,
        passed: !change_fails && !call_fails,
        unused_fingerprints: policy.accepted.iter().filter(is_unused).cloned().collect(),
        not_pinned: pairs.iter().flat_map(Pair::not_pinned).collect(),
        changes,
        calls,
    })
}

/// The changes of all servers, the worst first.
fn judge_changes(pairs: &[Pair<'_>], policy: &Policy) -> Vec<Judged> {
    let mut changes = Vec::new();
    for pair in pairs {
        for mut change in pair.changes(&policy.clients) {
            // Accepting a change for one server must not accept it for another.
            if let Some(server) = pair.name {
                change.fingerprint = short_hash(&format!("{server}\n{}", change.fingerprint));
            }
            let accepted = policy.accepted.contains(&change.fingerprint);
            changes.push(Judged { server: pair.name.map(String::from), change, accepted });
        }
    }
    changes.sort_by_key(|judged| Reverse(judged.change.class));
    changes
}

/// A call names no server, so it is checked against each that has or had its tool.
fn check_calls(calls: &[Call], pairs: &[Pair<'_>]) -> Result<CallReport, Error> {
    let unknown: Vec<_> = calls.iter().filter(|call| !pairs.iter().any(|pair| pair.has_tool_of(call))).collect();
    if unknown.len() == calls.len() {
        return Err(Error::UnrelatedCalls);
    }
    let mut refused = Vec::new();
    for pair in pairs {
        let own_calls = calls.iter().filter(|call| pair.has_tool_of(call));
        refused.extend(calls::check(own_calls, pair.old_tools(), pair.new_tools()));
    }
    refused.extend(calls::check(unknown, &[], &[]));
    Ok(CallReport { checked: calls.len() as u64, refused })
}
