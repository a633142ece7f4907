//! Where the signing key and the time of signing come from.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context as _, Result, bail};
use census_model::{Timestamp, files, layout};
use census_release::identity::{DidDocument, Signer};

use crate::config::Config;

const KEY_VARIABLE: &str = "MCP_CENSUS_SIGNING_KEY";

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Signing")]
pub struct Signing {
    /// The signing key, with its did.json beside it [default: the PEM text in $MCP_CENSUS_SIGNING_KEY]
    #[arg(long, value_name = "PEM")]
    key: Option<PathBuf>,
    /// The DID document of a key that comes from the environment [default: did.json beside census.toml's key]
    #[arg(long, value_name = "FILE", conflicts_with = "key")]
    did: Option<PathBuf>,
}

impl Signing {
    pub fn signer(&self, config: &Config) -> Result<Signer> {
        if let Some(signer) = self.if_any(config)? {
            return Ok(signer);
        }
        match &config.publish.key {
            // The file is missing, and loading it gives the error that says so.
            Some(path) => Ok(Signer::load(path)?),
            None => bail!("there is no signing key; pass --key, set {KEY_VARIABLE}, or run `mcp-census init`"),
        }
    }

    /// The flag, then the environment, then the config. A job that signs nothing need not have the config's key.
    pub fn if_any(&self, config: &Config) -> Result<Option<Signer>> {
        if let Some(path) = &self.key {
            return Ok(Some(Signer::load(path)?));
        }
        if let Some(pem) = non_empty_variable(KEY_VARIABLE) {
            let document = self.did_document(config);
            return Ok(Some(Signer::from_pem(&pem, KEY_VARIABLE, document.as_deref())?));
        }
        match &config.publish.key {
            Some(path) if path.exists() => Ok(Some(Signer::load(path)?)),
            _ => Ok(None),
        }
    }

    /// The publisher's DID document, which a job with no key has too.
    pub fn document(&self, config: &Config) -> Result<DidDocument> {
        if let Some(signer) = self.if_any(config)? {
            return Ok(signer.document);
        }
        let path = self.did_document(config).context("there is no did.json; pass --did FILE")?;
        Ok(DidDocument::read(&path)?)
    }

    /// The DID document of a key that comes from the environment.
    fn did_document(&self, config: &Config) -> Option<PathBuf> {
        if self.did.is_some() {
            return self.did.clone();
        }
        let folder = config.publish.key.as_deref().map_or(Path::new("."), files::parent);
        let document = folder.join(layout::DID_DOCUMENT);
        if document.exists() { Some(document) } else { None }
    }
}

/// The present time, unless `SOURCE_DATE_EPOCH` fixes another, so that a release can be built again byte for byte.
pub fn signed_at() -> Result<Timestamp> {
    let Some(seconds) = non_empty_variable("SOURCE_DATE_EPOCH") else {
        return Ok(Timestamp::now());
    };
    let seconds: u32 = seconds.trim().parse().context("SOURCE_DATE_EPOCH must be whole seconds since 1970")?;
    Ok(Timestamp::from_millis(i64::from(seconds) * 1000))
}

/// CI systems set a secret that is not defined to the empty string.
fn non_empty_variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}
