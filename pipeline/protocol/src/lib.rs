//! The census's side of the conversation with a server, as state machines with no socket and no clock.
//!
//! A [`Machine`] says what it needs and is told what came of it. The live prober answers from the
//! network and the verifier from evidence, so both reach the same verdict by construction.
//!
//! Start with [`Visit`], which is one attempt at one endpoint. It joins two parts: `conversation` decides which MCP
//! request follows which answer, and `guarded` takes each request through the access policy, robots.txt, a retry and
//! any redirects. [`RobotsFetch`], the fetch of a [`Document`] and the [`conformance`] pass use `guarded` too.

pub mod authorization;
pub mod conformance;
mod conversation;
mod document;
pub mod guard;
mod guarded;
mod interruption;
mod jsonrpc;
mod machine;
mod mask;
mod opt_outs;
mod piped;
mod policy;
mod query;
pub mod quota;
mod redirect;
mod refusal;
mod reply;
mod request;
mod retry;
mod robots;
mod script;
pub mod service_limit;
pub mod signatures;
mod stream;
mod versions;
mod visit;

pub use conversation::{Finding, Inventory, ItemList, Responder, ToolList};
pub use document::{Document, Miss, Wanted};
pub use machine::{Input, Machine, Need, Step};
pub use mask::{announced_endpoint, mask_endpoint_events};
pub use opt_outs::{OptOutError, OptOuts};
pub use piped::Piped;
pub use policy::AccessPolicy;
pub use query::Query;
pub use reply::is_served;
pub use request::{CookieUse, ProbeRequest};
pub use retry::{quota, retry_after};
pub use robots::{Robots, RobotsFetch};
pub use script::{ConversationResult, Script, ScriptContext, Scripted};
pub use stream::{Awaited, BodyScanner};
pub use visit::{Conclusion, Verdict, Visit};

#[cfg(test)]
mod tests;
