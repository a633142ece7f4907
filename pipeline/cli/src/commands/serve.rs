//! `serve`: runs a built site over HTTP, or only its MCP server over standard input and output.

use std::{net::SocketAddr, num::NonZeroU32, path::PathBuf};

use anyhow::{Context as _, Result, anyhow};
use census_site::serve::{DEFAULT_RATE, RequestGuard, Server};
use tokio::{net::TcpListener, runtime::Runtime};
use url::Url;

use super::trust::TrustOptions;
use crate::{
    output::{print_error, print_text},
    render,
};

/// Serve a built site, its API, and a read-only MCP server at /mcp
///
/// It first checks the signatures and the file hashes of the releases in the site, and exits with 1 if they fail.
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
    #[command(flatten)]
    trust: TrustOptions,
}

impl Serve {
    pub fn run(self) -> Result<()> {
        let server = Server::open(&self.site, &self.trust.trust()?)?;
        for signer in server.unconfirmed_signers() {
            print_error(&render::unconfirmed(signer));
        }
        let runtime = Runtime::new()?;
        if self.stdio {
            return Ok(runtime.block_on(server.over_stdio())?);
        }
        runtime.block_on(self.over_http(server))
    }

    async fn over_http(self, server: Server) -> Result<()> {
        let listener = TcpListener::bind(self.listen)
            .await
            .with_context(|| format!("cannot listen on {}; choose another with --listen", self.listen))?;
        let address = listener.local_addr()?;
        print_text(&format!("Serving http://{address}/ with MCP at http://{address}/mcp. Stop with Ctrl-C."))?;
        let guard = RequestGuard::new(self.public_url, self.rate.unwrap_or(DEFAULT_RATE));
        server.over_http(listener, guard).await;
        Ok(())
    }
}

/// A port alone, or after `localhost:`, is on loopback.
fn address(text: &str) -> Result<SocketAddr> {
    if let Ok(address) = text.parse() {
        return Ok(address);
    }
    let port = text.trim_start_matches("localhost:");
    format!("127.0.0.1:{port}").parse().map_err(|_| anyhow!("write 8081, or 0.0.0.0:8081"))
}
