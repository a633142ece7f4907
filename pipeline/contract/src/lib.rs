//! Pins the tools of a server, and judges how they changed. Nothing here makes a request.
//!
//! - [`snapshot`] writes and reads the lock file.
//! - [`diff`] lists the changes between two lists of tools, each with its class.
//! - `schema` is the solver behind it, which proves that a changed schema is safe or finds a value that it breaks.
//! - [`calls`] checks recorded calls against the new tools.
//! - [`gate`] puts these together, and decides whether CI may pass.

pub mod calls;
pub mod diff;
pub mod gate;
mod schema;
mod servers;
pub mod snapshot;
