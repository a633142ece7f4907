//! All that a site holds, in memory. `gather` makes it, and the API, the pages, the badges and the feed are written
//! from it.

use std::collections::BTreeMap;

use census_kinds::AnyKind;
use census_model::files;
use census_release::verified::{ReleaseFile, VerifiedRecords};
use census_trend::{Trend, life::Lives};

use crate::{
    api::{self, ApiSchema, Changes, Index, List, Method, Population, Release, Server, Shard},
    output::Output,
};

pub(crate) struct Site {
    pub index: Index,
    /// One for each of `index.releases`.
    pub records: Vec<VerifiedRecords>,
    pub served_files: Vec<ServedFile>,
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
}

impl Site {
    pub fn populations(&self) -> impl Iterator<Item = (&Population, &Directory)> {
        self.index.populations.iter().zip(&self.directories)
    }

    /// Of all kinds.
    pub fn servers(&self) -> impl Iterator<Item = &Server> {
        self.directories.iter().flat_map(|directory| &directory.servers)
    }

    /// Those that are not withdrawn, newest first.
    pub fn releases_in_force(&self, kind: AnyKind) -> impl Iterator<Item = &Release> {
        self.index.releases.iter().filter(move |release| release.kind == kind && !release.is_withdrawn)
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

    pub fn write_api(&self, output: &Output) -> files::Result<()> {
        output.json(api::INDEX, &self.index)?;
        output.json(api::METHOD, &self.method)?;
        for (name, schema) in api::schemas() {
            output.json(&api::schema_path(name), &schema)?;
        }
        for (population, directory) in self.populations() {
            let kind = population.kind;
            let servers = directory.servers.iter().map(|server| server.summary.clone()).collect();
            let list = List { schema: ApiSchema::V1, cite: population.cite.clone(), servers };
            output.json(&api::list_path(kind), &list)?;
            output.json(&api::changes_path(kind), &directory.changes)?;
            if let Some(trend) = &directory.trend {
                output.json(&api::trend_path(kind), trend)?;
            }
            if let Some(lives) = &directory.lives {
                output.json(&api::life_path(kind), lives)?;
            }
        }
        for (shard, servers) in self.shards() {
            output.json(&api::shard_path(shard), &Shard { schema: ApiSchema::V1, servers })?;
        }
        Ok(())
    }
}
