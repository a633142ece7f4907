//! The files of a release that are for people and their tools: the dataset card, its charts, and citation metadata.
//!
//! They only repeat the newest record, so they are not signed, and a correction writes them again.

mod card;
mod charts;
mod citation;
mod croissant;
pub mod markdown;
mod series_card;

use census_model::{files, layout};
pub use citation::citation;
pub use series_card::series_card;

use crate::Chain;

pub const CARD: &str = "README.md";
const CITATION: &str = "CITATION.cff";
const CROISSANT: &str = "croissant.json";
const VERIFY: &str = "VERIFY.md";
const LICENCE: &str = "LICENSE-DATA";

pub(crate) fn write(chain: &Chain) -> files::Result<()> {
    let newest = chain.newest();
    let charts = charts::Charts::of(&newest.record);
    let write = |name: &str, bytes: &[u8]| files::replace(&chain.root.join(name), bytes);
    write(CARD, card::card(chain, &charts).as_bytes())?;
    write(CITATION, citation::cff(newest).as_bytes())?;
    write(CROISSANT, &croissant::croissant(newest))?;
    write(VERIFY, include_bytes!("../../VERIFY.md"))?;
    write(LICENCE, include_bytes!("../../LICENSE-DATA"))?;
    for chart in charts.all() {
        write(&chart.path, chart.svg().as_bytes())?;
    }
    Ok(())
}

/// The names of these files, over all of a release's records, and that of the first DID document.
pub fn names(chain: &Chain) -> Vec<String> {
    let mut names = Vec::from([CARD, CITATION, CROISSANT, VERIFY, LICENCE, layout::DID_DOCUMENT].map(String::from));
    for link in &chain.links {
        names.extend(charts::Charts::of(&link.record).all().map(|chart| chart.path.clone()));
    }
    names
}
