//! The files of a release that are for people and their tools. They repeat the record, and are not signed.

mod card;
mod card_frame;
pub mod chart;
mod citation;
mod croissant;
pub mod markup;
mod plan;
mod series_card;

use census_model::{
    files::{self, FileError},
    layout,
};
pub use citation::citation;
pub use series_card::series_card;

use crate::Chain;

pub const CARD: &str = "README.md";
const CITATION: &str = "CITATION.cff";
const CROISSANT: &str = "croissant.json";
const FIXED: [(&str, &str); 2] =
    [("VERIFY.md", include_str!("../../VERIFY.md")), ("LICENSE-DATA", include_str!("../../LICENSE-DATA"))];

/// The names and contents of these files, for the record that stands.
fn contents(chain: &Chain) -> Vec<(String, Vec<u8>)> {
    let newest = chain.newest();
    let charts = chart::all(&chain.newest().record);
    let generated = [
        (CARD, card::card(chain, &charts).into_bytes()),
        (CITATION, citation::cff(newest).into_bytes()),
        (CROISSANT, croissant::croissant(newest)),
    ];
    let named = generated
        .into_iter()
        .chain(FIXED.map(|(name, text)| (name, text.into())))
        .map(|(name, bytes)| (name.to_owned(), bytes));
    named.chain(charts.into_iter().map(|chart| (chart.path, chart.svg.into_bytes()))).collect()
}

pub(crate) fn write(chain: &Chain) -> Result<(), FileError> {
    contents(chain).into_iter().try_for_each(|(name, bytes)| files::replace(&chain.root.join(name), &bytes).map(drop))
}

/// The names of these files, over all of a release's records.
pub fn names(chain: &Chain) -> Vec<String> {
    let charts = chain.links.iter().flat_map(|link| chart::all(&link.record)).map(|chart| chart.path);
    [CARD, CITATION, CROISSANT, FIXED[0].0, FIXED[1].0, layout::DID_DOCUMENT]
        .map(String::from)
        .into_iter()
        .chain(charts)
        .collect()
}
