//! The rules for a host with a quota: one that answered for an endpoint, and then says 429.
//!
//! The machines never see such a 429. The probe's driver waits by these rules, and replay holds it to them.

use std::time::Duration;

use census_model::{
    Method, Timestamp,
    evidence::{Exchange, HostAnswer, Limits},
};
use url::Url;

use crate::{
    ProbeRequest,
    reply::{Content, Reply},
    retry::{quota, retry_after, server_time},
};

/// Beside `Retry-After`, a 429 may say by these when there will be more requests.
pub const QUOTA_HEADERS: [&str; 5] =
    ["ratelimit", "ratelimit-remaining", "ratelimit-reset", "x-ratelimit-remaining", "x-ratelimit-reset"];

/// In host intervals.
const FIRST_WAIT: u32 = 2;
/// A reset above this is no number of seconds to wait, but a Unix time: in seconds, or from the next on in milliseconds.
const LEAST_UNIX_SECONDS: f64 = 1e9;
const LEAST_UNIX_MILLIS: f64 = 1e12;

/// How long one invocation waits for a quota.
#[derive(Debug, Clone, Copy)]
pub struct QuotaRules {
    method: &'static Method,
    interval: Duration,
    patience: Duration,
}

impl QuotaRules {
    /// `None` under a method that waits for no quota.
    pub fn of(method: &'static Method, limits: &Limits) -> Option<Self> {
        if !method.waits_out_quotas {
            return None;
        }
        // Waits of no length would never reach their limit.
        let interval = limits.host_interval().max(Duration::from_millis(1));
        Some(Self { method, interval, patience: interval * method.limits.quota_intervals? })
    }

    pub fn intervals(&self, count: u32) -> Duration {
        self.interval * count
    }

    /// What is left to wait, when the waits since the host's last answer come to `waited`.
    pub fn time_left(&self, waited: Duration) -> Duration {
        self.patience.saturating_sub(waited)
    }

    /// The least wait after `refusal`, or `None` if it is time to give up.
    ///
    /// Each wait is as long as all before it and the first once more, which doubles it. That holds for a host that
    /// names a wait too, since it has then been wrong about it. The last one is cut to the time that is left.
    pub fn least_wait(&self, refusal: &Exchange, waited: Duration) -> Option<Duration> {
        let time_left = self.time_left(waited);
        let stated = self.stated_wait(refusal);
        if time_left.is_zero() || stated > time_left {
            return None;
        }
        let doubled = waited + self.intervals(FIRST_WAIT);
        Some(doubled.clamp(stated, time_left))
    }

    /// Whether this is a 429 that is no bot wall.
    pub fn is_refusal(&self, exchange: &Exchange) -> bool {
        exchange.status == Some(429) && retry_after(exchange, self.method).is_some()
    }

    /// Whether `request` was refused. A result is a result under any status.
    pub fn refuses(&self, request: &ProbeRequest, exchange: &Exchange) -> bool {
        if !self.is_refusal(exchange) {
            return false;
        }
        let reply = Reply::of_exchange(exchange, request.awaited(), self.method);
        !matches!(reply.content, Content::Result(_))
    }

    /// The wait that a 429 names, in whole milliseconds. Zero if it names none.
    pub fn stated_wait(&self, refusal: &Exchange) -> Duration {
        let wait = match retry_after(refusal, self.method) {
            Some(wait) if !wait.is_zero() => wait,
            _ => time_to_reset(refusal).unwrap_or_default(),
        };
        Duration::from_millis(wait.as_nanos().div_ceil(1_000_000).try_into().unwrap_or(u64::MAX))
    }
}

/// The exchange as an answer for an endpoint, if it is one.
pub fn answer_in(exchange: &Exchange) -> Option<HostAnswer> {
    let answer =
        HostAnswer { url: exchange.request.url.clone(), status: exchange.status?, at: exchange.received.started };
    if is_for_endpoint(&answer) { Some(answer) } else { None }
}

/// Neither "not now" nor robots.txt counts, since a firewall in front of the host may give those.
pub fn is_for_endpoint(answer: &HostAnswer) -> bool {
    !matches!(answer.status, 429 | 503) && Url::parse(&answer.url).is_ok_and(|url| url.path() != "/robots.txt")
}

/// `None` if requests remain, since the refusal is then for another limit than the one that the headers describe.
pub(crate) fn time_to_reset(refusal: &Exchange) -> Option<Duration> {
    let (remaining, reset) = match quota(refusal) {
        Some((remaining, reset)) => (Some(remaining as f64), reset.as_secs_f64()),
        None => (limit_field(refusal, "remaining"), limit_field(refusal, "reset")?),
    };
    if remaining.is_some_and(|remaining| remaining >= 1.0) {
        return None;
    }
    if reset < LEAST_UNIX_SECONDS {
        return Duration::try_from_secs_f64(reset).ok();
    }
    let millis = if reset < LEAST_UNIX_MILLIS { reset * 1000.0 } else { reset };
    Some(Timestamp::from_millis(millis as i64).since(server_time(refusal)))
}

/// `RateLimit: reset=5`, `RateLimit-Reset: 5` or `X-RateLimit-Reset: 5`, as earlier drafts and most gateways write it.
pub(crate) fn limit_field(refusal: &Exchange, name: &str) -> Option<f64> {
    let mut members = refusal.header("ratelimit").unwrap_or_default().split(',');
    let text = members
        .find_map(|member| member.trim().strip_prefix(name)?.strip_prefix('='))
        .or_else(|| refusal.header(&format!("ratelimit-{name}")))
        .or_else(|| refusal.header(&format!("x-ratelimit-{name}")))?;
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

#[cfg(test)]
mod tests {
    use census_model::evidence::{Body, Ending, Received};

    use super::*;

    fn rules(host_interval_ms: u32) -> QuotaRules {
        let limits =
            Limits { host_interval_ms, connect_timeout_ms: 1, read_timeout_ms: 1, concurrency: 1, budget_ms: None };
        assert!(QuotaRules::of(Method::V1, &limits).is_none());
        QuotaRules::of(Method::V2, &limits).unwrap()
    }

    /// It came at the Unix time 1,800,000,000.
    fn refusal(headers: &[(&str, &str)]) -> Exchange {
        let started = Timestamp::from_millis(1_800_000_000_000);
        let body = Body::default();
        Exchange {
            request: ProbeRequest::robots(&"https://a.test/".parse().unwrap()).request("0"),
            sent_twice: false,
            peer: None,
            status: Some(429),
            headers: headers.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned())).collect(),
            received: Received { started, ms: 0, body, ending: Ending::Complete, unlabelled_gzip: false, detail: None },
        }
    }

    fn all_waits(rules: QuotaRules, refusal: &Exchange) -> Vec<u128> {
        let mut waits = Vec::new();
        let mut waited = Duration::ZERO;
        while let Some(wait) = rules.least_wait(refusal, waited) {
            waits.push(wait.as_millis());
            waited += wait;
        }
        waits
    }

    #[test]
    fn waits_double_until_they_come_to_900_intervals() {
        for interval in [0, 1] {
            assert_eq!(all_waits(rules(interval), &refusal(&[])), [2, 4, 8, 16, 32, 64, 128, 256, 390]);
        }
    }

    #[test]
    fn a_stated_wait_is_never_cut_short() {
        let waits = |seconds: &str| all_waits(rules(1000), &refusal(&[("retry-after", seconds)]));
        assert_eq!(waits("400"), [400_000, 402_000]);
        assert_eq!(waits("900"), [900_000]);
        assert!(waits("901").is_empty());
    }

    #[test]
    fn a_wait_is_read_in_each_common_form() {
        let cases: &[(&[(&str, &str)], u128)] = &[
            (&[("retry-after", "120"), ("x-ratelimit-reset", "5")], 120_000),
            (&[("retry-after", "0.0005")], 1),
            (&[("retry-after", "Fri, 15 Jan 2027 08:02:00 GMT")], 120_000),
            (&[("ratelimit", "\"default\";r=0;t=30")], 30_000),
            (&[("ratelimit", "limit=100, remaining=0, reset=31")], 31_000),
            (&[("ratelimit-reset", "32")], 32_000),
            (&[("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", "1800000033")], 33_000),
            (&[("x-ratelimit-reset", "1800000034000")], 34_000),
            (&[("x-ratelimit-reset", "1800000035"), ("date", "Fri, 15 Jan 2027 08:00:30 GMT")], 5_000),
            (&[("x-ratelimit-remaining", "70"), ("x-ratelimit-reset", "86400")], 0),
            (&[("x-ratelimit-reset", "1700000000")], 0),
            (&[("retry-after", "soon"), ("ratelimit-reset", "-4")], 0),
            (&[("ratelimit-reset", "NaN")], 0),
        ];
        for (headers, millis) in cases {
            assert_eq!(rules(1).stated_wait(&refusal(headers)).as_millis(), *millis, "{headers:?}");
        }
        assert!(all_waits(rules(1000), &refusal(&[("ratelimit-reset", "1e300")])).is_empty());
    }
}
