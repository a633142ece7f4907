//! The census's side of the conversation with a server, as state machines with no socket and no clock.
//!
//! A [`Machine`] says what it needs and is told what came of it. The live prober answers from the
//! network and the verifier from evidence, so both reach the same verdict by construction.

mod ask;
pub mod conformance;
mod conversation;
mod document;
pub mod guard;
mod machine;
mod piped;
mod policy;
mod query;
mod redirect;
mod refusal;
mod reply;
mod robots;
mod script;
mod stream;
mod visit;

pub use ask::Ask;
pub use conversation::{Finding, ToolList};
pub use document::{Document, Miss, Wanted};
pub use machine::{Input, Machine, Need, Step};
pub use piped::Piped;
pub use policy::{AccessPolicy, OptOuts};
pub use query::Query;
pub use refusal::{quota, retry_after};
pub use robots::{Robots, RobotsFetch};
pub use script::{ConversationResult, Script, ScriptContext, Scripted};
pub use stream::{Awaited, Watch, mask_endpoint_events};
pub use visit::{Conclusion, Verdict, Visit};

#[cfg(test)]
mod tests;
