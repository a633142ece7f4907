//! Reads a `WWW-Authenticate` header.

/// A parameter of the `Bearer` challenge in a `WWW-Authenticate` header, which may hold several challenges.
pub fn bearer_parameter(header: &str, wanted: &str) -> Option<String> {
    let mut rest = header;
    let mut is_in_bearer = false;
    loop {
        rest = rest.trim_start_matches([' ', '\t', ',']);
        let (name, after_name) = rest.split_at(rest.find([' ', '\t', ',', '=']).unwrap_or(rest.len()));
        match after_name.trim_start().strip_prefix('=') {
            Some(after_equals) => {
                let (value, after_value) = split_value(after_equals.trim_start());
                if is_in_bearer && name.eq_ignore_ascii_case(wanted) {
                    return Some(value);
                }
                rest = after_value;
            }
            None if name.is_empty() => return None,
            // A word with no value is the scheme of the next challenge.
            None => {
                is_in_bearer = name.eq_ignore_ascii_case("bearer");
                rest = after_name;
            }
        }
    }
}

/// The value at the start of `text`, quoted or not, and what follows it.
fn split_value(text: &str) -> (String, &str) {
    let Some(quoted) = text.strip_prefix('"') else {
        return match text.split_once(',') {
            Some((value, rest)) => (value.trim().to_owned(), rest),
            None => (text.to_owned(), ""),
        };
    };
    let mut value = String::new();
    let mut characters = quoted.chars();
    while let Some(character) = characters.next() {
        match character {
            '"' => break,
            '\\' => {
                if let Some(escaped) = characters.next() {
                    value.push(escaped);
                }
            }
            _ => value.push(character),
        }
    }
    (value, characters.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parameter_is_found_only_in_its_own_challenge() {
        let header = r#"Basic scope="no", bearer realm="a, \"scope=no\"", Scope = read, error="x""#;
        assert_eq!(bearer_parameter(header, "scope").as_deref(), Some("read"));
        for header in [r#"Bearer, Basic scope="no""#, "", "=", r#"Bearer realm=""#, "Negotiate YQ=="] {
            assert_eq!(bearer_parameter(header, "scope"), None, "{header}");
        }
    }
}
