//! A server built on the official Rust SDK: the one peer whose reading of the protocol is not ours.

use std::sync::Arc;

use axum::{
    Router,
    body::{Body, to_bytes},
    extract::State,
    http::StatusCode,
    middleware::{Next, from_fn_with_state},
    response::Response,
};
use rmcp::{
    ServerHandler,
    model::{ServerCapabilities, ServerConfig},
    tool, tool_handler, tool_router,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::local::LocalSessionManager,
    },
};
use tokio::net::TcpListener;

use super::call::SpecimenServer;
use crate::wire::request::Request;

#[derive(Clone)]
struct Weather;

#[tool_router]
impl Weather {
    #[tool(description = "Gives tomorrow's weather.")]
    fn get_forecast(&self) -> String {
        "Drizzle.".to_owned()
    }

    #[tool(description = "Gives the next high water.")]
    fn get_tides(&self) -> String {
        "At noon.".to_owned()
    }

    #[tool(description = "Gives the station's position.")]
    fn describe_station(&self) -> String {
        "At the end of the pier.".to_owned()
    }
}

#[tool_handler]
impl ServerHandler for Weather {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
    }
}

/// Serves until this future is dropped, which also ends its connections.
pub(super) async fn serve(listener: TcpListener, host: String, server: Arc<SpecimenServer>) {
    let config = StreamableHttpServerConfig::default().with_allowed_hosts([host, "127.0.0.1".to_owned()]);
    let stop = config.cancellation_token.clone();
    // axum and rmcp spawn tasks of their own, which only this token reaches.
    let _stop_on_drop = stop.clone().drop_guard();
    let service = StreamableHttpService::new(|| Ok(Weather), Arc::new(LocalSessionManager::default()), config);
    let router = Router::new().route_service("/mcp", service).layer(from_fn_with_state(server, record));
    // axum handles socket errors itself and never returns one.
    let _ = axum::serve(listener, router).with_graceful_shutdown(stop.cancelled_owned()).await;
}

/// Logs a request as the lab's own servers do, and passes it on.
async fn record(
    State(server): State<Arc<SpecimenServer>>,
    request: axum::extract::Request,
    next: Next,
) -> Result<Response, StatusCode> {
    let (head, body) = request.into_parts();
    let body = to_bytes(body, 1 << 20).await.map_err(|_| StatusCode::PAYLOAD_TOO_LARGE)?;
    let mut headers = Vec::new();
    for (name, value) in &head.headers {
        headers.push((name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned()));
    }
    let logged = Request::new(head.method.to_string(), head.uri.to_string(), headers, body.to_vec());
    server.record(logged.seen);
    let request = axum::extract::Request::from_parts(head, Body::from(body));
    Ok(next.run(request).await)
}
