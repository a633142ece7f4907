//! The revisions of MCP that the census speaks.

/// The revision that opens with `server/discover` and has no sessions.
pub(crate) const MODERN: &str = "2026-07-28";

/// The revisions that open with `initialize`, newest first.
pub(crate) const LEGACY: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
pub(crate) const NEWEST_LEGACY: &str = LEGACY[0];
pub(crate) const OLDEST_LEGACY: &str = LEGACY[3];

/// No server has it. The conformance pass asks for it, to see how a server refuses.
pub(crate) const UNKNOWN_VERSION: &str = "1999-01-01";
