use std::{
    collections::BTreeMap,
    io::stdin,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context as _, Result};
use census_catalogue::text::{TextFile, listed_lines};
use census_lab::{
    Calendar, Corpus, Flawed, Fleet, FleetShape, Holdings, Hub, MadePackage, Provider, Providers, Registry,
    registry_rows,
};
use census_model::files::{self, At};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::{
    output::{self, Format},
    render,
    written::Written,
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
        let corpus = runtime.block_on(Corpus::start()).context("could not start the lab")?;
        if let Some(path) = &self.ca_out {
            files::replace(path, corpus.ca_pem().as_bytes())?;
        }
        let specimens = corpus.servers().iter().map(|server| {
            let specimen = server.specimen;
            let expected = serde_json::from_str::<Value>(server.specimen.expected).ok();
            json!({"name": specimen.name, "about": specimen.about, "listed_as": specimen.listed_as,
                   "url": server.url, "direct_url": server.direct_url, "expected": expected})
        });
        let specimens: Vec<_> = specimens.collect();
        let catalogues = async {
            std::io::Result::Ok((
                Registry::start(registry_rows(&corpus)).await?,
                Providers::start(Holdings::of(&corpus)).await?,
            ))
        };
        let (registry, providers) = runtime.block_on(catalogues).context("could not start the lab")?;
        let mut services = BTreeMap::from(Provider::ALL.map(|it| (it.name(), providers.url(it).to_string())));
        services.insert(census_catalogue::registry::NAME, registry.url().to_string());
        let listing = json!({"dns_server": corpus.dns_server(), "ca_pem": corpus.ca_pem(), "specimens": specimens,
                             "services": services});
        self.format.print(&listing, |_| {
            let rows = corpus.servers().iter().map(|server| {
                [server.specimen.name, server.direct_url.as_ref().unwrap_or(&server.url)].map(String::from)
            });
            let flags: String = services.iter().map(|(name, url)| format!("  --service {name}={url}\n")).collect();
let (rows, dns_server) = (render::table(rows), corpus.dns_server());
format!("{rows}\nCatalogues and counters:\n{flags}\nNames under .test resolve at {dns_server}. Stop with Ctrl-C.")
        })?;
        Ok(runtime.block_on(tokio::signal::ctrl_c())?)
    }
}

fn serve_flawed(runtime: &Runtime) -> Result<()> {
    let servers = runtime.block_on(Flawed::start()).context("could not start the lab")?;
    serve_until_input_ends(&Value::from_iter(servers.urls()))
}

fn serve_siblings(runtime: &Runtime) -> Result<()> {
    let lab = runtime.block_on(census_lab::Siblings::start()).context("could not start the lab")?;
    let services = Value::from_iter(lab.services());
    serve_until_input_ends(&json!({"dns_server": lab.dns_server(), "ca_pem": lab.ca_pem(), "services": services}))
}

fn serve_logged(runtime: &Runtime, log: &Path) -> Result<()> {
    let file = std::fs::File::create(log).at(log)?;
    let server = runtime.block_on(census_lab::Logged::start(file)).context("could not start the lab")?;
    serve_until_input_ends(&json!({"urls": server.urls()}))
}

fn serve_index(runtime: &Runtime, scripts: &[PathBuf]) -> Result<()> {
    let index = runtime.block_on(census_lab::Index::start()).context("could not start the lab")?;
    for script in scripts {
        let name = format!("npm:{}", script.file_name().unwrap_or_default().display());
        index.publish(MadePackage { name, command: TextFile::read(script)?.text, ..MadePackage::default() });
    }
    serve_until_input_ends(&json!({"npm": format!("{}/npm/", index.url()), "osv": index.url()}))
}

fn serve_until_input_ends(listing: &Value) -> Result<()> {
    output::say(&listing.to_string())?;
    std::io::copy(&mut stdin(), &mut std::io::sink())?;
    Ok(())
}

fn serve_services(runtime: &Runtime) -> Result<()> {
    let start =
        async { std::io::Result::Ok(([Calendar::start().await?, Calendar::start().await?], Hub::start().await?)) };
    let (calendars, hub) = runtime.block_on(start).context("could not start the lab")?;
    output::say(
        &json!({"calendars": calendars.each_ref().map(Calendar::url), "hub": hub.url(), "hub_token": Hub::TOKEN})
            .to_string(),
    )?;
    for line in stdin().lines() {
        let height = line?.trim().parse().context("a line of input is a block height")?;
        calendars.iter().for_each(|calendar| calendar.mine(height));
        output::say(&json!({"height": height, "hub_violations": hub.violations()}).to_string())?;
    }
    Ok(())
}

/// Serve many plain hosts, for benchmarks, until standard input ends
///
/// Prints a line of JSON when it is ready, and for each line of input the requests that the busiest host has had.
/// The line `change N` also makes N in 100 endpoints serve other tools.
#[derive(clap::Args)]
struct ServeFleet {
    /// Where to write urls.txt and ca.pem
    #[arg(long)]
    dir: PathBuf,
    /// Lines of `endpoints on a host,hosts`, repeated until there are enough [default: one endpoint on each host]
    #[arg(long, value_name = "CSV")]
    shape: Option<PathBuf>,
    /// How many endpoints to serve
    #[arg(long, value_name = "N")]
    endpoints: usize,
    /// Delay before each answer
    #[arg(long, value_name = "TIME", default_value = "0s")]
    latency: Written<Duration>,
    /// Serve HTTP without TLS
    #[arg(long)]
    plain: bool,
    /// Port of the name server [default: any free one]
    #[arg(long, value_name = "PORT")]
    dns_port: Option<u16>,
    /// Folder of folders of tools/list results, to serve in turn
    #[arg(long, value_name = "DIR")]
    tool_lists: Option<PathBuf>,
}

impl ServeFleet {
    fn run(self, runtime: &Runtime) -> Result<()> {
        let sizes = self.shape.as_deref().map_or(Ok(vec![1]), read_shape)?;
        let mut left = self.endpoints;
        let take = |size: usize| {
            let taken = size.min(left);
            left -= taken;
            Some(taken).filter(|taken| *taken > 0)
        };
        let shape = FleetShape {
            endpoints_per_host: sizes.into_iter().cycle().map_while(take).collect(),
            latency: self.latency.0,
            tls: !self.plain,
            tool_lists: self.tool_lists.as_deref().map(read_tool_lists).transpose()?.unwrap_or_default(),
            dns_port: self.dns_port.unwrap_or(0),
            keep_requests: false,
        };
        let hosts = shape.endpoints_per_host.len();
        let fleet = runtime.block_on(Fleet::start(shape)).context("could not start the fleet")?;
        files::replace(&self.dir.join("urls.txt"), fleet.urls().join("\n").as_bytes())?;
        files::replace(&self.dir.join("ca.pem"), fleet.ca_pem().as_bytes())?;
        output::say(
            &json!({"dns_server": fleet.dns_server(), "endpoints": self.endpoints, "hosts": hosts}).to_string(),
        )?;
        stdin().lines().try_for_each(|line| {
            if let Some(percent) = line.unwrap_or_default().strip_prefix("change ") {
                fleet.change(percent.trim().parse().context("write a whole percentage, as in `change 5`")?);
            }
            output::say(&json!({"busiest_host_requests": fleet.busiest_host_requests()}).to_string())
        })
    }
}

fn read_shape(path: &Path) -> Result<Vec<usize>> {
    let file = TextFile::read(path)?;
    let pairs = listed_lines(&file.text).filter_map(|(_, line)| line.split_once(','));
    let counts = pairs.filter_map(|(size, hosts)| Some(std::iter::repeat_n(size.parse().ok()?, hosts.parse().ok()?)));
    let sizes: Vec<usize> = counts.flatten().filter(|size| *size > 0).collect();
    anyhow::ensure!(!sizes.is_empty(), "{}: it has no line like `2,347`", path.display());
    Ok(sizes)
}

fn read_tool_lists(folder: &Path) -> Result<Vec<Value>> {
    let mut paths = Vec::new();
    for server in folder.read_dir().at(folder)?.flatten().filter(|entry| entry.path().is_dir()) {
        paths.extend(server.path().read_dir().at(folder)?.flatten().map(|version| version.path()));
    }
    paths.sort();
    let mut lists = paths.iter().map(|path| Ok(files::read_json(path)?.0)).collect::<Result<Vec<Value>>>()?;
    // The official clients refuse a list with a hollow schema, and they must be able to read the same fleet.
    lists.retain(|list| {
        list["tools"].as_array().is_some_and(|tools| tools.iter().all(|tool| tool["inputSchema"]["type"] == "object"))
    });
    Ok(lists)
}
