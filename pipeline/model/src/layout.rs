//! The names of the files in a run folder and a release.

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
pub const CITED_SOURCES: &str = "evidence/sources/";

pub const RESULTS_TABLE: &str = "data/results.parquet";
pub const NOT_ATTEMPTED_TABLE: &str = "data/not_attempted.parquet";

/// The proof that the plan existed before the probe, in a run folder and in its release.
pub const PLAN_PROOF: &str = "plan/summary.json.ots";

pub const RECORD: &str = "record.json";
pub const DID_DOCUMENT: &str = "did.json";
pub const SIGNING_KEY: &str = "signing-key.pem";
