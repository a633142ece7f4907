//! Made-up projects, which the registry's rows name and the providers have figures for.
//!
//! Anyone could claim these names in a public registry, so they are for looking up in the lab and never for installing.

use serde_json::{Value, json};

pub(crate) const OWNER: &str = "lab-example";

pub(crate) struct Project {
    pub repository: &'static str,
    /// `None` if the repository is gone.
    pub stars: Option<u64>,
    pub registry: PackageRegistry,
    /// As a publisher would spell it, with no tag.
    pub package: &'static str,
    /// Downloads or pulls; `None` if there is no such package.
    pub uses: Option<u64>,
}

#[derive(Clone, Copy)]
pub(crate) enum PackageRegistry {
    Npm,
    PyPi,
    Oci,
}

pub(crate) const PROJECTS: [Project; 8] = {
    use PackageRegistry::{Npm, Oci, PyPi};
    [
        Project::new("weather", Some(1_250), Npm, "lab-example-weather", Some(48_200)),
        Project::new("notes", Some(310), Npm, "@lab-example/notes", Some(9_100)),
        Project::new("tables", Some(87), PyPi, "lab-example-tables", Some(15_400)),
        // More than 32 bits hold.
        Project::new("files", Some(640), Oci, "mcp/lab-example-files", Some(5_000_000_000)),
        Project::new("unused", Some(0), Npm, "lab-example-unused", Some(0)),
        Project::new("withdrawn", None, Npm, "lab-example-withdrawn", None),
        // Found only once the name is normalised.
        Project::new("charts", Some(12), PyPi, "Lab_Example.Charts", Some(730)),
        Project::new("clock", Some(45), Oci, "mcp/lab-example-clock", Some(2_600)),
    ]
};

impl Project {
    const fn new(
        repository: &'static str,
        stars: Option<u64>,
        registry: PackageRegistry,
        package: &'static str,
        uses: Option<u64>,
    ) -> Project {
        Project { repository, stars, registry, package, uses }
    }

    pub fn repository_url(&self) -> String {
        repository_url(self.repository)
    }

    /// An item of `packages` in the official registry.
    pub fn package(&self) -> Value {
        let name = self.package;
        let transport = json!({"type": "stdio"});
        let versioned =
            |kind| json!({"registryType": kind, "identifier": name, "version": "1.0.0", "transport": transport});
        match self.registry {
            PackageRegistry::Npm => versioned("npm"),
            PackageRegistry::PyPi => versioned("pypi"),
            PackageRegistry::Oci => {
                json!({"registryType": "oci", "identifier": format!("{name}:1.0.0"), "transport": transport})
            }
        }
    }
}

pub(crate) fn repository_url(name: &str) -> String {
    format!("https://github.com/{OWNER}/{name}")
}

/// A Python package's name in the normal form of PEP 503.
pub(crate) fn normal_pypi_name(name: &str) -> String {
    let words: Vec<_> = name.split(['-', '_', '.']).filter(|word| !word.is_empty()).collect();
    words.join("-").to_lowercase()
}
