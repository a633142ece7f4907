//! Every rule, by topic. An id never changes its meaning.

mod authorization;
mod http;
mod messages;
mod quirks;
mod shapes;
mod tools;
mod versions;

use super::Rule;

pub const RULES: [&[Rule]; 7] =
    [http::RULES, versions::RULES, messages::RULES, quirks::RULES, shapes::RULES, tools::RULES, authorization::RULES];

const DIRECTORIES: &str =
    "what directories and scanners were measured to ask (Pathwren, MCP conformance, September 2026)";
