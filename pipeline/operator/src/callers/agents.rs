//! Reads from a user agent whether its client calls itself a probe.

const PROBE_WORDS: [&str; 15] = [
    "probe",
    "monitor",
    "health",
    "uptime",
    "liveness",
    "scan",
    "crawl",
    "spider",
    "audit",
    "census",
    "checker",
    "validator",
    "conformance",
    "indexer",
    // It begins the address at which a robot explains itself.
    "+http",
];

pub(super) fn declares_a_probe(agent: &str) -> bool {
    let agent = agent.to_lowercase();
    PROBE_WORDS.iter().any(|word| agent.contains(word)) || agent.split(|c: char| !c.is_alphabetic()).any(is_bot)
}

/// A chatbot calls on behalf of a person.
fn is_bot(word: &str) -> bool {
    word.ends_with("bot") && !word.ends_with("chatbot")
}

/// Whether the user agent holds one of these texts, in any case.
pub(super) fn contains_any(agent: &str, texts: &[String]) -> bool {
    texts.iter().any(|text| agent.to_lowercase().contains(&text.to_lowercase()))
}
