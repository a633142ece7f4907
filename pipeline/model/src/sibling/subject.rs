//! What a frame knows of each thing that a sibling census measures.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::space::Tier;
use crate::frame::RepositoryState;

/// What a catalogue's row says beyond an entry's usual fields. Only the frames of sibling kinds keep it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Particulars {
    Space {
        sdk: Option<String>,
        likes: Option<u64>,
    },
    Agent {
        card_url: Option<String>,
        protocol_version: Option<String>,
    },
    /// With one declaration for each of the entry's packages.
    Packages {
        description: Option<String>,
        declared: Vec<Declared>,
    },
}

/// All that a probe needs to know of one line of the plan.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Space(ListedSpace),
    Agent(ListedAgent),
    Service(ListedService),
    Package(ListedPackage),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListedSpace {
    pub id: String,
    pub sdk: Option<String>,
    pub stage: Option<String>,
    pub likes: Option<u64>,
    pub tier: Tier,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListedAgent {
    /// That of the first listing with this card.
    pub id: String,
    pub protocol_version: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListedService {
    pub claims: Vec<RegistryClaim>,
    /// No other server in the frame has an endpoint on its origin.
    pub is_alone: bool,
    /// One of the publisher's own lists names it, so it is compared whatever it answers.
    pub is_watched: bool,
}

/// What one registry entry says of an endpoint.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RegistryClaim {
    pub name: String,
    pub version: Option<String>,
    /// Null if it declares no header for a credential.
    pub requires_credential: Option<bool>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListedPackage {
    /// In lower case.
    pub registry_type: String,
    /// In its index's normal form. Null if the listed name or version is not one that the index could have.
    pub name: Option<String>,
    /// Null for the latest.
    pub version: Option<String>,
    pub is_pinned: bool,
    pub description: Option<String>,
    /// `owner/name`
    pub github: Option<String>,
    pub repository_state: Option<Box<RepositoryState>>,
    pub declared: Declared,
}

/// How a listing says that a package is started.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Declared {
    /// Those that have a fixed value, or are required and have a default.
    pub arguments: Vec<String>,
    pub requires_secret: bool,
    /// It requires another argument or variable that the census does not give.
    pub requires_value: bool,
    pub has_other_transport: bool,
    /// It gives the installer options, which are never passed on.
    pub has_runtime_arguments: bool,
    /// It is on an index of its own, so one of that name on the user's could be anything.
    pub has_other_index: bool,
    /// Null, like the next, unless a registry's entry declares the package.
    pub secret_in_argument: Option<bool>,
    pub wildcard_scope: Option<bool>,
}
