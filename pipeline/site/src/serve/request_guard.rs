//! The checks that every HTTP request passes: its `Host` and `Origin`, its path, and its client's rate.

use std::{net::SocketAddr, num::NonZeroU32, sync::Arc, time::Duration};

use axum::{
    extract::{ConnectInfo, Request, State},
    http::{HeaderMap, HeaderValue, StatusCode, header},
    middleware::Next,
    response::{IntoResponse as _, Response},
};
use governor::clock::MonotonicClock;
use url::{Host, Url};

use super::rate_limit::RateLimit;
use crate::pages::CONTENT_SECURITY_POLICY;

/// Requests a minute for each client.
pub const DEFAULT_RATE: NonZeroU32 = NonZeroU32::new(60).expect("it is not zero");
/// A badge is drawn by the style that it holds.
const BADGE_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

pub struct RequestGuard {
    public_urls: Vec<Url>,
    per_minute: NonZeroU32,
    rate_limit: RateLimit<MonotonicClock>,
}

impl RequestGuard {
    /// `public_urls` are where others reach the server, besides loopback.
    pub fn new(public_urls: Vec<Url>, per_minute: NonZeroU32) -> Self {
        Self { public_urls, per_minute, rate_limit: RateLimit::new(per_minute, MonotonicClock) }
    }

    /// There must be a `Host`. Only browsers send an `Origin`.
    fn is_for_this_server(&self, headers: &HeaderMap, is_public: bool) -> bool {
        let Some(host) = headers.get(header::HOST) else { return false };
        let origin = headers.get(header::ORIGIN).filter(|_| !is_public);
        self.knows_host(host.to_str().unwrap_or_default())
            && origin.is_none_or(|origin| self.knows_origin(origin.to_str().unwrap_or_default()))
    }

    /// This stops DNS rebinding, in which a page elsewhere points a name of its own at this machine. It cannot do
    /// that with an address, so any address is let in.
    fn knows_host(&self, host: &str) -> bool {
        let Ok(url) = Url::parse(&format!("http://{host}")) else { return false };
        url.domain().is_none() || is_loopback(&url) || self.public_urls.iter().any(|own| own.host() == url.host())
    }

    fn knows_origin(&self, origin: &str) -> bool {
        let Ok(url) = Url::parse(origin) else { return false };
        is_loopback(&url) || self.public_urls.iter().any(|own| own.origin() == url.origin())
    }

    fn too_many_requests(&self, wait: Duration) -> Response {
        let retry_after = [(header::RETRY_AFTER, (wait.as_secs() + 1).to_string())];
        let advice = format!("At most {} requests a minute.\n", self.per_minute);
        (StatusCode::TOO_MANY_REQUESTS, retry_after, advice).into_response()
    }
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        Some(Host::Domain(name)) => name == "localhost",
        None => false,
    }
}

fn may_be_served(path: &str) -> bool {
    let is_hidden = path.split('/').any(|segment| segment.starts_with('.') && segment != ".well-known");
    // A folder's redirect would repeat these, and a browser reads them as the start of another host.
    let could_name_a_host = path.starts_with("//") || path.contains('\\');
    !is_hidden && !could_name_a_host
}

/// The data that a page elsewhere may read.
fn is_public(request: &Request) -> bool {
    let is_data =
        ["/api/", "/releases/", "/feeds/", "/changes.atom"].iter().any(|start| request.uri().path().starts_with(start));
    is_data && request.method().is_safe()
}

/// Pages are not counted, since one visit asks for several files.
fn is_rate_limited(path: &str) -> bool {
    let first_segment = path.split('/').find(|segment| !segment.is_empty());
    matches!(first_segment, Some("mcp" | "api"))
}

/// The middleware that applies the guard.
pub(super) async fn admit(
    State(guard): State<Arc<RequestGuard>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
    next: Next,
) -> Response {
    let is_public = is_public(&request);
    if !guard.is_for_this_server(request.headers(), is_public) {
        tracing::info!("refused a request for another Host, or from another Origin");
        let advice = "This Host or Origin is not the server's own; its operator can add it with --public-url.\n";
        return (StatusCode::FORBIDDEN, advice).into_response();
    }
    let path = percent_encoding::percent_decode_str(request.uri().path()).decode_utf8_lossy().into_owned();
    if !may_be_served(&path) {
        return StatusCode::NOT_FOUND.into_response();
    }
    if is_rate_limited(&path)
        && let Err(wait) = guard.rate_limit.check(peer.ip())
    {
        tracing::debug!(?wait, "a client is over its rate");
        return guard.too_many_requests(wait);
    }
    let mut response = next.run(request).await;
    let policy = if path.starts_with("/badges/") { BADGE_POLICY } else { CONTENT_SECURITY_POLICY };
    response.headers_mut().insert(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(policy));
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    if is_public {
        response.headers_mut().insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, HeaderValue::from_static("*"));
    }
    response
}
