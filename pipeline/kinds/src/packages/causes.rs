//! Why an install or a start failed, read from its messages. Doubt goes to the package.

use census_model::{evidence::Trial, row::Reason, sibling::Declared, text::one_line};

const CAUSE_LINES: usize = 12;

/// `phrases` are divided by `|`, and `text` is in lower case.
fn says(text: &str, phrases: &str) -> bool {
    phrases.split('|').any(|phrase| text.contains(phrase))
}

/// Installers wrap their messages.
fn flattened(text: &str) -> String {
    text.to_lowercase().split_whitespace().filter(|word| *word != "│").collect::<Vec<_>>().join(" ")
}

fn hit_cap(text: &str) -> Option<Reason> {
    let caps = [
        ("enospc|no space left on device", Reason::DiskCap),
        ("out of memory|memoryerror|cannot allocate memory|allocation failed", Reason::MemoryCap),
    ];
    caps.into_iter().find(|(phrases, _)| says(text, phrases)).map(|(_, reason)| reason)
}

pub(super) fn of_install(trial: &Trial) -> Reason {
    let text = flattened(trial.install.as_ref().map_or("", |install| &install.stderr));
    let known = [
        (
            "git dep|git executable|git operation|git ls-remote|ls-remote|url dependenc|eallowgit",
            Reason::ForeignDependency,
        ),
        ("no usable wheels|building from source is disabled|--no-build|source distributions", Reason::SourceBuild),
        (
            "ebadplatform|does not satisfy python|requires python|no wheels with a matching|has no wheels",
            Reason::OtherRuntime,
        ),
        ("could not be queried|(401 |(403 |code e401|code e403", Reason::InstallUnexplained),
        (
            "code e404|code etarget|code enoversions|not found in the package registry|there is no version of|there \
             are no versions of",
            Reason::NotOnIndex,
        ),
        ("code eresolve|no solution found|code eunsupportedprotocol", Reason::Unresolvable),
    ];
    let is_foreign = (trial.refused_connections > 0).then_some(Reason::ForeignDependency);
    let stated = known.into_iter().find(|(phrases, _)| says(&text, phrases)).map(|(_, reason)| reason);
    hit_cap(&text).or(is_foreign).or(stated).unwrap_or(Reason::InstallUnexplained)
}

pub(super) fn misses_network(text: &str) -> bool {
    const PHRASES: &str = "enotfound|eai_again|eai again|enetunreach|econnrefused|getaddrinfo|fetch failed|name resolution|\
        network is unreachable|connection refused|connecterror|connectionerror|name or service not known";
    says(&text.to_lowercase(), PHRASES)
}

fn cannot_load(line: &str) -> bool {
    says(line, "importerror|modulenotfounderror|attributeerror|cannot find module|cannot find package|syntaxerror")
        && !says(line, "nonetype|warn")
}

/// The want that these lines state. A list of what is missing may start on the line after its heading.
fn stated_want(lines: &[String]) -> Option<Reason> {
    const DEMANDS: &str =
        "required|missing|set |must |need|please |provide|not set|not configured|not defined|not found|keyerror|no ";
    let misses = |things: &str| {
        let before = [""].into_iter().chain(lines.iter().map(String::as_str));
        lines.iter().zip(before).any(|(line, before)| {
            says(line, things) && (says(line, DEMANDS) || (before.ends_with(':') && says(before, DEMANDS)))
        })
    };
    let any = |phrases| lines.iter().any(|line| says(line, phrases));
    let wants = [
        (misses("api key|apikey|api-key|token|credential|secret|password|log in|login"), Reason::CredentialMissed),
        (lines.iter().any(|line| misses_network(line)), Reason::NetworkMissed),
        (
            any("listening on|listening at|uvicorn running|running on http|running at http|on port |at port "),
            Reason::OtherTransport,
        ),
        (
            any("usage:") || misses("argument|option|environment|variable|config|setting|keyerror|field required"),
            Reason::ArgumentsMissed,
        ),
    ];
    wants.into_iter().find(|(holds, _)| *holds).map(|(_, reason)| reason)
}

/// Why a package that did not come to list its tools may not be broken.
pub(super) fn excuse(trial: &Trial, declared: &Declared) -> Option<Reason> {
    let (install, launch) = trial.install.as_ref().zip(trial.launch.as_ref())?;
    let installed = install.installed.as_ref()?;
    let answers = launch
        .conversation
        .iter()
        .map(|line| line.received.body.text())
        .filter(|it| it.len() < 4096 && it.contains("\"error\""));
    let text =
        answers.fold(format!("{}\n{}", launch.noise.end, launch.stderr), |all, next| all + "\n" + &next).to_lowercase();
    let lines: Vec<_> = without_frames(&text).map(|line| line.replace('_', " ")).collect();
    // Code that cannot even be loaded would fail with any credential or argument, whatever was said before.
    let crash = lines.iter().rposition(|line| cannot_load(line));
    let stated = stated_want(&lines[crash.map_or(0, |at| at + 1)..]);
    let loads = crash.is_none();
    let lacks_program = |line: &String| line.contains("spawn") && line.contains("enoent");
    let wants_runtime = install.stderr.contains("EBADENGINE")
        || launch.exit_code == Some(127)
        || lines
            .iter()
            .any(|line| lacks_program(line) || says(line, "unknown builtin module|cannot open shared object"));
    let has_script = installed.has_install_script || installed.dependencies.iter().any(|it| it.has_install_script);
    let is = |holds: bool, reason| holds.then_some(reason);
    hit_cap(&text)
        .or(stated.filter(|want| *want == Reason::CredentialMissed))
        .or(is(wants_runtime, Reason::OtherRuntime))
        .or(is(loads && declared.requires_secret, Reason::CredentialDeclared))
        .or(stated)
        .or(is(loads && declared.has_other_transport, Reason::OtherTransport))
        .or(is((loads && declared.requires_value) || declared.has_runtime_arguments, Reason::ArgumentsDeclared))
        .or(is(has_script, Reason::InstallScript))
        .or(is(trial.refused_connections > 0, Reason::ForeignDependency))
        .or(is(installed.lacks_optional_part, Reason::InstallUnexplained))
}

/// Node's stack traces follow their message, and name files that could say anything.
fn without_frames(text: &str) -> impl Iterator<Item = &str> {
    let is_frame =
        |line: &str| line.starts_with("at ") || line.trim_start_matches(['-', ' ', '\'']).starts_with("/work/");
    text.lines().map(str::trim).filter(move |line| !line.is_empty() && !is_frame(line))
}

/// The end of what the last step wrote to standard error, or else to standard output.
pub(super) fn last_words(trial: &Trial) -> Option<String> {
    let install = trial.install.as_ref().filter(|install| install.installed.is_none()).map(|install| &install.stderr);
    let launch = trial.launch.as_ref().map(|it| if it.stderr.trim().is_empty() { &it.noise.end } else { &it.stderr });
    let lines: Vec<_> = without_frames(launch.or(install)?).collect();
    let last = lines[lines.len().saturating_sub(CAUSE_LINES)..].iter().map(|line| one_line(line, 300));
    last.reduce(|all, line| all + "\n" + &line)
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
            let order = Order { ecosystem: Ecosystem::Npm, name: String::new(), version: None, arguments: Vec::new() };
            excuse(&Trial { order, install, refused_connections: 0, launch: Some(launch), cap: None }, declared)
                .map_or("none", Reason::as_str)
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
            ["AttributeError: 'NoneType' object", "ImportError: no name"].map(|it| excused(it, &with_secret)),
            ["credential_declared", "none"]
        );
    }
}
