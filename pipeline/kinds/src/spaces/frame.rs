//! The frame of Spaces. A Space goes by its entry on the Hub, which is all that may be asked until that shows it running.

use std::cmp::Reverse;

use census_catalogue::{Catalogue, Framing, OwnRank, lines, row::text};
use census_model::{
    KindData, Method, Tagged,
    frame::{Entry, FramedEndpoint, SourceFigures, SourceFormat},
    json::Json,
    plan::{Planned, RankedBy},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use super::{Spaces, Tier};

/// What the Hub's list says of a Space, beyond the usual fields of an entry.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SpaceDetails {
    sdk: Option<String>,
    likes: Option<u64>,
}

impl Tagged for SpaceDetails {
    const TAG: &str = "space";
}

/// All that the probe must know of a Space.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListedSpace {
    pub id: String,
    pub sdk: Option<String>,
    pub stage: Option<String>,
    pub likes: Option<u64>,
    pub tier: Tier,
}

impl Tagged for ListedSpace {
    const TAG: &str = "space";
}

impl Framing for Spaces {
    fn details(&self, format: SourceFormat, row: Json<'_>, _: &Method) -> Option<KindData> {
        if format != Catalogue::HfSpaces.format() {
            return None;
        }
        let sdk = text(row.get("sdk"));
        let likes = row.get("likes").and_then(Json::as_count);
        Some(KindData::new(&SpaceDetails { sdk, likes }))
    }

    fn lines(&self, entries: &[Entry], sources: &[SourceFigures], method: &Method) -> Vec<FramedEndpoint> {
        let hub = sources.iter().find(|source| source.format == Catalogue::HfSpaces.format());
        let Some(hub_url) = hub.and_then(|hub| hub.url.as_deref()) else { return Vec::new() };

        let mut ranked: Vec<(&Entry, SpaceDetails)> =
            entries.iter().filter_map(|entry| Some((entry, entry.details_as()?))).collect();
        ranked.sort_by_key(|(entry, details)| (Reverse(details.likes), &entry.name));
        let first_fifth = ranked.len().div_ceil(5);

        let framed = ranked.into_iter().enumerate().filter_map(|(index, (entry, details))| {
            let listed = ListedSpace {
                id: entry.name.clone(),
                sdk: details.sdk,
                stage: entry.status.clone(),
                likes: details.likes,
                tier: if index < first_fifth { Tier::Top20 } else { Tier::Beyond },
            };
            lines::at_url(entry, entry_on_hub(hub_url, &entry.name)?.as_str(), &listed, method)
        });
        lines::merged(framed)
    }

    fn own_rank(&self, planned: &Planned) -> Option<OwnRank> {
        let space: ListedSpace = planned.subject_as()?;
        Some(OwnRank { ranked_by: RankedBy::SpaceLikes, count: Reverse(space.likes), name: space.id })
    }
}

fn entry_on_hub(hub_url: &str, id: &str) -> Option<Url> {
    let mut url = Url::parse(hub_url).ok()?;
    url.path_segments_mut().ok()?.pop_if_empty().extend(["api", "spaces"]).extend(id.split('/'));
    Some(url)
}
