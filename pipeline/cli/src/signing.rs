//! Where the signing key and the time of signing come from.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context as _, Result};
use census_model::{Timestamp, files, layout};
use census_release::identity::Signer;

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
        match (self.if_any(config)?, &config.publish.key) {
            (Some(signer), _) => Ok(signer),
            (None, Some(absent)) => Ok(Signer::load(absent)?),
            (None, None) => {
                anyhow::bail!("there is no signing key; pass --key, set {KEY_VARIABLE}, or run `mcp-census init`")
            }
        }
    }

    /// The flag, then the environment, then the config. A job that signs nothing need not have the config's key.
    pub fn if_any(&self, config: &Config) -> Result<Option<Signer>> {
        let configured = config.publish.key.as_deref();
        if let Some(pem) = env::var(KEY_VARIABLE).ok().filter(|pem| self.key.is_none() && !pem.is_empty()) {
            let beside = configured.map_or(Path::new("."), files::parent).join(layout::DID_DOCUMENT);
            let document = self.did.clone().or(Some(beside).filter(|path| path.exists()));
            return Ok(Some(Signer::from_pem(&pem, KEY_VARIABLE, document.as_deref())?));
        }
        Ok(self.key.as_deref().or(configured.filter(|path| path.exists())).map(Signer::load).transpose()?)
    }
}

pub fn signed_at() -> Result<Timestamp> {
    let Some(seconds) = env::var("SOURCE_DATE_EPOCH").ok().filter(|seconds| !seconds.is_empty()) else {
        return Ok(Timestamp::now());
    };
    let seconds: u32 = seconds.trim().parse().context("SOURCE_DATE_EPOCH must be whole seconds since 1970")?;
    Ok(Timestamp::from_millis(i64::from(seconds) * 1000))
}
