//! `keygen`: the publisher's identity. The keys and the DID document are handled in `census_release::identity`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use census_model::{Timestamp, layout};
use census_release::identity::{self, DidDocument, did_web_url};

use crate::output::print_text;

/// Make a signing key and its DID document, or rotate or revoke one
#[derive(clap::Args)]
pub struct Keygen {
    /// Where signing-key.pem and did.json go
    dir: PathBuf,
    /// Sign as this domain, which must then serve did.json [default: a did:key, which needs no server]
    #[arg(long, value_name = "DOMAIN")]
    did_web: Option<String>,
    /// Add a new key to a did:web. What the old one signed still verifies
    #[arg(long)]
    rotate: bool,
    /// Revoke a key of a did:web, such as key-1 [default: the present key]
    #[arg(long, value_name = "KEY", num_args = 0..=1)]
    revoke: Option<Option<String>>,
    /// When the revoked key stopped being safe [default: now]
    #[arg(long, value_name = "TIME", requires = "revoke")]
    since: Option<Timestamp>,
}

impl Keygen {
    pub fn run(self) -> Result<()> {
        let document = self.dir.join(layout::DID_DOCUMENT);
        if !self.rotate && self.revoke.is_none() {
            identity::generate(&self.dir, self.did_web.as_deref())?;
        } else if let Some(domain) = &self.did_web {
            let did = DidDocument::read(&document)?.did().to_owned();
            ensure!(
                did == identity::did_web(domain),
                "{} is the document of {did}; leave --did-web out",
                document.display()
            );
        }
        if let Some(key) = &self.revoke {
            let since = self.since.unwrap_or_else(Timestamp::now);
            let key_id = identity::revoke(&self.dir, key.as_deref(), since)?;
            print_text(&format!("Revoked {key_id}. Only what Bitcoin shows it signed before then still verifies."))?;
        }
        if self.rotate {
            let signer = identity::rotate(&self.dir)?;
            print_text(&format!("New key {}. The old one stays in the document.", signer.key_id))?;
        }
        describe(&self.dir)
    }
}

/// Prints who signs with the key in `folder`, and what to do next.
pub fn describe(folder: &Path) -> Result<()> {
    let key = folder.join(layout::SIGNING_KEY);
    let document = folder.join(layout::DID_DOCUMENT);
    let did = DidDocument::read(&document)?.did().to_owned();
    let next = match did_web_url(&did) {
        Some(url) => format!("Serve {} at {url}", document.display()),
        None => "Give that name to those who verify your releases".to_owned(),
    };
    print_text(&format!("You sign as {did}\n{next}, and keep {} secret.", key.display()))
}
