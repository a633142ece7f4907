//! Compares two sets of servers, and decides whether the changes may pass.

use std::collections::{BTreeMap, BTreeSet};

use census_model::{Digest, schema_tag};
use census_toolset::Tool;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use crate::{
    calls::{self, Call, Refusal},
    diff::{Change, Class, diff},
    snapshot::Server,
};

schema_tag!(DiffSchema = "mcp-census.diff/1");

/// What may pass.
pub struct Policy {
    pub fail_on: Class,
    /// Fingerprints.
    pub accepted: BTreeSet<String>,
    pub calls: Option<Vec<Call>>,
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

type Pairs<'a> = BTreeMap<Option<&'a str>, [&'a [Tool]; 2]>;

pub fn judge(old: &[Server], new: &[Server], policy: &Policy) -> Result<Report, String> {
    let pairs = pair(old, new)?;
    let mut changes = Vec::new();
    for (server, [was, now]) in &pairs {
        changes.extend(diff(was, now).into_iter().map(|mut change| {
            if let Some(server) = server {
                change.fingerprint =
                    Digest::of(format!("{server}\n{}", change.fingerprint)).to_string()[..16].to_owned();
            }
            Judged { server: server.map(String::from), accepted: policy.accepted.contains(&change.fingerprint), change }
        }));
    }
    changes.sort_by_key(|judged| std::cmp::Reverse(judged.change.class));
    let checked =
        |calls: &Vec<Call>| refusals(calls, &pairs).map(|refused| CallReport { checked: calls.len() as u64, refused });
    let calls = policy.calls.as_ref().map(checked).transpose()?;
    let of_calls = calls.iter().flat_map(|calls| &calls.refused).filter_map(|refusal| refusal.class).max();
    let is_unused = |accepted: &&String| changes.iter().all(|judged| judged.change.fingerprint != **accepted);
    Ok(Report {
        schema: DiffSchema::V1,
        verdict: changes.first().map(|worst| worst.change.class).max(of_calls),
        fail_on: policy.fail_on,
        passed: of_calls < Some(policy.fail_on) && !changes.iter().any(|judged| judged.fails(policy.fail_on)),
        unused_fingerprints: policy.accepted.iter().filter(is_unused).cloned().collect(),
        changes,
        calls,
    })
}

/// Servers from configs pair by name, and one that a side lacks has no tools there.
fn pair<'a>(old: &'a [Server], new: &'a [Server]) -> Result<Pairs<'a>, String> {
    if old.iter().chain(new).all(|server| server.name.is_some()) {
        let mut pairs = Pairs::new();
        for (side, servers) in [old, new].into_iter().enumerate() {
            for server in servers {
                if !std::mem::replace(&mut pairs.entry(server.name.as_deref()).or_default()[side], &server.tools)
                    .is_empty()
                {
                    return Err("a snapshot has two servers of one name; take it again".to_owned());
                }
            }
        }
        return Ok(pairs);
    }
    match (old, new) {
        ([was], [now]) => Ok([(was.name.as_deref().or(now.name.as_deref()), [&was.tools[..], &now.tools])].into()),
        _ => Err("one side has several servers, and the other has one with no name; choose with --server".to_owned()),
    }
}

/// A call names no server, so it is held against each that has or had its tool.
fn refusals(calls: &[Call], pairs: &Pairs<'_>) -> Result<Vec<Refusal>, String> {
    let knows =
        |sides: &[&[Tool]; 2], call: &Call| sides.iter().copied().flatten().any(|tool| tool.name() == call.tool());
    let strays = calls.iter().filter(|call| !pairs.values().any(|sides| knows(sides, call)));
    if strays.clone().count() == calls.len() {
        return Err("no recorded call names a tool that either side has; are they another server's?".to_owned());
    }
    let known = pairs
        .values()
        .flat_map(|sides| calls::check(calls.iter().filter(|call| knows(sides, call)), sides[0], sides[1]));
    Ok(known.chain(calls::check(strays, &[], &[])).collect())
}
