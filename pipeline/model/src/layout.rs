//! The names of the files in a run folder and a release.

use crate::Digest;

pub const ENTRIES: &str = "frame/entries.jsonl.gz";
pub const ENDPOINTS: &str = "frame/endpoints.jsonl.gz";
pub const REJECTED: &str = "frame/rejected.jsonl.gz";
pub const SECOND_READS: &str = "frame/second_reads.jsonl.gz";
pub const FRAME_SUMMARY: &str = "frame/summary.json";

pub const PLAN: &str = "plan/plan.jsonl.gz";
pub const EXCLUDED: &str = "plan/excluded.jsonl.gz";
pub const SIGNALS: &str = "plan/signals.jsonl.gz";
pub const PLAN_SUMMARY: &str = "plan/summary.json";

pub const RESULTS: &str = "probe/results.public.jsonl.gz";
pub const NOT_ATTEMPTED: &str = "probe/not_attempted.jsonl.gz";
pub const PROBE_SUMMARY: &str = "probe/summary.json";

pub const PROBE_JOURNAL: &str = "journal/probe.jsonl.gz";

pub const EVIDENCE: &str = "evidence/";
pub const FRAME_EVIDENCE: &str = "evidence/frame/";
pub const SIGNAL_EVIDENCE: &str = "evidence/plan/signals.jsonl.gz";
pub const INVOCATIONS: &str = "evidence/probe/sittings.jsonl.gz";
pub const ATTEMPTS: &str = "evidence/probe/attempts-";
pub const PACKS: &str = "evidence/packs/";
pub const CITED_SOURCES: &str = "evidence/sources/";

/// The leaves of the Merkle tree over the rows.
pub const LEAVES: &str = "tree/leaves.jsonl.gz";

pub const RESULTS_TABLE: &str = "data/results.parquet";
pub const NOT_ATTEMPTED_TABLE: &str = "data/not_attempted.parquet";

/// The proof that the plan existed before the probe, in a run folder and in its release.
pub const PLAN_PROOF: &str = "plan/summary.json.ots";

pub const RECORD: &str = "record.json";
pub const DID_DOCUMENT: &str = "did.json";
pub const SIGNING_KEY: &str = "signing-key.pem";

/// The tables that are derived from the evidence, and so hold other people's text.
const TEXT_TABLES: [&str; 6] = ["servers", "tools", "listings", "auth", "prompts", "resources"];

/// Whether a file of a release is one of those tables, in whichever version of the rows.
pub fn is_text_table(name: &str) -> bool {
    let table = name.strip_suffix(".parquet").and_then(|stem| stem.rsplit_once("data/"));
    table.is_some_and(|(_, table)| TEXT_TABLES.contains(&table))
}

/// Whether a file of a release holds other people's text. Rows and figures can be checked without these.
pub fn holds_others_text(name: &str) -> bool {
    name.starts_with(EVIDENCE) || is_text_table(name)
}

/// The name of the pack whose file has this hash.
pub fn pack(sha256: Digest) -> String {
    format!("{PACKS}{sha256}.jsonl.gz")
}
