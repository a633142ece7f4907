use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use census_collect::probe::Settings;
use census_lab::{Calendar, Changing, Corpus, Holdings, Provider, Providers, Registry, Siblings, registry_rows};
use census_model::{Kind, files, run::Run};
use census_publish::calendar;
use census_release::{
    identity::{self, Signer},
    verify::{Options, verify},
};

use super::{Outcome, frame, plan, probe, publish::ReleaseOptions, stamp};
use crate::{
    config::{self, Config},
    options::{FrameOptions, NetworkOptions, PlanOptions, ProbeOptions},
    output::say,
    render,
    services::ServiceOptions,
    written::Written,
};

/// Take censuses of a changing lab on loopback, verify them, and build their site
///
/// It needs no network and no privileges. Its records say that they are lab data.
#[derive(clap::Args)]
pub struct Demo {
    /// A new folder for the key, the runs and the releases [default: census-demo, or the next free name]
    dir: Option<PathBuf>,
}

/// Everything that a census talks to.
struct Lab {
    corpus: Corpus,
    changing: Changing,
    registry: Registry,
    providers: Providers,
    calendars: [Calendar; 2],
}

impl Lab {
    async fn start() -> std::io::Result<Self> {
        let corpus = Corpus::start_only(|specimen| !specimen.heavy).await?;
        let registry = Registry::start(registry_rows(&corpus)).await?;
        let calendars = [Calendar::start().await?, Calendar::start().await?];
        let changing = Changing::start().await?;
        Ok(Self { providers: Providers::start(Holdings::of(&corpus)).await?, corpus, changing, registry, calendars })
    }

    /// The demo is configured as any census is, so that its folder shows how.
    fn configure(&self, dir: &Path) -> Result<Config> {
        let dns_server = self.corpus.dns_server();
        let registry = self.registry.url();
        let [first, second] = self.calendars.each_ref().map(Calendar::url);
        let services = Provider::ALL.map(|it| format!("{} = \"{}\"\n", it.name(), self.providers.url(it))).concat();
        let changing = self.changing.registry().url();
        let settings = format!(
            "version = 1\n\n[publisher]\nname = \"The mcp-census lab\"\nvantage_point = \"loopback\"\nlab_data = true\n\
             own_domains = [\"https.test\"]\n\n\
             [network]\nallow_net = [\"127.0.0.1/32\"]\nca_cert = [\"lab-ca.pem\"]\ndns_server = \"{dns_server}\"\n\n\
             [services]\n{services}\n[frame]\nsource = [\"all\", \"{changing}\"]\n\
             registry_url = \"{registry}\"\npage_interval = \"10ms\"\n\n\
             [plan]\nsignal = [\"all\"]\nlookup_interval = \"10ms\"\ncache = \"cache\"\n\n\
             [probe]\nhost_interval = \"10ms\"\nconnect_timeout = \"1s\"\nread_timeout = \"1s\"\n\n\
             [publish]\nkey = \"signing-key.pem\"\nwith_evidence = true\n\n[timestamps]\ncalendar = [\"{first}\", \"{second}\"]\n"
        );
        files::create(&dir.join("lab-ca.pem"), self.corpus.ca_pem().as_bytes())?;
        files::create(&dir.join(config::FILE_NAME), settings.as_bytes())?;
        Config::load(Some(&dir.join(config::FILE_NAME)))
    }

    /// Publishes each round but the last, of the changing servers alone, and leaves the lab at its last round.
    fn earlier_releases(&self, dir: &Path, signer: &Signer, config: &Config) -> Result<Vec<PathBuf>> {
        let network = NetworkOptions::default();
        let services = ServiceOptions::default();
        let mut releases = Vec::new();
        let sources = FrameOptions { source: vec![self.changing.registry().url()], ..FrameOptions::default() };
        for round in 1..Changing::ROUNDS {
            let run = Run::create(&dir.join(format!("earlier/run-{round}")))?;
            let previous = releases.last().cloned();
            frame::frame(&run, &sources, &network, &services, config)?;
            let options = PlanOptions { former: previous.clone(), ..PlanOptions::default() };
            // These servers have no packages, so no signal is looked up.
            plan::Planner::new(&options, &network, &services, &Config::default())?.plan(&run)?;
            probe::probe(&run, &probe::settings(&ProbeOptions::default(), &network, &services, config)?)?;
            let out = dir.join(format!("earlier/release-{round}"));
            let options = ReleaseOptions { previous, ..ReleaseOptions::default() };
            census_release::publish(&run, &out, &options.publication(signer, config)?)?;
            say(&format!("Round {round}, of the servers that change: {}\n", out.display()))?;
            releases.push(out);
            self.changing.set_round(round + 1);
        }
        Ok(releases)
    }
}

/// One census of each other kind. Packages get public signals only, since nothing is run unless the user asks.
fn sibling_releases(lab: &Siblings, dir: &Path, signer: &Signer, main: &Config) -> Result<Vec<PathBuf>> {
    files::create(&dir.join("lab-ca.pem"), lab.ca_pem().as_bytes())?;
    let network = NetworkOptions {
        ca_cert: vec![dir.join("lab-ca.pem")],
        dns_server: Some(Written(lab.dns_server())),
        ..NetworkOptions::default()
    };
    let service = lab.services().into_iter().filter_map(|(name, url)| Some((name.parse().ok()?, url))).collect();
    let lab_services = ServiceOptions { service };
    let main_services = ServiceOptions::default();
    let publish = |kind: &Kind| {
        let services = if *kind == Kind::Packages { &main_services } else { &lab_services };
        let run = Run::create(&dir.join(format!("run-{kind}")))?;
        let out = dir.join(kind.as_str());
        frame::frame(&run, &FrameOptions { kind: Some(*kind), ..FrameOptions::default() }, &network, services, main)?;
        plan::Planner::new(&PlanOptions::default(), &network, services, &Config::default())?.plan(&run)?;
        let settings = probe::settings(&ProbeOptions::default(), &network, services, main)?;
        let measured = probe::probe(&run, &Settings { github_token: None, ..settings })?.measured;
        census_release::publish(&run, &out, &ReleaseOptions::default().publication(signer, main)?)?;
        say(&format!("{}: {}", out.display(), census_kinds::headline(*kind, &measured))).map(|()| out)
    };
    Kind::ALL.iter().filter(|kind| **kind != Kind::Remote).map(publish).collect()
}

impl Demo {
    pub fn run(self) -> Result<Outcome> {
        let mut names = (1..).map(|number| {
            PathBuf::from(if number == 1 { "census-demo".to_owned() } else { format!("census-demo-{number}") })
        });
        let dir = self.dir.or_else(|| names.find(|name| !name.exists())).unwrap_or_default();
        ensure!(
            dir.read_dir().map_or(true, |mut entries| entries.next().is_none()),
            "{} is not empty; name a new folder",
            dir.display()
        );
        // Lab servers and the prober share this process's open files.
        census_collect::probe::raise_file_limit(4096);
        let runtime = tokio::runtime::Runtime::new()?;
        let lab = runtime.block_on(Lab::start()).context("could not start the lab")?;
        say(&format!(
            "The lab is up on loopback: seven catalogues, {} specimens, a few servers that change, and two timestamp \
             calendars.\n\n",
            lab.corpus.servers().len()
        ))?;
        let config = lab.configure(&dir)?;
        let signer = identity::generate(&dir, None)?;
        let network = NetworkOptions::default();
        let client = network.client(&config, stamp::CALENDAR_TIMEOUT)?;
        let stamp =
            |folder: &Path| calendar::stamp(folder, &config.timestamps.calendar, stamp::DEFAULT_ACCEPTANCES, &client);

        let mut releases = lab.earlier_releases(&dir, &signer, &config)?;
        say(&format!("Round {}, of the whole lab:\n\n", Changing::ROUNDS))?;
        let run = Run::create(&dir.join("run"))?;
        let services = ServiceOptions::default();
        say(&render::frame(&frame::frame(&run, &FrameOptions::default(), &network, &services, &config)?.frame))?;
        say(&render::plan(
            &plan::Planner::new(&PlanOptions::default(), &network, &services, &config)?.plan(&run)?.plan,
        ))?;
        drop(run);
        stamp(&dir.join("run"))?;
        let run = Run::open(&dir.join("run"))?;
        say(&render::measurements(
            Kind::Remote,
            &probe::probe(&run, &probe::settings(&ProbeOptions::default(), &network, &services, &config)?)?.measured,
        ))?;

        let release = dir.join("release");
        let options = ReleaseOptions { previous: releases.last().cloned(), ..ReleaseOptions::default() };
        census_release::publish(&run, &release, &options.publication(&signer, &config)?)?;
        stamp(&release)?;
        releases.push(release.clone());
        let trust = census_trend::Trust { did: Some(signer.document.clone()), ..census_trend::Trust::default() };
        let trend = census_trend::trend(&releases, &trust, &|_| ())?;
        census_trend::write(&trend, &dir.join("trend"))?;
        say(&format!("\nThe releases carry their real times, so they are seconds apart.\n{}", render::trend(&trend)))?;
        say("\nThe other kinds of census:")?;
        let siblings = runtime.block_on(Siblings::start()).context("could not start the lab")?;
        releases.extend(sibling_releases(&siblings, &dir.join("other-kinds"), &signer, &config)?);
        let site = census_site::build(&releases, &trust, census_site::DEFAULT_MAX_PAGES, &dir.join("site"), &|_| ())?;
        let report = verify(&release, &Options { trusted: Some(signer.document), ..Options::default() })?;
        let refused = lab.corpus.servers().iter().find(|server| server.specimen.expected.contains("AUTH_REQUIRED"));
        let release = release.display();
        let example = refused.map_or("URL", |server| &server.url);
        say(&format!(
            "\n{}\n{}\nNext:\n  less {release}/README.md\n  mcp-census show {release} {example}",
            render::report(&report),
            render::site(&site, &dir.join("site"))
        ))?;
        Ok(if report.ok { Outcome::Done } else { Outcome::Finding })
    }
}
