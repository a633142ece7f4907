//! What a user agent says of its client.

/// `+http` begins the address at which a robot explains itself.
const PROBE_WORDS: &str = "probe monitor health uptime liveness scan crawl spider audit census checker validator \
                           conformance indexer +http";

pub(super) fn declares_a_probe(agent: &str) -> bool {
    let agent = agent.to_lowercase();
    let is_bot = |word: &str| word.ends_with("bot") && !word.ends_with("chatbot");
    PROBE_WORDS.split(' ').any(|word| agent.contains(word)) || agent.split(|c: char| !c.is_alphabetic()).any(is_bot)
}

pub(super) fn holds(agent: &str, parts: &[String]) -> bool {
    parts.iter().any(|part| agent.to_lowercase().contains(&part.to_lowercase()))
}
