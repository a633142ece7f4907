//! Part of step 6: each pack is what its name and its hashes say, and the evidence expands to what the run sealed.

use census_model::{
    figures::ProbeSummary,
    files::{self, FileError, Manifest, read_json},
    frame::FrameSummary,
    layout,
};

use crate::{
    evidence::EvidenceFiles,
    packing::is_packable,
    parallel::map_files,
    rows::{record_file, row_file},
};

/// Comes before the replay, so that a bad pack is named as that, and not by the row that it spoils.
pub(super) fn check_bodies(evidence: EvidenceFiles<'_>) -> files::Result<()> {
    let packs: Vec<_> = evidence.record.packs().collect();
    let checked = map_files(&packs, |(name, entry)| {
        if name.as_str() != layout::pack(entry.sha256) {
            return Err(FileError::invalid(&name.under(evidence.root), "it is not named by its hash"));
        }
        evidence.packs.check(entry.sha256)
    });
    checked.into_iter().collect()
}

/// Comes after the replay, which has shown what packs are needed.
pub(super) fn check_expansion(evidence: EvidenceFiles<'_>) -> files::Result<()> {
    let EvidenceFiles { root, record, .. } = evidence;
    let mut needed = evidence.packs.used().into_iter().map(layout::pack);
    if let Some(name) = needed.find(|name| !record.published_files.contains_key(name.as_str())) {
        return Err(FileError::invalid(&record_file(root, record), format!("it does not list {name}")));
    }

    let (frame, _) = read_json::<FrameSummary>(&root.join(layout::FRAME_SUMMARY))?;
    let (probe, _) = read_json::<ProbeSummary>(&row_file(root, record, layout::PROBE_SUMMARY)?)?;
    let sealed: Manifest = frame.files.into_iter().chain(probe.files).filter(|(name, _)| is_packable(name)).collect();
    let mut thinned = Vec::new();
    for (name, sealed) in sealed {
        if record.published_files.get(&name).is_some_and(|stored| stored.content_sha256 != sealed.content_sha256) {
            thinned.push((name.under(root), sealed));
        }
    }
    let checked = map_files(&thinned, |(path, sealed)| {
        let expansion = evidence.packs.expansion_of(path)?;
        if sealed.content_sha256 != Some(expansion.content_sha256) || sealed.rows != Some(expansion.lines.len() as u64)
        {
            return Err(FileError::invalid(path, "expanded, it does not have the content that its summary states"));
        }
        Ok(())
    });
    checked.into_iter().collect()
}
