//! Keeps what a view has made of the first releases of a series, so that it need not start from the beginning.
//!
//! A checkpoint is named by the view, the tool's version and the hash of each record. So a correction, a release that is
//! added in between and a new tool all miss it. One that cannot be read or written costs only time.

use std::{
    fs::{self, File},
    io::{self, BufReader, BufWriter},
    path::{Path, PathBuf},
    time::Duration,
};

use census_model::{Digest, TOOL_VERSION};
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use serde::{Serialize, de::DeserializeOwned};

use crate::Chain;

const FORMAT: &str = "mcp-census.view/2";
/// A checkpoint that is older belongs to no series that is still being added to.
const LIFETIME: Duration = Duration::from_secs(90 * 24 * 3600);
const BUFFER_BYTES: usize = 1 << 16;

pub(super) struct Checkpoints {
    folder: PathBuf,
    /// For each release, the file of the checkpoint that ends with it.
    files: Vec<PathBuf>,
}

impl Checkpoints {
    pub fn of(cache: &Path, view: &str, chains: &[Chain]) -> Self {
        let folder = cache.join("views");
        let mut key = Digest::of(format!("{FORMAT} {view} {TOOL_VERSION}"));
        let mut files = Vec::new();
        for chain in chains {
            key = Digest::of(format!("{key} {}", chain.newest().sha256));
            files.push(folder.join(format!("{view}-{key}.json.gz")));
        }
        Self { folder, files }
    }

    /// The sound checkpoint of the most releases, but of no more than `most`, and their number.
    pub fn load<T: DeserializeOwned>(&self, most: usize) -> Option<(T, usize)> {
        (1..=most).rev().find_map(|count| {
            let file = File::open(&self.files[count - 1]).ok()?;
            // This reads to the end, where gzip checks its sum.
            let state = serde_json::from_reader(BufReader::with_capacity(BUFFER_BYTES, GzDecoder::new(file)));
            Some((state.inspect_err(|why| tracing::info!(%why, "a checkpoint is damaged")).ok()?, count))
        })
    }

    /// Keeps the state after the first `count` releases, and the one before it.
    pub fn save(&self, state: &impl Serialize, count: usize) {
        match self.write(state, &self.files[count - 1]) {
            Ok(()) => self.clear_outdated(count),
            Err(why) => tracing::info!(%why, "a checkpoint could not be kept"),
        }
    }

    fn write(&self, state: &impl Serialize, path: &Path) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        let file = tempfile::NamedTempFile::new_in(&self.folder)?;
        let mut writer = BufWriter::with_capacity(BUFFER_BYTES, GzEncoder::new(file, Compression::fast()));
        serde_json::to_writer(&mut writer, state)?;
        writer.into_inner()?.finish()?.persist(path)?;
        Ok(())
    }

    fn clear_outdated(&self, count: usize) {
        for entry in self.folder.read_dir().into_iter().flatten().flatten() {
            let age = entry.metadata().and_then(|file| file.modified()).ok().and_then(|time| time.elapsed().ok());
            if self.files[..count.saturating_sub(2)].contains(&entry.path()) || age.is_some_and(|age| age > LIFETIME) {
                fs::remove_file(entry.path()).ok();
            }
        }
    }
}
