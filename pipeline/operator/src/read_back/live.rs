//! What an endpoint says of itself, as far as a listing could say otherwise.

use census_model::{
    evidence::Observation,
    json::Json,
    row::{ListStatus, Quirk, Reason, Skip, State, Transport},
};
use census_protocol::Conclusion;
use serde::Serialize;

#[derive(Debug, Default, Serialize)]
pub struct Live {
    pub endpoint: String,
    pub started_with_sse: bool,
    /// Only the user's own query is sent, and never a listed one.
    pub sent_query: bool,
    /// Null if it was not measured.
    pub state: Option<State>,
    pub reason: Option<Reason>,
    pub not_measured: Option<Skip>,
    pub transport: Option<Transport>,
    pub redirects: bool,
    /// From `serverInfo`.
    pub version: Option<String>,
    /// With one, clients look for OAuth metadata by themselves, so a listing need declare no header.
    pub has_bearer_challenge: bool,
    /// The names, if the whole list was read.
    pub tools: Option<Vec<String>>,
}

impl Live {
    pub fn concluded(self, conclusion: Conclusion, seen: &[Observation]) -> Self {
        let finding = match conclusion {
            Conclusion::Skipped(skip) => return Self { not_measured: Some(skip), ..self },
            Conclusion::Measured(finding) => finding,
        };
        let tools = finding.tools.filter(|list| list.status == ListStatus::Ok).and_then(|list| list.tools);
        let is_challenge = |observation: &Observation| {
            let Observation::Exchange(exchange) = observation else { return false };
            exchange.header("www-authenticate").is_some_and(|challenge| challenge.to_lowercase().contains("bearer"))
        };
        Self {
            state: Some(finding.reason.map_or(State::Responded, Reason::state)),
            reason: finding.reason,
            transport: finding.transport,
            redirects: finding.quirks.contains(&Quirk::Redirected),
            version: seen.iter().find_map(stated_version),
            has_bearer_challenge: seen.iter().any(is_challenge),
            tools: tools.map(|tools| tools.iter().map(|tool| tool.name().to_owned()).collect()),
            ..self
        }
    }

    pub fn responded(&self) -> bool {
        self.state == Some(State::Responded)
    }
}

fn stated_version(observation: &Observation) -> Option<String> {
    let body = match observation {
        Observation::Exchange(exchange) => exchange.received.body.text(),
        Observation::Stream(received) => received.body.text(),
        _ => return None,
    };
    let events = body.lines().filter_map(|line| line.strip_prefix("data:"));
    [body.trim_start_matches('\u{feff}')].into_iter().chain(events).find_map(|message| {
        let result = Json::parse(message).ok()?.get("result")?;
        let info = result.get("serverInfo").or_else(|| result.get("_meta")?.get("io.modelcontextprotocol/serverInfo"));
        Some(info?.string("version")?.chars().take(255).collect::<String>()).filter(|version| !version.is_empty())
    })
}
