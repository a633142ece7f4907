//! A release as one `.tar.gz`, since a deposit has no folders.

use std::{collections::BTreeMap, io};

use census_model::files::{self, At as _};
use census_release::{
    Chain,
    documents::{self, Doi},
};
use flate2::{Compression, write::GzEncoder};

use super::ZenodoError;
use crate::Error;

/// The archive is held in memory.
pub(super) const MAX_BYTES: u64 = 4 << 30;

/// Its citations give the `doi`. The same release always gives the same bytes.
pub(super) fn of(chain: &Chain, doi: &Doi) -> Result<Vec<u8>, Error> {
    let with_doi = BTreeMap::from_iter(documents::render(chain, Some(doi)));
    let mut names = chain.file_names();
    names.extend(with_doi.keys().cloned());
    let mut bytes = 0;
    for name in names.iter().filter(|name| !with_doi.contains_key(*name)) {
        let path = chain.root.join(name);
        bytes += path.metadata().at(&path)?.len();
    }
    if bytes > MAX_BYTES {
        return Err(ZenodoError::TooLarge.into());
    }

    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for name in names {
        let path = chain.root.join(&name);
        let content = match with_doi.get(&name) {
            Some(document) => document,
            None => &files::read(&path, MAX_BYTES)?,
        };
        append(&mut archive, &format!("{}/{name}", chain.newest().record.id), content).at(&path)?;
    }
    Ok(archive.into_inner().and_then(GzEncoder::finish).at(&chain.root)?)
}

fn append(archive: &mut tar::Builder<impl io::Write>, name: &str, content: &[u8]) -> io::Result<()> {
    let mut header = tar::Header::new_gnu();
    header.set_size(content.len() as u64);
    header.set_mode(0o644);
    archive.append_data(&mut header, name, content)
}
