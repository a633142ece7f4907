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

use super::call::Stage;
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
pub(super) async fn serve(listener: TcpListener, host: String, stage: Arc<Stage>) {
    let config = StreamableHttpServerConfig::default().with_allowed_hosts([host, "127.0.0.1".to_owned()]);
    let stop = config.cancellation_token.clone();
    // axum and rmcp spawn tasks of their own, which only this token reaches.
    let _stop_on_drop = stop.clone().drop_guard();
    let service = StreamableHttpService::new(|| Ok(Weather), Arc::new(LocalSessionManager::default()), config);
    let router = Router::new().route_service("/mcp", service).layer(from_fn_with_state(stage, record));
    // axum handles socket errors itself and never returns one.
    let _ = axum::serve(listener, router).with_graceful_shutdown(stop.cancelled_owned()).await;
}

async fn record(
    State(stage): State<Arc<Stage>>,
    request: axum::extract::Request,
    next: Next,
) -> Result<Response, StatusCode> {
    let (head, body) = request.into_parts();
    let body = to_bytes(body, 1 << 20).await.map_err(|_| StatusCode::PAYLOAD_TOO_LARGE)?;
    let headers =
        head.headers.iter().map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into()));
    stage.record(Request::new(head.method.to_string(), head.uri.to_string(), headers.collect(), body.to_vec()).seen);
    Ok(next.run(axum::extract::Request::from_parts(head, Body::from(body))).await)
}
