//! `census.toml`. Its tables are the commands' own options, so a flag and its key cannot drift apart.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Context as _, Result};
use census_catalogue::{Service, text::TextFile};
use census_model::{files, text::line_at};
use census_release::Publisher;
use serde::Deserialize;

use crate::options::{
    FrameOptions, HubOptions, NetworkOptions, PlanOptions, ProbeOptions, PublishOptions, TimestampOptions,
    ZenodoOptions,
};

pub const FILE_NAME: &str = "census.toml";
/// What `init` writes. It has every table and key, most as comments.
pub const TEMPLATE: &str = include_str!("census.toml");
const VERSION: u32 = 1;

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    version: Option<u32>,
    pub publisher: Publisher,
    pub network: NetworkOptions,
    pub services: BTreeMap<Service, String>,
    pub frame: FrameOptions,
    pub plan: PlanOptions,
    pub probe: ProbeOptions,
    pub publish: PublishOptions,
    pub timestamps: TimestampOptions,
    pub hub: HubOptions,
    pub zenodo: ZenodoOptions,
}

#[derive(Debug, thiserror::Error)]
enum ConfigError {
    #[error("line {line}: unknown key `{key}`; did you mean {}?", nearest_key(.key))]
    UnknownKey { line: usize, key: String },
    /// Most likely a Windows path in double quotes.
    #[error("line {line}: {message}; write a path with /, or in single quotes")]
    Backslash { line: usize, message: String },
    #[error("line {line}: {message}")]
    Invalid { line: usize, message: String },
    #[error("it has version {0}, and this mcp-census reads version {VERSION}; upgrade it")]
    Version(u32),
}

impl ConfigError {
    fn from_toml(error: &toml::de::Error, text: &str) -> Self {
        let line = error.span().map_or(1, |span| line_at(text, span.start));
        let message = error.message().to_owned();
        if let Some(rest) = message.strip_prefix("unknown field `") {
            let key = rest.split('`').next().unwrap_or_default().to_owned();
            return Self::UnknownKey { line, key };
        }
        if text.lines().nth(line - 1).is_some_and(|source| source.contains('\\')) {
            return Self::Backslash { line, message };
        }
        Self::Invalid { line, message }
    }
}

impl Config {
    /// Reads the named file, or else `census.toml` in the working folder, if there is one.
    pub fn load(named: Option<&Path>) -> Result<Self> {
        let path = named.unwrap_or(Path::new(FILE_NAME));
        if named.is_none() && !path.exists() {
            return Ok(Self::default());
        }
        tracing::debug!(path = %path.display(), "reading the settings");
        let file = TextFile::read(path)?;
        let mut config = Self::parse(&file.text).with_context(|| path.display().to_string())?;
        config.resolve_paths(files::parent(path));
        Ok(config)
    }

    fn parse(text: &str) -> Result<Self, ConfigError> {
        let config: Self = toml::from_str(text).map_err(|error| ConfigError::from_toml(&error, text))?;
        match config.version {
            None | Some(VERSION) => Ok(config),
            Some(other) => Err(ConfigError::Version(other)),
        }
    }

    /// Paths in the file are relative to its folder, and not to the working one.
    fn resolve_paths(&mut self, folder: &Path) {
        let single_paths = [
            &mut self.plan.cache,
            &mut self.plan.control,
            &mut self.plan.former,
            &mut self.probe.exclusions,
            &mut self.publish.key,
        ];
        let mut paths: Vec<_> = single_paths.into_iter().flatten().collect();
        paths.extend(&mut self.network.ca_cert);
        paths.extend(&mut self.frame.from);
        paths.extend(self.frame.second_read.iter_mut().map(|read| &mut read.path));
        for path in paths {
            *path = folder.join(&*path);
        }
    }
}

/// A table or a key of the file.
struct KnownKey {
    name: &'static str,
    /// How a message names it.
    description: String,
}

fn known_keys() -> Vec<KnownKey> {
    let mut keys = Vec::new();
    let mut current_table = None;
    for line in TEMPLATE.lines() {
        if let Some(name) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            current_table = Some(name);
            keys.push(KnownKey { name, description: format!("the table [{name}]") });
        } else if let Some((name, _)) = line.trim_start_matches('#').split_once(" = ") {
            let description = match current_table {
                Some(table) => format!("`{name}` under [{table}]"),
                None => format!("`{name}`"),
            };
            keys.push(KnownKey { name, description });
        }
    }
    keys
}

fn nearest_key(unknown: &str) -> String {
    let unknown = unknown.to_lowercase();
    let similarity = |key: &KnownKey| strsim::jaro_winkler(key.name, &unknown);
    let nearest = known_keys().into_iter().max_by(|one, other| similarity(one).total_cmp(&similarity(other)));
    nearest.map(|key| key.description).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_in_the_template_is_real() {
        let uncommented: Vec<_> = TEMPLATE
            .lines()
            .map(|line| if line.starts_with("# ") { line } else { line.trim_start_matches('#') })
            .collect();
        let config = Config::parse(&uncommented.join("\n")).unwrap();
        assert_eq!(config.probe.concurrency.map(u32::from), Some(census_collect::probe::DEFAULT_CONCURRENCY));
    }

    #[test]
    fn an_unknown_key_names_the_nearest() {
        let error = |text| Config::parse(text).err().unwrap().to_string();
        assert_eq!(
            error("[probe]\nhost-intervall = '1s'"),
            "line 2: unknown key `host-intervall`; did you mean `host_interval` under [probe]?"
        );
        assert!(error("contact = 'x'").ends_with("`contact` under [publisher]?"));
        assert!(error("[publishers]").ends_with("the table [publisher]?"));
        assert!(error("[probe]\nbudget = 'soon'").starts_with("line 2: write a duration like"));
        assert!(error("version = 2").contains("upgrade"));
    }
}
