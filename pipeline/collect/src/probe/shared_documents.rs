//! The documents of authorization that many endpoints lead to. An inventory asks for each once.
//!
//! Every attempt that relies on one has a copy of the exchange in its own evidence, so it replays alone.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard, PoisonError},
};

use census_model::evidence::{Attempt, Body, Exchange, HttpMethod, Observation, Request};
use census_protocol::authorization::is_shared_document;

/// Tens of thousands of real documents. Past it, a document is asked for again.
const MAX_BYTES: usize = 64 << 20;

#[derive(Default)]
pub(super) struct SharedDocuments(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    by_url: HashMap<String, Exchange>,
    bytes: usize,
}

impl SharedDocuments {
    pub fn answer_to(&self, request: &Request) -> Option<Exchange> {
        self.lock().by_url.get(&request.url).filter(|exchange| exchange.request == *request).cloned()
    }

    /// A failure of the network is not kept, and neither is an answer that says to come back later.
    pub fn keep(&self, exchange: &Exchange) {
        let mut kept = self.lock();
        if matches!(exchange.status, None | Some(429 | 503)) || kept.by_url.contains_key(&exchange.request.url) {
            return;
        }
        let mut copy = exchange.clone();
        if !copy.is_success() || !copy.received.ending.is_whole() {
            copy.received.body = Body::default();
        }
        if kept.bytes + copy.received.body.size() <= MAX_BYTES {
            kept.bytes += copy.received.body.size();
            kept.by_url.insert(copy.request.url.clone(), copy);
        }
    }

    /// Takes the answers in an attempt of an earlier invocation.
    pub fn observe(&self, attempt: &Attempt) {
        shared_documents_in(attempt).for_each(|exchange| self.keep(exchange));
    }

    fn lock(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) fn has_shared_document(attempt: &Attempt) -> bool {
    shared_documents_in(attempt).next().is_some()
}

fn shared_documents_in(attempt: &Attempt) -> impl Iterator<Item = &Exchange> {
    let exchanges = attempt.observations.iter().filter_map(|observation| match observation {
        Observation::Exchange(exchange) => Some(&**exchange),
        _ => None,
    });
    exchanges.filter(|exchange| exchange.request.method == HttpMethod::Get && is_shared_document(&exchange.request.url))
}
