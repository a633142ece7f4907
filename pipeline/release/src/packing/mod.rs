//! Puts a run's evidence into a release, with each large body kept once, in a pack.
//!
//! Most of a night's tool lists are last night's. So a release takes over its predecessor's packs byte for byte, and adds
//! packs of what is new. It stays whole in its own folder, while a disk, a hub and a download pay only for those.

mod bodies;
mod inherited;
mod refusals;
mod writer;

use std::{collections::HashMap, path::Path};

use bodies::{Evidence, LargeString, large_strings};
use census_model::{
    Digest,
    files::{self, FileEntry, Lines, Manifest, PackedBody, Part, Parts, RelativePath, RowWriter},
    json::{Json, quoted},
    layout,
};
use inherited::Inherited;
pub(crate) use refusals::Refusals;
use writer::PackWriter;

use crate::{Chain, parallel::map_files};

/// Whether a file of evidence may have its bodies in packs.
pub(crate) fn is_packable(name: &RelativePath) -> bool {
    name.as_str().starts_with(layout::ATTEMPTS) || name.as_str().starts_with(layout::FRAME_EVIDENCE)
}

/// Writes the files `names` of the folder `run` into the folder `release`, and gives them and their packs.
pub(crate) fn pack_evidence(
    run: &Path,
    names: &[RelativePath],
    release: &Path,
    previous: Option<&Chain>,
    has_opted_out: impl Fn(&str) -> bool,
) -> files::Result<Manifest> {
    let mut inherited = previous.map(|chain| Inherited::of(chain, has_opted_out)).transpose()?.unwrap_or_default();
    let mut writer = PackWriter::new(release);
    for (index, name) in names.iter().enumerate() {
        // Catalogues and servers change at their own pace, so they do not share packs.
        if index > 0 && kind_of(name) != kind_of(&names[index - 1]) {
            writer.end_pack()?;
        }
        pack_new_bodies(&name.under(run), kind_of(name), &mut inherited, &mut writer)?;
    }
    writer.end_pack()?;
    inherited.take_over(release, &mut writer)?;
    writer.end_pack()?;

    let mut files = writer.files;
    let entries =
        map_files(names, |name| write_thinned(&name.under(run), kind_of(name), &name.under(release), &writer.homes));
    for (name, entry) in names.iter().zip(entries) {
        files.insert(name.clone(), entry?);
    }
    Ok(files)
}

fn kind_of(name: &RelativePath) -> Evidence {
    if name.as_str().starts_with(layout::FRAME_EVIDENCE) { Evidence::Frame } else { Evidence::Probe }
}

fn each_line(path: &Path, mut each: impl FnMut(Json<'_>) -> files::Result<()>) -> files::Result<()> {
    let mut lines = Lines::of_evidence(path)?;
    while let Some(line) = lines.next_with(|line| str::from_utf8(line).map(str::to_owned))? {
        each(Json::parse(&line).map_err(|_| lines.fault("it is not JSON"))?)?;
    }
    Ok(())
}

fn pack_new_bodies(
    path: &Path,
    evidence: Evidence,
    inherited: &mut Inherited,
    writer: &mut PackWriter,
) -> files::Result<()> {
    each_line(path, |line| {
        for string in large_strings(line, evidence) {
            // A reading of robots.txt has an origin in place of an endpoint.
            let from = line.pick(["endpoint", "origin"]).into_iter().find_map(|url| Some(url?.as_str()?.into_owned()));
            for body in string.bodies.iter().map(|place| &string.text[place.clone()]) {
                let sha256 = Digest::of(body);
                if !inherited.note_use(sha256, quoted(body).len()) {
                    writer.add(&PackedBody { sha256, from: from.clone(), body })?;
                }
            }
        }
        Ok(())
    })
}

type Homes = HashMap<Digest, Option<Digest>>;

fn write_thinned(from: &Path, evidence: Evidence, to: &Path, homes: &Homes) -> files::Result<FileEntry> {
    let mut writer = RowWriter::create(to)?;
    each_line(from, |line| {
        let mut thinned = String::new();
        let mut done = 0;
        for string in large_strings(line, evidence) {
            thinned += &line.text()[done..string.place.start];
            thinned += &serde_json::to_string(&parts_of(&string, homes)).expect("parts are only strings");
            done = string.place.end;
        }
        thinned += &line.text()[done..];
        writer.push_line(&thinned);
        Ok(())
    })?;
    writer.finish()
}

fn parts_of(string: &LargeString, homes: &Homes) -> Parts {
    let mut parts = Vec::new();
    let mut done = 0;
    for place in &string.bodies {
        let sha256 = Digest::of(&string.text[place.clone()]);
        if let Some(&Some(pack)) = homes.get(&sha256) {
            parts.push(Part::Text(string.text[done..place.start].to_owned()));
            parts.push(Part::Packed { sha256, pack });
            done = place.end;
        }
    }
    parts.push(Part::Text(string.text[done..].to_owned()));
    parts.retain(|part| !matches!(part, Part::Text(text) if text.is_empty()));
    Parts { parts }
}
