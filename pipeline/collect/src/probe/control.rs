//! Asks hosts that have answered before, and the resolver, whether our own network works.

use std::sync::Arc;

use census_model::{
    Timestamp,
    evidence::{Cause, Exchange, Observation, Resolution},
};
use census_protocol::Ask;
use futures_util::future::select_ok;
use url::Url;

use super::{
    attempt::{Caller, Context},
    sentinel::Check,
};

pub(super) struct Checked {
    pub started: Timestamp,
    /// Why the fault is ours, if it is.
    pub outage: Option<String>,
    pub is_resolver_down: bool,
    /// The answer that showed the network to work.
    pub proof: Option<Exchange>,
}

pub(super) async fn check(context: Arc<Context>, check: Check) -> Checked {
    let started = context.network.clock().now();
    let is_resolver_down = match &check.resolver {
        Some(known_name) => !context.network.resolver_answers(known_name.as_deref()).await,
        None => false,
    };
    let mut checked = Checked { started, outage: None, is_resolver_down, proof: None };
    if is_resolver_down && check.needs_resolver {
        checked.outage = Some("this machine's network or DNS resolver is down: no name gets an answer".to_owned());
    } else if check.hosts.is_empty() {
        checked.outage = check.presumption.err().map(|why| format!("this machine's network seems to be down: {why}"));
    } else {
        // The first usually answers, so the others are spared the request.
        let (first, others) = check.hosts.split_at(1);
        for hosts in [first, others].into_iter().filter(|hosts| !hosts.is_empty()) {
            if let Ok((proof, _)) = select_ok(hosts.iter().map(|url| Box::pin(ask(&context, url)))).await {
                return Checked { proof: Some(proof), ..checked };
            }
        }
        checked.outage =
            Some("this machine's network seems to be down: hosts that had just answered no longer do".to_owned());
    }
    checked
}

async fn ask(context: &Context, url: &Url) -> Result<Exchange, ()> {
    let mut caller = Caller::new(context, Cause::SecondTry, None);
    // A host that stopped us may not be asked, even for this.
    let is_open = |observed| matches!(observed, Observation::Lookup(lookup) if lookup.resolution == Resolution::Found);
    if context.policy.refuses(url).is_some() || !caller.lookup(url).await.is_ok_and(is_open) {
        return Err(());
    }
    caller.send(&Ask::robots(url)).await.ok().filter(|exchange| exchange.status.is_some()).ok_or(())
}
