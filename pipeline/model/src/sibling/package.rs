//! A row of the `packages` census.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Served;
use crate::{Timestamp, evidence::Ecosystem, vocabulary};

vocabulary! {
    /// How one step ended.
    Step {
        Passed = "passed": "it passed",
        Failed = "failed": "it failed",
        NotJudged = "not_judged": "it did not pass, for want of something that the sandbox withholds or caps",
        NotReached = "not_reached": "it was not tried",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Package {
    pub ecosystem: Ecosystem,
    /// Its name on the index.
    pub name: String,
    /// Null if the latest was asked for.
    pub listed_version: Option<String>,
    /// One of the publisher's own lists fixes its version, so it has a life of its own.
    pub pinned: bool,
    /// The version that was installed.
    pub version: Option<String>,
    /// Installing it from the index, with no script and no build.
    pub install: Step,
    /// Giving any answer.
    pub start: Step,
    /// Opening a conversation, in either era.
    pub handshake: Step,
    /// Listing its tools to the end.
    pub tools_list: Step,
    /// Having only valid schemas, and no hollow one.
    pub schemas: Step,
    /// Answering five requests in turn and five at once.
    pub load: Step,
    /// The end of what the step that did not pass wrote to standard error, or else to its output. It is someone else's
    /// text.
    pub cause: Option<String>,
    /// How long installing took.
    pub install_ms: Option<u32>,
    /// How long it took to open a conversation, from its start.
    pub start_ms: Option<u32>,
    /// Lines on standard output that are no messages.
    pub stdout_noise: Option<u32>,
    #[serde(flatten)]
    pub served: Served,
    /// Tools with a schema that is not valid in its dialect.
    pub invalid_schemas: Option<u32>,
    /// Tools whose input schema says nothing.
    pub hollow_schemas: Option<u32>,
    /// The read-only tool that the load called. Without one, it lists the tools again.
    pub load_tool: Option<String>,
    /// Every dependency that was installed, as `name@version`.
    pub resolved: Vec<String>,
    /// Whether every tool that the README lists is served. Null if it lists none.
    pub readme_accurate: Option<bool>,
    /// The tools that the README lists, and that are not served.
    pub readme_unserved: Vec<String>,
    /// How many served tools the README never names.
    pub readme_unnamed: Option<u32>,
    /// Whether its listing asks for a secret as an argument, which other users of a machine can see.
    pub secret_in_argument: Option<bool>,
    /// Whether its listing sets a scope to a wildcard.
    pub wildcard_scope: Option<bool>,
    /// Whether it describes itself as malicious, as vulnerable on purpose, or as attack tooling.
    pub self_described_hostile: Option<bool>,
    /// Advisories on its direct dependencies that GitHub rates critical, or that report malware.
    pub critical_advisories: Option<u32>,
    /// The ids of those that were found.
    pub advisory_ids: Vec<String>,
    /// The time of the last commit on its repository's default branch.
    pub last_commit: Option<Timestamp>,
    /// Of the repository's last 30 issues, those more than a week old.
    pub issues_seen: Option<u32>,
    /// Those of them that are closed or have a comment.
    pub issues_answered: Option<u32>,
    /// A week's downloads, if they gave it its place in the plan.
    pub weekly_downloads: Option<u64>,
    /// The stars of its repository.
    pub stars: Option<u64>,
    /// Whether its repository is archived.
    pub archived: Option<bool>,
    /// The last push to its repository, as the frame has it.
    pub last_push: Option<Timestamp>,
}
