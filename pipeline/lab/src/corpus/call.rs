//! What a specimen's script can see: the request in hand and the ones before it.

use std::{ops::Deref, sync::Mutex};

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::{
    conduct::count,
    specimen::{Listener, Specimen},
};
use crate::wire::{
    lock,
    reply::Reply,
    request::{Request, Seen},
    server::{Admission, Site},
};

/// All the state of a running specimen. Scripts keep none of their own; they consult the log.
pub(crate) struct Stage {
    specimen: &'static Specimen,
    port: u16,
    log: Mutex<Vec<Seen>>,
    streams: Mutex<Vec<UnboundedSender<Vec<u8>>>>,
}

impl Stage {
    pub fn new(specimen: &'static Specimen, port: u16) -> Stage {
        Stage { specimen, port, log: Mutex::default(), streams: Mutex::default() }
    }

    pub fn record(&self, seen: Seen) {
        lock(&self.log).push(seen);
    }

    pub fn requests(&self) -> Vec<Seen> {
        lock(&self.log).clone()
    }
}

impl Site for Stage {
    fn answer(&self, request: &Request) -> Reply {
        let script = if request.seen.is_robots() { self.specimen.robots } else { self.specimen.answer };
        let mut log = lock(&self.log);
        let reply = script(&Call { request, earlier: &log, stage: self });
        log.push(request.seen.clone());
        reply
    }

    fn admission(&self) -> Admission {
        if self.specimen.listener == Listener::StalledTls { Admission::Ignore } else { Admission::Serve }
    }
}

pub(crate) struct Call<'a> {
    request: &'a Request,
    pub earlier: &'a [Seen],
    stage: &'a Stage,
}

impl Deref for Call<'_> {
    type Target = Request;

    fn deref(&self) -> &Request {
        self.request
    }
}

impl Call<'_> {
    /// Whether `what` is this request's HTTP method or JSON-RPC method.
    pub fn is(&self, what: &str) -> bool {
        self.seen.is(what)
    }

    /// Whether an earlier request, robots.txt aside, had this HTTP method or JSON-RPC method.
    pub fn follows(&self, what: &str) -> bool {
        count(self.earlier, what) > 0
    }

    pub fn path(&self) -> &str {
        self.seen.path()
    }

    pub fn second_origin(&self) -> String {
        format!("http://{}:{}", self.stage.specimen.second_host(), self.stage.port)
    }

    /// Opens a numbered stream that later requests can write to.
    pub fn open_stream(&self) -> (usize, UnboundedReceiver<Vec<u8>>) {
        let (sender, receiver) = unbounded_channel();
        let mut streams = lock(&self.stage.streams);
        streams.push(sender);
        (streams.len() - 1, receiver)
    }

    /// The stream of that number, unless its client has left.
    pub fn stream(&self, number: usize) -> Option<UnboundedSender<Vec<u8>>> {
        lock(&self.stage.streams).get(number).filter(|stream| !stream.is_closed()).cloned()
    }
}
