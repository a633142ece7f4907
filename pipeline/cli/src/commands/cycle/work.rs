//! The folder in which a schedule works, and the id of the census that is in hand there.
//!
//! ```text
//! cycle.json          the census in hand
//! runs/ID/            its run folder, which holds the evidence
//! shards/ID/I/        the run folder of each shard
//! releases/ID/        as it was signed
//! series/releases/ID/ as the hub has it
//! cache/              what the site has made of the earlier releases
//! ```

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context as _, Result};
use census_kinds::AnyKind;
use census_model::{
    Timestamp,
    files::{self, At as _},
    record::ReleaseId,
};
use census_publish::cycle::{CycleSchema, InHand};
use census_release::{Chain, Extent};

const IN_HAND: &str = "cycle.json";

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Period {
    Day,
    Week,
    Month,
}

impl Period {
    /// Such as `2027-01`, or `packages-2027-W05` for another kind than the usual.
    pub fn id(self, kind: AnyKind, now: Timestamp) -> Result<ReleaseId> {
        let date = now.date();
        let period = match self {
            Self::Day => &date,
            Self::Week => &now.week(),
            Self::Month => &date[.."2027-01".len()],
        };
        let id = if kind == AnyKind::default() { period.to_owned() } else { format!("{kind}-{period}") };
        Ok(id.parse()?)
    }
}

pub struct Work<'a>(pub &'a Path);

impl Work<'_> {
    pub fn in_hand(&self) -> Result<InHand> {
        let (in_hand, _) = files::read_json(&self.0.join(IN_HAND)).context("run `mcp-census cycle plan` first")?;
        Ok(in_hand)
    }

    pub fn take_in_hand(&self, id: ReleaseId, due: bool) -> Result<InHand> {
        let in_hand = InHand { schema: CycleSchema::V1, id, due };
        files::replace(&self.0.join(IN_HAND), &files::pretty_json(&in_hand))?;
        Ok(in_hand)
    }

    pub fn run(&self, id: &ReleaseId) -> PathBuf {
        self.0.join(format!("runs/{id}"))
    }

    pub fn shard(&self, id: &ReleaseId, index: u32) -> PathBuf {
        self.0.join(format!("shards/{id}/{index}"))
    }

    /// Those that there are.
    pub fn shards(&self, id: &ReleaseId) -> Result<Vec<PathBuf>> {
        let folder = self.0.join(format!("shards/{id}"));
        let mut shards = Vec::new();
        if folder.exists() {
            for entry in folder.read_dir().at(&folder)? {
                shards.push(entry.at(&folder)?.path());
            }
        }
        shards.retain(|shard| shard.is_dir());
        shards.sort();
        Ok(shards)
    }

    pub fn release(&self, id: &ReleaseId) -> PathBuf {
        self.0.join(format!("releases/{id}"))
    }

    pub fn series(&self) -> PathBuf {
        self.0.join("series")
    }

    pub fn cache(&self) -> PathBuf {
        self.0.join("cache")
    }

    /// Cuts a verified copy of a release on the hub down to `extent`, and removes what it was made from.
    pub fn prune(&self, fetched: &Chain, extent: Extent) -> Result<()> {
        for name in fetched.file_names().into_iter().filter(|name| !extent.has(name)) {
            let path = fetched.root.join(name);
            fs::remove_file(&path).at(&path)?;
        }
        let record = &fetched.newest().record;
        let mut folders = vec![self.release(&record.id)];
        // Withheld evidence is nowhere else.
        if record.withheld_files.is_empty() {
            folders.extend([self.run(&record.id), self.0.join(format!("shards/{}", record.id))]);
        }
        // A correction that was made here may not be on the hub yet.
        if Chain::open(&folders[0]).is_ok_and(|own| own.newest().sha256 != fetched.newest().sha256) {
            return Ok(());
        }
        for folder in folders.iter().filter(|folder| folder.exists()) {
            fs::remove_dir_all(folder).at(folder)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_names_its_period_and_any_other_kind() {
        let now = "2027-01-01T23:00:00Z".parse().unwrap();
        let id = |period: Period, kind: &str| period.id(kind.parse().unwrap(), now).unwrap().to_string();
        assert_eq!(id(Period::Month, "remote"), "2027-01");
        assert_eq!(id(Period::Day, "remote"), "2027-01-01");
        assert_eq!(id(Period::Week, "packages"), "packages-2026-W53");
    }
}
