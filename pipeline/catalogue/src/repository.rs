//! What makes two URLs one repository.

/// `host/path` in lower case. On GitHub the path is `owner/name`, whatever branch or folder the URL goes on to.
pub(crate) fn key(url: &str) -> Option<String> {
    let url = url.trim().to_lowercase();
    let rest = url.split_once("://").map_or(url.as_str(), |(_, rest)| rest);
    let rest = rest.split(['?', '#']).next()?;
    let (authority, path) = rest.split_once('/')?;
    let authority = authority.rsplit('@').next()?;
    // In `git@host:owner/name`, the first step of the path stands where a port would.
    let (host, first) = authority.split_once(':').unwrap_or((authority, ""));
    let first = Some(first).filter(|step| !step.bytes().all(|byte| byte.is_ascii_digit()));
    let host = host.strip_prefix("www.").unwrap_or(host);
    let depth = if matches!(host, "github.com" | "bitbucket.org") { 2 } else { usize::MAX };
    let steps = first.into_iter().chain(path.split('/')).filter(|step| !step.is_empty());
    let steps: Vec<_> = steps.take_while(|step| *step != "-").take(depth).collect();
    let path = steps.join("/");
    (host.contains('.') && steps.len() > 1).then(|| format!("{host}/{}", path.strip_suffix(".git").unwrap_or(&path)))
}

/// `owner/name` in lower case, if the URL names a repository on GitHub.
pub fn github_name(url: &str) -> Option<String> {
    let is_plain = |step: &str| {
        !step.trim_matches('.').is_empty() && step.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    Some(key(url)?.strip_prefix("github.com/")?.to_owned()).filter(|name| name.split('/').all(is_plain))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_repository_has_one_name() {
        for url in [
            "https://github.com/Ann/Demo",
            "git+https://www.github.com/ann/demo.git",
            "git@github.com:ann/demo.git",
            "ssh://git@github.com:22/ann/demo/",
            "github.com/ann/demo/tree/main/src?tab=readme#top",
        ] {
            assert_eq!(github_name(url).as_deref(), Some("ann/demo"), "{url}");
        }
        for url in ["https://github.com/ann", "https://github.com/ann/..", "https://github.com.example/ann/demo", ""] {
            assert_eq!(github_name(url), None, "{url}");
        }
        assert_eq!(key("https://gitlab.com/a/b/c/-/tree/main").as_deref(), Some("gitlab.com/a/b/c"));
    }
}
