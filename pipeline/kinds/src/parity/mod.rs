//! The census of contract parity: does a service say the same of itself everywhere?

mod claims;
mod compare;
mod frame;
mod observe;
mod row;
mod scope;

use census_catalogue::Catalogue;
use census_model::{
    KindData, Method,
    figures::{Measurements, Window},
    record::Wording,
    row::Reason,
};
use census_protocol::{Finding, Machine, Script, Scripted};
use frame::ListedService;
use observe::{Seen, observe};
pub use row::{Agreement, Comparison, Dimension, FetchState, Quote, State, Surface, Unchecked};

use crate::{
    Job, Kind, Occasion, Profile, Ranking, Report, Supports, Tone, UnusablePlan,
    row::Assessment,
    wording::{CONVERSATION, Share, Words},
};

const WORDS: Words = Words {
    title: "Census of MCP contract parity",
    what_this_is: "Whether each remote MCP service's registry entry, well-known documents and live answers agree on \
                   its version, tools, authentication, payment and protocol.",
    sent: &["GET /robots.txt", CONVERSATION, "GET of four well-known documents, and of a health URL that one names"],
    never_sent: &["tools/call", "a credential or a payment", "the query of a listed URL"],
    not_evidence_of: &[
        "which side of a disagreement is right, or that anyone meant to mislead",
        "that a service whose surfaces agree is safe or correct",
        "what a service shows to those who have a credential",
    ],
};

pub struct Parity;

impl Kind for Parity {
    const PROFILE: &Profile = &Profile {
        name: "parity",
        about: "whether what a remote MCP service says of itself agrees",
        title: "Contract parity",
        table_name: "parity",
        methods: &[Method::V1, Method::V2],
        catalogues: &[Catalogue::McpRegistry, Catalogue::Docker],
        supports: Supports::FILES_ONLY,
        asks_mcp_endpoints: true,
        lists_tools: true,
        responding_states: &[State::Consistent.as_str(), State::Inconsistent.as_str()],
        report: Report::Findings(&[
            "complete",
            "live_state",
            "version",
            "version_reason",
            "tools",
            "tools_reason",
            "auth",
            "auth_reason",
            "payment",
            "payment_reason",
            "protocol",
            "protocol_reason",
            "mcp_json",
            "server_card",
            "agent_card",
            "x402",
            "health",
        ]),
        ranking: Ranking::State,
        stored_types: &[KindData::schema_of::<ListedService>],
    };

    type Fields = Assessment<State, Reason, Comparison>;
    type Seen = Seen;

    fn conversation(job: Job<'_>) -> Result<impl Machine<Outcome = Scripted<Seen>> + Send, UnusablePlan> {
        let listed = job.subject()?;
        Ok(Script::new(job.policy, move |context| observe(context, job, listed)))
    }

    fn grade(seen: &Seen, _: Job<'_>, window: Window) -> Self::Fields {
        seen.grade(window)
    }

    fn into_finding(seen: Seen) -> Option<Finding> {
        Some(seen.live)
    }

    fn tone(fields: &Self::Fields) -> Tone {
        match fields.state {
            State::Consistent => Tone::Good,
            State::Inconsistent => Tone::Gated,
            _ => Tone::Unknown,
        }
    }

    fn wording(occasion: Occasion<'_>) -> Wording {
        WORDS.for_record(occasion)
    }

    fn headline(measured: &Measurements) -> String {
        let probe = &measured.probe;
        let compared = probe.attempted.saturating_sub(probe.in_state(State::NotInPopulation));
        let Share { part, whole, percent } = Share::of(probe.in_state(State::Inconsistent), compared);
        format!("{part} of {whole} compared services say two different things about themselves ({percent}).")
    }
}
