//! `correct`: fetches the sources that a correction cites, and adds the correction to a release.

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

use anyhow::{Context as _, Result};
use census_model::correction::Scope;
use census_release::correct::{Citation, Replacement, Request, correct};
use url::Url;

use super::{block_on, publish};
use crate::{
    config::Config,
    options::NetworkOptions,
    output::{Format, print_error},
    render,
    signing::{Signing, signed_at},
    values::WordParser,
};

const FETCH_TIMEOUT: Duration = Duration::from_secs(60);

/// Add a record that supersedes a release's newest one. Nothing that was signed is changed
#[derive(clap::Args)]
pub struct Correct {
    /// The release's folder
    release: PathBuf,
    /// wording (prose only), regrade (rows derived again from the same evidence) or withdrawn
    #[arg(long, value_parser = WordParser(Scope::ALL, Scope::as_str), hide_possible_values = true)]
    scope: Scope,
    /// What was wrong
    #[arg(long, value_name = "TEXT")]
    wrong: String,
    /// What is right
    #[arg(long, value_name = "TEXT")]
    right: String,
    /// A passage of the old record that was wrong, word for word (repeatable)
    #[arg(long, value_name = "TEXT")]
    quote: Vec<String>,
    /// Put NEW in place of OLD in the record's wording (repeatable)
    #[arg(long, num_args = 2, value_names = ["OLD", "NEW"])]
    replace: Vec<String>,
    /// Fetch and keep a primary source, and check that it says QUOTE (repeatable)
    #[arg(long, num_args = 2, value_names = ["URL", "QUOTE"])]
    cite: Vec<String>,
    /// For a regrade, evidence that the release withholds
    #[arg(long, value_name = "DIR")]
    evidence: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    signing: Signing,
    #[command(flatten)]
    network: NetworkOptions,
}

impl Correct {
    pub fn run(self, config: &Config) -> Result<()> {
        let signer = self.signing.signer(config)?;
        if self.scope == Scope::Wording && self.replace.is_empty() {
            print_error("note: with no --replace, this adds a remark and leaves the record's wording as it is");
        }
        let (pairs, _) = self.replace.as_chunks();
        let replacements = pairs.iter().map(|[old, new]| Replacement { old: old.clone(), new: new.clone() }).collect();
        let request = Request {
            citations: self.citations(config)?,
            scope: self.scope,
            what_was_wrong: self.wrong,
            what_is_right: self.right,
            quotes: self.quote,
            replacements,
            evidence: self.evidence,
            signer: &signer,
            signed_at: signed_at()?,
        };
        let chain = correct(&self.release, request)?;
        let preface = if self.scope == Scope::Regrade { render::regraded(&chain) } else { String::new() };
        publish::report(&chain, self.format, &preface)
    }

    /// Each source is fetched once, however often it is quoted.
    fn citations(&self, config: &Config) -> Result<Vec<Citation>> {
        let mut quotes_by_source: BTreeMap<Url, Vec<String>> = BTreeMap::new();
        let (pairs, _) = self.cite.as_chunks();
        for [url, quote] in pairs {
            let url = url.parse().context("--cite takes a URL and then a quotation")?;
            quotes_by_source.entry(url).or_default().push(quote.clone());
        }
        let mut citations = Vec::new();
        for (url, quotes) in quotes_by_source {
            let mut client = self.network.client("citation", config, FETCH_TIMEOUT)?;
            citations.push(block_on(census_publish::cite(&url, quotes, &mut client))?);
        }
        Ok(citations)
    }
}
