use std::{net::SocketAddr, num::NonZeroU32, path::PathBuf};

use anyhow::{Context as _, Result};
use census_site::serve::{DEFAULT_RATE, RequestGuard, Server};
use tokio::{net::TcpListener, runtime::Runtime};
use url::Url;

use crate::output::say;

/// Serve a built site, its API, and a read-only MCP server at /mcp
#[derive(clap::Args)]
pub struct Serve {
    /// The folder that `site` wrote
    site: PathBuf,
    /// Where to listen; a port alone is on loopback. Port 0 takes any free one
    #[arg(long, alias = "port", value_name = "[IP:]PORT", default_value = "127.0.0.1:8080", value_parser = address)]
    listen: SocketAddr,
    /// Where others reach this server, whose Host and Origin are then let in besides loopback's (repeatable)
    #[arg(long, value_name = "URL")]
    public_url: Vec<Url>,
    /// Requests a minute for each client, to the API and the MCP server [default: 60]
    #[arg(long, value_name = "N")]
    rate: Option<NonZeroU32>,
    /// Be only the MCP server, over standard input and output
    #[arg(long, conflicts_with_all = ["listen", "public_url", "rate"])]
    stdio: bool,
}

impl Serve {
    pub fn run(self) -> Result<()> {
        let server = Server::open(&self.site)?;
        Runtime::new()?.block_on(async {
            if self.stdio {
                return Ok(server.over_stdio().await?);
            }
            let listener = TcpListener::bind(self.listen).await;
            let listener =
                listener.with_context(|| format!("cannot listen on {}; choose another with --listen", self.listen))?;
            say(&format!("Serving http://{0}/ with MCP at http://{0}/mcp. Stop with Ctrl-C.", listener.local_addr()?))?;
            Ok(server
                .over_http(listener, RequestGuard::new(self.public_url, self.rate.map_or(DEFAULT_RATE, u32::from)))
                .await?)
        })
    }
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let on_loopback = || format!("127.0.0.1:{}", text.trim_start_matches("localhost:")).parse();
    text.parse().or_else(|_| on_loopback()).map_err(|_| "write 8081, or 0.0.0.0:8081")
}
