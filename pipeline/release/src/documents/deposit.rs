//! `deposit.json`: the DOI under which a record was deposited. A DOI comes after signing, so it is not signed.

use std::{fmt, str::FromStr};

use census_model::{Digest, files, schema_tag};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Chain;

pub(super) const DEPOSIT: &str = "deposit.json";
const MAX_DOI_BYTES: usize = 100;

schema_tag!(DepositSchema = "mcp-census.deposit/1");

/// `deposit.json`
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Deposit {
    pub schema: DepositSchema,
    pub doi: String,
    /// The record that was in force. A later correction needs a deposit of its own.
    pub record_sha256: Digest,
}

/// Such as `10.5281/zenodo.1234`, with no character that needs an escape anywhere.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Doi(String);

#[derive(Debug, thiserror::Error)]
#[error("it is not a DOI")]
pub struct BadDoi;

impl Doi {
    /// That of the record in force, if the folder names one.
    pub fn of(chain: &Chain) -> Option<Self> {
        let (deposit, _) = files::read_json::<Deposit>(&chain.root.join(DEPOSIT)).ok()?;
        if deposit.record_sha256 == chain.newest().sha256 { deposit.doi.parse().ok() } else { None }
    }

    pub fn url(&self) -> String {
        format!("https://doi.org/{self}")
    }
}

impl FromStr for Doi {
    type Err = BadDoi;

    fn from_str(text: &str) -> Result<Self, BadDoi> {
        let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"./-".contains(&byte));
        if !is_plain || !text.starts_with("10.") || text.len() > MAX_DOI_BYTES {
            return Err(BadDoi);
        }
        Ok(Self(text.to_owned()))
    }
}

impl fmt::Display for Doi {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
