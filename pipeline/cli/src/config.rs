//! `census.toml`. Its tables are the commands' own options, so a flag and its key cannot drift apart.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use anyhow::{Result, anyhow, ensure};
use census_catalogue::{Service, text::TextFile};
use census_model::{files, text::line_at};
use census_release::Publisher;
use serde::Deserialize;

use crate::options::{
    FrameOptions, HubOptions, NetworkOptions, PlanOptions, ProbeOptions, PublishOptions, TimestampOptions,
};

pub const FILE_NAME: &str = "census.toml";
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
}

impl Config {
    pub fn load(named: Option<&Path>) -> Result<Self> {
        let Some(path) = named.or(Some(Path::new(FILE_NAME)).filter(|path| path.exists())) else {
            return Ok(Self::default());
        };
        let mut config =
            Self::parse(&TextFile::read(path)?.text).map_err(|why| anyhow!("{}: {why}", path.display()))?;
        let paths = config.network.ca_cert.iter_mut().chain(&mut config.frame.from);
        let paths = paths.chain(config.frame.second_read.iter_mut().map(|read| &mut read.path));
        let paths = paths.chain(&mut config.probe.exclusions).chain(&mut config.publish.key);
        let paths = paths.chain(&mut config.plan.cache).chain(&mut config.plan.control).chain(&mut config.plan.former);
        paths.for_each(|relative: &mut PathBuf| *relative = files::parent(path).join(&*relative));
        Ok(config)
    }

    fn parse(text: &str) -> Result<Self> {
        let config: Self = toml::from_str(text).map_err(|error| {
            let line = error.span().map_or(1, |span| line_at(text, span.start));
            match error.message().strip_prefix("unknown field `").and_then(|rest| rest.split('`').next()) {
                Some(key) => anyhow!("line {line}: unknown key `{key}`; did you mean {}?", nearest_key(key)),
                None if text.lines().nth(line - 1).is_some_and(|written| written.contains('\\')) => {
                    anyhow!("line {line}: {}; write a path with /, or in single quotes", error.message())
                }
                None => anyhow!("line {line}: {}", error.message()),
            }
        })?;
        let version = config.version.unwrap_or(VERSION);
        ensure!(
            version == VERSION,
            "it has version {version}, and this mcp-census reads version {VERSION}; upgrade it"
        );
        Ok(config)
    }
}

/// Every table and key, each with how to name it. The template has them all, most as comments.
fn known_keys() -> impl Iterator<Item = (&'static str, String)> {
    let mut table = None;
    TEMPLATE.lines().filter_map(move |line| {
        if let Some(name) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            table = Some(name);
            return Some((name, format!("the table [{name}]")));
        }
        let key = line.trim_start_matches('#').split_once(" = ")?.0;
        Some((key, table.map_or(format!("`{key}`"), |table| format!("`{key}` under [{table}]"))))
    })
}

fn nearest_key(unknown: &str) -> String {
    let likeness = |key: &str| strsim::jaro_winkler(key, &unknown.to_lowercase());
    known_keys().max_by(|(a, _), (b, _)| likeness(a).total_cmp(&likeness(b))).map(|(_, name)| name).unwrap_or_default()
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
