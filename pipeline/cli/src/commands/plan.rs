use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use census_catalogue::plan::DEFAULT_SEED;
use census_collect::reach::Lookups;
use census_model::{
    plan::{PlanSummary, Planned, Rule},
    run::Run,
};
use census_release::verify::Options;
use census_trend::Former;

use super::{block_on, compare_table, probe::host_interval};
use crate::{
    config::Config,
    options::{NetworkOptions, PlanOptions, ProbeOptions, either, either_list},
    output::{Format, print_error},
    progress::Progress,
    render,
    services::ServiceOptions,
};

/// Choose and order the endpoints to probe
#[derive(clap::Args)]
pub struct Plan {
    /// A run folder that has a frame
    run: PathBuf,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    options: PlanOptions,
    #[command(flatten)]
    network: NetworkOptions,
    #[command(flatten)]
    services: ServiceOptions,
}

impl Plan {
    pub fn run(self, config: &Config) -> Result<()> {
        let planner = Planner::new(&self.options, &self.network, &self.services, config)?;
        if self.options.estimate {
            return planner.estimate(&Run::open(&self.run)?, self.format);
        }
        let run = Run::open_to_change(&self.run)?;
        let interval = host_interval(&ProbeOptions::default(), config);
        self.format
            .print(&planner.plan(&run)?, |summary| render::plan(&summary.plan) + &render::least_time(summary, interval))
    }
}

/// The plan that flags and config ask for, with its earlier releases verified.
pub struct Planner<'a> {
    rule: Rule,
    control: Vec<Planned>,
    former: Option<Former>,
    /// `None` if there is nothing to look up.
    cache: Option<PathBuf>,
    flags: &'a PlanOptions,
    network: &'a NetworkOptions,
    services: &'a ServiceOptions,
    config: &'a Config,
}

impl<'a> Planner<'a> {
    pub fn new(
        flags: &'a PlanOptions,
        network: &'a NetworkOptions,
        services: &'a ServiceOptions,
        config: &'a Config,
    ) -> Result<Self> {
        let mut rule = rule(flags, config)?;
        let mut control = Vec::new();
        let options = Options { compare_table: Some(compare_table::apart), ..Options::default() };
        if let Some(release) = flags.control.as_ref().or(config.plan.control.as_ref()).filter(|_| !flags.estimate) {
            let earlier = census_release::control(release, &options)?;
            (rule.control, control) = (Some(earlier.cohort), earlier.rows);
        }
        let former = flags.former.as_ref().or(config.plan.former.as_ref()).filter(|_| !flags.estimate);
        let former = former.map(|release| Former::open(release, &options)).transpose()?;
        let cache = (!rule.signals.is_empty()).then(|| cache(flags, config)).transpose()?;
        Ok(Self { rule, control, former, cache, flags, network, services, config })
    }

    /// The whole rule, with the rows that it takes from earlier releases. Only a frame can tell who has moved.
    fn rule_for(&self, run: &Run) -> Result<(Rule, Vec<Planned>)> {
        let mut rule = self.rule.clone();
        let mut earlier = self.control.clone();
        if let Some(former) = &self.former {
            let moved = former.cohort(run.root(), &run.frame()?.summary.frame, &self.control)?;
            rule.former = Some(moved.cohort);
            earlier.extend(moved.rows);
        }
        Ok((rule, earlier))
    }

    pub fn plan(&self, run: &Run) -> Result<PlanSummary> {
        let (rule, earlier) = self.rule_for(run)?;
        let Some(cache) = &self.cache else { return Ok(census_collect::plan::plan_beside(run, rule, &earlier)?) };
        if rule.sample.is_some() {
            print_error("note: signals are recorded beside a sample, but have no part in drawing it");
        }
        block_on(async {
            let lookups = self.lookups(cache)?;
            let progress = Progress::default();
            anyhow::Ok(census_collect::plan::plan_with_lookups(run, rule, &earlier, &lookups, &progress).await?)
        })
    }

    /// The stored plan, unless another rule is asked for. Counts move on, and a new plan would set the probe aside.
    pub fn stored_or_new(&self, run: &Run) -> Result<PlanSummary> {
        let names_a_rule = [self.flags, &self.config.plan].iter().any(|named| {
            let has_size = named.top.is_some() || named.sample.is_some();
            let has_cohorts = named.control.is_some() || named.former.is_some();
            has_size || named.seed.is_some() || !named.signal.is_empty() || has_cohorts
        });
        match run.plan() {
            Ok(stored) if !names_a_rule || stored.summary.plan.rule == self.rule_for(run)?.0 => Ok(stored.summary),
            _ => self.plan(run),
        }
    }

    pub fn estimate(&self, run: &Run, format: Format) -> Result<()> {
        let costs = self.cache.as_ref().map(|cache| {
            block_on(async { anyhow::Ok(census_collect::plan::estimate(run, &self.rule, &self.lookups(cache)?)?) })
        });
        format.print(&costs.transpose()?.unwrap_or_default(), |costs| render::costs(costs))
    }

    fn lookups(&self, cache: &Path) -> Result<Lookups> {
        Ok(Lookups {
            services: self.services.open(self.network, self.config)?,
            cache: cache.to_owned(),
            interval: either(self.flags.lookup_interval, self.config.plan.lookup_interval),
        })
    }
}

/// Without its earlier cohorts. A size that a flag gives replaces the one in the config, whichever kind each is.
pub fn rule(flags: &PlanOptions, config: &Config) -> Result<Rule> {
    let size = if flags.top.is_some() || flags.sample.is_some() { flags } else { &config.plan };
    let seed = flags.seed.as_deref().or(config.plan.seed.as_deref());
    ensure!(size.top.is_none() || size.sample.is_none(), "the config has both top and sample under [plan]; keep one");
    ensure!(
        size.sample.is_none() || seed.is_some(),
        "a sample needs --seed; use a value that you could not choose, such as a block hash"
    );
    Ok(Rule {
        seed: seed.unwrap_or(DEFAULT_SEED).to_owned(),
        top: size.top.map(|top| top.0),
        sample: size.sample,
        signals: either_list(&flags.signal, &config.plan.signal).iter().flat_map(|named| named.0).copied().collect(),
        control: None,
        former: None,
    })
}

fn cache(flags: &PlanOptions, config: &Config) -> Result<PathBuf> {
    let folder_in = |variable| std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let usual =
        || Some(folder_in("XDG_CACHE_HOME").or_else(|| Some(folder_in("HOME")?.join(".cache")))?.join("mcp-census"));
    let named = flags.cache.clone().or_else(|| config.plan.cache.clone());
    named.or_else(usual).context("look-ups need a cache, and neither XDG_CACHE_HOME nor HOME is set; pass --cache DIR")
}
