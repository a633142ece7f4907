//! The files of a release that are for people and their tools: the dataset card, its charts, and citation metadata.
//!
//! They only repeat the newest record, so they are not signed, and a correction writes them again.

mod card;
mod charts;
mod citation;
mod croissant;
mod deposit;
pub mod markdown;
mod series_card;
pub(crate) mod tables;

use census_model::{files, layout};
pub use citation::{author, citation, date};
use deposit::{DEPOSIT, DepositSchema};
pub use deposit::{Deposit, Doi};
pub use series_card::series_card;

use crate::Chain;

pub const CARD: &str = "README.md";
const CITATION: &str = "CITATION.cff";
const CROISSANT: &str = "croissant.json";
const VERIFY: &str = "VERIFY.md";
const LICENCE: &str = "LICENSE-DATA";

/// Each file with its name. With a `doi`, the citations give it.
pub fn render(chain: &Chain, doi: Option<&Doi>) -> Vec<(String, Vec<u8>)> {
    let newest = chain.newest();
    let charts = charts::Charts::of(&newest.record);
    let mut documents = vec![
        (CARD.to_owned(), card::card(chain, &charts, doi).into_bytes()),
        (CITATION.to_owned(), citation::cff(newest, doi).into_bytes()),
        (CROISSANT.to_owned(), croissant::croissant(newest, doi)),
        (VERIFY.to_owned(), include_bytes!("../../VERIFY.md").to_vec()),
        (LICENCE.to_owned(), include_bytes!("../../LICENSE-DATA").to_vec()),
    ];
    documents.extend(charts.all().map(|chart| (chart.path.clone(), chart.svg().into_bytes())));
    if let Some(doi) = doi {
        let deposit = Deposit { schema: DepositSchema::V1, doi: doi.to_string(), record_sha256: newest.sha256 };
        documents.push((DEPOSIT.to_owned(), files::pretty_json(&deposit)));
    }
    documents
}

pub fn write(chain: &Chain, doi: Option<&Doi>) -> files::Result<()> {
    for (name, bytes) in render(chain, doi) {
        files::replace(&chain.root.join(name), &bytes)?;
    }
    Ok(())
}

/// The names of these files, over all of a release's records, and that of the first DID document.
pub fn names(chain: &Chain) -> Vec<String> {
    let mut names = Vec::from([CARD, CITATION, CROISSANT, VERIFY, LICENCE, layout::DID_DOCUMENT].map(String::from));
    if Doi::of(chain).is_some() {
        names.push(DEPOSIT.to_owned());
    }
    for link in &chain.links {
        names.extend(charts::Charts::of(&link.record).all().map(|chart| chart.path.clone()));
    }
    names
}
