//! Tells a token from a name, in one segment of a URL's path. Some services take such a segment as the credential.

/// A name is made of words. A token is long, and either jumps between digits and letters or cannot be pronounced.
pub fn looks_like_token(segment: &str) -> bool {
    let runs = || segment.split(|character: char| !character.is_ascii_alphanumeric());
    let longest_run = runs().map(str::len).max().unwrap_or(0);
    let is_jumbled_throughout = segment.len() >= 20 && longest_run >= 10 && jumps(segment) * 4 >= segment.len();
    is_jumbled_throughout || has_uuid(segment) || runs().any(is_random)
}

fn is_random(run: &str) -> bool {
    let vowels = run.bytes().filter(|byte| b"aeiouy".contains(&byte.to_ascii_lowercase())).count();
    let is_jumbled = run.len() >= 16 && jumps(run) * 4 >= run.len();
    is_jumbled || (run.len() >= 20 && vowels * 4 < run.len())
}

/// How often a digit meets a letter, or a capital follows a small letter.
fn jumps(text: &str) -> usize {
    let is_jump = |a: u8, b: u8| {
        let crosses_digits =
            a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric() && a.is_ascii_digit() != b.is_ascii_digit();
        crosses_digits || (a.is_ascii_lowercase() && b.is_ascii_uppercase())
    };
    text.as_bytes().windows(2).filter(|pair| is_jump(pair[0], pair[1])).count()
}

/// Several hosted services take a UUID in the path as the only credential.
fn has_uuid(segment: &str) -> bool {
    let is_in_place = |(place, byte): (usize, &u8)| {
        if matches!(place, 8 | 13 | 18 | 23) { *byte == b'-' } else { byte.is_ascii_hexdigit() }
    };
    segment.as_bytes().windows(36).any(|window| window.iter().enumerate().all(is_in_place))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Digest;

    #[test]
    fn names_are_not_tokens() {
        for name in [
            "weather-forecast-service-europe",
            "WeatherForecastServiceEurope",
            "io.github.user123.mcp-server-2024-11-05",
            "internationalizationservice",
            "k8s-i18n-oauth2-s3-ec2-proxy",
            "@an-owner_with_a_long_name",
            "{workspace_token_goes_here}",
            "2025-06-18",
        ] {
            assert!(!looks_like_token(name), "{name}");
        }
    }

    #[test]
    fn nearly_every_random_token_is_found_in_every_usual_alphabet() {
        const BASE64: &str = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_";
        for (alphabet, length) in [(16, 24), (16, 32), (36, 32), (62, 20), (62, 32), (64, 32)] {
            let token = |seed: u32| -> String {
                let bytes = Digest::of(seed.to_string()).0;
                bytes[..length]
                    .iter()
                    .map(|byte| char::from(BASE64.as_bytes()[usize::from(*byte) % alphabet]))
                    .collect()
            };
            let found = (0..1000).filter(|seed| looks_like_token(&format!("key_{}", token(*seed)))).count();
            assert!(found >= 970, "{found} of 1000, with {length} characters of {alphabet}");
        }
        assert!(looks_like_token("aaaaaaaa-bbbb-4ccc-8ddd-eeeeeeeeeeee"));
    }
}
