//! The stored word for the form in which a source came.
//!
//! The forms of users' files are listed here. Each catalogue declares the word for its own pages in the `catalogue`
//! crate, so any word parses here, and that crate refuses the unknown ones when it reads a source.

use std::{borrow::Cow, fmt, str::FromStr};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

const MAX_WORD_BYTES: usize = 30;

/// The form in which a source came.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SourceFormat {
    /// The pages of a catalogue.
    Pages(FormatWord),
    RegistryDump,
    UrlList,
    Table,
    ClientConfig,
    DockerArchive,
    RepositoryTable,
    PackageList,
    NpmSearch,
    Recheck,
}

/// The form of a file that a user brings.
pub struct FileFormat {
    pub format: SourceFormat,
    pub about: &'static str,
}

impl SourceFormat {
    pub const FILES: [FileFormat; 9] = [
        FileFormat { format: Self::RegistryDump, about: "a file of MCP registry rows" },
        FileFormat { format: Self::UrlList, about: "a file with a URL on each line" },
        FileFormat { format: Self::Table, about: "a CSV or TSV file with a URL column" },
        FileFormat { format: Self::ClientConfig, about: "an MCP client's configuration file" },
        FileFormat { format: Self::DockerArchive, about: "a tar file of the Docker MCP registry" },
        FileFormat {
            format: Self::RepositoryTable,
            about: "a CSV or TSV file with the stars and state of repositories",
        },
        FileFormat { format: Self::PackageList, about: "a file with a package, and any arguments, on each line" },
        FileFormat { format: Self::NpmSearch, about: "what the publisher's own npm found for a search" },
        FileFormat { format: Self::Recheck, about: "the lines of another release's plan that a recheck drew" },
    ];

    /// The format of a catalogue's pages, for use in a constant. A word that is too long does not compile there.
    pub const fn pages(word: &'static str) -> Self {
        Self::Pages(FormatWord::new(word).expect("the word of a format has at most 30 bytes"))
    }

    pub fn as_str(&self) -> &str {
        match self {
            Self::Pages(word) => word.as_str(),
            Self::RegistryDump => "registry_dump",
            Self::UrlList => "url_list",
            Self::Table => "table",
            Self::ClientConfig => "client_config",
            Self::DockerArchive => "docker_archive",
            Self::RepositoryTable => "repository_table",
            Self::PackageList => "package_list",
            Self::NpmSearch => "npm_search",
            Self::Recheck => "recheck",
        }
    }

    /// A schema that allows only these formats, each with what it means.
    pub fn schema_of(formats: &[(Self, &str)]) -> Schema {
        let choice =
            |(format, about): &(Self, &str)| json_schema!({"description": about, "type": "string", "const": format});
        let choices: Vec<_> = formats.iter().map(choice).collect();
        json_schema!({"description": "The form in which a source came.", "oneOf": choices})
    }
}

/// A short word that is held inline, so that a format which was read from a file is `Copy` like a constant one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FormatWord {
    bytes: [u8; MAX_WORD_BYTES],
    length: u8,
}

impl FormatWord {
    const fn new(word: &str) -> Option<Self> {
        if word.len() > MAX_WORD_BYTES {
            return None;
        }
        let mut bytes = [0; MAX_WORD_BYTES];
        bytes.split_at_mut(word.len()).0.copy_from_slice(word.as_bytes());
        Some(Self { bytes, length: word.len() as u8 })
    }

    fn as_str(&self) -> &str {
        str::from_utf8(&self.bytes[..usize::from(self.length)]).expect("the bytes were copied from a string")
    }
}

impl fmt::Debug for FormatWord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}

impl fmt::Display for SourceFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

#[derive(Debug, thiserror::Error)]
#[error("a source's format is a word of at most {MAX_WORD_BYTES} lower-case letters, digits and underscores")]
pub struct BadFormatWord;

impl FromStr for SourceFormat {
    type Err = BadFormatWord;

    fn from_str(word: &str) -> Result<Self, BadFormatWord> {
        if let Some(file) = Self::FILES.iter().find(|file| file.format.as_str() == word) {
            return Ok(file.format);
        }
        // The word is shown in messages and pages, and may come from a stranger's release.
        if word.is_empty() || !word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_')) {
            return Err(BadFormatWord);
        }
        FormatWord::new(word).map(Self::Pages).ok_or(BadFormatWord)
    }
}

impl Serialize for SourceFormat {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for SourceFormat {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

impl JsonSchema for SourceFormat {
    fn schema_name() -> Cow<'static, str> {
        "SourceFormat".into()
    }

    /// The published schemas put [`Self::schema_of`] the known formats in place of this.
    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string"})
    }
}
