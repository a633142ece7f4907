//! The census of MCP servers that are listed at a URL: does each answer, and with which tools?

mod conversation;
mod count;
mod grade;
mod row;
mod wording;

use census_catalogue::{Catalogue, Framing, lines};
use census_model::{
    Method,
    figures::{Measurements, Window},
    frame::{Entry, FramedEndpoint, SourceFigures},
    record::Wording,
    row::State,
};
use census_protocol::{Finding, Machine, Scripted};
use conversation::{Conversation, Seen};
pub use row::{Endpoint, RuleId};

use crate::{
    Job, Kind, Occasion, Profile, Ranking, Report, Row, Supports, UnusablePlan, summary::Counts, wording::Share,
};

pub struct Remote;

impl Framing for Remote {
    fn lines(&self, entries: &[Entry], _: &[SourceFigures], method: &Method) -> Vec<FramedEndpoint> {
        lines::of_remotes(entries, method)
    }
}

impl Kind for Remote {
    const PROFILE: &Profile = &Profile {
        name: "remote",
        about: "MCP servers that catalogues list at a URL",
        title: "Remote servers",
        table_name: "results",
        methods: &[Method::V1, Method::V2],
        catalogues: Catalogue::ALL,
        supports: Supports {
            cohorts: true,
            conformance: true,
            inventory: true,
            entries_alone: true,
            ..Supports::FILES_ONLY
        },
        asks_mcp_endpoints: true,
        lists_tools: true,
        responding_states: &[State::Responded.as_str()],
        report: Report::Conversations,
        ranking: Ranking::Score,
        stored_types: &[],
    };

    type Fields = Endpoint;
    type Seen = Seen;

    fn conversation(job: Job<'_>) -> Result<impl Machine<Outcome = Scripted<Seen>> + Send, UnusablePlan> {
        Conversation::new(job)
    }

    fn grade(seen: &Seen, job: Job<'_>, window: Window) -> Endpoint {
        grade::grade(seen, job, window)
    }

    fn into_finding(seen: Seen) -> Option<Finding> {
        Some(seen.finding)
    }

    fn count(row: &Row<Endpoint>, counts: &mut Counts) {
        count::add(row, counts);
    }

    fn wording(occasion: Occasion<'_>) -> Wording {
        wording::wording(occasion)
    }

    fn headline(measured: &Measurements) -> String {
        let probe = &measured.probe;
        let Share { part, whole, percent } = Share::of(probe.in_state(State::Responded), probe.attempted);
        format!("{part} of {whole} attempted endpoints responded ({percent}).")
    }
}
