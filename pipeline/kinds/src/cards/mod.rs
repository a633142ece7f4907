//! The census of A2A agent cards: is the card served, and do its signatures verify?

mod check;
mod coverage;
mod form;
mod frame;
mod jws;
mod keys;
mod legacy;
mod observe;
mod proto;
mod row;
#[cfg(test)]
mod sdk_tests;
#[cfg(test)]
mod tests;

use census_catalogue::Catalogue;
use census_model::{
    KindData, Method,
    figures::{Measurements, Window},
    record::Wording,
    text::thousands,
};
use census_protocol::{Machine, Script, Scripted};
use frame::{AgentDetails, ListedAgent};
pub(crate) use observe::is_card;
use observe::{Seen, observe};
pub use row::{Card, CardReason, CardSource, KeySource, Reason, SigState, SignedForm, State, VerifyResult};

use crate::{
    Job, Kind, Occasion, Profile, Ranking, Report, Supports, Tone, UnusablePlan,
    row::Assessment,
    wording::{Share, Words},
};

const WORDS: Words = Words {
    title: "Census of A2A agent cards",
    what_this_is: "Whether each listed A2A agent serves its card, and whether the card's signatures verify under the \
                   keys that it points to.",
    sent: &[
        "GET /robots.txt",
        "GET of the listed card and of the two well-known ones",
        "GET of the keys that a card names",
    ],
    never_sent: &["a message or a task", "a credential"],
    not_evidence_of: &[
        "who signed a card: it names its own key, and an embedded key shows only that nothing changed since signing",
        "that an agent works, or does what its card says",
        "anything about MCP servers: these are agents of another protocol",
    ],
};

pub struct AgentCards;

impl Kind for AgentCards {
    const PROFILE: &Profile = &Profile {
        name: "agent-cards",
        about: "the cards of listed A2A agents, and their signatures",
        title: "Agent cards",
        table_name: "agent-cards",
        methods: &[Method::V1, Method::V2],
        catalogues: &[Catalogue::A2aRegistry],
        supports: Supports::FILES_ONLY,
        asks_mcp_endpoints: false,
        lists_tools: false,
        responding_states: &[State::CardServed.as_str()],
        report: Report::Findings(&[
            "complete",
            "card_source",
            "sig_state",
            "integrity_only",
            "verify_results",
            "key_source_kinds",
            "verifies_as",
            "verified_forms",
        ]),
        ranking: Ranking::State,
        stored_types: &[KindData::schema_of::<AgentDetails>, KindData::schema_of::<ListedAgent>],
    };

    type Fields = Assessment<State, Reason, Card>;
    type Seen = Seen;

    fn conversation(job: Job<'_>) -> Result<impl Machine<Outcome = Scripted<Seen>> + Send, UnusablePlan> {
        let listed = job.subject()?;
        Ok(Script::new(job.policy, move |context| observe(context, job, listed)))
    }

    fn grade(seen: &Seen, job: Job<'_>, window: Window) -> Self::Fields {
        seen.grade(job, window)
    }

    fn is_settled(seen: &Seen) -> bool {
        seen.is_settled()
    }

    fn tone(fields: &Self::Fields) -> Tone {
        fields.state.tone()
    }

    fn wording(occasion: Occasion<'_>) -> Wording {
        WORDS.for_record(occasion)
    }

    fn headline(measured: &Measurements) -> String {
        let probe = &measured.probe;
        let Share { part, whole, percent } = Share::of(probe.in_state(State::CardServed), probe.attempted);
        let cards_in = |state: SigState| thousands(measured.found("sig_state", state.as_str()));
        format!(
            "{part} of {whole} listed agents served a card ({percent}). Of the signed cards, {} verified, {} failed \
             and {} could not be checked.",
            cards_in(SigState::Verified),
            cards_in(SigState::Failed),
            cards_in(SigState::Uncheckable),
        )
    }
}
