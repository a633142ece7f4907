//! What makes two URLs one repository. Sources are joined and compared by that.

/// On these hosts a repository is `owner/name`, and the rest of a path is a branch or a folder.
const HOSTS_WITH_TWO_SEGMENTS: [&str; 2] = ["github.com", "bitbucket.org"];
/// On GitLab, groups nest, and this segment ends the repository's own path.
const GITLAB_SEPARATOR: &str = "-";

/// `host/path` in lower case, without the scheme, `.git`, or any branch or folder that the URL goes on to.
pub(crate) fn key(url: &str) -> Option<String> {
    let url = url.trim().to_lowercase();
    let without_scheme = url.split_once("://").map_or(url.as_str(), |(_, rest)| rest);
    let without_query = without_scheme.split(['?', '#']).next()?;
    let (authority, path) = without_query.split_once('/')?;
    let host_and_port = authority.rsplit('@').next()?;
    let (host, after_colon) = host_and_port.split_once(':').unwrap_or((host_and_port, ""));
    let host = host.strip_prefix("www.").unwrap_or(host);

    let mut segments = Vec::new();
    // In `git@host:owner/name`, the first segment of the path stands where a port would.
    if !after_colon.bytes().all(|byte| byte.is_ascii_digit()) {
        segments.push(after_colon);
    }
    segments.extend(path.split('/').filter(|segment| !segment.is_empty()));
    if let Some(end) = segments.iter().position(|segment| *segment == GITLAB_SEPARATOR) {
        segments.truncate(end);
    }
    if HOSTS_WITH_TWO_SEGMENTS.contains(&host) {
        segments.truncate(2);
    }
    if !host.contains('.') || segments.len() < 2 {
        return None;
    }
    let path = segments.join("/");
    Some(format!("{host}/{}", path.strip_suffix(".git").unwrap_or(&path)))
}

/// `owner/name` in lower case, if the URL names a repository on GitHub. It is safe in a URL's path.
pub fn github_name(url: &str) -> Option<String> {
    let key = key(url)?;
    let name = key.strip_prefix("github.com/")?;
    if name.split('/').all(is_plain_segment) { Some(name.to_owned()) } else { None }
}

fn is_plain_segment(segment: &str) -> bool {
    let is_only_dots = segment.trim_matches('.').is_empty();
    !is_only_dots && segment.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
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
