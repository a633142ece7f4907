//! The censuses of the demo. Each starts from the settings in the demo's `census.toml`, and changes a few.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use anyhow::{Result, bail};
use census_collect::census::{Census, FrameSettings, Settings};
use census_kinds::{AnyKind, cards::AgentCards, parity::Parity, spaces::Spaces};
use census_lab::{Ecosystem, Siblings};
use census_model::{Timestamp, correction::Scope, files, run::Run};
use census_publish::calendar;
use census_release::{
    Publication, Publisher,
    correct::{Replacement, Request, correct},
    gate::{Gate, Previous},
    identity::Signer,
};

use super::setup;
use crate::{
    commands::{block_on, probe::probe_until_interrupted, stamp},
    config::Config,
    options::NetworkOptions,
    services::base_url,
    settings,
};

const WEEK: Duration = Duration::from_secs(7 * 86_400);
/// Its record names the wrong vantage point, which is corrected in the week after.
const MISLABELLED_WEEK: u32 = 2;
const WRONG_PLACE: &str = "a home network";
const PACKAGES: &str = "other-kinds/packages";

/// Takes censuses into `dir`, and signs them.
pub struct Censuses<'a> {
    pub dir: &'a Path,
    pub config: &'a Config,
    pub signer: &'a Signer,
}

impl Censuses<'_> {
    /// Takes a census in each week, of which the last is this one. Gives the releases, oldest first.
    pub fn weekly(&self, ecosystem: &Ecosystem) -> Result<Vec<PathBuf>> {
        let mut releases: Vec<PathBuf> = Vec::new();
        for week in 1..=Ecosystem::WEEKS {
            Timestamp::set_clock_behind(WEEK * (Ecosystem::WEEKS - week));
            ecosystem.set_week(week);
            let release = self.of_week(week, releases.last().map(PathBuf::as_path))?;
            if week == MISLABELLED_WEEK {
                setup::approve_servers(self.dir, ecosystem, self.config)?;
            } else if week == MISLABELLED_WEEK + 1 {
                self.correct(&releases[releases.len() - 1])?;
            }
            releases.push(release);
        }
        Ok(releases)
    }

    fn of_week(&self, week: u32, previous: Option<&Path>) -> Result<PathBuf> {
        let [run, release] = ["run", "release"].map(|name| match week {
            Ecosystem::WEEKS => self.dir.join(name),
            _ => self.dir.join(format!("earlier/{name}-{week}")),
        });
        let mut settings = settings::from_config(self.config)?;
        settings.plan = settings::default_plan();
        settings.plan.former = previous.map(settings::old_addresses_in).transpose()?;
        let mut publisher = self.config.publisher.clone();
        if week == MISLABELLED_WEEK {
            publisher.vantage_point = Some(WRONG_PLACE.to_owned());
        }

        let run = Run::create(&run)?;
        run_stages(&run, settings)?;
        self.publish(&run, &release, publisher, previous)?;
        self.stamp(&release)?;
        Ok(release)
    }

    fn correct(&self, release: &Path) -> Result<()> {
        let request = Request {
            scope: Scope::Wording,
            what_was_wrong: format!("It said that the census ran from {WRONG_PLACE}."),
            what_is_right: "It ran on loopback, as in every other week.".to_owned(),
            quotes: Vec::new(),
            replacements: vec![Replacement { old: WRONG_PLACE.to_owned(), new: "loopback".to_owned() }],
            citations: Vec::new(),
            evidence: None,
            signer: self.signer,
            signed_at: Timestamp::now(),
        };
        correct(release, request)?;
        Ok(())
    }

    /// Gives the release, and why its packages were not run if they were not. npm takes its index from the environment, so
    /// this census is a process of its own.
    pub fn packages(&self, ecosystem: &Ecosystem) -> Result<(PathBuf, Option<String>)> {
        let census = |run: &str, flags: &[&str]| -> Result<Option<String>> {
            let index = ecosystem.index.url();
            let output = Command::new(env::current_exe()?)
                .current_dir(self.dir)
                .args(["run", run, "--kind", "packages", "--out", PACKAGES])
                .args(flags)
                .env("npm_config_registry", format!("{index}/npm/"))
                .env("npm_config_update_notifier", "false")
                .env("UV_DEFAULT_INDEX", format!("{index}/pypi/"))
                .env("GITHUB_TOKEN", "made-up")
                .env_remove("SOURCE_DATE_EPOCH")
                .envs([("NO_PROXY", "*"), ("no_proxy", "*")])
                .output()?;
            if output.status.success() {
                return Ok(None);
            }
            let said = String::from_utf8_lossy(&output.stderr);
            Ok(Some(said.lines().find_map(|line| line.strip_prefix("error: ")).unwrap_or("it was stopped").to_owned()))
        };
        let why_not_run = census("other-kinds/run-packages", &["--run-packages"])?;
        if why_not_run.is_some()
            && let Some(why) = census("other-kinds/run-listed-packages", &[])?
        {
            bail!("the census of packages failed: {why}");
        }
        Ok((self.dir.join(PACKAGES), why_not_run))
    }

    fn stamp(&self, folder: &Path) -> Result<()> {
        let mut client = NetworkOptions::default().client("calendar", self.config, stamp::CALENDAR_TIMEOUT)?;
        block_on(calendar::stamp(folder, &self.config.timestamps.calendar, stamp::DEFAULT_ACCEPTANCES, &mut client))?;
        Ok(())
    }

    /// One census each of Spaces, agent cards and parity.
    pub fn other_kinds(&self, lab: &Siblings) -> Result<Vec<PathBuf>> {
        let dir = self.dir.join("other-kinds");
        let ca_cert = dir.join("lab-ca.pem");
        files::create(&ca_cert, lab.ca_pem().as_bytes())?;
        let mut releases = Vec::new();
        for kind in [AnyKind::of(&Spaces), AnyKind::of(&AgentCards), AnyKind::of(&Parity)] {
            let run = Run::create(&dir.join(format!("run-{kind}")))?;
            let release = dir.join(kind.name);
            run_stages(&run, self.settings_of_kind(kind, lab, &ca_cert)?)?;
            self.publish(&run, &release, self.config.publisher.clone(), None)?;
            releases.push(release);
        }
        Ok(releases)
    }

    fn settings_of_kind(&self, kind: AnyKind, lab: &Siblings, ca_cert: &Path) -> Result<Settings> {
        let Settings { frame, mut probe, .. } = settings::from_config(self.config)?;
        let mut services = frame.services.clone();
        services.network.ca_certs = vec![ca_cert.to_owned()];
        services.network.dns_server = Some(lab.dns_server());
        for (name, url) in lab.services() {
            services.urls.insert(name.parse().map_err(anyhow::Error::msg)?, base_url(&url)?);
        }
        probe.network = services.network.clone();
        probe.services = services.urls.clone();
        // The rows must not depend on whether the user has a token.
        probe.github_token = None;
        let catalogues = vec![settings::default_catalogue(kind)];
        let frame = FrameSettings { kind: Some(kind), catalogues, services, ..frame };
        Ok(Settings { frame, plan: settings::default_plan(), probe })
    }

    fn publish(&self, run: &Run, release: &Path, publisher: Publisher, previous: Option<&Path>) -> Result<()> {
        let previous = previous.map(|folder| Previous::open(folder, Some(self.signer))).transpose()?;
        let publication = Publication {
            rechecks: None,
            publisher,
            signer: self.signer,
            signed_at: Timestamp::now(),
            with_evidence: self.config.publish.with_evidence,
            with_tables: true,
            id: None,
            gate: Gate { previous, ..Gate::default() },
        };
        census_release::publish(run, release, &publication)?;
        Ok(())
    }
}

fn run_stages(run: &Run, settings: Settings) -> Result<()> {
    let census = Census::new(run, &());
    block_on(census.frame(settings.frame))?;
    block_on(census.plan(&settings.plan))?;
    probe_until_interrupted(&census, &settings.probe)?;
    Ok(())
}
