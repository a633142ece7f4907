//! What a row of a package or a Space says, in sentences.

use census_kinds::{
    AnyRow,
    packages::{Package, Packages, Step},
    spaces::{Space, Spaces},
};
use census_model::text::{counted, one_line};

const MAX_SENTENCE_CHARS: usize = 600;

pub(super) fn of(row: &AnyRow) -> Vec<String> {
    let mut sentences = Vec::new();
    if let Some(package) = row.fields::<Packages>().map(|fields| &fields.details) {
        sentences.extend(how_it_ran(package));
        sentences.extend(warnings(package));
        sentences.extend(upkeep(package));
    }
    if let Some(space) = row.fields::<Spaces>().map(|fields| &fields.details) {
        sentences.extend(of_space(space));
    }
    sentences.iter().map(|sentence| one_line(sentence, MAX_SENTENCE_CHARS)).collect()
}

fn seconds(milliseconds: u32) -> String {
    format!("{:.2} seconds", f64::from(milliseconds) / 1000.0)
}

fn how_it_ran(package: &Package) -> Vec<String> {
    let mut sentences = Vec::new();
    if let (Step::Passed, Some(version), Some(took)) = (package.install, &package.version, package.install_ms) {
        let dependencies = counted(package.resolved.len() as u64, "other package");
        sentences.push(format!("Version {version} installed in {}, with {dependencies}.", seconds(took)));
    }
    if let (Step::Passed, Some(took)) = (package.handshake, package.start_ms) {
        sentences.push(format!("It started in a sandbox with no network, and spoke MCP after {}.", seconds(took)));
    }
    match package.load {
        Step::Passed => sentences.push("It answered five requests in turn, and five at once.".to_owned()),
        Step::Failed => sentences.push("It did not answer all of five requests in turn and five at once.".to_owned()),
        Step::NotJudged | Step::NotReached => {}
    }
    if let Some(cause) = package.cause.as_deref().filter(|cause| !cause.trim().is_empty()) {
        let words: Vec<_> = cause.split_whitespace().collect();
        sentences.push(format!("The last that it wrote was: “{}”", words.join(" ")));
    }
    sentences
}

fn warnings(package: &Package) -> Vec<String> {
    let mut sentences = Vec::new();
    for (count, before, unit, after) in [
        (package.stdout_noise, "It wrote", "line", "that clients cannot read on its standard output"),
        (package.invalid_schemas, "It has", "tool", "with a schema that is not valid"),
        (package.hollow_schemas, "It has", "tool", "whose input schema says nothing"),
        (package.critical_advisories, "Its direct dependencies have", "security report", "rated critical"),
    ] {
        if let Some(count @ 1..) = count {
            sentences.push(format!("{before} {} {after}.", counted(count.into(), unit)));
        }
    }
    if !package.readme_unserved.is_empty() {
        sentences
            .push(format!("Its README lists tools that it does not serve: {}.", package.readme_unserved.join(", ")));
    }
    for (holds, sentence) in [
        (
            package.secret_in_argument,
            "Its listing asks for a secret as an argument, which other users of a machine can see.",
        ),
        (package.wildcard_scope, "Its listing sets a scope to a wildcard."),
        (package.self_described_hostile, "It describes itself as malicious, or as vulnerable on purpose."),
    ] {
        if holds == Some(true) {
            sentences.push(sentence.to_owned());
        }
    }
    sentences
}

fn upkeep(package: &Package) -> Vec<String> {
    let mut sentences = Vec::new();
    if let Some(downloads) = package.weekly_downloads {
        sentences.push(format!("It had {} in a week.", counted(downloads, "download")));
    }
    if let Some(stars) = package.stars {
        sentences.push(format!("Its repository has {}.", counted(stars, "star")));
    }
    if package.archived == Some(true) {
        sentences.push("Its repository is archived.".to_owned());
    }
    if let Some(commit) = package.last_commit {
        sentences.push(format!("Its last commit was on {}.", commit.date()));
    }
    if let (Some(seen @ 1..), Some(answered)) = (package.issues_seen, package.issues_answered) {
        sentences.push(format!("Of {}, {answered} got an answer.", counted(seen.into(), "recent issue")));
    }
    sentences
}

fn of_space(space: &Space) -> Vec<String> {
    let mut sentences = Vec::new();
    if let Some(sdk) = &space.sdk {
        sentences.push(format!("It is built with {sdk}."));
    }
    if let Some(likes) = space.likes_frame {
        sentences.push(format!("It has {} on the Hub.", counted(likes, "like")));
    }
    if !space.contacted {
        sentences.push("Nothing was asked of the Space itself, so the census did not wake it.".to_owned());
    }
    if let (Some(url), Some(status)) = (&space.mcp_endpoint, space.http_status) {
        sentences.push(format!("It was asked at {url}, and answered with HTTP {status}."));
    }
    if let Some(version) = &space.served.protocol_version {
        sentences.push(format!("It speaks revision {version} of MCP."));
    }
    sentences
}
