//! Why an install or a start failed, read from its messages. Doubt goes to the package.

use census_model::{
    evidence::{Install, Installed, Launch, Trial},
    row::Reason,
    sibling::Declared,
    text::one_line,
};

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
            "code e404|code etarget|code enoversions|not found in the package registry|there is no version of|there are no versions of",
            Reason::NotOnIndex,
        ),
        ("code eresolve|no solution found|code eunsupportedprotocol", Reason::Unresolvable),
    ];
    let is_foreign = (trial.refused_connections > 0).then_some(Reason::ForeignDependency);
    let stated = known.into_iter().find(|(phrases, _)| says(&text, phrases)).map(|(_, reason)| reason);
    hit_cap(&text).or(is_foreign).or(stated).unwrap_or(Reason::InstallUnexplained)
}

pub(super) fn misses_network(text: &str) -> bool {
    const PHRASES: &str = "enotfound|eai_again|enetunreach|econnrefused|getaddrinfo|fetch failed|name resolution|\
        network is unreachable|connection refused|connecterror|connectionerror|name or service not known";
    says(&text.to_lowercase(), PHRASES)
}

/// Why a package that did not come to list its tools may not be broken.
pub(super) fn excuse(install: &Install, installed: &Installed, launch: &Launch, declared: &Declared) -> Option<Reason> {
    let answers = launch
        .conversation
        .iter()
        .map(|line| line.received.body.text())
        .filter(|it| it.len() < 4096 && it.contains("\"error\""));
    let text = answers.fold(format!("{}\n{}", launch.stderr, launch.noise.start), |all, next| all + "\n" + &next);
    let text = text.to_lowercase().replace('_', " ").replace("eai again", "eai_again");
    let misses = |things: &str| {
        const DEMANDS: &str =
            "required|missing|not set|must |please |provide|not configured|not defined|not found|keyerror|no ";
        text.lines().any(|line| says(line, things) && says(line, DEMANDS))
    };
    let has_script = installed.has_install_script || installed.dependencies.iter().any(|it| it.has_install_script);
    let cannot_load = says(
        &text,
        "importerror|modulenotfounderror|attributeerror|cannot find module|cannot find package|syntaxerror",
    );
    let wants_runtime =
        install.stderr.contains("EBADENGINE") || (launch.exit_code == Some(127) && says(&text, "env: "));
    let excuses = [
        (wants_runtime, Reason::OtherRuntime),
        (has_script && cannot_load, Reason::InstallScript),
        // Code that cannot even be loaded would fail with any credential or argument.
        (
            !cannot_load && misses("api key|apikey|api-key|token|credential|secret|password|log in|login"),
            Reason::CredentialMissed,
        ),
        (!cannot_load && misses_network(&text), Reason::NetworkMissed),
        (!cannot_load && declared.requires_secret, Reason::CredentialDeclared),
        (
            !cannot_load
                && (declared.has_other_transport || says(&text, "listening on|uvicorn running|running on http")),
            Reason::OtherTransport,
        ),
        (
            !cannot_load
                && (says(&text, "usage:")
                    || misses("argument|option|environment|variable|config|keyerror|field required")),
            Reason::ArgumentsMissed,
        ),
        (!cannot_load && declared.requires_value, Reason::ArgumentsDeclared),
        (has_script, Reason::InstallScript),
    ];
    hit_cap(&text).or(excuses.into_iter().find(|(holds, _)| *holds).map(|(_, reason)| reason))
}

/// The end of what the last step wrote, without the frames of Node's stack traces, which follow their message.
pub(super) fn last_words(trial: &Trial) -> Option<String> {
    let install = trial.install.as_ref().filter(|install| install.installed.is_none()).map(|install| &install.stderr);
    let lines = trial.launch.as_ref().map(|launch| &launch.stderr).or(install)?.lines().map(str::trim);
    let lines: Vec<_> = lines.filter(|line| !line.is_empty() && !line.starts_with("at ")).collect();
    let last = lines[lines.len().saturating_sub(CAUSE_LINES)..].iter().map(|line| one_line(line, 300));
    last.reduce(|all, line| all + "\n" + &line)
}

#[cfg(test)]
mod tests {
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
            let install = Install { ms: 0, stderr: String::new(), installed: None };
            excuse(&install, &Installed::default(), &launch, declared).map_or("none", Reason::as_str)
        };
        for (stderr, expected) in [
            ("Error: BRAVE_API_KEY environment variable is required", "credential_missed"),
            ("KeyError: 'SLACK_TOKEN'", "credential_missed"),
            ("KeyError: 'DATABASE_HOST'", "arguments_missed"),
            ("Please provide a database URL as a command-line argument", "arguments_missed"),
            ("Error: getaddrinfo EAI_AGAIN a.example", "network_missed"),
            ("INFO: Uvicorn running on http://127.0.0.1:8000", "other_transport"),
            ("SyntaxError: Unexpected token, missing )", "none"),
            ("TypeError: x is not a function", "none"),
        ] {
            assert_eq!(excused(stderr, &Declared::default()), expected, "{stderr}");
        }
        let with_secret = Declared { requires_secret: true, ..Declared::default() };
        assert_eq!(["", "ImportError: no name"].map(|it| excused(it, &with_secret)), ["credential_declared", "none"]);
    }
}
