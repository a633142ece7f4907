//! One list of tools: its names, its cost in tokens, the validity of its schemas and the hashes of its contract.
//!
//! Rows are made from these, so the verifier needs them. Comparing two lists is the job of the `contract` crate.

pub mod clients;
mod hashes;
pub mod normal;
pub mod schema;
pub mod shared_digest;
#[cfg(test)]
mod tests;
mod tokenizer;
mod tokens;
mod tool;

pub use hashes::{contract_hashes, names_sha256};
pub use tokenizer::count_tokens;
pub use tokens::token_cost;
pub use tool::Tool;
