//! `init`: sets up a folder for a publisher's first census.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use census_model::{files, layout};
use census_release::identity::{self, Signer};

use super::keygen::describe;
use crate::{config, output::print_text};

/// Start a census: write a signing key and a commented census.toml
#[derive(clap::Args)]
pub struct Init {
    /// Where to write them
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Sign as this domain, which must then serve did.json [default: a did:key, which needs no server]
    #[arg(long, value_name = "DOMAIN")]
    did_web: Option<String>,
}

impl Init {
    pub fn run(self) -> Result<()> {
        let settings = self.dir.join(config::FILE_NAME);
        let key = self.dir.join(layout::SIGNING_KEY);
        let ignore = self.dir.join(".gitignore");
        ensure!(
            !settings.exists(),
            "{} exists, and is never replaced; edit it, or choose another folder",
            settings.display()
        );
        if key.exists() && self.did_web.is_none() {
            // A key that is there already is kept, if it can be used.
            Signer::load(&key)?;
        } else {
            identity::generate(&self.dir, self.did_web.as_deref())?;
        }
        files::create(&settings, config::TEMPLATE.as_bytes())?;
        if !ignore.exists() {
            files::create(&ignore, b"signing-key*.pem\n")?;
        }
        describe(&self.dir)?;
        print_text(&format!("Next, put your name, contact and vantage point in {}.", settings.display()))
    }
}
