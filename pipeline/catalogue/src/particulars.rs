//! What a sibling census keeps of a catalogue's row, beyond its entry.

use census_model::{Kind, frame::SourceFormat, json::Json, sibling::Particulars};

use crate::{packages, row::text};

pub(crate) fn read(kind: Kind, format: SourceFormat, row: Json<'_>) -> Option<Particulars> {
    match (kind, format) {
        (Kind::Spaces, SourceFormat::SpacesApi) => {
            Some(Particulars::Space { sdk: text(row.get("sdk")), likes: row.get("likes").and_then(Json::as_count) })
        }
        (Kind::AgentCards, SourceFormat::A2aApi) => {
            let [card_url, protocol_version] = row.pick(["wellKnownURI", "protocolVersion"]).map(text);
            Some(Particulars::Agent { card_url, protocol_version })
        }
        (Kind::Packages, SourceFormat::RegistryApi | SourceFormat::RegistryDump) => {
            Some(packages::of_registry_row(row))
        }
        _ => None,
    }
}
