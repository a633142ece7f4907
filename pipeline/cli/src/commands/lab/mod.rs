//! `lab`: serves the servers of `census_lab` to other programs, such as the scripts and benchmarks.

mod fleet;

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, stdin},
    path::{Path, PathBuf},
};

use anyhow::{Context as _, Result};
use census_catalogue::text::TextFile;
use census_lab::{
    Calendar, Corpus, Flawed, Holdings, Hub, HubFault, Index, Logged, MadePackage, Overview, Provider, Providers,
    Registry, Siblings, registry_rows,
};
use census_model::files::{self, At as _};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use self::fleet::ServeFleet;
use crate::{
    output::{Format, print_text},
    render,
};

/// Serve the lab's servers on loopback, to test any MCP client against
#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Lab {
    #[command(subcommand)]
    other: Option<Other>,
    /// Write the lab's root certificate to this file
    #[arg(long, value_name = "PEM")]
    ca_out: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Other {
    Fleet(ServeFleet),
    /// Serve two timestamp calendars and a data hub, until standard input ends
    ///
    /// Prints their URLs as a line of JSON. Each line of input makes the calendars reach that made-up block height.
    /// The line `private` makes the hub private, and `refuse-record` makes it refuse the next record.
    Services,
    /// Serve a sound server and copies of it that each fail a rule of `check`, until standard input ends
    ///
    /// Prints their URLs by name as a line of JSON.
    Flawed,
    /// Serve Spaces, agents and services with their catalogues, for the other kinds of census, until standard input ends
    ///
    /// Prints their name server, their root certificate and the catalogues' URLs as a line of JSON.
    Siblings,
    /// Serve an endpoint of each era and write their access log, until standard input ends
    ///
    /// Prints their URLs as a line of JSON.
    Logged {
        /// Where to write the log, as JSON Lines
        log: PathBuf,
    },
    /// Serve made-up npm packages, until standard input ends
    ///
    /// Prints the URL of their index, and that of a stand-in for OSV, as a line of JSON.
    Index {
        /// Each script becomes a package of its name, and is that package's one command
        #[arg(required = true)]
        scripts: Vec<PathBuf>,
    },
}

impl Lab {
    pub fn run(self) -> Result<()> {
        let runtime = Runtime::new()?;
        match self.other {
            Some(Other::Fleet(fleet)) => fleet.run(&runtime),
            Some(Other::Services) => serve_services(&runtime),
            Some(Other::Flawed) => serve_flawed(&runtime),
            Some(Other::Siblings) => serve_siblings(&runtime),
            Some(Other::Logged { log }) => serve_logged(&runtime, &log),
            Some(Other::Index { scripts }) => serve_index(&runtime, &scripts),
            None => self.serve_corpus(&runtime),
        }
    }

    fn serve_corpus(&self, runtime: &Runtime) -> Result<()> {
        let corpus = start(runtime, Corpus::start())?;
        if let Some(path) = &self.ca_out {
            files::replace(path, corpus.ca_pem().as_bytes())?;
        }
        let registry = start(runtime, Registry::start(registry_rows(&corpus)))?;
        let providers = start(runtime, Providers::start(Holdings::of(&corpus)))?;
        let mut services = BTreeMap::from([(census_catalogue::registry::NAME, registry.url())]);
        for provider in Provider::ALL {
            services.insert(provider.name(), providers.url(provider));
        }
        self.format.print(&Overview::of(&corpus, &services), |_| corpus_text(&corpus, &services))?;
        runtime.block_on(tokio::signal::ctrl_c())?;
        Ok(())
    }
}

/// The servers run on `runtime` until the value that this returns is dropped.
fn start<T>(runtime: &Runtime, servers: impl Future<Output = io::Result<T>>) -> Result<T> {
    runtime.block_on(servers).context("could not start the lab")
}

fn corpus_text(corpus: &Corpus, services: &BTreeMap<&str, String>) -> String {
    let mut text = render::table(corpus.servers().iter().map(|server| {
        let url = server.direct_url.as_ref().unwrap_or(&server.url);
        [server.specimen.name.to_owned(), url.clone()]
    }));
    text += "\nCatalogues and counters:\n";
    for (name, url) in services {
        text += &format!("  --service {name}={url}\n");
    }
    text + &format!("\nNames under .test resolve at {}. Stop with Ctrl-C.", corpus.dns_server())
}

fn serve_flawed(runtime: &Runtime) -> Result<()> {
    let servers = start(runtime, Flawed::start())?;
    serve_until_input_ends(&Value::from_iter(servers.urls()))
}

fn serve_siblings(runtime: &Runtime) -> Result<()> {
    let lab = start(runtime, Siblings::start())?;
    let services = Value::from_iter(lab.services());
    serve_until_input_ends(&json!({"dns_server": lab.dns_server(), "ca_pem": lab.ca_pem(), "services": services}))
}

fn serve_logged(runtime: &Runtime, log: &Path) -> Result<()> {
    let file = File::create(log).at(log)?;
    let server = start(runtime, Logged::start(file))?;
    serve_until_input_ends(&json!({"urls": server.urls()}))
}

fn serve_index(runtime: &Runtime, scripts: &[PathBuf]) -> Result<()> {
    let index = start(runtime, Index::start())?;
    for script in scripts {
        let name = format!("npm:{}", script.file_name().unwrap_or_default().display());
        index.publish(MadePackage { name, command: TextFile::read(script)?.text, ..MadePackage::default() });
    }
    serve_until_input_ends(&json!({"npm": format!("{}/npm/", index.url()), "osv": index.url()}))
}

/// The input ends when the program that started the lab does, so no lab is left running.
fn serve_until_input_ends(listing: &Value) -> Result<()> {
    print_text(&listing.to_string())?;
    io::copy(&mut stdin(), &mut io::sink())?;
    Ok(())
}

fn serve_services(runtime: &Runtime) -> Result<()> {
    let calendars = [start(runtime, Calendar::start())?, start(runtime, Calendar::start())?];
    let hub = start(runtime, Hub::start())?;
    let calendar_urls = calendars.each_ref().map(Calendar::url);
    print_text(&json!({"calendars": calendar_urls, "hub": hub.url(), "hub_token": Hub::TOKEN}).to_string())?;
    for line in stdin().lines() {
        let mut report = json!({"hub_violations": hub.violations()});
        match line?.trim() {
            "private" => hub.make_private(),
            "refuse-record" => hub.fail(HubFault::RecordRefused, 1),
            other => {
                let height = other.parse().context("a line of input is a block height, private or refuse-record")?;
                for calendar in &calendars {
                    calendar.mine(height);
                }
                report["height"] = json!(height);
            }
        }
        print_text(&report.to_string())?;
    }
    Ok(())
}
