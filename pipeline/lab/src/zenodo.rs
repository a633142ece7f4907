//! A strict Zenodo, held in memory. Where the real one has been seen to take or to refuse a request, this refuses it.

use std::{
    collections::BTreeMap,
    io,
    sync::{Arc, Mutex},
};

use md5::{Digest as _, Md5};
use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::wire::{
    lock,
    reply::{BINARY, JSON, Reply},
    request::Request,
    server::{self, Handler},
};

/// Fewer than any client asks for, so that it must page.
const PAGE_SIZE: usize = 2;

/// One version of a record. Its id is its place in [`Zenodo::deposits`], from 1.
#[derive(Clone, Debug)]
pub struct Deposit {
    /// The id of the first version.
    pub concept: usize,
    pub is_published: bool,
    pub metadata: Value,
    pub files: BTreeMap<String, Vec<u8>>,
}

/// Serves the deposit API until dropped.
pub struct Zenodo {
    api: Arc<Api>,
    _tasks: JoinSet<()>,
}

impl Zenodo {
    /// The bearer token that every request needs.
    pub const TOKEN: &str = "lab-token-3e8b61f0d7c2";

    /// Starts with no deposits.
    pub async fn start() -> io::Result<Zenodo> {
        let (listener, port) = server::listen()?;
        let url = format!("{}/api", server::origin(port));
        let api = Arc::new(Api { url, deposits: Mutex::default(), unanswered: Mutex::default() });
        let mut tasks = JoinSet::new();
        tasks.spawn(server::serve(listener, None, api.clone()));
        Ok(Zenodo { api, _tasks: tasks })
    }

    /// `http://127.0.0.1:PORT/api`
    pub fn url(&self) -> &str {
        &self.api.url
    }

    /// Oldest first.
    pub fn deposits(&self) -> Vec<Deposit> {
        lock(&self.api.deposits).clone()
    }

    /// The next POST or PUT whose path ends so takes effect, and gets a 504.
    pub fn leave_unanswered(&self, ending: &'static str) {
        *lock(&self.api.unanswered) = Some(ending);
    }
}

struct Api {
    url: String,
    deposits: Mutex<Vec<Deposit>>,
    unanswered: Mutex<Option<&'static str>>,
}

/// A status and its message.
type Refusal = (u16, &'static str);

impl Handler for Api {
    fn answer(&self, request: &Request) -> Reply {
        let answer = self.route(request, &mut lock(&self.deposits));
        let fits = |ending: &mut &str| request.seen.method != "GET" && request.seen.path().ends_with(*ending);
        if lock(&self.unanswered).take_if(fits).is_some() {
            return Reply::empty(504);
        }
        answer.unwrap_or_else(|(status, message)| Reply::json(status, &json!({"message": message, "status": status})))
    }

    fn max_request_bytes(&self) -> usize {
        256 << 20
    }
}

impl Api {
    fn route(&self, request: &Request, deposits: &mut Vec<Deposit>) -> Result<Reply, Refusal> {
        let seen = &request.seen;
        if seen.bearer_token() != Some(Zenodo::TOKEN) {
            return Err((401, "the token is not valid"));
        }
        match (seen.method.as_str(), &seen.segments()[..]) {
            ("GET", ["api", "deposit", "depositions"]) => Ok(self.list(request, deposits)),
            ("POST", ["api", "deposit", "depositions"]) => {
                let concept = deposits.len() + 1;
                deposits.push(Deposit {
                    concept,
                    is_published: false,
                    metadata: metadata(request)?,
                    files: BTreeMap::new(),
                });
                Ok(Reply::json(201, &self.describe(concept, deposits)))
            }
            ("PUT", ["api", "files", id, name]) => put_file(request, draft(deposits, id)?, name),
            (method, ["api", "deposit", "depositions", id, rest @ ..]) => {
                let status = match (method, rest) {
                    ("GET", []) => 200,
                    ("PUT", []) => {
                        draft(deposits, id)?.metadata = metadata(request)?;
                        200
                    }
                    ("DELETE", ["files", name]) => {
                        draft(deposits, id)?.files.remove(*name).ok_or((404, "there is no such file"))?;
                        return Ok(Reply::empty(204));
                    }
                    ("POST", ["actions", "publish"]) => publish(draft(deposits, id)?)?,
                    ("POST", ["actions", "newversion"]) => new_version(deposits, id)?,
                    _ => return Err((405, "there is no such call")),
                };
                Ok(Reply::json(status, &self.describe(number(deposits, id)?, deposits)))
            }
            _ => Err((404, "there is no such path")),
        }
    }

    fn list(&self, request: &Request, deposits: &[Deposit]) -> Reply {
        let page = request.seen.query_pairs().find(|(key, _)| key == "page").and_then(|(_, page)| page.parse().ok());
        let start = page.unwrap_or(1_usize).saturating_sub(1).saturating_mul(PAGE_SIZE);
        let ids = (1..=deposits.len()).rev().skip(start).take(PAGE_SIZE);
        Reply::json(200, &ids.map(|id| self.describe(id, deposits)).collect())
    }

    fn describe(&self, id: usize, deposits: &[Deposit]) -> Value {
        let deposit = &deposits[id - 1];
        let doi = format!("10.5072/zenodo.{id}");
        let mut metadata = deposit.metadata.clone();
        metadata["prereserve_doi"] = json!({"doi": doi, "recid": id});
        let latest = latest_of(deposits, deposit.concept);
        json!({
            "id": id,
            "conceptrecid": deposit.concept.to_string(),
            "submitted": deposit.is_published,
            "doi": if deposit.is_published { &doi } else { "" },
            "metadata": metadata,
            "files": Value::from_iter(deposit.files.keys().map(|name| json!({"id": name, "filename": name}))),
            "links": {
                "bucket": format!("{}/files/{id}", self.url),
                "latest_draft": format!("{}/deposit/depositions/{latest}", self.url),
            },
        })
    }
}

fn number(deposits: &[Deposit], id: &str) -> Result<usize, Refusal> {
    id.parse().ok().filter(|id| (1..=deposits.len()).contains(id)).ok_or((404, "there is no such deposit"))
}

fn draft<'a>(deposits: &'a mut [Deposit], id: &str) -> Result<&'a mut Deposit, Refusal> {
    let deposit = &mut deposits[number(deposits, id)? - 1];
    if deposit.is_published { Err((403, "a published deposit cannot change")) } else { Ok(deposit) }
}

fn latest_of(deposits: &[Deposit], concept: usize) -> usize {
    deposits.iter().rposition(|deposit| deposit.concept == concept).map_or(concept, |index| index + 1)
}

fn metadata(request: &Request) -> Result<Value, Refusal> {
    if request.seen.header("content-type") != Some(JSON) {
        return Err((415, "the body must be JSON"));
    }
    Ok(request.json()["metadata"].as_object().cloned().unwrap_or_default().into())
}

fn put_file(request: &Request, draft: &mut Deposit, name: &str) -> Result<Reply, Refusal> {
    if request.seen.header("content-type") != Some(BINARY) {
        return Err((415, "the body must be application/octet-stream"));
    }
    draft.files.insert(name.to_owned(), request.body.clone());
    let checksum = format!("md5:{}", hex::encode(Md5::digest(&request.body)));
    Ok(Reply::json(201, &json!({"key": name, "size": request.body.len(), "checksum": checksum})))
}

fn publish(draft: &mut Deposit) -> Result<u16, Refusal> {
    let metadata = &draft.metadata;
    let needed =
        [&metadata["upload_type"], &metadata["title"], &metadata["description"], &metadata["creators"][0]["name"]];
    if draft.files.is_empty() || !needed.iter().all(|value| value.is_string()) {
        return Err((400, "a deposit needs a file, a type, a title, a description and a creator"));
    }
    draft.is_published = true;
    Ok(202)
}

/// The draft starts with the old files.
fn new_version(deposits: &mut Vec<Deposit>, id: &str) -> Result<u16, Refusal> {
    let id = number(deposits, id)?;
    let old = &deposits[id - 1];
    if !old.is_published || latest_of(deposits, old.concept) != id {
        return Err((400, "it is not the latest version, or there is a draft"));
    }
    deposits.push(Deposit { is_published: false, ..old.clone() });
    Ok(201)
}
