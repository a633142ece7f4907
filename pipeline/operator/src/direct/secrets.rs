//! Masks the user's secrets in what a server says. Some repeat their caller's key, in a description or an error.

use std::cmp::Reverse;

use census_model::{json::quoted, mask::spelling::hide_in};

use super::{Command, Remote, Target};

/// Shorter values are more often settings than secrets, and masking one could alter a schema.
const MIN_SECRET_BYTES: usize = 16;
/// In the name of an environment variable.
const SECRET_NAME_PARTS: [&str; 4] = ["KEY", "TOKEN", "SECRET", "PASSWORD"];

impl Target {
    pub(super) fn hide(&self, text: &str) -> String {
        let mut secrets = match self {
            Self::Remote(remote) => secrets_of_remote(remote),
            Self::Command(command) => secrets_of_command(command),
        };
        secrets.retain(|secret| secret.len() >= MIN_SECRET_BYTES);
        // One may be a part of another.
        secrets.sort_by_key(|secret| Reverse(secret.len()));
        let mut text = text.to_owned();
        for secret in secrets {
            hide_in(&mut text, quoted(&secret).trim_matches('"'), "MASKED");
            hide_in(&mut text, &secret, "MASKED");
        }
        text
    }
}

fn secrets_of_remote(remote: &Remote) -> Vec<String> {
    let mut secrets: Vec<_> = remote.url.query_pairs().map(|(_, decoded)| decoded.into_owned()).collect();
    secrets.extend(remote.url.query().unwrap_or_default().split(['&', '=']).map(String::from));
    // A token may end in `=`, and a cookie is made of several values, so each header is split both ways.
    for separators in [&[' '][..], &[' ', '=', ';', ',']] {
        for value in remote.headers.values() {
            secrets.extend(value.split(separators).map(String::from));
        }
    }
    secrets.extend_from_slice(&remote.filled.values);
    secrets
}

fn secrets_of_command(command: &Command) -> Vec<String> {
    let mut secrets: Vec<_> = command.environment.values().cloned().collect();
    // It has our whole environment, and may print any of it as it fails.
    for (name, value) in std::env::vars_os() {
        let name = name.to_string_lossy().to_uppercase();
        if SECRET_NAME_PARTS.iter().any(|part| name.contains(part))
            && let Ok(value) = value.into_string()
        {
            secrets.push(value);
        }
    }
    secrets.extend_from_slice(&command.filled.values);
    secrets
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_masked_inside_a_cookie_and_in_each_json_spelling() {
        let headers = [("Cookie".to_owned(), "a=0123456789/abcdef; b=1".to_owned())];
        let target = Target::Remote(Remote::new("https://a.example/mcp", headers).unwrap());
        assert_eq!(target.hide(r"0123456789/abcdef, 0123456789\/abcdef"), "MASKED, MASKED");
        assert_eq!(target.hide("?a=0123456789%2Fabcdef"), "?a=MASKED");
    }
}
