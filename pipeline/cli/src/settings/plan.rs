//! The settings of the plan: its rule, the earlier releases that it draws on, and how to look signals up.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context as _, Result, ensure};
use census_catalogue::plan::DEFAULT_SEED;
use census_collect::census::{FindOldAddresses, LookupSettings, PlanSettings};
use census_model::plan::Rule;
use census_release::verify;
use census_trend::Former;

use super::Resolver;
use crate::{
    commands::read_table,
    options::{PlanOptions, flag_or_key, flags_or_key},
};

/// Plans every candidate, and looks nothing up.
pub fn default_plan() -> PlanSettings {
    let rule = Rule { seed: DEFAULT_SEED.to_owned(), ..Rule::default() };
    PlanSettings { rule, names_rule: false, control: None, former: None, opt_outs: Vec::new(), lookups: None }
}

impl Resolver<'_> {
    /// Verifies the earlier releases that the settings name.
    pub fn plan(&self, flags: &PlanOptions) -> Result<PlanSettings> {
        let keys = &self.config.plan;
        let mut settings = PlanSettings {
            rule: rule(flags, keys)?,
            names_rule: names_rule(flags) || names_rule(keys),
            ..default_plan()
        };

        // Earlier cohorts add no look-ups, so an estimate need not wait for their verification.
        if !flags.estimate {
            if let Some(release) = flags.control.as_ref().or(keys.control.as_ref()) {
                settings.control = Some(census_release::control(release, &verify_options())?);
            }
            if let Some(release) = flags.former.as_ref().or(keys.former.as_ref()) {
                settings.former = Some(old_addresses_in(release)?);
            }
        }

        if !settings.rule.signals.is_empty() {
            let cache = flags.cache.clone().or_else(|| keys.cache.clone()).or_else(default_cache);
            settings.lookups = Some(LookupSettings {
                cache: cache
                    .context("look-ups need a cache, and neither XDG_CACHE_HOME nor HOME is set; pass --cache DIR")?,
                services: self.service_settings()?,
                interval: flag_or_key(flags.lookup_interval, keys.lookup_interval),
            });
        }
        Ok(settings)
    }
}

/// Verifies a release, for [`PlanSettings::former`].
pub fn old_addresses_in(release: &Path) -> Result<Box<FindOldAddresses>> {
    let former = Former::open(release, &verify_options())?;
    Ok(Box::new(move |run, frame, control| former.cohort(run, frame, control)))
}

fn verify_options() -> verify::Options<'static> {
    verify::Options { read_table: Some(read_table::apart), ..verify::Options::default() }
}

fn rule(flags: &PlanOptions, keys: &PlanOptions) -> Result<Rule> {
    // A size that a flag gives replaces the one in the config, even if one is a top and the other a sample.
    let size = if names_size(flags) { flags } else { keys };
    let seed = flags.seed.as_deref().or(keys.seed.as_deref());
    ensure!(size.top.is_none() || size.sample.is_none(), "the config has both top and sample under [plan]; keep one");
    ensure!(
        size.sample.is_none() || seed.is_some(),
        "a sample needs --seed; use a value that you could not choose, such as a block hash"
    );
    Ok(Rule {
        seed: seed.unwrap_or(DEFAULT_SEED).to_owned(),
        top: size.top.map(|top| top.0),
        sample: size.sample,
        signals: flags_or_key(&flags.signal, &keys.signal).iter().flat_map(|named| named.0).copied().collect(),
        control: None,
        former: None,
    })
}

fn names_size(options: &PlanOptions) -> bool {
    options.top.is_some() || options.sample.is_some()
}

fn names_rule(options: &PlanOptions) -> bool {
    names_size(options)
        || options.seed.is_some()
        || !options.signal.is_empty()
        || options.control.is_some()
        || options.former.is_some()
}

pub fn default_cache() -> Option<PathBuf> {
    let caches = match absolute_path_in("XDG_CACHE_HOME") {
        Some(caches) => caches,
        None => absolute_path_in("HOME")?.join(".cache"),
    };
    Some(caches.join("mcp-census"))
}

/// The XDG specification says to ignore a relative path.
fn absolute_path_in(variable: &str) -> Option<PathBuf> {
    let path = PathBuf::from(env::var_os(variable)?);
    if path.is_absolute() { Some(path) } else { None }
}
