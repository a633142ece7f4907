//! A server on the official Rust SDK. Arguments: PORT default|stateless

use std::{env, error::Error, net::Ipv4Addr, sync::Arc};

use axum::Router;
use rmcp::{
    ServerHandler,
    model::{ServerCapabilities, ServerConfig},
    tool, tool_handler, tool_router,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::local::LocalSessionManager,
    },
};
use tokio::net::TcpListener;

const USAGE: &str = "arguments: PORT default|stateless";

#[derive(Clone)]
struct Server;

#[tool_router]
impl Server {
    #[tool(description = "Gives the weather.")]
    fn weather(&self) -> String {
        "Drizzle.".to_owned()
    }

    #[tool(description = "Gives the next high water.")]
    fn tides(&self) -> String {
        "At noon.".to_owned()
    }
}

#[tool_handler]
impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [port, mode] = arguments.as_slice() else {
        return Err(USAGE.into());
    };
    let config = match mode.as_str() {
        "default" => StreamableHttpServerConfig::default(),
        "stateless" => StreamableHttpServerConfig::default().with_legacy_session_mode(false).with_json_response(true),
        _ => return Err(USAGE.into()),
    };
    let sessions = Arc::new(LocalSessionManager::default());
    let service = StreamableHttpService::new(|| Ok(Server), sessions, config);
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port.parse()?)).await?;
    axum::serve(listener, Router::new().route_service("/mcp", service)).await?;
    Ok(())
}
