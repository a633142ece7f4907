//! A strict Hugging Face hub for dataset repositories, held in memory.
//!
//! It notes each rule of the upload protocol that a client breaks, so that a test can demand that there were none.

mod api;
mod lfs;
mod reads;
mod repo;
mod state;
#[cfg(test)]
mod tests;
mod writes;

use std::{
    collections::BTreeMap,
    io,
    sync::{Arc, Mutex},
};

use tokio::task::JoinSet;

use self::{
    repo::{File, Repo},
    state::{Answer, Refusal, State},
};
use crate::wire::{
    lock,
    reply::{HTML, Reply},
    request::Request,
    server::{self, Handler},
};

/// Serves the hub's API on one port and its large-file storage on another, until dropped.
pub struct Hub {
    state: Arc<Mutex<State>>,
    _tasks: JoinSet<()>,
}

/// A way for one step of an upload to go wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HubFault {
    /// A commit gets 500 and does not land.
    Commit500,
    /// A commit lands, but the connection closes with no answer.
    CommitLandsThenDrops,
    /// A PUT of an object, or of one part, gets 500.
    StoragePut500,
    /// An object gets an error inside a batch reply of status 200.
    LfsObjectError,
    /// Creating a repository gets the 409 that means "try again", not "it exists".
    CreateConflictInProgress,
    /// Creating a repository gets 403, although it may exist.
    CreateForbidden,
    /// A GET gives altered bytes for a file committed after this fault was set.
    ReadBackCorrupt,
    /// Any request gets 429, with a second in `RateLimit`.
    Throttled,
    /// Any request gets the CDN's 503 page.
    Unavailable,
    /// The commit that has a record gets 403, so the files before it stay behind.
    RecordRefused,
}

impl Hub {
    /// The bearer token that writes need.
    pub const TOKEN: &str = "lab-token-71c5e0b94d2a";

    /// Starts with no repositories.
    pub async fn start() -> io::Result<Hub> {
        let (api_listener, api_port) = server::listen()?;
        let (storage_listener, storage_port) = server::listen()?;
        let state = Arc::new(Mutex::new(State::new(api_port, storage_port)));
        let origin = |route| Arc::new(Origin { state: state.clone(), route });
        let mut tasks = JoinSet::new();
        tasks.spawn(server::serve(api_listener, None, origin(api::route)));
        tasks.spawn(server::serve(storage_listener, None, origin(lfs::route_storage)));
        Ok(Hub { state, _tasks: tasks })
    }

    /// `http://127.0.0.1:PORT`
    pub fn url(&self) -> String {
        lock(&self.state).url.clone()
    }

    /// The files of `owner/name` at `main`; none if there is no such repository.
    pub fn files(&self, repo: &str) -> BTreeMap<String, Vec<u8>> {
        let state = lock(&self.state);
        let Some(repo) = state.repos.get(repo) else { return BTreeMap::new() };
        repo.head.files.iter().map(|(path, file)| (path.clone(), file.bytes.to_vec())).collect()
    }

    /// How many commits `repo` has, counting the one that it started with.
    pub fn commits(&self, repo: &str) -> usize {
        lock(&self.state).repos.get(repo).map_or(0, Repo::commit_count)
    }

    /// Commits one file as someone else would, creating the repository if need be.
    pub fn put(&self, repo: &str, path: &str, bytes: Vec<u8>) {
        let mut state = lock(&self.state);
        let is_lfs = repo::belongs_in_lfs(path, bytes.len(), &bytes);
        let file = File::new(bytes.into(), is_lfs, state.tick());
        if is_lfs {
            state.objects.insert(file.oid.clone(), file.bytes.clone());
        }
        let repo = state.create(repo);
        let mut files = repo.head.files.clone();
        files.insert(path.to_owned(), file);
        repo.commit(files);
    }

    /// From now on, reading needs the token too.
    pub fn make_private(&self) {
        lock(&self.state).is_private = true;
    }

    /// Applies `fault` to the next `times` requests that it fits. This replaces any count still set for that fault.
    pub fn fail(&self, fault: HubFault, times: usize) {
        lock(&self.state).set_fault(fault, times);
    }

    /// The SHA-256 of each large file that has been sent, as often as it has.
    pub fn received(&self) -> Vec<String> {
        lock(&self.state).received.clone()
    }

    /// The rules of the protocol that clients have broken, oldest first. A bad token or a stale parent commit is
    /// refused but not listed, since a correct client can meet either.
    pub fn violations(&self) -> Vec<String> {
        lock(&self.state).violations.clone()
    }
}

/// One of the hub's two ports.
struct Origin {
    state: Arc<Mutex<State>>,
    route: fn(&mut State, &Request) -> Answer,
}

impl Handler for Origin {
    fn answer(&self, request: &Request) -> Reply {
        let seen = &request.seen;
        let mut state = lock(&self.state);
        if seen.is_chunked() {
            let refusal = Refusal::Violation(411, "a body needs Content-Length".into());
            return state.refuse(seen, refusal).closing();
        }
        if state.take_fault(HubFault::Throttled) {
            return Reply::empty(429).header("ratelimit", r#""api";r=0;t=1"#);
        }
        if state.take_fault(HubFault::Unavailable) {
            return Reply::new(503, HTML, "<html><h1>Service unavailable</h1></html>");
        }
        let reply = match (self.route)(&mut state, request) {
            Ok(reply) => reply,
            Err(refusal) => state.refuse(seen, refusal),
        };
        reply.for_method(&seen.method)
    }

    fn max_request_bytes(&self) -> usize {
        256 << 20
    }
}
