use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use census_lab::{Calendar, Corpus, Holdings, Provider, Providers, Registry, registry_rows};
use census_model::{files, run::Run};
use census_publish::calendar;
use census_release::{
    identity,
    verify::{Options, verify},
};

use super::{Outcome, frame, plan, probe, publish::ReleaseOptions, stamp};
use crate::{
    config::{self, Config},
    options::{FrameOptions, NetworkOptions, PlanOptions, ProbeOptions},
    output::say,
    render,
    services::ServiceOptions,
};

/// Run a whole census against a lab on loopback, and end with a verified release
///
/// It needs no network and no privileges. Its record says that it is lab data.
#[derive(clap::Args)]
pub struct Demo {
    /// A new folder for the key, the run and the release [default: census-demo, or the next free name]
    dir: Option<PathBuf>,
}

/// Everything that a census talks to.
struct Lab {
    corpus: Corpus,
    registry: Registry,
    providers: Providers,
    calendars: [Calendar; 2],
}

impl Lab {
    async fn start() -> std::io::Result<Self> {
        let corpus = Corpus::start_only(|specimen| !specimen.heavy).await?;
        let (registry, calendars) =
            (Registry::start(registry_rows(&corpus)).await?, [Calendar::start().await?, Calendar::start().await?]);
        Ok(Self { providers: Providers::start(Holdings::of(&corpus)).await?, corpus, registry, calendars })
    }

    /// The demo is configured as any census is, so that its folder shows how.
    fn configure(&self, dir: &Path) -> Result<Config> {
        let (dns_server, registry, [first, second]) =
            (self.corpus.dns_server(), self.registry.url(), self.calendars.each_ref().map(Calendar::url));
        let services = Provider::ALL.map(|it| format!("{} = \"{}\"\n", it.name(), self.providers.url(it))).concat();
        let settings = format!(
            "version = 1\n\n[publisher]\nname = \"The mcp-census lab\"\nvantage_point = \"loopback\"\nlab_data = true\n\
             own_domains = [\"https.test\"]\n\n\
             [network]\nallow_net = [\"127.0.0.1/32\"]\nca_cert = [\"lab-ca.pem\"]\ndns_server = \"{dns_server}\"\n\n\
             [services]\n{services}\n[frame]\nsource = [\"all\"]\nregistry_url = \"{registry}\"\npage_interval = \"10ms\"\n\n\
             [plan]\nsignal = [\"all\"]\nlookup_interval = \"10ms\"\ncache = \"cache\"\n\n\
             [probe]\nhost_interval = \"10ms\"\nconnect_timeout = \"1s\"\nread_timeout = \"1s\"\n\n\
             [publish]\nkey = \"signing-key.pem\"\nwith_evidence = true\n\n[timestamps]\ncalendar = [\"{first}\", \"{second}\"]\n"
        );
        files::create(&dir.join("lab-ca.pem"), self.corpus.ca_pem().as_bytes())?;
        files::create(&dir.join(config::FILE_NAME), settings.as_bytes())?;
        Config::load(Some(&dir.join(config::FILE_NAME)))
    }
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
            "The lab is up on loopback: six catalogues, {} servers and two timestamp calendars.\n\n",
            lab.corpus.servers().len()
        ))?;
        let (config, signer, network) =
            (lab.configure(&dir)?, identity::generate(&dir, None)?, NetworkOptions::default());
        let client = network.client(&config, stamp::CALENDAR_TIMEOUT)?;
        let stamp =
            |folder: &Path| calendar::stamp(folder, &config.timestamps.calendar, stamp::DEFAULT_ACCEPTANCES, &client);

        let (run, services) = (Run::create(&dir.join("run"))?, ServiceOptions::default());
        say(&render::frame(&frame::frame(&run, &FrameOptions::default(), &network, &services, &config)?.frame))?;
        say(&render::plan(
            &plan::Planner::new(&PlanOptions::default(), &network, &services, &config)?.plan(&run)?.plan,
        ))?;
        drop(run);
        stamp(&dir.join("run"))?;
        let run = Run::open(&dir.join("run"))?;
        say(&render::measurements(
            &probe::probe(&run, &probe::settings(&ProbeOptions::default(), &network, &config)?)?.measured,
        ))?;

        let release = dir.join("release");
        census_release::publish(&run, &release, &ReleaseOptions::default().publication(&signer, &config)?)?;
        stamp(&release)?;
        let report = verify(&release, &Options { trusted: Some(signer.document), ..Options::default() })?;
        let refused = lab.corpus.servers().iter().find(|server| server.specimen.expected.contains("AUTH_REQUIRED"));
        let (release, example) = (release.display(), refused.map_or("URL", |server| &server.url));
        say(&format!(
            "\n{}\nNext:\n  less {release}/README.md\n  mcp-census show {release} {example}",
            render::report(&report)
        ))?;
        Ok(if report.ok { Outcome::Done } else { Outcome::Finding })
    }
}
