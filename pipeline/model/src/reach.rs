//! Reach signals: public counts that hint at how much a server is used.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Timestamp, vocabulary};

vocabulary! {
    /// Something that can be looked up about a server.
    Signal {
        Npm = "npm": "downloads of an npm package in the last week",
        Pypi = "pypi": "downloads of a PyPI package in the last week",
        DockerHub = "docker-hub": "pulls of an image on Docker Hub, since it was made",
        GithubStars = "github-stars": "stars of a GitHub repository",
        PackageExists = "package-exists": "whether deps.dev knows an npm or PyPI package; it ranks nothing",
    }
}

vocabulary! {
    /// How a look-up ended.
    Finding {
        Found = "found": "the provider knows the subject",
        Absent = "absent": "the provider says that it has no such subject",
        Unknown = "unknown": "the look-up failed, which says nothing about the subject",
    }
}

/// One signal of one package, image or repository: a line of `plan/signals.jsonl.gz`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SignalReading {
    pub signal: Signal,
    pub subject: String,
    pub finding: Finding,
    /// Null unless a count was found. A 0 is a real count.
    pub value: Option<u64>,
    /// Null if the finding is `unknown`.
    pub read_at: Option<Timestamp>,
}
