//! The lab's servers, over real sockets.

use std::{io, time::Duration};

use mcp_census_lab::{
    Corpus, Fleet, FleetShape, Holdings, Network, PageFault, Provider, ProviderFault, Providers, Registry,
    registry_rows,
};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};
use url::{Position, Url};

/// One GET on a connection of its own; gives every byte of the answer.
async fn get(url: &str) -> io::Result<String> {
    let url = Url::parse(url).map_err(io::Error::other)?;
    let mut stream = TcpStream::connect(("127.0.0.1", url.port().unwrap_or_default())).await?;
    let target = &url[Position::BeforePath..];
    let host = url.authority();
    stream
        .write_all(format!("GET {target} HTTP/1.1\r\nHost: {host}\r\nUser-Agent: mcp-census\r\n\r\n").as_bytes())
        .await?;
    stream.shutdown().await?;
    let mut answer = String::new();
    stream.read_to_string(&mut answer).await?;
    Ok(answer)
}

#[tokio::test]
async fn conduct_notices_a_client_that_skips_robots() {
    let corpus = Corpus::start_only(|specimen| specimen.name == "modern").await.unwrap();
    let server = &corpus.servers()[0];
    assert_eq!(server.conduct(), Ok(()));
    assert!(get(&server.url).await.unwrap().starts_with("HTTP/1.1 405"));
    assert!(server.conduct().unwrap_err().to_string().contains("robots.txt"));
}

#[tokio::test]
async fn the_closed_port_refuses() {
    let corpus = Corpus::start_only(|specimen| specimen.name == "closed-port").await.unwrap();
    assert_eq!(get(&corpus.servers()[0].url).await.unwrap_err().kind(), io::ErrorKind::ConnectionRefused);
}

#[tokio::test]
async fn dropping_the_corpus_closes_its_connections() {
    let corpus = Corpus::start_only(|specimen| matches!(specimen.name, "legacy" | "rust-sdk")).await.unwrap();
    let mut streams = Vec::new();
    for server in corpus.servers() {
        let port = Url::parse(&server.url).unwrap().port().unwrap();
        let mut stream = TcpStream::connect(("127.0.0.1", port)).await.unwrap();
        stream.write_all(b"GET /robots.txt HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n").await.unwrap();
        stream.read_u8().await.unwrap();
        assert_eq!(server.requests().len(), 1);
        streams.push(stream);
    }
    drop(corpus);
    for mut stream in streams {
        tokio::time::timeout(Duration::from_secs(10), stream.read_to_end(&mut Vec::new())).await.unwrap().unwrap();
    }
}

#[tokio::test]
async fn a_fault_strikes_one_page_for_as_long_as_asked() {
    let corpus = Corpus::start().await.unwrap();
    let registry = Registry::start(registry_rows(&corpus)).await.unwrap();
    registry.fail(2, 2, PageFault::Status500);
    let mut cursor = String::new();
    let mut walk = Vec::new();
    loop {
        let url = format!("{}/v0.1/servers?limit=100&version=latest&cursor={cursor}", registry.url());
        let answer = get(&url).await.unwrap();
        let page: serde_json::Value = serde_json::from_str(answer.split_once("\r\n\r\n").unwrap().1).unwrap();
        walk.push(page["metadata"]["count"].as_u64());
        match page["metadata"]["nextCursor"].as_str() {
            Some(next) => cursor = next.to_owned(),
            None if page["status"] == 500 => {}
            None => break,
        }
    }
    assert_eq!(walk, [Some(100), None, None, Some(100), Some(50)]);
}

#[tokio::test]
async fn the_fleet_counts_requests_by_host_and_can_lose_its_network() {
    let fleet = Fleet::start(FleetShape { endpoints_per_host: vec![3, 1], ..FleetShape::default() }).await.unwrap();
    let urls = fleet.urls();
    for (url, status) in urls.iter().zip(["405", "405", "401", "404"]) {
        assert_eq!(&get(url).await.unwrap()[9..12], status, "{url}");
    }
    assert_eq!(fleet.busiest_host_requests(), 3);
    fleet.set_network(Network::Resetting);
    assert_eq!(get(&urls[0]).await.unwrap_or_default(), "");
    fleet.set_network(Network::Up);
    assert!(get(&urls[0]).await.unwrap().starts_with("HTTP/1.1"));
}

#[tokio::test]
async fn each_provider_has_an_origin_and_a_fault_of_its_own() {
    let providers = Providers::start(Holdings::default()).await.unwrap();
    providers.fail(Provider::Smithery, 0, 1, ProviderFault::Status500);
    for provider in Provider::ALL {
        let answer = get(&format!("{}/nowhere", providers.url(provider))).await.unwrap();
        assert_eq!(&answer[9..12], if provider == Provider::Smithery { "500" } else { "404" }, "{}", provider.name());
        assert_eq!(providers.requests(provider).len(), 1);
    }
}
