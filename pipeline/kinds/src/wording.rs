//! What each kind of census says about itself.

use census_model::{
    Kind,
    figures::Measurements,
    record::Wording,
    row::State,
    text::{percent, thousands},
};

use crate::remote;

const CONVERSATION: &str = "POST server/discover, initialize, notifications/initialized and tools/list, GET of an \
                            event stream, and DELETE of a session, as in the remote census";

struct Own {
    title: &'static str,
    what_this_is: &'static str,
    sent: &'static [&'static str],
    never_sent: &'static [&'static str],
    not_evidence_of: &'static [&'static str],
}

const SPACES: Own = Own {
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

const AGENT_CARDS: Own = Own {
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

const PARITY: Own = Own {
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

const PACKAGES: Own = Own {
    title: "Census of MCP packages",
    what_this_is: "Whether listed npm and PyPI packages install, start and list their tools in a sandbox with no \
                   credential and no network, and what public sources say of them. A row that is NOT_RUN has only the last.",
    sent: &[
        "the installer's requests, to the index alone",
        "over standard input: server/discover, initialize, notifications/initialized and tools/list",
        "ten calls of one tool that is marked read-only and needs no argument, or else ten more lists",
        "a question to OSV about direct dependencies, and one to GitHub about the repository",
    ],
    never_sent: &["a credential, or anything else of the publisher's, to a package", "a call of any other tool"],
    not_evidence_of: &[
        "that a package is safe: one that runs may still be malicious, and can tell that it is being watched",
        "that a package which needs a credential, an argument, a network or a script is broken",
        "that the same version runs on another day, since its dependencies resolve anew",
    ],
};

/// The prose of a record, before the publisher's own details are added.
pub fn wording(kind: Kind, date: &str, is_lab_data: bool) -> Wording {
    let usual = remote::wording(date, is_lab_data);
    let own = match kind {
        Kind::Remote => return usual,
        Kind::Spaces => SPACES,
        Kind::AgentCards => AGENT_CARDS,
        Kind::Parity => PARITY,
        Kind::Packages => PACKAGES,
    };
    let (mark, notice) = if is_lab_data { ("Lab data: ", "LAB DATA, from made-up servers. ") } else { ("", "") };
    let owned = |lines: &[&str]| lines.iter().map(ToString::to_string).collect();
    let shared = ["anything about what was not listed, planned or attempted", "an endorsement or a ranking"];
    Wording {
        title: format!("{mark}{}, {date}", own.title),
        what_this_is: format!("{notice}{}", own.what_this_is),
        sent: owned(own.sent),
        never_sent: owned(own.never_sent),
        not_evidence_of: owned(&[own.not_evidence_of, &shared].concat()),
        ..usual
    }
}

/// A census in one sentence, with every denominator.
pub fn headline(kind: Kind, measured: &Measurements) -> String {
    let (probe, found) = (&measured.probe, |field, value| measured.found(field, value));
    let of = |part, whole| (thousands(part), thousands(whole), percent(part, whole));
    match kind {
        Kind::Remote => {
            let (part, whole, share) = of(probe.in_state(State::Responded), probe.attempted);
            format!("{part} of {whole} attempted endpoints responded ({share}).")
        }
        Kind::Spaces => {
            let (part, whole, share) = of(probe.in_state(State::Responded), found("contacted", "true"));
            let all = thousands(probe.planned);
            let unread = Some(probe.planned.saturating_sub(probe.attempted)).filter(|unread| *unread > 0);
            let unread =
                unread.map(|it| format!(" {} that may be running were not read.", thousands(it))).unwrap_or_default();
            format!(
                "Of {all} Spaces, {whole} were running Gradio and were asked, and {part} of those responded \
                 ({share}).{unread}"
            )
        }
        Kind::AgentCards => {
            let (part, whole, share) = of(probe.in_state(State::CardServed), probe.attempted);
            let [verified, failed, unknown] =
                ["VERIFIED", "FAILED", "UNCHECKABLE"].map(|it| thousands(found("sig_state", it)));
            format!(
                "{part} of {whole} listed agents served a card ({share}). Of the signed cards, {verified} verified, \
                 {failed} failed and {unknown} could not be checked."
            )
        }
        Kind::Packages if probe.in_state(State::NotRun) == probe.attempted => {
            format!("{} npm and PyPI packages are listed. None was run.", thousands(probe.attempted))
        }
        Kind::Packages => {
            let failures = [State::InstallFailed, State::StartFailed, State::HandshakeFailed, State::ToolsFailed];
            let judged =
                failures.iter().fold(probe.in_state(State::Runs), |n, it| n.saturating_add(probe.in_state(*it)));
            let (part, whole, share) = of(probe.in_state(State::Runs), judged);
            let others = thousands(probe.attempted.saturating_sub(judged));
            format!("{part} of {whole} packages that could be judged ran ({share}), and {others} could not be judged.")
        }
        Kind::Parity => {
            let population = probe.attempted.saturating_sub(probe.in_state(State::NotInPopulation));
            let (part, whole, share) = of(probe.in_state(State::Inconsistent), population);
            format!("{part} of {whole} compared services say two different things about themselves ({share}).")
        }
    }
}
