//! All that a site holds, in memory. `gather` makes it, and the API, the pages, the badges and the feed are written
//! from it.

use std::collections::BTreeMap;

use census_kinds::AnyKind;
use census_model::{files, record::ReleaseId};
use census_release::{
    tree::RowPaths,
    verified::{ReleaseFile, VerifiedRecords},
};
use census_trend::{Trend, life::Lives};

use crate::{
    api::{self, ApiSchema, Changes, Index, List, Method, Population, Proofs, Release, Server, Shard},
    output::Output,
    split,
};

pub(crate) struct Site {
    pub index: Index,
    /// One for each of `index.releases`.
    pub records: Vec<VerifiedRecords>,
    pub served_files: Vec<ServedFile>,
    /// The cards of the releases and the like, by their paths in the site.
    pub documents: Vec<(String, Vec<u8>)>,
    /// One for each of `index.populations`.
    pub directories: Vec<Directory>,
    pub method: Method,
    /// A sentence for each release that pins a predecessor which was not given.
    pub missing_predecessors: Vec<String>,
}

/// A file of a release that is copied into the site.
pub(crate) struct ServedFile {
    /// From the root of the site.
    pub path: String,
    pub file: ReleaseFile,
}

/// The servers of one kind.
pub(crate) struct Directory {
    /// Best first.
    pub servers: Vec<Server>,
    pub changes: Changes,
    pub trend: Option<Trend>,
    pub lives: Option<Lives>,
    /// Of the newest release, if it has a tree.
    pub row_paths: Option<RowPaths>,
}

impl Site {
    pub fn populations(&self) -> impl Iterator<Item = (&Population, &Directory)> {
        self.index.populations.iter().zip(&self.directories)
    }

    /// Of all kinds.
    pub fn servers(&self) -> impl Iterator<Item = &Server> {
        self.directories.iter().flat_map(|directory| &directory.servers)
    }

    pub fn release(&self, id: &ReleaseId) -> &Release {
        &self.index.releases[self.place_of(id)]
    }

    pub fn records_of(&self, id: &ReleaseId) -> &VerifiedRecords {
        &self.records[self.place_of(id)]
    }

    fn place_of(&self, id: &ReleaseId) -> usize {
        self.index
            .releases
            .iter()
            .position(|release| release.cite.release == *id)
            .expect("a site cites only its own releases")
    }

    /// The newest that any release gives.
    pub fn contact(&self) -> Option<&str> {
        self.records.iter().find_map(|records| records.newest().record.wording.contact.as_deref())
    }

    /// All servers by their shard, and then by their key.
    pub fn shards(&self) -> BTreeMap<&str, BTreeMap<&str, &Server>> {
        let mut shards: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
        for server in self.servers() {
            let key = server.summary.key.as_str();
            shards.entry(api::shard_of(key)).or_default().insert(key, server);
        }
        shards
    }

    pub fn row_paths(&self, kind: AnyKind) -> Option<&RowPaths> {
        self.populations().find(|(population, _)| population.kind == kind)?.1.row_paths.as_ref()
    }

    pub fn write_api(&self, output: &Output) -> files::Result<()> {
        output.json(api::INDEX, &self.index)?;
        output.json(api::METHOD, &self.method)?;
        for (name, schema) in api::schemas() {
            output.json(&api::schema_path(name), &schema)?;
        }
        for (population, directory) in self.populations() {
            let kind = population.kind;
            let servers = directory.servers.iter().map(|server| server.summary.clone()).collect();
            let list = List { schema: ApiSchema::V1, cite: population.cite.clone(), servers, more: Vec::new() };
            split::write(output, &api::list_path(kind), &list, &["servers"])?;
            output.json(&api::changes_path(kind), &directory.changes)?;
            if let Some(trend) = &directory.trend {
                split::write(output, &api::trend_path(kind), trend, &["periods", "endpoints"])?;
            }
            if let Some(lives) = &directory.lives {
                split::write(output, &api::life_path(kind), lives, &["packages"])?;
            }
        }
        for (shard, servers) in self.shards() {
            let proofs = servers
                .iter()
                .filter_map(|(key, server)| Some((*key, self.row_paths(server.kind)?.of_rank(server.rank?)?)));
            output.json(&api::proofs_path(shard), &Proofs { schema: ApiSchema::V1, servers: proofs.collect() })?;
            output.json(&api::shard_path(shard), &Shard { schema: ApiSchema::V1, servers })?;
        }
        Ok(())
    }
}
