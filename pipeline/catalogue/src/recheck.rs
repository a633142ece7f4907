//! The frame of a recheck. Its one source is a sample of another release's plan, whose lines it keeps as they are.
//!
//! So a recheck of any kind asks just what the release asked, with no need of the catalogues or their evidence.

use census_model::{
    Digest, Method,
    evidence::{FileRead, FrameEvent, Item},
    frame::{Entry, FramedEndpoint, Remote, SourceFormat},
    json::Json,
    plan::Planned,
};

use crate::{
    frame::lines,
    row::{UnusableRow, Version},
};

/// The evidence of the source. `record_sha256` is the hash of the release's record.
pub fn events(release: &str, record_sha256: Digest, drawn: &[Planned]) -> Vec<FrameEvent> {
    let file = FileRead {
        source: format!("release:{release}"),
        format: SourceFormat::Recheck,
        original_sha256: record_sha256,
        bytes: 0,
        is_cut_short: false,
        second_read_of: None,
    };
    let items = drawn.iter().map(|planned| {
        FrameEvent::Item(Item {
            place: format!("rank {}", planned.rank),
            text: Some(serde_json::to_string(planned).expect("a line of a plan has only string keys")),
            ..Item::default()
        })
    });
    std::iter::once(FrameEvent::File(file)).chain(items).collect()
}

/// The entry has the endpoint as its name, and the line's subject as its details.
pub(crate) fn read_row(row: Json<'_>) -> Result<Version, UnusableRow> {
    let planned: Planned = serde_json::from_str(row.text()).map_err(|_| UnusableRow("it is no line of a plan"))?;
    let remote = Remote {
        url: planned.endpoint.clone(),
        endpoint: Some(planned.endpoint.clone()),
        had_query: planned.had_query,
        transport: planned.listed_as_sse.then(|| "sse".to_owned()),
        headers: Vec::new(),
    };
    Ok(Entry { name: planned.endpoint, remotes: vec![remote], details: planned.subject, ..Entry::default() }.into())
}

/// Entries are sorted by name, and so these are by endpoint.
pub(crate) fn lines(entries: &[Entry], method: &Method) -> Vec<FramedEndpoint> {
    let line_of = |entry: &Entry| {
        let mut line = lines::of_remotes(std::slice::from_ref(entry), method).pop()?;
        // What has no host stands for one of its own.
        if line.host.is_none() {
            line.host = Some(line.endpoint.clone());
            line.operator = Some(line.endpoint.clone());
        }
        Some(FramedEndpoint { subject: entry.details.clone(), ..line })
    };
    entries.iter().filter_map(line_of).collect()
}
