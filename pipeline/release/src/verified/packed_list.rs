//! A tool list that a view holds on to, in about a quarter of its size.

use std::{
    io::{Read as _, Write as _},
    sync::Arc,
};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use census_model::json::Json;
use census_toolset::Tool;
use flate2::{Compression, read::DeflateDecoder, write::DeflateEncoder};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};

#[derive(Clone)]
pub struct PackedList(Arc<[u8]>);

impl PackedList {
    pub fn of(tools: &[Tool]) -> Self {
        let texts: Vec<_> = tools.iter().map(Tool::text).collect();
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::fast());
        let packed = write!(encoder, "[{}]", texts.join(",")).and_then(|()| encoder.finish());
        Self(packed.expect("writing to memory cannot fail").into())
    }

    /// `None` only if it was read from a cache that somebody has rewritten.
    pub fn tools(&self) -> Option<Vec<Tool>> {
        let mut text = String::new();
        DeflateDecoder::new(&*self.0).read_to_string(&mut text).ok()?;
        Json::parse(&text).ok()?.items().map(Tool::read).collect()
    }
}

impl Serialize for PackedList {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for PackedList {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = BASE64_STANDARD.decode(String::deserialize(deserializer)?).map_err(D::Error::custom)?;
        Ok(Self(bytes.into()))
    }
}
