//! The evidence of installing and starting one package in the sandbox.

use std::{collections::BTreeMap, fmt};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Ending, Received};
use crate::vocabulary;

vocabulary! {
    /// A registry whose packages can be tried.
    Ecosystem {
        Npm = "npm": "npm",
        Pypi = "pypi": "PyPI",
    }
}

/// What one package may use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Caps {
    pub install_ms: u32,
    /// For each answer of the conversation, the first included, and for the whole load.
    pub answer_ms: u32,
    pub memory_mib: u32,
    pub disk_mib: u32,
    /// Threads count too.
    pub processes: u32,
}

/// The sandbox of an invocation.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct SandboxFacts {
    pub caps: Caps,
    /// The version of each program that it uses.
    pub programs: BTreeMap<String, String>,
}

impl fmt::Display for SandboxFacts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Caps { memory_mib, disk_mib, processes, .. } = self.caps;
        for (name, version) in &self.programs {
            write!(f, "{name} {version}, ")?;
        }
        write!(f, "{memory_mib} MiB of memory, {disk_mib} MiB of disk and {processes} processes")
    }
}

/// What to try. Its name and version have been checked to be no more than that.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Order {
    pub ecosystem: Ecosystem,
    pub name: String,
    /// Null for the latest.
    pub version: Option<String>,
    /// For the package's own command.
    pub arguments: Vec<String>,
    /// For the package alone. The installer and the supervisor never have it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub environment: BTreeMap<String, String>,
    /// The optional parts of a Python package that are installed with it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub extras: Vec<String>,
    /// Absent if the command is picked from those that the package installs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entry_point: Option<EntryPoint>,
}

impl Order {
    /// The latest version, with nothing else.
    pub fn latest(ecosystem: Ecosystem, name: &str) -> Self {
        Self {
            ecosystem,
            name: name.to_owned(),
            version: None,
            arguments: Vec::new(),
            environment: BTreeMap::new(),
            extras: Vec::new(),
            entry_point: None,
        }
    }
}

/// What a listing says is run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EntryPoint {
    /// The package's command of this name if it installs one, and otherwise a subcommand of its usual one.
    Command(String),
    /// A module for `python -m`.
    Module(String),
}

vocabulary! {
    /// What ended a trial early.
    Cap {
        Memory = "memory": "the memory of all its processes",
        Processes = "processes": "the number of its processes and threads",
        Disk = "disk": "the size of its folder",
        InstallTime = "install_time": "the time for installing",
        Sandbox = "sandbox": "the sandbox ended, or ran out of time, without a report",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Trial {
    pub order: Order,
    /// Written before any code of the package ran.
    pub install: Option<Install>,
    /// How many connections the installer asked for that were not to the index.
    pub refused_connections: u32,
    pub launch: Option<Launch>,
    pub cap: Option<Cap>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Install {
    pub ms: u32,
    /// The installer's messages, with the hosts of the index masked.
    pub stderr: String,
    /// Null if it failed.
    pub installed: Option<Installed>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Installed {
    pub version: String,
    pub description: Option<String>,
    pub readme: Option<String>,
    /// Each command, with the file that it runs.
    pub executables: BTreeMap<String, String>,
    pub has_install_script: bool,
    /// Of some package's optional dependencies none was installed. npm drops one in silence if the index fails.
    pub lacks_optional_part: bool,
    pub dependencies: Vec<Dependency>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Dependency {
    pub name: String,
    pub version: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub direct: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_install_script: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Launch {
    pub conversation: Vec<PipedExchange>,
    pub load: Option<Load>,
    pub noise: Noise,
    /// Null if it had not exited by itself.
    pub exit_code: Option<i32>,
    /// The end of its standard error.
    pub stderr: String,
    /// It went past the cap on standard error.
    pub has_flooded: bool,
}

/// A line that was sent, and the line that answered it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PipedExchange {
    pub sent: String,
    pub received: Received,
}

/// What a tool gave is not kept, but only that it answered.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Load {
    pub sent: Vec<String>,
    pub answered: u32,
    pub ending: Ending,
}

/// The lines on standard output that are no JSON-RPC messages.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Noise {
    pub lines: u32,
    pub end: String,
}
