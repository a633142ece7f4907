//! The census of npm and PyPI packages. The sandbox only records; every verdict is made here, from that record.

mod causes;
mod frame;
pub mod load;
mod observe;
mod phrases;
mod readme;
mod row;
mod signals;
mod start;
mod steps;

use census_catalogue::{Catalogue, Service, packages::PackageDetails, providers::github, service};
use census_model::{
    KindData, Method,
    figures::{Measurements, Window},
    record::Wording,
    text::thousands,
};
use census_protocol::{Finding, Machine, Script, Scripted};
pub use frame::ListedPackage;
use observe::{Seen, observe};
pub use row::{Package, PackageReason, Reason, StartedWith, State, Step};
pub use start::Start;

use crate::{
    Job, Kind, Occasion, Profile, Ranking, Report, Served, ServiceOffer, Supports, UnusablePlan,
    row::Assessment,
    wording::{Share, Words},
};

const WORDS: Words = Words {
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

pub struct Packages;

pub type PackageRow = Assessment<State, Reason, Package>;

impl Kind for Packages {
    const PROFILE: &Profile = &Profile {
        name: "packages",
        about: "npm and PyPI packages, installed and started in a sandbox",
        title: "Packages",
        table_name: "packages",
        methods: &[Method::V1, Method::V2],
        catalogues: &[Catalogue::McpRegistry, Catalogue::Github],
        supports: Supports { packages: true, ..Supports::FILES_ONLY },
        asks_mcp_endpoints: false,
        lists_tools: true,
        responding_states: &[State::Runs.as_str()],
        report: Report::Findings(&[
            "ecosystem",
            "install",
            "start",
            "started_with",
            "handshake",
            "tools_list",
            "schemas",
            "load",
            "readme_accurate",
            "secret_in_argument",
            "wildcard_scope",
            "self_described_hostile",
        ]),
        ranking: Ranking::Life,
        stored_types: &[KindData::schema_of::<PackageDetails>, KindData::schema_of::<ListedPackage>],
    };

    type Fields = PackageRow;
    type Seen = Seen;

    fn conversation(job: Job<'_>) -> Result<impl Machine<Outcome = Scripted<Seen>> + Send, UnusablePlan> {
        let listed = job.subject()?;
        Ok(Script::new(job.policy, move |context| observe(context, job, listed)))
    }

    fn grade(seen: &Seen, job: Job<'_>, window: Window) -> Self::Fields {
        seen.grade(job, window)
    }

    fn into_finding(seen: Seen) -> Option<Finding> {
        seen.finding
    }

    /// A signal that could not be read is unknown, and not worth a second install.
    fn is_settled(_: &Seen) -> bool {
        true
    }

    fn services(offer: ServiceOffer) -> Vec<Service> {
        let mut services = Vec::new();
        // Advisories are about the dependencies that an install resolved.
        if offer.has_sandbox {
            services.push(service::OSV);
        }
        if offer.has_github_token {
            services.push(github::API);
        }
        services
    }

    fn served(fields: &Self::Fields) -> Option<&Served> {
        Some(&fields.details.served)
    }

    fn wording(occasion: Occasion<'_>) -> Wording {
        WORDS.for_record(occasion)
    }

    fn headline(measured: &Measurements) -> String {
        const JUDGED: [State; 5] =
            [State::Runs, State::InstallFailed, State::StartFailed, State::HandshakeFailed, State::ToolsFailed];
        let probe = &measured.probe;
        if probe.in_state(State::NotRun) == probe.attempted {
            return format!("{} npm and PyPI packages are listed. None was run.", thousands(probe.attempted));
        }
        let judged = JUDGED.into_iter().map(|state| probe.in_state(state)).fold(0, u64::saturating_add);
        let others = thousands(probe.attempted.saturating_sub(judged));
        let Share { part, whole, percent } = Share::of(probe.in_state(State::Runs), judged);
        format!("{part} of {whole} packages that could be judged ran ({percent}), and {others} could not be judged.")
    }
}
