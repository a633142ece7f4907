//! A folder with `signing-key.pem` and `did.json`. No private key is ever overwritten.

use std::{fs, path::Path};

use census_catalogue::text::TextFile;
use census_model::{
    Timestamp,
    files::{self, At},
    layout::{DID_DOCUMENT, SIGNING_KEY},
};
use ed25519_dalek::{
    SigningKey,
    pkcs8::{DecodePrivateKey as _, EncodePrivateKey as _, KeypairBytes, spki::der::pem::LineEnding},
};

use super::{DidDocument, did_web, did_web_url};
use crate::{Error, error::refuse};

/// A private key, and the document in which others find it.
pub struct Signer {
    pub(crate) key: SigningKey,
    pub key_id: String,
    pub document: DidDocument,
}

impl Signer {
    /// Reads a key, and finds it in the `did.json` beside it.
    pub fn load(key_file: &Path) -> Result<Self, Error> {
        let pem = TextFile::read(key_file)?.text;
        let document = files::parent(key_file).join(DID_DOCUMENT);
        parse_key(&pem, &key_file.display().to_string())?;
        if !document.exists() {
            return refuse(format!(
                "there is no {}; keep the did.json that `mcp-census keygen` wrote beside the key",
                document.display()
            ));
        }
        Self::from_pem(&pem, &key_file.display().to_string(), Some(&document))
    }

    /// With no document, the key signs as its own did:key. `source` names the key in messages.
    pub fn from_pem(pem: &str, source: &str, document: Option<&Path>) -> Result<Self, Error> {
        let key = parse_key(pem, source)?;
        let named = document.map_or(DID_DOCUMENT.into(), Path::to_string_lossy);
        let document =
            document.map(DidDocument::read).transpose()?.unwrap_or_else(|| DidDocument::of_key(&key.verifying_key()));
        match find(&document, &key) {
            Some((key_id, None)) => Ok(Self { key, key_id, document }),
            Some((key_id, Some(_))) => refuse(format!(
                "{source} is {key_id}, which is revoked; make a new key with `mcp-census keygen DIR --rotate`"
            )),
            None => refuse(format!(
                "{source} is not a signing key in {named}; use the key and the did.json that were made together"
            )),
        }
    }
}

fn parse_key(pem: &str, source: &str) -> Result<SigningKey, Error> {
    let lines: Vec<_> = pem.trim_start_matches('\u{feff}').trim().lines().map(str::trim).collect();
    SigningKey::from_pkcs8_pem(&lines.join("\n")).or_else(|_| {
        refuse(format!("{source} is not an Ed25519 private key in PKCS#8 PEM; make one with `mcp-census keygen DIR`"))
    })
}

fn find(document: &DidDocument, key: &SigningKey) -> Option<(String, Option<Timestamp>)> {
    document.key_ids().find_map(|id| {
        document.key(&id).ok().filter(|listed| listed.public == key.verifying_key()).map(|listed| (id, listed.revoked))
    })
}

/// A new key, and its PEM in the first version of PKCS#8, which is the one that every library reads.
fn new_key() -> Result<(SigningKey, String), Error> {
    let mut secret_key = [0; 32];
    getrandom::fill(&mut secret_key).or_else(|why| refuse(format!("the system gave no randomness: {why}")))?;
    let pem = KeypairBytes { secret_key, public_key: None }.to_pkcs8_pem(LineEnding::LF);
    Ok((SigningKey::from_bytes(&secret_key), pem.or_else(|why| refuse(why.to_string()))?.to_string()))
}

/// Makes a key and its document in `folder`: a did:web for `domain[:port][/path]`, or else a did:key.
pub fn generate(folder: &Path, domain: Option<&str>) -> Result<Signer, Error> {
    let [key_file, document_file] = [SIGNING_KEY, DID_DOCUMENT].map(|name| folder.join(name));
    if let Some(taken) = [&key_file, &document_file].into_iter().find(|path| path.exists()) {
        return refuse(format!(
            "{} exists, and is never replaced; choose another folder, or use --rotate",
            taken.display()
        ));
    }
    let (key, pem) = new_key()?;
    let mut document = DidDocument::of_key(&key.verifying_key());
    if let Some(domain) = domain {
        let did = did_web(domain);
        if domain.contains("://") || did_web_url(&did).is_none() {
            return refuse("--did-web takes a domain, with a port or a path if need be, such as census.example");
        }
        document = DidDocument::empty(&did);
        document.add_key("key-1", &key.verifying_key());
    }
    files::create_private(&key_file, pem.as_bytes())?;
    files::create(&document_file, &document.to_bytes()).inspect_err(|_| drop(fs::remove_file(&key_file)))?;
    Signer::load(&key_file)
}

fn web_document(folder: &Path) -> Result<DidDocument, Error> {
    let document = DidDocument::read(&folder.join(DID_DOCUMENT))?;
    if did_web_url(document.did()).is_none() {
        return refuse(
            "a did:key is its one key, so it cannot rotate or revoke; make a did:web with `keygen NEW_DIR --did-web \
             DOMAIN`",
        );
    }
    Ok(document)
}

/// Adds a new key to a did:web. The old one stays in the document, so that what it signed still verifies.
pub fn rotate(folder: &Path) -> Result<Signer, Error> {
    let mut document = web_document(folder)?;
    let key_file = folder.join(SIGNING_KEY);
    let is_free = |number: &usize| !document.key_ids().any(|id| id.ends_with(&format!("#key-{number}")));
    let number = (document.key_ids().count() + 1..).find(is_free).unwrap_or_default();
    let ((key, pem), next) = (new_key()?, folder.join(format!("signing-key.{number}.pem")));
    document.add_key(&format!("key-{number}"), &key.verifying_key());
    // In this order, a stop at any point leaves each listed key on disk.
    files::create_private(&next, pem.as_bytes())?;
    files::replace(&folder.join(DID_DOCUMENT), &document.to_bytes()).inspect_err(|_| drop(fs::remove_file(&next)))?;
    if key_file.exists() {
        files::create_private(
            &folder.join(format!("signing-key.before-{number}.pem")),
            &files::read(&key_file, 1 << 16)?,
        )?;
    }
    fs::rename(&next, &key_file).at(&key_file)?;
    Signer::load(&key_file)
}

/// Marks a key of a did:web as revoked from `at`, and returns its id. With no name it is the folder's present key.
pub fn revoke(folder: &Path, name: Option<&str>, at: Timestamp) -> Result<String, Error> {
    let mut document = web_document(folder)?;
    let key_id = match name {
        Some(name) => format!("{}#{}", document.did(), name.rsplit('#').next().unwrap_or(name)),
        None => Signer::load(&folder.join(SIGNING_KEY))?.key_id,
    };
    let key = document
        .key(&key_id)
        .or_else(|why| refuse(format!("{}: {why}; name one like key-1", folder.join(DID_DOCUMENT).display())))?;
    document.mark_revoked(&key_id, key.revoked.map_or(at, |earlier| earlier.min(at)));
    files::replace(&folder.join(DID_DOCUMENT), &document.to_bytes())?;
    Ok(key_id)
}
