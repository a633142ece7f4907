//! Who may ask, and how often.

use std::{
    collections::{HashMap, VecDeque},
    net::{IpAddr, Ipv6Addr, SocketAddr},
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use axum::{
    extract::{ConnectInfo, Request, State},
    http::{HeaderValue, StatusCode, header},
    middleware::Next,
    response::{IntoResponse as _, Response},
};
use url::{Host, Url};

use crate::pages::POLICY;

pub const DEFAULT_RATE: u32 = 60;
const WINDOW: Duration = Duration::from_secs(60);
/// A new client waits while this many others have asked within the window.
const MOST_CLIENTS: usize = 100_000;

pub struct RequestGuard {
    public_urls: Vec<Url>,
    per_minute: usize,
    recent: Mutex<HashMap<IpAddr, VecDeque<Instant>>>,
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

impl RequestGuard {
    /// `public_urls` are where others reach the server, besides loopback.
    pub fn new(public_urls: Vec<Url>, per_minute: u32) -> Self {
        Self { public_urls, per_minute: per_minute as usize, recent: Mutex::default() }
    }

    /// A page elsewhere can point a name of its own at this machine, but it cannot be an address.
    fn knows_host(&self, host: &str) -> bool {
        Url::parse(&format!("http://{host}")).is_ok_and(|url| {
            url.domain().is_none() || is_loopback(&url) || self.public_urls.iter().any(|own| own.host() == url.host())
        })
    }

    fn knows_origin(&self, origin: &str) -> bool {
        Url::parse(origin)
            .is_ok_and(|url| is_loopback(&url) || self.public_urls.iter().any(|own| own.origin() == url.origin()))
    }

    /// Counts a request, or says how long its client must wait.
    fn count(&self, address: IpAddr, now: Instant) -> Result<(), Duration> {
        // One customer has a whole /64.
        let client = match address.to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        };
        let mut recent = self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        let is_recent = |at: &Instant| now - *at < WINDOW;
        if recent.len() >= MOST_CLIENTS && !recent.contains_key(&client) {
            recent.retain(|_, times| times.back().is_some_and(is_recent));
            (recent.len() < MOST_CLIENTS).then_some(()).ok_or(WINDOW)?;
        }
        let times = recent.entry(client).or_default();
        times.retain(is_recent);
        if let Some(oldest) = times.front().filter(|_| times.len() >= self.per_minute) {
            return Err(WINDOW - (now - *oldest));
        }
        times.push_back(now);
        Ok(())
    }
}

pub(super) async fn admit(
    State(guard): State<Arc<RequestGuard>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
    next: Next,
) -> Response {
    let [host, origin] =
        [header::HOST, header::ORIGIN].map(|name| Some(request.headers().get(name)?.to_str().unwrap_or_default()));
    if !host.is_some_and(|it| guard.knows_host(it)) || origin.is_some_and(|it| !guard.knows_origin(it)) {
        return (
            StatusCode::FORBIDDEN,
            "This Host or Origin is not the server's own; its operator can add it with --public-url.\n",
        )
            .into_response();
    }
    let path = percent_encoding::percent_decode_str(request.uri().path()).decode_utf8_lossy().into_owned();
    // A folder's redirect would repeat two slashes, which a browser reads as another host.
    let is_hidden = path.split('/').any(|segment| segment.starts_with('.') && segment != ".well-known");
    if is_hidden || path.starts_with("//") || path.contains('\\') {
        return StatusCode::NOT_FOUND.into_response();
    }
    let is_counted = matches!(path.split('/').find(|segment| !segment.is_empty()), Some("mcp" | "api"));
    if let Some(Err(wait)) = is_counted.then(|| guard.count(peer.ip(), Instant::now())) {
        let advice = format!("At most {} requests a minute.\n", guard.per_minute);
        return (StatusCode::TOO_MANY_REQUESTS, [(header::RETRY_AFTER, (wait.as_secs() + 1).to_string())], advice)
            .into_response();
    }
    let mut response = next.run(request).await;
    // A badge is drawn by the style that it holds.
    let policy = if path.starts_with("/badges/") { "default-src 'none'; style-src 'unsafe-inline'" } else { POLICY };
    response.headers_mut().insert(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(policy));
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_client_has_its_own_sliding_minute() {
        let guard = RequestGuard::new(Vec::new(), 2);
        let start = Instant::now();
        let ask = |address: &str, second| {
            guard.count(address.parse().unwrap(), start + Duration::from_secs(second)).map_err(|it| it.as_secs())
        };
        let answers = [
            ask("2001:db8::1", 0),
            ask("2001:db8::2", 20),
            ask("2001:db8::3", 45),
            ask("192.0.2.1", 45),
            ask("2001:db8::1", 60),
        ];
        assert_eq!(answers, [Ok(()), Ok(()), Err(15), Ok(()), Ok(())]);
    }
}
