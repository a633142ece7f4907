//! A publisher's key folder, with `signing-key.pem` and `did.json`: making, loading, rotating and revoking keys.
//!
//! No private key is ever overwritten.

use std::{
    fs,
    path::{Path, PathBuf},
};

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

use super::{DidDocument, Key, KeyLookupError, did_web, did_web_url};
use crate::Error;

const MAX_KEY_FILE_BYTES: u64 = 1 << 16;

/// In these, `origin` is the file or the variable that a key came from.
#[derive(Debug, thiserror::Error)]
pub enum KeyError {
    #[error("{origin} is not an Ed25519 private key in PKCS#8 PEM; make one with `mcp-census keygen DIR`")]
    NotAKey { origin: String },
    #[error("there is no {}; keep the did.json that `mcp-census keygen` wrote beside the key", .0.display())]
    NoDocument(PathBuf),
    #[error("{origin} is {key_id}, which is revoked; make a new key with `mcp-census keygen DIR --rotate`")]
    Revoked { origin: String, key_id: String },
    #[error(
        "{origin} is not a signing key in {}; use the key and the did.json that were made together",
        document.display()
    )]
    NotInDocument { origin: String, document: PathBuf },
    #[error("the system gave no randomness: {0}")]
    NoRandomness(getrandom::Error),
    #[error("{} exists, and is never replaced; choose another folder, or use --rotate", .0.display())]
    Exists(PathBuf),
    #[error("--did-web takes a domain, with a port or a path if need be, such as census.example")]
    NotADomain,
    #[error(
        "a did:key is its one key, so it cannot rotate or revoke; make a did:web with `keygen NEW_DIR --did-web DOMAIN`"
    )]
    NotDidWeb,
    #[error("{}: {why}; name one like key-1", document.display())]
    UnknownKey { document: PathBuf, why: KeyLookupError },
}

/// A private key, and the document in which others find it.
pub struct Signer {
    pub(crate) key: SigningKey,
    pub key_id: String,
    pub document: DidDocument,
}

impl Signer {
    /// Reads a key, and finds it in the `did.json` beside it.
    pub fn load(key_file: &Path) -> Result<Self, Error> {
        let origin = key_file.display().to_string();
        let key = parse_key(&TextFile::read(key_file)?.text, &origin)?;
        let document_file = files::parent(key_file).join(DID_DOCUMENT);
        if !document_file.exists() {
            return Err(KeyError::NoDocument(document_file).into());
        }
        Self::of(key, &origin, Some(&document_file))
    }

    /// With no document, the key signs as its own did:key. `origin` names the key in messages.
    pub fn from_pem(pem: &str, origin: &str, document_file: Option<&Path>) -> Result<Self, Error> {
        Self::of(parse_key(pem, origin)?, origin, document_file)
    }

    fn of(key: SigningKey, origin: &str, document_file: Option<&Path>) -> Result<Self, Error> {
        let document = match document_file {
            Some(path) => DidDocument::read(path)?,
            None => DidDocument::of_key(&key.verifying_key()),
        };
        let origin = origin.to_owned();
        let Some((key_id, listed)) = find_in(&document, &key) else {
            let document = document_file.unwrap_or(Path::new(DID_DOCUMENT)).to_owned();
            return Err(KeyError::NotInDocument { origin, document }.into());
        };
        if listed.revoked.is_some() {
            return Err(KeyError::Revoked { origin, key_id }.into());
        }
        Ok(Self { key, key_id, document })
    }
}

/// A key that was pasted into a CI secret may come with indentation or a byte order mark.
fn parse_key(pem: &str, origin: &str) -> Result<SigningKey, KeyError> {
    let lines: Vec<_> = pem.trim_start_matches('\u{feff}').trim().lines().map(str::trim).collect();
    SigningKey::from_pkcs8_pem(&lines.join("\n")).map_err(|_| KeyError::NotAKey { origin: origin.to_owned() })
}

/// The id and the entry under which the document lists this key.
fn find_in(document: &DidDocument, key: &SigningKey) -> Option<(String, Key)> {
    for key_id in document.key_ids() {
        if let Ok(listed) = document.key(&key_id)
            && listed.public == key.verifying_key()
        {
            return Some((key_id, listed));
        }
    }
    None
}

fn random_key() -> Result<SigningKey, KeyError> {
    let mut secret = [0; 32];
    getrandom::fill(&mut secret).map_err(KeyError::NoRandomness)?;
    Ok(SigningKey::from_bytes(&secret))
}

/// Without the public key, this is the first version of PKCS#8, which is the one that every library reads.
fn write_key(path: &Path, key: &SigningKey) -> files::Result<()> {
    let keypair = KeypairBytes { secret_key: key.to_bytes(), public_key: None };
    let pem = keypair.to_pkcs8_pem(LineEnding::LF).expect("any 32 bytes can be encoded");
    files::create_private(path, pem.as_bytes())
}

/// Removes a new key whose document could not be written, so that the same command can be run again.
fn discard_key(path: &Path) {
    if let Err(error) = fs::remove_file(path) {
        tracing::debug!(path = %path.display(), %error, "the unused key was not removed");
    }
}

/// Makes a key and its document in `folder`: a did:web for `domain[:port][/path]`, or else a did:key.
pub fn generate(folder: &Path, domain: Option<&str>) -> Result<Signer, Error> {
    let key_file = folder.join(SIGNING_KEY);
    let document_file = folder.join(DID_DOCUMENT);
    for path in [&key_file, &document_file] {
        if path.exists() {
            return Err(KeyError::Exists(path.clone()).into());
        }
    }
    let key = random_key()?;
    let document = match domain {
        Some(domain) => new_web_document(domain, &key)?,
        None => DidDocument::of_key(&key.verifying_key()),
    };
    write_key(&key_file, &key)?;
    if let Err(error) = files::create(&document_file, &document.to_bytes()) {
        discard_key(&key_file);
        return Err(error.into());
    }
    Signer::load(&key_file)
}

fn new_web_document(domain: &str, key: &SigningKey) -> Result<DidDocument, KeyError> {
    let did = did_web(domain);
    if domain.contains("://") || did_web_url(&did).is_none() {
        return Err(KeyError::NotADomain);
    }
    let mut document = DidDocument::empty(&did);
    document.add_key("key-1", &key.verifying_key());
    Ok(document)
}

fn read_web_document(folder: &Path) -> Result<DidDocument, Error> {
    let document = DidDocument::read(&folder.join(DID_DOCUMENT))?;
    if did_web_url(document.did()).is_none() {
        return Err(KeyError::NotDidWeb.into());
    }
    Ok(document)
}

/// Adds a new key to a did:web. The old one stays in the document, so that what it signed still verifies.
pub fn rotate(folder: &Path) -> Result<Signer, Error> {
    let mut document = read_web_document(folder)?;
    let number = next_key_number(&document);
    let key = random_key()?;
    document.add_key(&format!("key-{number}"), &key.verifying_key());

    // In this order, a stop at any point leaves each listed key on disk.
    let new_key_file = folder.join(format!("signing-key.{number}.pem"));
    write_key(&new_key_file, &key)?;
    if let Err(error) = files::replace(&folder.join(DID_DOCUMENT), &document.to_bytes()) {
        discard_key(&new_key_file);
        return Err(error.into());
    }
    let key_file = folder.join(SIGNING_KEY);
    if key_file.exists() {
        let old_key = files::read(&key_file, MAX_KEY_FILE_BYTES)?;
        files::create_private(&folder.join(format!("signing-key.before-{number}.pem")), &old_key)?;
    }
    fs::rename(&new_key_file, &key_file).at(&key_file)?;
    Signer::load(&key_file)
}

fn next_key_number(document: &DidDocument) -> usize {
    let mut number = document.key_ids().count() + 1;
    while document.key_ids().any(|id| id.ends_with(&format!("#key-{number}"))) {
        number += 1;
    }
    number
}

/// Marks a key of a did:web as revoked from `at`, and returns its id. With no name it is the folder's present key.
pub fn revoke(folder: &Path, name: Option<&str>, at: Timestamp) -> Result<String, Error> {
    let mut document = read_web_document(folder)?;
    let document_file = folder.join(DID_DOCUMENT);
    let key_id = match name {
        Some(name) => {
            let fragment = name.rsplit('#').next().unwrap_or(name);
            format!("{}#{fragment}", document.did())
        }
        None => Signer::load(&folder.join(SIGNING_KEY))?.key_id,
    };
    let key = document.key(&key_id).map_err(|why| KeyError::UnknownKey { document: document_file.clone(), why })?;
    // Revoking again can move the time back, but never forward.
    let since = key.revoked.map_or(at, |earlier| earlier.min(at));
    document.mark_revoked(&key_id, since);
    files::replace(&document_file, &document.to_bytes())?;
    Ok(key_id)
}
