//! A row of the `packages` census.

use census_model::{Timestamp, columns, evidence::Ecosystem, vocabulary};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Served, row::KindReason};

vocabulary! {
    /// How far a package got in the sandbox, or what it lacked there.
    State {
        Runs = "RUNS": "it installed, started, shook hands and listed any tools. That does not make it safe",
        InstallFailed = "INSTALL_FAILED": "it cannot be installed from the index",
        StartFailed = "START_FAILED": "it exited, or stayed silent, before any answer",
        HandshakeFailed = "HANDSHAKE_FAILED": "it answered, and would not open a conversation",
        ToolsFailed = "TOOLS_FAILED": "it declares tools, and did not list them",
        NeedsCredentials = "NEEDS_CREDENTIALS": "it does not run without a credential, and was given none",
        NeedsArguments = "NEEDS_ARGUMENTS": "it does not run without an argument or a setting that only its user knows",
        NeedsNetworkOrScript = "NEEDS_NETWORK_OR_SCRIPT": "it may need a network, an install script or a build",
        InsufficientCoverage = "INSUFFICIENT_COVERAGE": "too little could be tried to judge it",
        NotRun = "NOT_RUN": "the publisher did not ask for packages to be run, so the row has public signals only",
    }
}

vocabulary! {
    /// Why a package did not run.
    PackageReason {
        NotOnIndex = "not_on_index": "the index has no such package or version, or lacks a dependency",
        Unresolvable = "unresolvable": "its dependencies conflict",
        Exited = "exited": "the process ended",
        NoAnswer = "no_answer": "it gave no answer in time",
        CredentialDeclared = "credential_declared": "it failed, and its listing requires a secret",
        CredentialMissed = "credential_missed": "it failed, saying that it lacks a key, a token or a login",
        ArgumentsDeclared = "arguments_declared": "it failed, and its listing requires a value or an installer's \
            option that was not given",
        ArgumentsMissed = "arguments_missed": "it failed with its usage, or saying that it lacks a setting",
        ForeignDependency = "foreign_dependency": "installing it needs git, or a host other than the index",
        SourceBuild = "source_build": "it or a dependency has no wheel",
        InstallScript = "install_script": "it failed, and it or a dependency has an install script that was not run",
        NetworkMissed = "network_missed": "it failed, saying that it cannot reach a network",
        MemoryCap = "memory_cap": "it went past the cap on memory",
        ProcessCap = "process_cap": "it went past the cap on processes and threads",
        DiskCap = "disk_cap": "it filled its folder",
        OutputCap = "output_cap": "it went past the cap on output",
        InstallTimeCap = "install_time_cap": "installing it took longer than allowed",
        SandboxEnded = "sandbox_ended": "the sandbox ended, or ran out of time, before it reported",
        InstallUnexplained = "install_unexplained": "installing failed in a way that may be the index's or ours",
        NoExecutable = "no_executable": "it installs no command",
        SeveralExecutables = "several_executables": "it installs several commands, and none is plainly the server",
        OtherRuntime = "other_runtime": "it wants another runtime, version or platform than the sandbox has",
        OtherTransport = "other_transport": "it listens on a port, and not on its standard input",
    }
}

impl PackageReason {
    /// Each reason belongs to one state.
    pub const fn state(self) -> State {
        use PackageReason::*;
        match self {
            NotOnIndex | Unresolvable => State::InstallFailed,
            Exited | NoAnswer => State::StartFailed,
            CredentialDeclared | CredentialMissed => State::NeedsCredentials,
            ArgumentsDeclared | ArgumentsMissed => State::NeedsArguments,
            ForeignDependency | SourceBuild | InstallScript | NetworkMissed => State::NeedsNetworkOrScript,
            MemoryCap | ProcessCap | DiskCap | OutputCap | InstallTimeCap | SandboxEnded | InstallUnexplained
            | NoExecutable | SeveralExecutables | OtherRuntime | OtherTransport => State::InsufficientCoverage,
        }
    }
}

pub type Reason = KindReason<PackageReason>;

vocabulary! {
    /// How one step ended.
    Step {
        Passed = "passed": "it passed",
        Failed = "failed": "it failed",
        NotJudged = "not_judged": "it did not pass, for want of something that the sandbox withholds or caps",
        NotReached = "not_reached": "it was not tried",
    }
}

vocabulary! {
    /// What a package was started with.
    StartedWith {
        Listing = "listing": "all that its listing fixes and the sandbox allows",
        FixedArguments = "fixed_arguments": "only its fixed arguments, as in method 1, from whose evidence the row was \
            regraded. Any variables and environment in its listing were not tried",
        NotStarted = "not_started": "no start was recorded",
    }
}

columns! {
    /// What the census says of one version of a package.
    #[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
    #[serde(tag = "kind", rename = "packages")]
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
        /// What it was started with. Method 1 does not have this field.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub started_with: Option<StartedWith>,
    }
}
