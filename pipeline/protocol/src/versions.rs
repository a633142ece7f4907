//! The revisions of MCP that the census speaks, and the words in which a server refuses one.

/// The revision that opens with `server/discover` and has no sessions.
pub(crate) const MODERN: &str = "2026-07-28";

/// The revisions that open with `initialize`, newest first.
pub(crate) const LEGACY: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
pub(crate) const NEWEST_LEGACY: &str = LEGACY[0];
pub(crate) const OLDEST_LEGACY: &str = LEGACY[3];

/// No server has it. The conformance pass asks for it, to see how a server refuses.
pub(crate) const UNKNOWN_VERSION: &str = "1999-01-01";

/// In lower case, with spaces for hyphens and underscores.
const VERSION_PHRASES: [&str; 6] =
    ["protocol version", "protocolversion", "mcp version", "mcp protocol", "unsupported version", "2025 11 25"];
const REFUSAL_PHRASES: [&str; 8] =
    ["support", "incompatible", "mismatch", "unknown", "invalid", "expected", "must be", "not allowed"];

pub(crate) fn is_spoken(version: &str) -> bool {
    version == MODERN || LEGACY.contains(&version)
}

/// Whether the text of an error refuses a protocol version.
pub(crate) fn is_refusal(text: &str) -> bool {
    let text = text.to_ascii_lowercase().replace(['_', '-'], " ");
    let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| text.contains(phrase));
    mentions(&VERSION_PHRASES) && mentions(&REFUSAL_PHRASES)
}
