//! What a sibling census keeps of a catalogue's row, beyond its entry.

use census_model::{Kind, frame::SourceFormat, json::Json, sibling::Particulars};

use crate::{Catalogue, packages, row::text};

impl Catalogue {
    /// Those that a kind of census can read. The first is its default.
    pub const fn of(kind: Kind) -> &'static [Self] {
        match kind {
            Kind::Remote => Self::ALL,
            Kind::Spaces => &[Self::HfSpaces],
            Kind::AgentCards => &[Self::A2aRegistry],
            Kind::Parity => &[Self::McpRegistry, Self::Docker],
            Kind::Packages => &[Self::McpRegistry, Self::Github],
        }
    }
}

pub(crate) fn read(kind: Kind, format: SourceFormat, row: Json<'_>) -> Option<Particulars> {
    match (kind, Catalogue::of_format(format)?) {
        (Kind::Spaces, Catalogue::HfSpaces) => {
            Some(Particulars::Space { sdk: text(row.get("sdk")), likes: row.get("likes").and_then(Json::as_count) })
        }
        (Kind::AgentCards, Catalogue::A2aRegistry) => {
            let [card_url, protocol_version] = row.pick(["wellKnownURI", "protocolVersion"]).map(text);
            Some(Particulars::Agent { card_url, protocol_version })
        }
        (Kind::Packages, Catalogue::McpRegistry) => Some(packages::of_registry_row(row)),
        _ => None,
    }
}
