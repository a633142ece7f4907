//! The three syntaxes of configs. Each is turned into strict JSON, so that one reader serves them all.

use std::ops::Range;

use census_model::text::line_at;
use jsonc_parser::{Scanner, ScannerOptions, tokens::Token};
use serde_json::Value;

use super::ConfigError;
use crate::text::listed_lines;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Json,
    Toml,
    Yaml,
}

impl Syntax {
    /// The syntax in which the text names a client's key for its servers, if it does. It may still be damaged.
    pub fn of_server_key(text: &str) -> Option<Self> {
        listed_lines(text).find_map(|(_, line)| {
            if ["[mcp_servers", "mcp_servers.", "mcp_servers ="].iter().any(|start| line.starts_with(start)) {
                return Some(Self::Toml);
            }
            if line.starts_with("mcpServers:") || line.starts_with("mcp_servers:") {
                return Some(Self::Yaml);
            }
            // The line has lost its first quote.
            if line.starts_with("mcpServers\"") { Some(Self::Json) } else { None }
        })
    }

    pub(super) fn of(text: &str) -> Self {
        match Self::of_server_key(text) {
            Some(syntax) => syntax,
            None if Self::Toml.has_settings(text) => Self::Toml,
            None => Self::Json,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Json => "JSON",
            Self::Toml => "TOML",
            Self::Yaml => "YAML",
        }
    }

    /// Whether the text is sound, and is a map with something in it.
    pub fn has_settings(self, text: &str) -> bool {
        self.to_json(text).is_ok_and(|json| json.starts_with("{\""))
    }

    pub(super) fn to_json(self, text: &str) -> Result<String, ConfigError> {
        match self {
            // A snippet from a README often lacks its outer braces.
            Self::Json if text.trim_start().starts_with('"') => Ok(to_strict_json(&format!("{{{text}\n}}"))),
            Self::Json => Ok(to_strict_json(text)),
            Self::Toml => match toml::from_str::<Value>(text) {
                Ok(value) => Ok(value.to_string()),
                Err(error) => Err(self.error_at(text, error.span().map_or(0, |span| span.start))),
            },
            Self::Yaml => match serde_saphyr::from_str::<Value>(text) {
                Ok(value) => Ok(value.to_string()),
                Err(error) => {
                    let line = error.location().map_or(1, |location| location.line() as usize);
                    Err(ConfigError::Syntax { syntax: self.name(), line })
                }
            },
        }
    }

    pub(super) fn error_at(self, text: &str, offset: usize) -> ConfigError {
        ConfigError::Syntax { syntax: self.name(), line: line_at(text, offset) }
    }
}

/// Puts spaces in place of the comments and trailing commas that editors allow, so every line keeps its number.
fn to_strict_json(text: &str) -> String {
    let mut strict = text.to_owned();
    let mut scanner = Scanner::new(text, &ScannerOptions::default());
    let mut preceding_comma = None;
    // The text after a scanning error stays as it is, and `Json::parse` names the line.
    while let Ok(Some(token)) = scanner.scan() {
        let range = scanner.token_start()..scanner.token_end();
        match token {
            Token::CommentLine(_) | Token::CommentBlock(_) => blank_out(&mut strict, range),
            Token::Comma => preceding_comma = Some(range),
            Token::CloseBrace | Token::CloseBracket => {
                if let Some(comma) = preceding_comma.take() {
                    blank_out(&mut strict, comma);
                }
            }
            _ => preceding_comma = None,
        }
    }
    strict
}

fn blank_out(text: &mut String, range: Range<usize>) {
    let blank: String = text[range.clone()].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect();
    text.replace_range(range, &blank);
}
