//! The table of signatures: answers that come from something in front of a server, and not from the server.
//!
//! A hosting platform says that nothing runs here, a guard refuses the server's own name, or a wall keeps robots out.
//! Each uses ordinary statuses, so without this table a switched-off deployment would "want payment". The rows are in
//! one file for each reason, and `mark` says how a row is matched. A row of a released method never changes: to widen
//! one, add a row.

mod bot_walls;
mod host_guards;
mod hosting;
mod mark;

use std::collections::BTreeSet;

use census_model::{Method, evidence::Exchange, row::Reason};

use mark::Answer;
pub use mark::Mark;

/// One way to recognize who answered.
#[derive(Debug)]
pub struct Signature {
    /// The first method that has it.
    pub since: &'static Method,
    pub reason: Reason,
    /// The product that gives this answer.
    pub maker: &'static str,
    /// The answer has one of these. If there are none, any status will do.
    pub statuses: &'static [u16],
    /// One of these is enough. Method 1 kept few headers, so a mark in the body stands beside a header where it can.
    pub marks: &'static [Mark],
    /// Where the answer is documented or quoted.
    pub source: &'static str,
}

const ANY_STATUS: &[u16] = &[];

/// The source of an answer whose maker does not document it.
const PUBLIC_REPORTS: &str = "answers quoted in public repositories";

impl Signature {
    fn allows_status(&self, status: u16) -> bool {
        self.statuses.is_empty() || self.statuses.contains(&status)
    }
}

/// The signatures of a method. The first that matches decides.
pub fn all(method: &Method) -> impl Iterator<Item = &'static Signature> {
    let table = [bot_walls::SIGNATURES, hosting::SIGNATURES, host_guards::SIGNATURES];
    table.into_iter().flatten().filter(move |signature| method.includes(signature.since.version))
}

/// The response headers that any signature reads, which evidence must keep.
pub fn header_names() -> BTreeSet<&'static str> {
    all(Method::LATEST).flat_map(|signature| signature.marks).flat_map(Mark::header_names).collect()
}

/// The reason of the first signature that matches.
pub(crate) fn reason_for(exchange: &Exchange, method: &Method) -> Option<Reason> {
    let status = exchange.status?;
    let answer = Answer::of(exchange, &method.limits);
    let mut candidates = all(method).filter(|signature| signature.allows_status(status));
    let found = candidates.find(|signature| signature.marks.iter().any(|mark| mark.is_on(&answer)))?;
    Some(found.reason)
}

#[cfg(test)]
mod tests;
