//! What a flawed server has beside its endpoint: metadata for OAuth, and a file that proves ownership.

use serde_json::json;

use super::Server;
use crate::{
    corpus::FORBIDDEN,
    wire::reply::{JSON, Reply, TEXT},
};

/// The URL of the resource metadata that a challenge names.
const METADATA_PATH: &str = "/metadata.json";

impl Server {
    /// The 401 for a request without the token.
    pub(super) fn challenge(&self) -> Reply {
        let refusal = Reply::json(401, &json!({"error": "invalid_token"}));
        let metadata = format!(r#"resource_metadata="{}{METADATA_PATH}""#, self.origin);
        match self.name {
            "auth-challenge" => refusal,
            "auth-discovery" => refusal.header("www-authenticate", "Bearer"),
            "auth-scope" => refusal.header("www-authenticate", format!("Bearer {metadata}")),
            _ => refusal.header("www-authenticate", format!(r#"Bearer scope="weather:read", {metadata}"#)),
        }
    }

    pub(super) fn document(&self, path: &str) -> Reply {
        let has_metadata = self.wants_token() && !self.is("auth-discovery");
        match path {
            METADATA_PATH if has_metadata => self.resource_metadata(),
            "/.well-known/oauth-protected-resource/mcp" if has_metadata && !self.is("auth-metadata-inserted") => {
                self.resource_metadata()
            }
            "/mcp/.well-known/oauth-protected-resource" if has_metadata && !self.is("auth-metadata-appended") => {
                Reply::redirect(308, METADATA_PATH)
            }
            "/tenant/.well-known/openid-configuration" => self.issuer_metadata(),
            "/.well-known/mcp-registry-auth" if !self.is("ownership-file") => {
                Reply::new(200, TEXT, "v=MCPv1; k=ed25519; p=bGFi")
            }
            _ => Reply::new(404, TEXT, "Nothing here."),
        }
    }

    fn resource_metadata(&self) -> Reply {
        let resource = if self.is("auth-resource-metadata") { "https://elsewhere.test" } else { &self.origin };
        let issuer = if self.is("odd-forbidden-issuer") {
            format!("http://{FORBIDDEN}")
        } else {
            format!("{}/tenant", self.origin)
        };
        let padding = if self.is("odd-huge-metadata") { " ".repeat(2 << 20) } else { String::new() };
        let metadata =
            json!({"resource": format!("{resource}/mcp"), "authorization_servers": [issuer], "about": padding});
        let mut text = metadata.to_string();
        if self.is("odd-garbled-metadata") {
            text.truncate(20);
        }
        Reply::new(200, JSON, text)
    }

    fn issuer_metadata(&self) -> Reply {
        let base = format!("{}/tenant", self.origin);
        let issuer = if self.is("auth-server-metadata") { &self.origin } else { &base };
        let method = if self.is("auth-pkce") { "plain" } else { "S256" };
        let metadata = json!({
            "issuer": issuer,
            "authorization_endpoint": format!("{base}/authorize"),
            "token_endpoint": format!("{base}/token"),
            "response_types_supported": ["code"],
            "code_challenge_methods_supported": [method],
        });
        Reply::json(200, &metadata)
    }
}
