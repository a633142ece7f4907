//! Servers to run a census against without leaving the machine.
//!
//! - [`Corpus`]: one server for each way of behaving on the wire, each with the row that it should give.
//! - [`Changing`]: a few servers and their registry, which change from one round to the next.
//! - [`Tailored`]: servers and documents whose answers a test writes out.
//! - [`Registry`]: the official registry's list API, with faults on demand.
//! - [`Providers`]: the other catalogues, and the APIs that give reach signals.
//! - [`Flawed`]: a server that keeps every conformance rule, and copies of it with one flaw each.
//! - [`Logged`]: endpoints of both eras that write an access log.
//! - [`Siblings`]: Spaces, agents and services with their catalogues, for the other kinds of census.
//! - [`Index`]: an npm and a PyPI index of made-up packages, and what OSV and GitHub say of them.
//! - [`Fleet`]: hundreds of thousands of cheap hosts, for benchmarks and tests of the scheduler.
//! - [`Calendar`], [`Explorer`], [`Site`], [`Hub`] and [`Zenodo`]: what a release is timestamped by, checked against
//!   and published on.
//!
//! Everything listens on 127.0.0.1 and needs no privileges. Hosts are made-up names under `.test`, which the lab's
//! own name server resolves. The crate uses no other part of the census, so that the two cannot share a mistake.

mod calendar;
mod changing;
mod corpus;
mod ecosystem;
mod explorer;
mod flawed;
mod fleet;
mod hub;
mod index;
mod logged;
mod mcp;
mod overview;
mod projects;
mod providers;
mod registry;
mod siblings;
mod site;
mod specimens;
mod tailored;
mod wire;
mod zenodo;

pub use calendar::{Calendar, CalendarFault};
pub use changing::Changing;
pub use corpus::{Corpus, Misconduct, Running, specimen::Specimen};
pub use ecosystem::Ecosystem;
pub use explorer::Explorer;
pub use flawed::Flawed;
pub use fleet::{Fleet, FleetShape, Network, Quota};
pub use hub::{Hub, HubFault};
pub use index::{Index, MadePackage};
pub use logged::Logged;
pub use overview::Overview;
pub use providers::{Holdings, Provider, ProviderFault, Providers};
pub use registry::{PageFault, Registry, registry_rows};
pub use siblings::Siblings;
pub use site::Site;
pub use specimens::specimens;
pub use tailored::{Offer, Tailored};
pub use wire::request::Seen;
pub use zenodo::{Deposit, Zenodo};

/// What specimens put in cookies, redirects and listed URLs. It must never appear in a run folder.
pub const SECRET: &str = "lab-secret-4be1d07a92c3";

/// The session id that lab servers issue. It must never appear in a run folder.
pub const SESSION_ID: &str = "lab-session-90d3a6f15e28";
