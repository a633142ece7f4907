//! Reads an MCP client's config, for `frame` and for `snapshot`.
//!
//! A config holds secrets, so a frame never takes its `env`, its `args` or the values of its `headers`.

use std::ops::Range;

use census_model::{evidence::Item, frame::SourceFormat, json::Json, text::line_at};
use jsonc_parser::{Scanner, ScannerOptions, tokens::Token};

use super::Contents;

/// The keys under which clients keep a server's URL.
pub const URL_KEYS: [&str; 3] = ["url", "serverUrl", "httpUrl"];

/// Why a text is not a client's config.
#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("it stops being JSON on line {line}")]
    NotJson { line: usize },
    #[error("it has no mcpServers or servers")]
    NoServers,
}

/// One server of a config, secrets and all.
pub struct ConfiguredServer {
    pub name: String,
    json: String,
}

impl ConfiguredServer {
    pub fn settings(&self) -> Json<'_> {
        Json::parse(&self.json).expect("the text was JSON when it was read")
    }

    /// What a frame may know of it.
    fn to_item(&self) -> Item {
        let settings = self.settings();
        let first_string = |keys: &[&str]| keys.iter().find_map(|key| Some(settings.string(key)?.trim().to_owned()));
        let headers = settings.get("headers").into_iter().flat_map(Json::members);
        Item {
            place: format!("server {}", self.name),
            name: Some(self.name.clone()),
            transport: first_string(&["type", "transport"]),
            headers: headers.map(|(name, _)| name.into_owned()).collect(),
            text: first_string(&URL_KEYS),
        }
    }
}

pub(super) fn read(text: &str) -> Result<Contents<'static>, ConfigError> {
    let items = configured_servers(text)?.into_iter().map(|server| server.to_item());
    Ok(Contents::whole(SourceFormat::ClientConfig, items))
}

/// Every server in the config, in the order in which it is written.
pub fn configured_servers(text: &str) -> Result<Vec<ConfiguredServer>, ConfigError> {
    let strict = to_strict_json(text);
    let config = Json::parse(&strict).map_err(|offset| ConfigError::NotJson { line: line_at(&strict, offset) })?;
    let maps = server_maps(config);
    if maps.is_empty() {
        return Err(ConfigError::NoServers);
    }
    let mut servers = Vec::new();
    for (name, settings) in maps.into_iter().flat_map(Json::members) {
        servers.push(ConfiguredServer { name: name.into_owned(), json: settings.text().to_owned() });
    }
    Ok(servers)
}

/// The objects that map names to servers. Editors nest theirs under `mcp`.
pub(super) fn server_maps(config: Json<'_>) -> Vec<Json<'_>> {
    let [mcp_servers, servers, mcp] = config.pick(["mcpServers", "servers", "mcp"]);
    let nested = mcp.and_then(|mcp| mcp.get("servers"));
    [mcp_servers, servers, nested].into_iter().flatten().filter(|map| map.is_object()).collect()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_looks_like_a_comment_or_a_trailing_comma_in_a_string_stays() {
        let config = r#"/* é */ {"servers": {"a": {"url": "https://a.example/*,}", "args": [1, /**/ ], // é
            },},}"#;
        let servers = configured_servers(config).unwrap();
        assert_eq!(servers[0].settings().string("url").unwrap(), "https://a.example/*,}");
    }

    #[test]
    fn a_mistake_is_placed_on_its_own_line() {
        let error = configured_servers("/* one\ntwo */ {\"servers\": {},\n'single': 1}").err().unwrap();
        assert_eq!(error.to_string(), "it stops being JSON on line 3");
    }

    #[test]
    fn a_string_that_was_cut_inside_an_emoji_is_no_mistake() {
        let servers = configured_servers(r#"{"history": "\ud83d", "mcpServers": {"a": {}}}"#).unwrap();
        assert_eq!(servers[0].name, "a");
    }
}
