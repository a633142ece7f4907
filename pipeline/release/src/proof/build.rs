//! Makes the proof of a row. It opens as few files as it can, since each may have to be downloaded.

use std::{collections::BTreeMap, path::Path};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use census_model::{
    files::{self, FileError, Lines, MAX_DOCUMENT_BYTES, MAX_ROW_BYTES, Packs, all_rows},
    json::quoted,
    layout,
    plan::Planned,
};

use super::{Line, ProofSchema, RowProof, derive_row};
use crate::{
    Chain, Error, companion_files,
    evidence::EvidenceFiles,
    explain::find_endpoint,
    rows::{row_file, to_json},
    tree::{Events, Leaf, merkle, row_files},
    verified::UnalteredRelease,
};

#[derive(Debug, thiserror::Error)]
pub enum ProveError {
    #[error(
        "this release has format 1, whose record pins no tree of its rows, so one row cannot be proved alone; cite the whole release, in which `mcp-census show` finds the row"
    )]
    NoTree,
    #[error("this release is withdrawn, so its rows prove nothing")]
    Withdrawn,
    #[error("{0} is listed, but the plan left it out, so it has no row")]
    NotPlanned(String),
    #[error("the tree of this release does not have that row; run `mcp-census verify` on it")]
    NotInTree,
}

/// A file that the copy lacks is an error that names it, so that the caller can fetch it and try again.
pub fn prove(release: &UnalteredRelease, endpoint: &str) -> Result<RowProof, Error> {
    let chain = release.chain();
    let root = &chain.root;
    let record = &chain.newest().record;
    let tree = record.tree.ok_or(ProveError::NoTree)?;
    if chain.is_withdrawn() {
        return Err(ProveError::Withdrawn.into());
    }

    let (planned, planned_line) = find_planned(root, endpoint)?;
    let index = (planned.rank as usize).wrapping_sub(1);
    let leaves: Vec<Leaf> = all_rows(&row_file(root, record, layout::LEAVES)?)?;
    let leaf = leaves.get(index).ok_or(ProveError::NotInTree)?;
    let hashes: Vec<_> = leaves.iter().map(|leaf| leaf.sha256).collect();
    let evidence = match leaf.file {
        Some(file) => {
            events_of(&planned, EvidenceFiles { root, disclosed: None, record, packs: &Packs::of(root) }, file)?
        }
        None => Vec::new(),
    };

    // The files of rows are large, and the evidence nearly always gives the very line.
    let derived = derive_row(&planned, &evidence, chain.gathered_under()?, record.rules()?.method).ok();
    let mut proof = RowProof {
        schema: ProofSchema::V1,
        row: Line(serde_json::value::to_raw_value(&derived).expect("a row has only string keys")),
        planned: planned_line,
        evidence,
        path: merkle::path(&hashes, index),
        records: chain.links.iter().map(|link| to_json(&link.record)).collect(),
        documents: BTreeMap::new(),
        timestamps: BTreeMap::new(),
    };
    if proof.leaf() != leaf.sha256 {
        proof.row = find_row(chain, &planned.endpoint)?;
    }
    if merkle::root_from(proof.leaf(), index, tree.leaves as usize, &proof.path) != Some(tree.root) {
        return Err(ProveError::NotInTree.into());
    }
    add_companions(&mut proof, chain)?;
    Ok(proof)
}

fn naming(endpoint: &str) -> String {
    format!(r#""endpoint":{}"#, quoted(endpoint))
}

/// The first line of a file of the plan or the rows that is of this endpoint.
fn find_line(path: &Path, endpoint: &str) -> files::Result<Option<Line>> {
    let mut lines = Lines::open(path, MAX_ROW_BYTES)?;
    lines.keep_only(&[naming(endpoint)]);
    while let Some(line) = lines.next_row::<Line>()? {
        if line.parse::<serde_json::Value>().is_ok_and(|row| row["endpoint"] == endpoint) {
            return Ok(Some(line));
        }
    }
    Ok(None)
}

fn find_planned(root: &Path, named: &str) -> Result<(Planned, Line), Error> {
    let plan = root.join(layout::PLAN);
    let line = match find_line(&plan, named)? {
        Some(line) => line,
        None => {
            let (endpoint, _) = find_endpoint(root, named)?;
            find_line(&plan, &endpoint)?.ok_or(ProveError::NotPlanned(endpoint))?
        }
    };
    Ok((line.parse().map_err(|why| FileError::invalid(&plan, why))?, line))
}

fn find_row(chain: &Chain, endpoint: &str) -> Result<Line, Error> {
    for path in row_files(&chain.root, &chain.newest().record)? {
        if let Some(line) = find_line(&path, endpoint)? {
            return Ok(line);
        }
    }
    Err(ProveError::NotInTree.into())
}

/// It expands no line of another host, whose bodies may be in other packs.
fn events_of(planned: &Planned, evidence: EvidenceFiles<'_>, file: usize) -> Result<Vec<Line>, Error> {
    let path = evidence.paths(layout::ATTEMPTS).into_iter().nth(file).ok_or(ProveError::NotInTree)?;
    let lines_with = |texts: &[String]| {
        let mut lines = evidence.lines(&path)?;
        lines.keep_only(texts);
        files::Result::Ok(lines)
    };
    let text = |line: &[u8]| String::from_utf8_lossy(line).into_owned();
    let mut events = Events::new();
    events.read(evidence.lines(&evidence.root.join(layout::INVOCATIONS))?, text)?;
    events.read(lines_with(&[naming(&planned.endpoint)])?, text)?;
    let readings: Vec<_> = events
        .cited_robots(planned.rank)
        .map(|key| format!(r#""event":"robots","origin":{}"#, quoted(&key.origin)))
        .collect();
    if !readings.is_empty() {
        events.read(lines_with(&readings)?, text)?;
    }
    let lines = events.of_row(planned.rank).into_iter().map(Line::of);
    Ok(lines.collect::<Result<_, _>>().map_err(|why| FileError::invalid(&path, why))?)
}

fn add_companions(proof: &mut RowProof, chain: &Chain) -> files::Result<()> {
    let names = chain.links.iter().flat_map(|link| companion_files(link.record.record_version));
    for name in names.filter(|name| name.under(&chain.root).exists()) {
        let bytes = files::read(&name.under(&chain.root), MAX_DOCUMENT_BYTES)?;
        let name = name.to_string();
        if name.starts_with("record.") && name.ends_with(".ots") {
            proof.timestamps.insert(name, BASE64_STANDARD.encode(bytes));
        } else if name.ends_with(".json") && !name.ends_with(".ots.json") {
            proof.documents.insert(name, String::from_utf8_lossy(&bytes).into_owned());
        }
    }
    Ok(())
}
