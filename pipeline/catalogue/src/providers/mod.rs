//! The catalogues that are read over HTTP, and the one list of them.
//!
//! To add a catalogue, write a module with a `DESCRIPTION` (see [`Description`]; `smithery` is a short example) and
//! give it a line in the list below. `--source`, `--service`, tokens, help texts, schemas, the walk, its replay and
//! `read-back` all follow from the list.

mod a2a;
mod description;
pub(crate) mod docker;
pub mod github;
mod glama;
pub mod lookup;
mod pager;
mod passes;
pub mod registry;
pub mod smithery;
pub mod spaces;
mod walk;

use std::{fmt, str::FromStr};

use census_model::frame::SourceFormat;
pub use description::{Contents, Description, Terms};
pub use pager::{BadUrl, PageFault};

pub use walk::{PAGE_BYTES, PageWalk, WalkError};

use crate::Service;

macro_rules! catalogues {
    ($($variant:ident => $description:path,)+) => {
        /// A catalogue. Ask its [`Description`] what it is like, and do not match on it.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Catalogue {
            $($variant,)+
        }

        impl Catalogue {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub const fn description(self) -> &'static Description {
                match self {
                    $(Self::$variant => &$description,)+
                }
            }
        }
    };
}

catalogues! {
    McpRegistry => registry::DESCRIPTION,
    HfSpaces => spaces::DESCRIPTION,
    A2aRegistry => a2a::DESCRIPTION,
    Docker => docker::DESCRIPTION,
    Smithery => smithery::DESCRIPTION,
    Github => github::DESCRIPTION,
    GithubRegistry => registry::others::GITHUB,
    Anthropic => registry::others::ANTHROPIC,
    PulseMcp => registry::others::PULSE_MCP,
    Glama => glama::DESCRIPTION,
}

impl Catalogue {
    /// The name that its source has in a frame.
    pub const fn as_str(self) -> &'static str {
        self.description().name
    }

    pub const fn service(self) -> Service {
        self.description().service
    }

    /// The stored word for its pages.
    pub const fn format(self) -> SourceFormat {
        self.description().format
    }

    pub const fn contents(self) -> Contents {
        self.description().contents
    }

    /// Whether it is read without being named.
    pub fn is_open(self) -> bool {
        self.description().terms == Terms::Open
    }

    /// The catalogue whose source has this name. A file and a further registry have names of their own.
    pub fn named(source: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|catalogue| catalogue.as_str() == source)
    }

    /// The catalogue whose rows a source of this format has, as pages or as a file.
    pub fn of_format(format: SourceFormat) -> Option<Self> {
        let has_format =
            |description: &Description| description.format == format || description.file_format == Some(format);
        Self::ALL.iter().copied().find(|catalogue| has_format(catalogue.description()))
    }

    pub fn names() -> Vec<&'static str> {
        Self::ALL.iter().map(|catalogue| catalogue.as_str()).collect()
    }
}

/// Every format that a source can have, with what it means: the catalogues' and then the files'.
pub fn source_formats() -> Vec<(SourceFormat, &'static str)> {
    let of_catalogues = Catalogue::ALL.iter().map(|catalogue| (catalogue.format(), catalogue.description().about));
    let of_files = SourceFormat::FILES.iter().map(|file| (file.format, file.about));
    of_catalogues.chain(of_files).collect()
}

impl fmt::Display for Catalogue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

census_model::stored_as_string!(Catalogue, "enum": Catalogue::names());

#[derive(Debug, thiserror::Error)]
#[error("use one of: {}", Catalogue::names().join(", "))]
pub struct UnknownCatalogue;

impl FromStr for Catalogue {
    type Err = UnknownCatalogue;

    fn from_str(name: &str) -> Result<Self, UnknownCatalogue> {
        Self::named(name).ok_or(UnknownCatalogue)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_catalogues_share_a_name_or_a_format() {
        for &catalogue in Catalogue::ALL {
            assert_eq!(Catalogue::named(catalogue.as_str()), Some(catalogue));
            assert_eq!(Catalogue::of_format(catalogue.format()), Some(catalogue));
        }
    }

    #[test]
    fn every_format_reads_back_from_its_word() {
        for (format, _) in source_formats() {
            assert_eq!(format.as_str().parse::<SourceFormat>().unwrap(), format);
        }
    }

    #[test]
    fn no_two_services_share_a_name() {
        for service in Service::all() {
            assert_eq!(service.name.parse::<Service>().unwrap(), *service);
        }
    }
}
