//! Every rule, by topic. An id never changes its meaning.
//!
//! To add one, put it in the table of its topic with the method that introduces it, and write its function below that.

mod authorization;
mod clients;
mod http;
mod messages;
mod quirks;
mod sessions;
mod shapes;
mod tools;
mod versions;

use census_model::Method;
pub(super) use clients::is_taken_by;
pub(super) use quirks::lacks_quirk;

use super::Rule;

const TOPICS: [&[Rule]; 9] = [
    http::RULES,
    versions::RULES,
    messages::RULES,
    sessions::RULES,
    quirks::RULES,
    shapes::RULES,
    tools::RULES,
    clients::RULES,
    authorization::RULES,
];

/// The rules that `method` applies, in the order of its reports.
pub fn rules(method: &Method) -> impl Iterator<Item = &'static Rule> + Clone {
    TOPICS.into_iter().flatten().filter(move |rule| method.includes(rule.since.version))
}

const DIRECTORIES: &str =
    "what directories and scanners were measured to ask (Pathwren, MCP conformance, September 2026)";
