//! Why an install or a start failed, read from its messages. Where that is in doubt, the package is not blamed.

use census_catalogue::packages::Declared;
use census_model::{
    evidence::{Install, Launch, Trial},
    text::one_line,
};

use super::{
    PackageReason,
    phrases::{self, Phrases, first_said, says},
};

const CAUSE_LINES: usize = 12;
/// A longer answer is a result, whatever words it holds.
const LONGEST_ERROR_ANSWER: usize = 4096;
/// What a shell exits with when the interpreter is missing.
const COMMAND_NOT_FOUND: i32 = 127;

pub(super) fn of_install(trial: &Trial) -> PackageReason {
    let text = unwrapped(trial.install.as_ref().map_or("", |install| &install.stderr));
    if let Some(cap) = first_said(&text, phrases::CAPS) {
        return cap;
    }
    if trial.refused_connections > 0 {
        return PackageReason::ForeignDependency;
    }
    first_said(&text, phrases::INSTALL_FAILURES).unwrap_or(PackageReason::InstallUnexplained)
}

/// Installers wrap their messages, and uv draws a line beside them.
fn unwrapped(text: &str) -> String {
    text.to_lowercase().split_whitespace().filter(|word| *word != "│").collect::<Vec<_>>().join(" ")
}

pub(super) fn misses_network(text: &str) -> bool {
    says(&text.to_lowercase(), phrases::NO_NETWORK)
}

/// Why a package that did not come to list its tools may not be broken. The first reason that holds counts.
pub(super) fn excuse(trial: &Trial, declared: &Declared) -> Option<PackageReason> {
    let install = trial.install.as_ref()?;
    let installed = install.installed.as_ref()?;
    let launch = trial.launch.as_ref()?;
    let text = messages(launch);
    if let Some(cap) = first_said(&text, phrases::CAPS) {
        return Some(cap);
    }

    let lines: Vec<_> = without_frames(&text).map(|line| line.replace('_', " ")).collect();
    // Code that cannot even be loaded would fail with any credential or argument, whatever was said before.
    let crash = lines.iter().rposition(|line| cannot_load(line));
    let loads = crash.is_none();
    let stated = stated_want(&lines[crash.map_or(0, |at| at + 1)..]);
    if stated == Some(PackageReason::CredentialMissed) {
        return stated;
    }
    if wants_other_runtime(install, launch, &lines) {
        return Some(PackageReason::OtherRuntime);
    }
    if loads && declared.requires_secret {
        return Some(PackageReason::CredentialDeclared);
    }
    if stated.is_some() {
        return stated;
    }
    if loads && declared.has_other_transport {
        return Some(PackageReason::OtherTransport);
    }
    if (loads && declared.requires_value) || declared.has_runtime_arguments {
        return Some(PackageReason::ArgumentsDeclared);
    }
    if installed.has_install_script || installed.dependencies.iter().any(|dependency| dependency.has_install_script) {
        return Some(PackageReason::InstallScript);
    }
    if trial.refused_connections > 0 {
        return Some(PackageReason::ForeignDependency);
    }
    if installed.lacks_optional_part {
        return Some(PackageReason::InstallUnexplained);
    }
    None
}

/// In lower case: its stray output, its standard error, and the JSON-RPC errors that it gave.
fn messages(launch: &Launch) -> String {
    let mut text = format!("{}\n{}", launch.noise.end, launch.stderr);
    for line in &launch.conversation {
        let answer = line.received.body.text();
        if answer.len() < LONGEST_ERROR_ANSWER && answer.contains("\"error\"") {
            text.push('\n');
            text.push_str(&answer);
        }
    }
    text.to_lowercase()
}

fn cannot_load(line: &str) -> bool {
    says(line, phrases::CANNOT_LOAD) && !says(line, phrases::LOADS_AFTER_ALL)
}

fn wants_other_runtime(install: &Install, launch: &Launch, lines: &[String]) -> bool {
    let lacks_program = |line: &str| line.contains("spawn") && line.contains("enoent");
    install.stderr.contains("EBADENGINE")
        || launch.exit_code == Some(COMMAND_NOT_FOUND)
        || lines.iter().any(|line| lacks_program(line) || says(line, phrases::OTHER_RUNTIME))
}

/// What these lines say that the package lacks.
fn stated_want(lines: &[String]) -> Option<PackageReason> {
    if demands(lines, phrases::CREDENTIALS) {
        Some(PackageReason::CredentialMissed)
    } else if lines.iter().any(|line| misses_network(line)) {
        Some(PackageReason::NetworkMissed)
    } else if lines.iter().any(|line| says(line, phrases::LISTENS_ON_A_PORT)) {
        Some(PackageReason::OtherTransport)
    } else if lines.iter().any(|line| line.contains("usage:")) || demands(lines, phrases::SETTINGS) {
        Some(PackageReason::ArgumentsMissed)
    } else {
        None
    }
}

/// A list of what is missing may start on the line after its heading.
fn demands(lines: &[String], things: Phrases) -> bool {
    let mut follows_a_heading = false;
    for line in lines {
        let is_demand = says(line, phrases::DEMANDS);
        if says(line, things) && (is_demand || follows_a_heading) {
            return true;
        }
        follows_a_heading = is_demand && line.ends_with(':');
    }
    false
}

/// Node's stack traces follow their message, and name files that could say anything.
fn without_frames(text: &str) -> impl Iterator<Item = &str> {
    let is_frame =
        |line: &str| line.starts_with("at ") || line.trim_start_matches(['-', ' ', '\'']).starts_with("/work/");
    text.lines().map(str::trim).filter(move |line| !line.is_empty() && !is_frame(line))
}

/// The end of what the last step wrote to standard error, or else to standard output.
pub(super) fn last_words(trial: &Trial) -> Option<String> {
    let text = match (&trial.launch, &trial.install) {
        (Some(launch), _) if launch.stderr.trim().is_empty() => &launch.noise.end,
        (Some(launch), _) => &launch.stderr,
        (None, Some(install)) if install.installed.is_none() => &install.stderr,
        (None, _) => return None,
    };
    let lines: Vec<_> = without_frames(text).collect();
    let last: Vec<_> =
        lines[lines.len().saturating_sub(CAUSE_LINES)..].iter().map(|line| one_line(line, 300)).collect();
    if last.is_empty() { None } else { Some(last.join("\n")) }
}

#[cfg(test)]
mod tests {
    use census_model::evidence::{Ecosystem, Install, Installed, Launch, Order};

    use super::*;

    #[test]
    fn a_want_is_told_from_a_crash() {
        let excused = |stderr: &str, declared: &Declared| {
            let launch = Launch {
                conversation: Vec::new(),
                load: None,
                noise: Default::default(),
                exit_code: Some(1),
                stderr: stderr.to_owned(),
                has_flooded: false,
            };
            let install = Some(Install { ms: 0, stderr: String::new(), installed: Some(Installed::default()) });
            let order = Order::latest(Ecosystem::Npm, "a");
            excuse(&Trial { order, install, refused_connections: 0, launch: Some(launch), cap: None }, declared)
                .map_or("none", PackageReason::as_str)
        };
        for (stderr, expected) in [
            ("Error: BRAVE_API_KEY environment variable is required", "credential_missed"),
            ("KeyError: 'SLACK_TOKEN'", "credential_missed"),
            ("KeyError: 'DATABASE_HOST'", "arguments_missed"),
            ("Please provide a database URL as a command-line argument", "arguments_missed"),
            ("Error: getaddrinfo EAI_AGAIN a.example", "network_missed"),
            ("INFO: Uvicorn running on http://127.0.0.1:8000", "other_transport"),
            ("Server started at port 3000", "other_transport"),
            ("Error: set GITHUB_TOKEN to use this server", "credential_missed"),
            ("Missing settings:\n - JIRA_API_TOKEN", "credential_missed"),
            ("ImportError ignored\nAPI_KEY is required", "credential_missed"),
            ("Error: spawn uvx ENOENT", "other_runtime"),
            ("ModuleNotFoundError: No module named 'tokenizers'", "none"),
            ("Error: Cannot find module 'x'\n- /work/app/no config.js\ncode: 'MODULE_NOT_FOUND'", "none"),
            ("SyntaxError: Unexpected token, missing )", "none"),
            ("TypeError: x is not a function", "none"),
        ] {
            assert_eq!(excused(stderr, &Declared::default()), expected, "{stderr}");
        }
        let with_secret = Declared { requires_secret: true, ..Declared::default() };
        assert_eq!(
            ["AttributeError: 'NoneType' object", "ImportError: no name"].map(|stderr| excused(stderr, &with_secret)),
            ["credential_declared", "none"]
        );
    }
}
