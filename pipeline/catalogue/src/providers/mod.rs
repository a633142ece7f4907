//! The catalogues that are read over HTTP. Each is one [`Pager`] and one reader of rows.

mod a2a;
pub(crate) mod docker;
mod github;
mod passes;
mod single;
pub mod smithery;
mod spaces;
mod walk;

use std::{fmt::Debug, time::Duration};

use census_model::{
    Kind,
    evidence::{Exchange, Walk},
    frame::SourceFormat,
    json::Json,
    mask::Masker,
};
use url::Url;
pub use walk::{PAGE_BYTES, PageWalk};

use crate::{Service, registry, row::ReadRow};

census_model::vocabulary! {
    /// A catalogue, by the name that its source has in a frame.
    Catalogue {
        McpRegistry = "mcp-registry": "the official MCP registry",
        HfSpaces = "hf-spaces": "Hugging Face Spaces with the tag mcp-server",
        A2aRegistry = "a2aregistry": "a2aregistry's A2A agents",
        Docker = "docker": "the Docker MCP registry",
        Smithery = "smithery": "Smithery's servers",
        Github = "github": "GitHub's repositories with the topic mcp-server",
    }
}

impl Catalogue {
    pub const fn service(self) -> Service {
        match self {
            Self::McpRegistry => Service::McpRegistry,
            Self::HfSpaces => Service::HfSpaces,
            Self::A2aRegistry => Service::A2aRegistry,
            Self::Docker | Self::Github => Service::Github,
            Self::Smithery => Service::Smithery,
        }
    }

    pub const fn format(self) -> SourceFormat {
        match self {
            Self::McpRegistry => SourceFormat::RegistryApi,
            Self::HfSpaces => SourceFormat::SpacesApi,
            Self::A2aRegistry => SourceFormat::A2aApi,
            Self::Docker => SourceFormat::DockerRepository,
            Self::Smithery => SourceFormat::SmitheryApi,
            Self::Github => SourceFormat::GithubSearch,
        }
    }

    /// Those that a kind of census can read. The first is its default.
    pub const fn of(kind: Kind) -> &'static [Self] {
        match kind {
            Kind::Remote => Self::ALL,
            Kind::Spaces => &[Self::HfSpaces],
            Kind::AgentCards => &[Self::A2aRegistry],
            Kind::Parity => &[Self::McpRegistry, Self::Docker],
            Kind::Packages => &[Self::McpRegistry, Self::Github],
        }
    }

    /// GitHub allows 10 searches a minute, or 30 with a token.
    pub const fn page_interval(self, has_token: bool) -> Duration {
        Duration::from_millis(match self {
            Self::Github if has_token => 2_100,
            Self::Github => 6_500,
            _ => 1_000,
        })
    }
}

/// One catalogue's way through its pages, and its rule for a clean end.
pub(crate) trait Pager: Debug + Send {
    /// `None` at the end.
    fn next_page(&self) -> Option<Url>;

    /// What evidence keeps of the answer to [`Self::next_page`]. Only that is ever read.
    fn kept(&self, body: &[u8], masker: &mut Masker) -> String;

    /// Moves on and gives the page's rows, or says what is wrong with it and stays.
    fn turn<'a>(&mut self, page: Json<'a>, exchange: &Exchange) -> Result<Vec<Json<'a>>, String>;

    /// Why the end that was reached is not a clean one.
    fn shortfall(&self) -> Option<String> {
        None
    }
}

fn pager(start: &Walk) -> Result<Box<dyn Pager>, String> {
    let base = &start.base_url;
    Ok(match start.format() {
        SourceFormat::RegistryApi => Box::new(registry::RegistryPages::new(base)?),
        SourceFormat::SpacesApi => Box::new(spaces::SpacePages::new(base)?),
        SourceFormat::A2aApi => Box::new(a2a::AgentPages::new(base)?),
        SourceFormat::DockerRepository => {
            Box::new(docker::Checkout::new(base, start.archive_url.as_deref().unwrap_or_default())?)
        }
        SourceFormat::SmitheryApi => Box::new(smithery::ServerPages::new(base)?),
        SourceFormat::GithubSearch => Box::new(github::Search::new(base)?),
        file => return Err(format!("{file} has no pages")),
    })
}

/// `None` for a format whose items are not rows of servers.
pub(crate) fn row_reader(format: SourceFormat) -> Option<ReadRow> {
    Some(match format {
        SourceFormat::RegistryApi | SourceFormat::RegistryDump => registry::read_row,
        SourceFormat::SpacesApi => spaces::read_row,
        SourceFormat::A2aApi => a2a::read_row,
        SourceFormat::DockerRepository | SourceFormat::DockerArchive => docker::read_row,
        SourceFormat::SmitheryApi => smithery::read_row,
        SourceFormat::GithubSearch => github::read_row,
        SourceFormat::PackageList | SourceFormat::NpmSearch => crate::packages::read_row,
        SourceFormat::UrlList | SourceFormat::Table | SourceFormat::ClientConfig | SourceFormat::RepositoryTable => {
            return None;
        }
    })
}

pub(crate) fn route(base_url: &str, path: &str, query: &str) -> Result<Url, String> {
    let is_plain =
        |url: &Url| matches!(url.scheme(), "http" | "https") && url.username().is_empty() && url.path().ends_with(path);
    let url = Url::parse(&format!("{}{path}", base_url.trim_end_matches('/'))).ok().filter(is_plain);
    let mut url = url.ok_or("a catalogue's URL is http or https, with no user name and no query")?;
    url.set_query(Some(query).filter(|query| !query.is_empty()));
    Ok(url)
}

fn with_pairs(url: &Url, pairs: &[(&str, String)]) -> Url {
    let mut url = url.clone();
    url.query_pairs_mut().extend_pairs(pairs);
    url
}

/// One unusable row is that row's fault. Several with no usable one among them are the page's.
pub(crate) fn rows_in(list: Option<Json<'_>>, read: ReadRow) -> Result<Vec<Json<'_>>, String> {
    let rows: Vec<_> = list.filter(|list| list.is_array()).ok_or("the body has no list of rows")?.items().collect();
    if rows.len() > 1 && rows.iter().all(|row| read(*row).is_err()) {
        return Err("its rows have an unknown shape".to_owned());
    }
    Ok(rows)
}
