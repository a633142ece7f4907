//! Placeholders that people write into a URL where a template would have a `{variable}`.

use super::UrlParts;

const BRACKETS: [(&str, &str); 5] = [("[", "]"), ("<", ">"), ("%5B", "%5D"), ("%3C", "%3E"), ("%7B", "%7D")];
/// The last words of a segment such as `your-api-key`. One such as `your-calendar` may be a real name.
const SECRET_WORDS: [&str; 5] = ["key", "apikey", "token", "secret", "here"];

/// The URL with `{YOUR_TOKEN}` for each `[YOUR_TOKEN]`, `<YOUR_TOKEN>`, `$YOUR_TOKEN` or `YOUR_TOKEN` in its host and path.
pub fn with_placeholders_as_variables(url: &str) -> String {
    let parts = UrlParts::of(url);
    let start = parts.scheme.len() + parts.userinfo.map_or(0, |userinfo| userinfo.len() + 1);
    let end = start + parts.location.len();
    let mut location = parts.location.to_owned();
    for (open, close) in BRACKETS {
        location = replace_brackets(&location, open, close);
    }
    let mut segments: Vec<_> = location.split('/').map(String::from).collect();
    for segment in segments.iter_mut().skip(1).filter(|segment| is_bare_placeholder(segment)) {
        *segment = format!("{{{}}}", segment.trim_start_matches('$'));
    }
    [&url[..start], &segments.join("/"), &url[end..]].concat()
}

fn replace_brackets(text: &str, open: &str, close: &str) -> String {
    // Percent-encoding comes in either case.
    let upper_case = text.to_ascii_uppercase();
    let mut replaced = String::new();
    let mut copied_to = 0;
    for (at, _) in upper_case.match_indices(open) {
        let start = at + open.len();
        let end = start + text[start..].bytes().take_while(|byte| is_name_byte(*byte) || *byte == b' ').count();
        if is_name(&text[start..end].replace(' ', "_")) && upper_case[end..].starts_with(close) {
            replaced.push_str(&text[copied_to..at]);
            replaced.push_str(&format!("{{{}}}", text[start..end].replace(' ', "_")));
            copied_to = end + close.len();
        }
    }
    replaced + &text[copied_to..]
}

fn is_bare_placeholder(segment: &str) -> bool {
    let is_upper_case = !segment.bytes().any(|byte| byte.is_ascii_lowercase());
    if let Some(name) = segment.strip_prefix('$') {
        return is_upper_case && is_name(name);
    }
    let lower_case = segment.to_ascii_lowercase();
    let words: Vec<_> = lower_case.split(['_', '-']).collect();
    let ["your", .., last] = words[..] else { return false };
    is_name(segment) && (is_upper_case || SECRET_WORDS.contains(&last))
}

/// An IPv6 address is none, since it has colons.
fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic()) && text.bytes().all(is_name_byte)
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-.".contains(&byte)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_to_write_a_placeholder_gives_a_variable() {
        for placeholder in ["[YOUR_KEY]", "<YOUR_KEY>", "<YOUR KEY>", "%5bYOUR_KEY%5D", "$YOUR_KEY", "YOUR_KEY"] {
            let url = with_placeholders_as_variables(&format!("https://u@a.example/{placeholder}/mcp?a=[b]"));
            assert_eq!(url, "https://u@a.example/{YOUR_KEY}/mcp?a=[b]");
        }
        assert_eq!(with_placeholders_as_variables("https://<org>.a.example"), "https://{org}.a.example");
    }

    #[test]
    fn real_urls_stay() {
        for url in
            ["http://[fe80::1]:80/mcp", "https://your-key/your-calendar/$metadata", "https://a.example/é[1]/[", ""]
        {
            assert_eq!(with_placeholders_as_variables(url), url);
        }
    }
}
