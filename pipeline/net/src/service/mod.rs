//! The one client for services: catalogues, counters, calendars, block explorers and the data hub.
//!
//! [`ServiceClient::send`] is the only retry loop. The caller brings two things to it: a [`RetryPolicy`], which says
//! how long to go on, and a [`Hook`], which sees every try, keeps what evidence it needs, and says whether the try
//! was good. What a failure means for the next try is decided in one place, [`retry::FailureClass`].

mod retry;
#[cfg(test)]
mod tests;

use std::{sync::Arc, time::Duration};

use census_model::{
    mask::spelling::{hide_in, replace_spellings},
    text::one_line,
};
use census_protocol::service_limit::{Throttle, wait_if_used_up};
pub use retry::RetryPolicy;
use tokio::time::{Instant, sleep};
use tracing::{Instrument as _, debug, info, info_span};
use url::Origin;

use self::retry::FailureClass;
use crate::{Answer, FetchError, Network, Outgoing, fetch::Fetcher};

/// Stands for the token wherever an answer repeats it.
const MASKED_TOKEN: &str = "MASKED-TOKEN";
/// How many times longer the pause between requests can become.
const MOST_SLOWDOWN: u32 = 8;

/// What a [`Hook`] makes of one try.
pub enum Verdict<T> {
    /// No further try is wanted.
    Done(T),
    /// Try again if the policy allows it. If it does not, this is the result.
    Failed(T),
}

/// Why the client is about to wait, and for how long.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    /// The last good answer said that no request is left in this window.
    Quota(Duration),
    /// The last try failed.
    Retry(Duration),
}

/// The caller's part in a request. A closure is a hook that ignores waits.
pub trait Hook {
    type Output;

    /// Called once for each try, good or bad, so this is the place to keep evidence.
    fn judge(&mut self, attempt: Result<Answer, FetchError>) -> Verdict<Self::Output>;

    fn before_wait(&mut self, _wait: Wait) {}
}

impl<T, F: FnMut(Result<Answer, FetchError>) -> Verdict<T>> Hook for F {
    type Output = T;

    fn judge(&mut self, attempt: Result<Answer, FetchError>) -> Verdict<T> {
        self(attempt)
    }
}

/// A header that goes to one origin only.
struct Token {
    origin: Origin,
    header: &'static str,
    value: String,
    /// What to mask of it in answers.
    secret: Option<String>,
}

/// Sends one request at a time to one service.
pub struct ServiceClient {
    /// For logs.
    name: &'static str,
    fetcher: Fetcher,
    interval: Duration,
    /// How many intervals lie between requests, after the 429s so far.
    slowdown: u32,
    accept: Option<&'static str>,
    tokens: Vec<Token>,
    /// When the service will take requests again, by its own word.
    quota_resets_at: Instant,
}

impl ServiceClient {
    /// `interval` lies between two requests to one host, and `timeout` bounds each whole request.
    pub fn new(name: &'static str, network: Arc<Network>, interval: Duration, timeout: Duration) -> Self {
        let fetcher = Fetcher::new(network, interval, timeout);
        Self { name, fetcher, interval, slowdown: 1, accept: None, tokens: Vec::new(), quota_resets_at: Instant::now() }
    }

    /// Sends this `Accept` header with every request.
    pub fn with_accept(mut self, media_type: &'static str) -> Self {
        self.accept = Some(media_type);
        self
    }

    /// Sends this bearer token to `origin` and nowhere else, and masks it in any answer that repeats it.
    pub fn with_token(mut self, origin: Origin, secret: String) -> Self {
        self.tokens.push(Token {
            origin,
            header: "authorization",
            value: format!("Bearer {secret}"),
            secret: Some(secret),
        });
        self
    }

    /// The same for a key that goes in a header of its own.
    pub fn with_key(mut self, origin: Origin, header: &'static str, secret: String) -> Self {
        self.tokens.push(Token { origin, header, value: secret.clone(), secret: Some(secret) });
        self
    }

    /// For a name that goes with a key. It is not masked, since it may be a word that listings have too.
    pub fn with_header(mut self, origin: Origin, header: &'static str, value: String) -> Self {
        self.tokens.push(Token { origin, header, value, secret: None });
        self
    }

    /// Tries `request` until the hook is done or the policy gives up, and returns what the hook made of the last try.
    pub async fn send<H: Hook>(&mut self, request: Outgoing, policy: RetryPolicy, hook: &mut H) -> H::Output {
        // A path or a query may hold a secret, so only the host is logged.
        let span = info_span!("service", name = self.name, host = request.url().host_str());
        self.send_with_retries(request, policy, hook).instrument(span).await
    }

    /// One try, at once.
    pub async fn send_once(&mut self, request: Outgoing) -> Result<Answer, FetchError> {
        self.send(request, RetryPolicy::NEVER, &mut Verdict::Done).await
    }

    async fn send_with_retries<H: Hook>(&mut self, request: Outgoing, policy: RetryPolicy, hook: &mut H) -> H::Output {
        let mut tries = 0;
        loop {
            if let Err(used_up) = self.wait_for_quota(policy, hook).await {
                let (Verdict::Done(output) | Verdict::Failed(output)) = hook.judge(Err(used_up));
                return output;
            }
            tries += 1;
            let attempt = self.fetch(request.clone()).await;
            let status = attempt.as_ref().ok().and_then(|answer| answer.exchange.status);
            let class = FailureClass::of(attempt.as_ref().ok());
            self.heed(class, tries);
            let output = match hook.judge(attempt) {
                Verdict::Done(output) => return output,
                Verdict::Failed(output) => output,
            };
            let Some(wait) = policy.wait_after(tries, class, self.interval) else {
                info!(tries, status, cause = %class, "giving up on a request");
                return output;
            };
            info!(tries, status, cause = %class, ?wait, "waiting before the next try");
            hook.before_wait(Wait::Retry(wait));
            sleep(wait).await;
        }
    }

    /// A throttle holds for every request to the service, and not only for the one that met it.
    fn heed(&mut self, class: FailureClass, tries: u32) {
        let FailureClass::Throttled(throttle) = class else { return };
        self.quota_resets_at = Instant::now() + class.least_wait(tries).min(2 * RetryPolicy::LONGEST_WAIT);
        if throttle == Throttle::Bare {
            self.slowdown = MOST_SLOWDOWN.min(2 * self.slowdown);
            self.fetcher.set_interval(self.interval * self.slowdown);
        }
    }

    async fn wait_for_quota(&self, policy: RetryPolicy, hook: &mut impl Hook) -> Result<(), FetchError> {
        let RetryPolicy::Backoff { longest_wait, .. } = policy else { return Ok(()) };
        let wait = self.quota_resets_at.saturating_duration_since(Instant::now());
        if wait > longest_wait {
            info!(?wait, "giving up, since the rate limit is used up");
            return Err(FetchError::QuotaUsedUp(wait));
        }
        if !wait.is_zero() {
            info!(?wait, "waiting, since the rate limit is used up");
            hook.before_wait(Wait::Quota(wait));
            sleep(wait).await;
        }
        Ok(())
    }

    async fn fetch(&mut self, mut request: Outgoing) -> Result<Answer, FetchError> {
        if let Some(media_type) = self.accept {
            request = request.header("accept", media_type);
        }
        let origin = request.url().origin();
        let tokens: Vec<_> = self.tokens.iter().filter(|token| token.origin == origin).collect();
        for token in &tokens {
            request = request.header(token.header, &token.value);
        }
        let mut answer = self.fetcher.fetch(request).await.inspect_err(log_unsent)?;
        for secret in tokens.into_iter().filter_map(|token| token.secret.as_ref()) {
            mask_token(&mut answer, secret);
        }
        let exchange = &answer.exchange;
        debug!(
            status = exchange.status,
            ending = %exchange.received.ending,
            ms = exchange.received.ms,
            bytes = answer.body.len(),
            "a request ended"
        );
        if exchange.is_success() {
            let wait = wait_if_used_up(exchange).unwrap_or_default();
            self.quota_resets_at = Instant::now() + wait.min(RetryPolicy::LONGEST_WAIT);
        }
        Ok(answer)
    }
}

fn log_unsent(error: &FetchError) {
    match error {
        // Its text comes from the HTTP library, and may quote the whole URL.
        FetchError::Fault(_) => info!("a request failed on our side"),
        _ => info!(why = %one_line(&error.to_string(), 200), "a request got no answer"),
    }
}

fn mask_token(answer: &mut Answer, secret: &str) {
    for value in answer.exchange.headers.values_mut().chain(&mut answer.etag) {
        hide_in(value, secret, MASKED_TOKEN);
    }
    answer.body = replace_spellings(&answer.body, secret, MASKED_TOKEN);
}
