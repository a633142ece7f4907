//! Runs a specimen's script, and gives it the request in hand and the ones before it.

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
    server::{Admission, Handler},
};

/// All the state of a running specimen. Scripts keep none of their own; they consult the log.
pub(crate) struct SpecimenServer {
    specimen: &'static Specimen,
    port: u16,
    log: Mutex<Vec<Seen>>,
    /// The open HTTP+SSE streams, by number.
    streams: Mutex<Vec<UnboundedSender<Vec<u8>>>>,
}

impl SpecimenServer {
    pub fn new(specimen: &'static Specimen, port: u16) -> SpecimenServer {
        SpecimenServer { specimen, port, log: Mutex::default(), streams: Mutex::default() }
    }

    pub fn record(&self, seen: Seen) {
        lock(&self.log).push(seen);
    }

    pub fn requests(&self) -> Vec<Seen> {
        lock(&self.log).clone()
    }
}

impl Handler for SpecimenServer {
    fn answer(&self, request: &Request) -> Reply {
        let script = if request.seen.is_robots() { self.specimen.robots } else { self.specimen.answer };
        // The lock is held while the script runs, so that two requests never both seem to be the first.
        let mut log = lock(&self.log);
        let reply = script(&Call { request, earlier: &log, server: self });
        log.push(request.seen.clone());
        reply
    }

    fn admission(&self) -> Admission {
        if self.specimen.listener == Listener::StalledTls { Admission::Ignore } else { Admission::Serve }
    }
}

/// What a script can see. It derefs to the request in hand.
pub(crate) struct Call<'a> {
    request: &'a Request,
    pub earlier: &'a [Seen],
    server: &'a SpecimenServer,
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

    /// The specimen's other host name, on the same port.
    pub fn second_origin(&self) -> String {
        format!("http://{}:{}", self.server.specimen.second_host(), self.server.port)
    }

    /// Opens a numbered stream that later requests can write to.
    pub fn open_stream(&self) -> (usize, UnboundedReceiver<Vec<u8>>) {
        let (sender, receiver) = unbounded_channel();
        let mut streams = lock(&self.server.streams);
        streams.push(sender);
        (streams.len() - 1, receiver)
    }

    /// The stream of that number, unless its client has left.
    pub fn stream(&self, number: usize) -> Option<UnboundedSender<Vec<u8>>> {
        let streams = lock(&self.server.streams);
        let stream = streams.get(number)?;
        if stream.is_closed() { None } else { Some(stream.clone()) }
    }
}
