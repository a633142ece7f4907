//! What an endpoint says of itself, as far as a listing could say otherwise.

use census_model::{
    evidence::Observation,
    row::{Quirk, Reason, Skip, State, Transport},
};
use census_protocol::Conclusion;
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Live {
    pub endpoint: String,
    /// It was asked as a listing of the old SSE transport says.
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
    /// Fills in how the conversation ended. `seen` is all that it observed.
    pub fn concluded(self, conclusion: Conclusion, seen: &[Observation]) -> Self {
        let finding = match conclusion {
            Conclusion::Skipped(skip) => return Self { not_measured: Some(skip), ..self },
            Conclusion::Measured(finding) => *finding,
        };
        let tools = finding.whole_list();
        Self {
            state: Some(finding.state()),
            reason: finding.reason,
            transport: finding.transport,
            redirects: finding.quirks.contains(&Quirk::Redirected),
            version: finding.server_version().filter(|version| !version.is_empty()),
            has_bearer_challenge: seen.iter().any(is_bearer_challenge),
            tools: tools.map(|tools| tools.iter().map(|tool| tool.name().to_owned()).collect()),
            ..self
        }
    }

    pub fn responded(&self) -> bool {
        self.state == Some(State::Responded)
    }
}

fn is_bearer_challenge(observation: &Observation) -> bool {
    let Observation::Exchange(exchange) = observation else { return false };
    exchange.header("www-authenticate").is_some_and(|challenge| challenge.to_lowercase().contains("bearer"))
}
