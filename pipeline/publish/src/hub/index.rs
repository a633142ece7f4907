//! The files at the top of the dataset: the series' signed index, and its card.

use census_release::{
    Chain, documents,
    series::{INDEX, INDEX_SIGNATURE, Index},
};

use super::{
    HubError,
    api::{Api, NewFile},
    upload::Destination,
};

/// The index, its signature and the card, if this release changes them.
pub(super) async fn changed_files(
    api: &mut Api<'_>,
    chain: &Chain,
    destination: &Destination<'_>,
) -> Result<Vec<NewFile>, HubError> {
    let did = &chain.newest().record.did;
    let published = api.read(INDEX).await?;
    let published_signature = api.read(INDEX_SIGNATURE).await?.unwrap_or_default();
    let mut index = match &published {
        Some(bytes) => serde_json::from_slice(bytes).map_err(unusable)?,
        None => Index::empty(did),
    };
    if index.did != *did {
        return Err(unusable("it belongs to another DID"));
    }
    let signer = destination.signer.filter(|signer| signer.document.did() == did);
    // We sign only an index that we signed before, and sign it anew once that key is revoked.
    let mut has_revoked_key = false;
    if let (Some(signer), Some(bytes)) = (signer, &published) {
        let (_, key) = Index::open_with(bytes, &published_signature, &signer.document).map_err(unusable)?;
        has_revoked_key = key.revoked.is_some();
    }
    let mut has_changed = index.enter(chain).map_err(unusable)?;
    for (recheck, _) in &destination.rechecks {
        has_changed |= index.enter_recheck(&chain.newest().record.id, recheck);
    }
    if !has_changed && !has_revoked_key {
        return Ok(Vec::new());
    }
    let signer = signer.ok_or_else(|| HubError::NoKey(did.to_string()))?;
    let (bytes, signature) = index.sign(signer, destination.signed_at);
    Ok(vec![
        NewFile { path: INDEX.to_owned(), bytes },
        NewFile { path: INDEX_SIGNATURE.to_owned(), bytes: signature },
        NewFile { path: documents::CARD.to_owned(), bytes: documents::series_card(&index).into_bytes() },
    ])
}

fn unusable(why: impl ToString) -> HubError {
    HubError::UnusableIndex(why.to_string())
}
