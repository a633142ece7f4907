//! `init`: sets up a folder for a publisher's first census.

use std::{
    io::{self, IsTerminal as _, Write as _},
    path::PathBuf,
};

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
    /// Who publishes the census. It goes into every record [default: asked for, on a terminal]
    #[arg(long)]
    name: Option<String>,
    /// An address or a page at which operators can reach you. It also goes into the user agent [default: asked for too]
    #[arg(long)]
    contact: Option<String>,
    /// Where the probe runs from, such as "a university network in Lisbon"
    #[arg(long, value_name = "TEXT")]
    vantage_point: Option<String>,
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
        let name = given_or_asked(self.name, "Publisher's name, as citations should have it")?;
        let contact = given_or_asked(self.contact, "Address or page at which server operators can reach you")?;
        census_net::user_agent(contact.as_deref())?;
        let mut text = config::TEMPLATE.to_owned();
        let mut missing = Vec::new();
        for (key, value) in [("name", name), ("contact", contact), ("vantage_point", self.vantage_point)] {
            match value {
                Some(value) => text = with_key_set(&text, key, value),
                None => missing.push(key),
            }
        }
        if key.exists() && self.did_web.is_none() {
            // A key that is there already is kept, if it can be used.
            Signer::load(&key)?;
        } else {
            identity::generate(&self.dir, self.did_web.as_deref())?;
        }
        files::create(&settings, text.as_bytes())?;
        if !ignore.exists() {
            files::create(&ignore, b"signing-key*.pem\n")?;
        }
        describe(&self.dir)?;
        if missing.is_empty() {
            return print_text("Next, take a census: mcp-census run RUN --out RELEASE");
        }
        print_text(&format!("Next, set {} under [publisher] in {}.", missing.join(", "), settings.display()))
    }
}

/// `None` if it is left empty, or if there is no terminal to ask on.
fn given_or_asked(flag: Option<String>, question: &str) -> Result<Option<String>> {
    let mut answer = String::new();
    match flag {
        Some(given) => answer = given,
        None if io::stdin().is_terminal() && io::stderr().is_terminal() => {
            write!(io::stderr(), "{question}: ")?;
            io::stdin().read_line(&mut answer)?;
        }
        None => {}
    }
    let answer = answer.trim();
    Ok(if answer.is_empty() { None } else { Some(answer.to_owned()) })
}

/// Puts `value` in the place of the commented example of `key`.
fn with_key_set(template: &str, key: &str, value: String) -> String {
    let prefix = format!("#{key} = ");
    let Some(example) = template.lines().find(|line| line.starts_with(&prefix)) else { return template.to_owned() };
    template.replacen(example, &format!("{key} = {}", toml::Value::String(value)), 1)
}
