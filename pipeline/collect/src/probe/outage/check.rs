//! Asks hosts that have answered before, and the resolver, whether our own network works.

use census_model::{
    Timestamp,
    evidence::{Cause, Exchange, Observation, Resolution},
};
use census_protocol::ProbeRequest;
use futures_util::{StreamExt as _, stream::FuturesUnordered};
use tokio::time::timeout;
use url::Url;

use crate::probe::{
    context::Context,
    driver::{DriveError, Driver},
};

/// What to try.
#[derive(Debug, Clone, PartialEq)]
pub struct NetworkCheck {
    /// An answer from the origin of any one of these will do.
    pub urls: Vec<Url>,
    /// Why the fault is taken to be ours if there is nobody to ask.
    pub(super) presumed_outage: Option<&'static str>,
    pub(super) resolver: Option<ResolverCheck>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct ResolverCheck {
    /// A name that resolved before.
    pub known_name: Option<String>,
    /// A failing resolver then pauses the probe, and does not only void the attempts that needed it.
    pub is_essential: bool,
}

pub struct CheckResult {
    pub check: NetworkCheck,
    pub started: Timestamp,
    /// Why the fault is ours, if it is.
    pub outage: Option<String>,
    pub is_resolver_down: bool,
    /// The answer that showed the network to work.
    pub proof: Option<Exchange>,
}

impl NetworkCheck {
    pub async fn run(self, context: &Context) -> CheckResult {
        let started = context.network.clock().now();
        let is_resolver_down = match &self.resolver {
            Some(resolver) => !context.network.resolver_answers(resolver.known_name.as_deref()).await,
            None => false,
        };
        let needs_resolver = self.resolver.as_ref().is_some_and(|resolver| resolver.is_essential);
        let mut outage = None;
        let mut proof = None;
        if is_resolver_down && needs_resolver {
            outage = Some("this machine's network or DNS resolver is down: no name gets an answer".to_owned());
        } else if let Some((first, others)) = self.urls.split_first() {
            match ask_in_turn(context, first, others).await {
                Heard::Answer(exchange) => proof = Some(*exchange),
                Heard::Nothing => outage = Some(seems_down("hosts that had just answered no longer do")),
                Heard::NotAsked => {}
            }
        } else {
            outage = self.presumed_outage.map(seems_down);
        }
        CheckResult { check: self, started, outage, is_resolver_down, proof }
    }
}

fn seems_down(why: &str) -> String {
    format!("this machine's network seems to be down: {why}")
}

/// What came of asking one host, or several.
enum Heard {
    Answer(Box<Exchange>),
    Nothing,
    /// A host that stopped us may not be asked, even for this. That is no sign of an outage.
    NotAsked,
}

/// The first usually answers, so the others are spared the request.
async fn ask_in_turn(context: &Context, first: &Url, others: &[Url]) -> Heard {
    let mut requests = FuturesUnordered::new();
    requests.push(ask(context, first));
    // It may be waiting for its quota, which must not hold up the check.
    let head_start = context.timing.interval + context.timing.connect + context.timing.read;
    let mut heard = match timeout(head_start, requests.next()).await {
        Ok(Some(answer @ Heard::Answer(_))) => return answer,
        Ok(Some(heard)) => heard,
        Ok(None) | Err(_) => Heard::NotAsked,
    };
    requests.extend(others.iter().map(|url| ask(context, url)));
    while let Some(next) = requests.next().await {
        match next {
            Heard::Answer(_) => return next,
            Heard::Nothing => heard = next,
            Heard::NotAsked => {}
        }
    }
    heard
}

/// Asks for robots.txt, which costs a host the least. Any status is an answer.
async fn ask(context: &Context, url: &Url) -> Heard {
    if context.policy.refuses(url).is_some() {
        return Heard::Nothing;
    }
    let mut driver = Driver::new(context, Cause::SecondTry, None);
    match driver.lookup(url).await {
        Ok(Observation::Lookup(lookup)) if lookup.resolution == Resolution::Found => {}
        Ok(Observation::HostStopped(_)) | Err(DriveError::Quota(_)) => return Heard::NotAsked,
        _ => return Heard::Nothing,
    }
    match driver.send(&ProbeRequest::robots(url)).await {
        Ok(exchange) if exchange.status.is_some() => Heard::Answer(Box::new(exchange)),
        _ => Heard::Nothing,
    }
}
