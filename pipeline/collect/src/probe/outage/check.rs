//! Asks hosts that have answered before, and the resolver, whether our own network works.

use census_model::{
    Timestamp,
    evidence::{Cause, Exchange, Observation, Resolution},
};
use census_protocol::ProbeRequest;
use futures_util::{StreamExt as _, stream::FuturesUnordered};
use url::Url;

use crate::probe::{context::Context, driver::Driver};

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
            // The first usually answers, so the others are spared the request.
            proof = ask(context, first).await;
            if proof.is_none() {
                proof = first_answer(context, others).await;
            }
            if proof.is_none() {
                outage = Some(seems_down("hosts that had just answered no longer do"));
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

async fn first_answer(context: &Context, urls: &[Url]) -> Option<Exchange> {
    let mut requests: FuturesUnordered<_> = urls.iter().map(|url| ask(context, url)).collect();
    while let Some(answer) = requests.next().await {
        if answer.is_some() {
            return answer;
        }
    }
    None
}

/// Asks for robots.txt, which costs a host the least. Any status is an answer.
async fn ask(context: &Context, url: &Url) -> Option<Exchange> {
    if context.policy.refuses(url).is_some() {
        return None;
    }
    let mut driver = Driver::new(context, Cause::SecondTry, None);
    match driver.lookup(url).await {
        Ok(Observation::Lookup(lookup)) if lookup.resolution == Resolution::Found => {}
        // A host that stopped us may not be asked, even for this.
        _ => return None,
    }
    let exchange = driver.send(&ProbeRequest::robots(url)).await.ok()?;
    if exchange.status.is_some() { Some(exchange) } else { None }
}
