//! The plumbing under every lab server: HTTP/1.1 on raw sockets, TLS and DNS, all on 127.0.0.1.
//!
//! A server implements [`server::Handler`], which turns a [`request::Request`] into a [`reply::Reply`]. The reply
//! also says how it is delivered, so a handler can cut a body or stall without touching the socket.

pub(crate) mod dns;
pub(crate) mod fault;
pub(crate) mod reply;
pub(crate) mod request;
pub(crate) mod server;
pub(crate) mod tls;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks through poison, so that one failed connection does not take the others with it.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
