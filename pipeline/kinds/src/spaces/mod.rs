//! The census of Hugging Face Spaces. A request wakes a Space at its owner's cost, so the Hub is asked first.

mod frame;
mod observe;
mod row;

use census_catalogue::{Catalogue, Service, providers::spaces::APPS};
use census_model::{
    KindData, Method,
    figures::{Measurements, Window},
    record::Wording,
    row::Reason,
    text::thousands,
};
use census_protocol::{Finding, Machine, Script, Scripted};
use frame::{ListedSpace, SpaceDetails};
use observe::{Seen, observe};
pub use row::{Space, StageSource, State, Tier};

use crate::{
    Job, Kind, Occasion, Profile, Ranking, Report, Served, ServiceOffer, Supports, Tone, UnusablePlan,
    row::Assessment,
    wording::{CONVERSATION, Share, Words},
};

const WORDS: Words = Words {
    title: "Census of MCP Spaces",
    what_this_is: "The stage that the Hub gives for each Space with the tag mcp-server, and what the running Gradio \
                   Spaces among them answered when asked, without credentials, to list their tools.",
    sent: &["GET of each running Space's entry on the Hub", "GET /robots.txt", CONVERSATION],
    never_sent: &["any request to a Space that the Hub had not just shown running", "tools/call", "a credential"],
    not_evidence_of: &[
        "that a sleeping or paused Space would not work once it is woken",
        "that a Space which is not built with Gradio serves no MCP",
        "that a server is safe, correct or maintained",
    ],
};

pub struct Spaces;

impl Kind for Spaces {
    const PROFILE: &Profile = &Profile {
        name: "spaces",
        about: "Hugging Face Spaces with the tag mcp-server",
        title: "Spaces",
        table_name: "spaces",
        methods: &[Method::V1, Method::V2],
        catalogues: &[Catalogue::HfSpaces],
        supports: Supports { files: false, ..Supports::FILES_ONLY },
        asks_mcp_endpoints: false,
        lists_tools: true,
        responding_states: &[State::Responded.as_str()],
        report: Report::Findings(&["complete", "stage_source", "contacted"]),
        ranking: Ranking::State,
        stored_types: &[KindData::schema_of::<SpaceDetails>, KindData::schema_of::<ListedSpace>],
    };

    type Fields = Assessment<State, Reason, Space>;
    type Seen = Seen;

    fn conversation(job: Job<'_>) -> Result<impl Machine<Outcome = Scripted<Seen>> + Send, UnusablePlan> {
        let listed = job.subject()?;
        Ok(Script::new(job.policy, move |context| observe(context, job, listed)))
    }

    fn grade(seen: &Seen, job: Job<'_>, window: Window) -> Self::Fields {
        // A 401 is the Hub's whole answer: it does not tell strangers of private or removed Spaces.
        let is_unread = seen.state == State::StageUnreadable && seen.reason != Some(Reason::Unauthorized);
        let served = Served::of_any(seen.finding.as_ref(), job.method());
        Assessment {
            state: seen.state,
            reason: seen.reason,
            complete: !is_unread && seen.state != State::RobotsDisallowed,
            started: window.started,
            finished: window.finished,
            details: Space { served, ..seen.row.clone() },
        }
    }

    fn into_finding(seen: Seen) -> Option<Finding> {
        seen.finding
    }

    fn services(_: ServiceOffer) -> Vec<Service> {
        vec![APPS]
    }

    fn served(fields: &Self::Fields) -> Option<&Served> {
        Some(&fields.details.served)
    }

    fn tone(fields: &Self::Fields) -> Tone {
        fields.state.tone()
    }

    fn wording(occasion: Occasion<'_>) -> Wording {
        WORDS.for_record(occasion)
    }

    fn headline(measured: &Measurements) -> String {
        let probe = &measured.probe;
        let all = thousands(probe.planned);
        let asked = measured.found("contacted", "true");
        let Share { part, whole, percent } = Share::of(probe.in_state(State::Responded), asked);
        let mut headline = format!(
            "Of {all} Spaces, {whole} were running Gradio and were asked, and {part} of those responded ({percent})."
        );
        let unread = probe.planned.saturating_sub(probe.attempted);
        if unread > 0 {
            headline += &format!(" {} that may be running were not read.", thousands(unread));
        }
        headline
    }
}
