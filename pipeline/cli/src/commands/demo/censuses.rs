//! The censuses of the demo. Each starts from the settings in the demo's `census.toml`, and changes a few.

use std::path::{Path, PathBuf};

use anyhow::Result;
use census_collect::census::{Census, FrameSettings, Settings};
use census_kinds::{AnyKind, cards::AgentCards, packages::Packages, parity::Parity, spaces::Spaces};
use census_lab::{Changing, Siblings};
use census_model::{figures::ProbeSummary, files, run::Run};
use census_publish::calendar;
use census_release::{
    Publication,
    gate::{Gate, Previous},
    identity::Signer,
};

use crate::{
    commands::{block_on, probe::probe_until_interrupted, stamp},
    config::Config,
    options::NetworkOptions,
    output::print_text,
    progress::Progress,
    render,
    services::base_url,
    settings,
    signing::signed_at,
};

/// Takes censuses into `dir`, and signs them.
pub struct Censuses<'a> {
    pub dir: &'a Path,
    pub config: &'a Config,
    pub signer: &'a Signer,
}

impl Censuses<'_> {
    /// Publishes each round but the last, of the changing servers alone, and leaves them at their last round.
    pub fn earlier_rounds(&self, changing: &Changing) -> Result<Vec<PathBuf>> {
        let mut releases: Vec<PathBuf> = Vec::new();
        for round in 1..Changing::ROUNDS {
            let previous = releases.last().map(PathBuf::as_path);
            let mut settings = settings::from_config(self.config)?;
            let changing_registry = Some(changing.registry().url());
            settings.frame.catalogues.retain(|listed| listed.other_url == changing_registry);
            // These servers have no packages, so no signal is looked up.
            settings.plan = settings::default_plan();
            if let Some(previous) = previous {
                settings.plan.former = Some(settings::old_addresses_in(previous)?);
            }

            let run = Run::create(&self.dir.join(format!("earlier/run-{round}")))?;
            let release = self.dir.join(format!("earlier/release-{round}"));
            run_stages(&run, settings)?;
            self.publish(&run, &release, previous)?;
            print_text(&format!("Round {round}, of the servers that change: {}\n", release.display()))?;
            releases.push(release);
            changing.set_round(round + 1);
        }
        Ok(releases)
    }

    /// Measures the whole lab and prints each stage. The plan is stamped before the probe, and the release after it.
    pub fn last_round(&self, previous: Option<&Path>) -> Result<PathBuf> {
        let settings = settings::from_config(self.config)?;
        let folder = self.dir.join("run");

        let run = Run::create(&folder)?;
        let frame = block_on(Census::new(&run, &Progress::default()).frame(settings.frame))?;
        print_text(&render::frame(&frame.frame))?;
        let plan = block_on(Census::new(&run, &Progress::default()).plan(&settings.plan))?;
        print_text(&render::plan(&plan.plan))?;

        // Stamping takes the folder's lock itself.
        drop(run);
        self.stamp(&folder)?;

        let run = Run::open(&folder)?;
        let probe = probe_until_interrupted(&Census::new(&run, &Progress::default()), &settings.probe)?;
        print_text(&render::measurements(AnyKind::default(), &probe.measured))?;

        let release = self.dir.join("release");
        self.publish(&run, &release, previous)?;
        self.stamp(&release)?;
        Ok(release)
    }

    fn stamp(&self, folder: &Path) -> Result<()> {
        let mut client = NetworkOptions::default().client("calendar", self.config, stamp::CALENDAR_TIMEOUT)?;
        block_on(calendar::stamp(folder, &self.config.timestamps.calendar, stamp::DEFAULT_ACCEPTANCES, &mut client))?;
        Ok(())
    }

    /// One census of each other kind. Packages get public signals only, since nothing is run unless the user asks.
    pub fn other_kinds(&self, lab: &Siblings) -> Result<Vec<PathBuf>> {
        let dir = self.dir.join("other-kinds");
        let ca_cert = dir.join("lab-ca.pem");
        files::create(&ca_cert, lab.ca_pem().as_bytes())?;
        let mut releases = Vec::new();
        for kind in [AnyKind::of(&Spaces), AnyKind::of(&AgentCards), AnyKind::of(&Parity), AnyKind::of(&Packages)] {
            let run = Run::create(&dir.join(format!("run-{kind}")))?;
            let release = dir.join(kind.name);
            let probe = run_stages(&run, self.settings_of_kind(kind, lab, &ca_cert)?)?;
            self.publish(&run, &release, None)?;
            print_text(&format!("{}: {}", release.display(), kind.headline(&probe.measured)))?;
            releases.push(release);
        }
        Ok(releases)
    }

    fn settings_of_kind(&self, kind: AnyKind, lab: &Siblings, ca_cert: &Path) -> Result<Settings> {
        let Settings { frame, mut probe, .. } = settings::from_config(self.config)?;
        let mut services = frame.services.clone();
        services.network.ca_certs = vec![ca_cert.to_owned()];
        services.network.dns_server = Some(lab.dns_server());
        // Packages are listed in the registry of the main lab.
        if !kind.supports.packages {
            for (name, url) in lab.services() {
                services.urls.insert(name.parse().map_err(anyhow::Error::msg)?, base_url(&url)?);
            }
        }
        probe.network = services.network.clone();
        probe.services = services.urls.clone();
        // The rows must not depend on whether the user has a token.
        probe.github_token = None;
        let catalogues = vec![settings::default_catalogue(kind)];
        let frame = FrameSettings { kind: Some(kind), catalogues, services, ..frame };
        Ok(Settings { frame, plan: settings::default_plan(), probe })
    }

    fn publish(&self, run: &Run, release: &Path, previous: Option<&Path>) -> Result<()> {
        let previous = previous.map(|folder| Previous::open(folder, Some(self.signer))).transpose()?;
        let publication = Publication {
            rechecks: None,
            publisher: self.config.publisher.clone(),
            signer: self.signer,
            signed_at: signed_at()?,
            with_evidence: self.config.publish.with_evidence,
            with_tables: true,
            id: None,
            gate: Gate { previous, ..Gate::default() },
        };
        census_release::publish(run, release, &publication)?;
        Ok(())
    }
}

fn run_stages(run: &Run, settings: Settings) -> Result<ProbeSummary> {
    let progress = Progress::default();
    let census = Census::new(run, &progress);
    block_on(census.frame(settings.frame))?;
    block_on(census.plan(&settings.plan))?;
    probe_until_interrupted(&census, &settings.probe)
}
