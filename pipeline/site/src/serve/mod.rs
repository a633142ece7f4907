//! `serve`: the files of a built site, and a read-only MCP server that answers from its API.
//!
//! Over HTTP, every request first passes the [`RequestGuard`].

mod connections;
mod mcp;
mod queries;
mod rate_limit;
mod releases;
mod request_guard;

use std::{io, path::Path, sync::Arc};

use axum::{
    Router,
    http::{StatusCode, Uri, header::CONTENT_TYPE},
    middleware::from_fn_with_state,
    response::IntoResponse as _,
    routing::get,
};
use census_release::verified::Trust;
use mcp::Tools;
use queries::BuiltSite;
pub use request_guard::{DEFAULT_RATE, RequestGuard};
use rmcp::{
    ServiceExt as _,
    service::ServerInitializeError,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
    },
};
use tokio::net::TcpListener;
use tower_http::services::ServeDir;

use crate::Error;

const MAX_REQUEST_BYTES: usize = 64 << 10;

pub struct Server(Arc<BuiltSite>);

impl Server {
    /// Checks the site's releases and reads its lists, once. After building the site anew, start the server anew.
    pub fn open(site: &Path, trust: &Trust) -> Result<Self, Error> {
        Ok(Self(Arc::new(BuiltSite::read(site, trust)?)))
    }

    /// Those for whose keys nothing outside the site vouches.
    pub fn unconfirmed_signers(&self) -> impl Iterator<Item = &String> {
        self.0.unconfirmed_signers.iter()
    }

    /// Keeps no session, in either era. It ends only when it is dropped.
    pub async fn over_http(self, listener: TcpListener, guard: RequestGuard) {
        // The guard checks `Host` and `Origin`, for the pages too.
        let config = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_max_request_body_bytes(MAX_REQUEST_BYTES)
            .with_legacy_session_mode(false)
            .with_json_response(true);
        let site = self.0.clone();
        let badges = get(move |uri: Uri| async move {
            let key = uri.path().strip_prefix("/badges/").and_then(|name| name.strip_suffix(".svg"));
            match key.and_then(|key| site.badge(key)) {
                Some(svg) => ([(CONTENT_TYPE, "image/svg+xml")], svg).into_response(),
                None => StatusCode::NOT_FOUND.into_response(),
            }
        });
        let pages = ServeDir::new(&self.0.root).fallback(badges);
        let mcp = StreamableHttpService::new(
            move || Ok(Tools(self.0.clone())),
            Arc::new(NeverSessionManager::default()),
            config,
        );
        let router = Router::new()
            .route_service("/mcp", mcp)
            .fallback_service(pages)
            .layer(from_fn_with_state(Arc::new(guard), request_guard::admit));
        connections::serve(listener, router).await
    }

    /// Until standard input ends.
    pub async fn over_stdio(self) -> io::Result<()> {
        match Tools(self.0).serve((tokio::io::stdin(), tokio::io::stdout())).await {
            Ok(running) => {
                running.waiting().await.map_err(io::Error::other)?;
                Ok(())
            }
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(why) => Err(io::Error::other(why)),
        }
    }
}
