//! The APIs that a frame or a plan can ask, and what each allows.

use std::time::Duration;

census_model::vocabulary! {
    /// An API at one base URL.
    Service {
        McpRegistry = "mcp-registry": "the official MCP registry",
        HfSpaces = "hf-spaces": "the Hugging Face Hub",
        HfApps = "hf-apps": "the domain under which each Space has its host",
        A2aRegistry = "a2aregistry": "a2aregistry",
        Github = "github": "GitHub's REST API",
        GithubArchive = "github-archive": "GitHub's archives of repositories",
        Smithery = "smithery": "Smithery",
        NpmDownloads = "npm-downloads": "npm's download counts",
        PypiStats = "pypistats": "pypistats",
        DockerHub = "docker-hub": "Docker Hub's pull counts",
        DepsDev = "deps-dev": "deps.dev",
        Osv = "osv": "OSV's advisories",
    }
}

impl Service {
    /// A catalogue that is one service has this as the name of its source.
    pub const fn name(self) -> &'static str {
        self.as_str()
    }

    pub const fn default_url(self) -> &'static str {
        match self {
            Self::McpRegistry => crate::registry::DEFAULT_URL,
            Self::HfSpaces => "https://huggingface.co",
            Self::HfApps => "https://hf.space",
            Self::A2aRegistry => "https://a2aregistry.org",
            Self::Github => "https://api.github.com",
            Self::GithubArchive => "https://codeload.github.com",
            Self::Smithery => "https://api.smithery.ai",
            Self::NpmDownloads => "https://api.npmjs.org",
            Self::PypiStats => "https://pypistats.org",
            Self::DockerHub => "https://hub.docker.com",
            Self::Osv => "https://api.osv.dev",
            Self::DepsDev => "https://api.deps.dev",
        }
    }

    /// The environment variables that may hold its token, in order.
    pub const fn token_variables(self) -> &'static [&'static str] {
        match self {
            Self::HfSpaces => &["HF_TOKEN"],
            Self::Github => &["GITHUB_TOKEN", "GH_TOKEN"],
            Self::Smithery => &["SMITHERY_API_KEY"],
            _ => &[],
        }
    }

    /// A pause between requests that stays within the provider's limit however long it goes on.
    pub const fn interval(self, has_token: bool) -> Duration {
        Duration::from_millis(match self {
            Self::Github if has_token => 750,
            Self::Github => 60_000,
            Self::PypiStats => 2_100,
            Self::DockerHub => 400,
            Self::DepsDev => 200,
            _ => 1_000,
        })
    }
}
