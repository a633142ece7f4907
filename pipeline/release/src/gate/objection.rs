//! Why a census is not signed. Each message gives the cause, and then the way out.

use std::path::PathBuf;

use census_catalogue::registry;
use census_kinds::AnyKind;
use census_model::{
    Timestamp,
    figures::Anomaly,
    text::{counted, one_line, thousands},
};

#[derive(Debug, thiserror::Error)]
pub enum Objection {
    #[error(
        "{} was read only in part; go on with `mcp-census frame`, or with `run` while there is no plan, or pass \
         --allow-partial",
        .0.join(", and ").replace(registry::NAME, "the registry")
    )]
    PartialFrame(Vec<String>),
    #[error(
        "the plan is cut by signals, and {} of its {} are unknown; ask for those again with `mcp-census plan`, or pass \
         --allow-partial",
        thousands(*unknown),
        counted(*lookups, "look-up")
    )]
    UnknownLookups { unknown: u64, lookups: u64 },
    #[error(
        "the probe was cut short with {} left; go on with `run` or `probe`, or pass --allow-partial",
        counted(*left, "endpoint")
    )]
    CutShort { left: u64 },
    #[error(
        "the journal is ahead of the sealed probe, so a release would leave out work that is done; finish it with `run` or `probe`"
    )]
    JournalAhead,
    #[error(
        "hosts that stopped the probe hold {} of its {}, which is over 1%; go on later with `run` or `probe`, or pass \
         --allow-partial",
        thousands(*left),
        counted(*planned, "endpoint")
    )]
    StoppedByHosts { left: u64, planned: u64 },
    #[error(
        "{} has lost {} of the {} that it had in the previous release; frame it again, or if that is right pass \
         --allow-partial, and the record will say so",
        subject_of(.0),
        thousands(.0.endpoints),
        counted(.0.of, "row")
    )]
    SourceShrank(Anomaly),
    #[error(
        "{} of {} responded, against {}; check the network and probe in a new folder, or if that is right pass \
         --allow-partial, and the record will say so",
        thousands(.0.endpoints),
        counted(.0.of, "endpoint"),
        subject_of(.0)
    )]
    RespondersHalved(Anomaly),

    #[error(
        "{} is a client's config, and a release would tell everyone which servers it uses; to publish that on purpose, \
         pass --publish-private",
        one_line(file, 100)
    )]
    ClientConfig { file: String },
    #[error(
        "in {}, part {segment} of the path of a URL at {} looks like a token, and a release would publish it; take \
         the URL out, or if it is no secret pass --publish-private",
        one_line(file, 100),
        one_line(host, 100)
    )]
    TokenInPath { file: String, host: String, segment: usize },
    #[error(
        "part {segment} of the path of the service at {} looks like a token, and a release would publish it; give the \
         token in the service's environment variable, or if it is no secret pass --publish-private",
        one_line(host, 100)
    )]
    TokenInService { host: String, segment: usize },
    #[error(
        "{} gives arguments to {}, and a release would publish them; take them out, or if they are no secret pass \
         --publish-private",
        one_line(file, 100),
        one_line(package, 100)
    )]
    PackageArguments { file: String, package: String },

    #[error("--previous {} does not verify ({problem}); restore it, or name another release", release.display())]
    PreviousUnverified { release: PathBuf, problem: String },
    #[error("--previous is a census of the kind {previous}, and this is one of {new}; name a release of the same kind")]
    OtherKind { previous: AnyKind, new: AnyKind },
    #[error("--previous is signed by {}, and a series has one signer; name a release of your own", one_line(.0, 150))]
    OtherSigner(String),
    #[error("--previous holds this very probe; a new census needs a new run folder")]
    SameProbe,
    #[error("--previous is not older than this probe; name the release before it")]
    NotOlder,
    #[error(
        "the probe did not honour {} of the previous release; run `probe` again with --previous, or with an \
         --exclusions file that lifts them on purpose",
        counted(*.0, "opt-out")
    )]
    ForgottenOptOuts(u64),
    #[error(
        "the time of signing, {}, is before the end of the probe, {}; set the clock, or SOURCE_DATE_EPOCH, right",
        signed_at.to_the_second(),
        probe_end.to_the_second()
    )]
    ClockBehind { signed_at: Timestamp, probe_end: Timestamp },
}

fn subject_of(anomaly: &Anomaly) -> String {
    one_line(anomaly.subject.as_deref().unwrap_or_default(), 100)
}
