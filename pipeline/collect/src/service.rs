//! Asks a catalogue's or a counter's API within its limits. A token goes only to the API that it is for.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use census_catalogue::Service;
use census_model::{
    Timestamp,
    evidence::{Exchange, HttpMethod},
};
use census_net::{Answer, FetchError, Fetcher, Network, Outgoing};
use census_protocol::{quota, retry_after};
use tokio::time::Instant;
use url::{Host, Url};

/// How often one request is tried.
pub const TRIES: u32 = 6;
/// GitHub's limit is by the hour.
const LONGEST_WAIT: Duration = Duration::from_secs(3660);
/// GitHub asks for a minute where it states no time. That is 30 of its pauses between searches.
const UNSTATED_WAIT_INTERVALS: u32 = 30;

/// Where each service is, and how to reach it.
#[derive(Clone)]
pub struct Services {
    pub network: Arc<Network>,
    /// In place of the defaults, with no final slash.
    pub urls: BTreeMap<Service, String>,
    pub tokens: BTreeMap<Service, String>,
    pub timeout: Duration,
}

impl Services {
    pub fn url(&self, service: Service) -> &str {
        self.urls.get(&service).map_or(service.default_url(), String::as_str)
    }

    pub fn has_token(&self, service: Service) -> bool {
        self.tokens.contains_key(&service)
    }

    pub fn client(&self, service: Service, interval: Duration) -> Client {
        let own = Url::parse(self.url(service)).ok().filter(is_private_channel);
        Client {
            fetcher: Fetcher::new(self.network.clone(), interval, self.timeout),
            token: own.zip(self.tokens.get(&service).cloned()),
            accept: service.accept,
            interval,
            not_before: Instant::now(),
        }
    }
}

pub fn is_private_channel(url: &Url) -> bool {
    url.scheme() == "https"
        || match url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        }
}

/// Sends one request at a time to one service.
pub struct Client {
    fetcher: Fetcher,
    token: Option<(Url, String)>,
    accept: &'static str,
    interval: Duration,
    not_before: Instant,
}

impl Client {
    /// The answer may have `limit` bytes. If it repeats the token, that is masked.
    pub async fn get(&mut self, url: Url, limit: usize) -> Result<Answer, FetchError> {
        tokio::time::sleep_until(self.not_before).await;
        let token = self.token.as_ref().filter(|(own, _)| own.origin() == url.origin()).map(|(_, token)| token);
        let mut request = Outgoing::new(HttpMethod::Get, url, limit).header("accept", self.accept);
        if let Some(token) = token {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        let mut answer = self.fetcher.fetch(request).await?;
        if let Some(token) = token {
            mask(&mut answer, token);
        }
        if answer.exchange.is_success() {
            self.not_before = Instant::now() + time_to_reset(&answer.exchange).unwrap_or_default().min(LONGEST_WAIT);
        }
        Ok(answer)
    }

    /// How long the next request will wait, because the provider said that its limit is used up.
    pub fn pause(&self) -> Duration {
        self.not_before.saturating_duration_since(Instant::now())
    }

    /// After this many failures of one request, the last of which got `answer`. `None` if asking again would not help.
    pub fn wait_before_retry(&self, answer: Option<&Exchange>, failures: u32) -> Option<Duration> {
        let asked = answer.map_or(Some(Duration::ZERO), |exchange| self.wait_asked_for(exchange))?;
        let backed_off = self.interval.saturating_mul(2_u32.saturating_pow(failures)).min(LONGEST_WAIT);
        (failures < TRIES && asked <= LONGEST_WAIT).then(|| asked.max(backed_off))
    }

    fn wait_asked_for(&self, exchange: &Exchange) -> Option<Duration> {
        // GitHub throttles with 403 too.
        let seconds = exchange.header("retry-after").and_then(|seconds| seconds.parse().ok());
        let stated = retry_after(exchange).filter(|wait| !wait.is_zero()).or(seconds.map(Duration::from_secs));
        let is_throttled = || exchange.received.body.text().contains("rate limit");
        match (exchange.status, stated.or(time_to_reset(exchange))) {
            (Some(403 | 429 | 503), Some(wait)) => Some(wait),
            (Some(403), None) if is_throttled() => Some(self.interval.saturating_mul(UNSTATED_WAIT_INTERVALS)),
            (Some(status @ 300..500), _) if status != 408 && status != 429 => None,
            _ => Some(Duration::ZERO),
        }
    }
}

/// `None` unless the answer says that no request is left in this window.
fn time_to_reset(exchange: &Exchange) -> Option<Duration> {
    if let Some((left, reset)) = quota(exchange) {
        return (left == 0).then_some(reset);
    }
    let reset: i64 = exchange.header("x-ratelimit-reset")?.parse().ok()?;
    // The reset is given in whole seconds, so it may lie up to one later.
    let reset = Timestamp::from_millis(reset.saturating_add(1).saturating_mul(1000));
    (exchange.header("x-ratelimit-remaining")? == "0").then(|| reset.since(exchange.received.finished()))
}

fn mask(answer: &mut Answer, token: &str) {
    const MASKED: &str = "MASKED-TOKEN";
    answer.exchange.headers.values_mut().for_each(|value| *value = value.replace(token, MASKED));
    let text = String::from_utf8_lossy(&answer.body);
    if text.contains(token) {
        answer.body = text.replace(token, MASKED).into_bytes();
    }
}
