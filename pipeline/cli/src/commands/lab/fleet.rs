//! `lab fleet`: thousands of plain endpoints, spread over hosts as the real ones are.

use std::{
    cmp::Reverse,
    io::stdin,
    iter,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context as _, Result, ensure};
use census_catalogue::text::{TextFile, listed_lines};
use census_lab::{Fleet, FleetShape, Quota};
use census_model::files::{self, At as _};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::{output::print_text, values::Parsed};

/// Serve many plain hosts, for benchmarks, until standard input ends
///
/// Prints a line of JSON when it is ready, and for each line of input the requests that all hosts and the busiest have had.
/// The line `night` also makes one tool list in twenty change.
#[derive(clap::Args)]
pub struct ServeFleet {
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
    latency: Parsed<Duration>,
    /// Serve HTTP without TLS
    #[arg(long)]
    plain: bool,
    /// Port of the name server [default: any free one]
    #[arg(long, value_name = "PORT")]
    dns_port: Option<u16>,
    /// Folder of folders of tools/list results, to serve in turn
    #[arg(long, value_name = "DIR")]
    tool_lists: Option<PathBuf>,
    /// Give the host with the second most endpoints a quota of this many requests, after which it says 429 for 250 ms
    #[arg(long, value_name = "N")]
    quota: Option<usize>,
}

impl ServeFleet {
    pub fn run(self, runtime: &Runtime) -> Result<()> {
        let shape = self.shape()?;
        let hosts = shape.endpoints_per_host.len();
        let mut by_size: Vec<_> = (0..hosts).collect();
        by_size.sort_by_key(|host| Reverse(shape.endpoints_per_host[*host]));
        let fleet = runtime.block_on(Fleet::start(shape)).context("could not start the fleet")?;
        if let (Some(requests), Some(host)) = (self.quota, by_size.get(1)) {
            fleet.set_quota(*host, Some(Quota { requests, closed_for: Duration::from_millis(250) }));
        }
        files::replace(&self.dir.join("urls.txt"), fleet.urls().join("\n").as_bytes())?;
        files::replace(&self.dir.join("ca.pem"), fleet.ca_pem().as_bytes())?;
        print_text(
            &json!({"dns_server": fleet.dns_server(), "endpoints": self.endpoints, "hosts": hosts}).to_string(),
        )?;
        for line in stdin().lines() {
            if line.unwrap_or_default().trim() == "night" {
                fleet.next_night();
            }
            let counts =
                json!({"requests": fleet.request_count(), "busiest_host_requests": fleet.busiest_host_requests()});
            print_text(&counts.to_string())?;
        }
        Ok(())
    }

    fn shape(&self) -> Result<FleetShape> {
        let host_sizes = match &self.shape {
            Some(path) => read_host_sizes(path)?,
            None => vec![1],
        };
        let tool_lists = match &self.tool_lists {
            Some(folder) => read_tool_lists(folder)?,
            None => Vec::new(),
        };
        Ok(FleetShape {
            endpoints_per_host: spread(self.endpoints, &host_sizes),
            latency: self.latency.0,
            tls: !self.plain,
            tool_lists,
            dns_port: self.dns_port.unwrap_or(0),
            keep_requests: false,
        })
    }
}

/// Fills hosts of these sizes in turn, until no endpoint is left.
fn spread(endpoints: usize, host_sizes: &[usize]) -> Vec<usize> {
    let mut hosts = Vec::new();
    let mut left = endpoints;
    for &size in host_sizes.iter().cycle() {
        if left == 0 {
            break;
        }
        let taken = size.min(left);
        hosts.push(taken);
        left -= taken;
    }
    hosts
}

/// The number of endpoints on each host. A line that is not two numbers, such as a heading, is passed over.
fn read_host_sizes(path: &Path) -> Result<Vec<usize>> {
    let file = TextFile::read(path)?;
    let mut sizes = Vec::new();
    for (_, line) in listed_lines(&file.text) {
        if let Some((size, hosts)) = line.split_once(',')
            && let Ok(size @ 1..) = size.parse::<usize>()
            && let Ok(hosts) = hosts.parse()
        {
            sizes.extend(iter::repeat_n(size, hosts));
        }
    }
    ensure!(!sizes.is_empty(), "{}: it has no line like `2,347`", path.display());
    Ok(sizes)
}

fn read_tool_lists(folder: &Path) -> Result<Vec<Value>> {
    let mut paths = Vec::new();
    for server in folder.read_dir().at(folder)?.flatten() {
        if server.path().is_dir() {
            let versions = server.path().read_dir().at(folder)?;
            paths.extend(versions.flatten().map(|version| version.path()));
        }
    }
    paths.sort();
    let mut lists = Vec::new();
    for path in paths {
        let (list, _) = files::read_json(&path)?;
        // The official clients refuse any other list, and they must be able to read the same fleet.
        if has_only_object_schemas(&list) {
            lists.push(list);
        }
    }
    Ok(lists)
}

fn has_only_object_schemas(list: &Value) -> bool {
    let Some(tools) = list["tools"].as_array() else {
        return false;
    };
    tools.iter().all(|tool| tool["inputSchema"]["type"] == "object")
}
