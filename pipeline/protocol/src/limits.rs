//! The limits that no setting changes. Records state them.

use std::time::Duration;

/// One answer, after decoding.
pub const ANSWER_BYTES: usize = 16 << 20;
/// All the answers of one attempt.
pub const ATTEMPT_BYTES: usize = 64 << 20;
/// What is kept of a body that cannot hold an answer, or that did not arrive whole.
pub const SAMPLE_BYTES: usize = 64 << 10;
/// RFC 9309 asks that at least 500 KiB be read.
pub const ROBOTS_BYTES: usize = 512 << 10;
pub const CURSOR_BYTES: usize = 64 << 10;
pub const TOOL_PAGES: usize = 50;
pub const REDIRECTS: u8 = 3;
pub const ROBOTS_REDIRECTS: u8 = 5;
pub const HOSTS_PER_OPERATOR: usize = 8;
pub const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// The limits that can change a row, by the names that a record gives them.
pub fn stated() -> [(&'static str, u64); 8] {
    [
        ("answer_bytes", ANSWER_BYTES as u64),
        ("attempt_bytes", ATTEMPT_BYTES as u64),
        ("hosts_per_operator", HOSTS_PER_OPERATOR as u64),
        ("longest_retry_after_s", LONGEST_WAIT.as_secs()),
        ("nesting", census_model::json::MAX_DEPTH as u64),
        ("redirects", REDIRECTS.into()),
        ("robots_bytes", ROBOTS_BYTES as u64),
        ("tool_pages", TOOL_PAGES as u64),
    ]
}
