//! The two calls of the Esplora API that lead from a block's height to its header.

use std::{collections::HashMap, io, sync::Arc};

use sha2::{Digest, Sha256};
use tokio::task::JoinSet;

use crate::wire::{
    reply::{Reply, TEXT},
    request::Request,
    server::{self, Handler},
};

/// Serves `/block-height/N` and `/block/HASH/header` until dropped.
pub struct Explorer {
    port: u16,
    _tasks: JoinSet<()>,
}

impl Explorer {
    /// Serves each header at the height given with it, whether or not it is a real one.
    pub async fn start(headers: Vec<(u64, [u8; 80])>) -> io::Result<Explorer> {
        let (listener, port) = server::listen()?;
        let mut tasks = JoinSet::new();
        tasks.spawn(server::serve(listener, None, Arc::new(Blocks::new(&headers))));
        Ok(Explorer { port, _tasks: tasks })
    }

    /// `http://127.0.0.1:PORT`
    pub fn url(&self) -> String {
        server::origin(self.port)
    }
}

struct Blocks {
    text_by_path: HashMap<String, String>,
}

impl Blocks {
    fn new(headers: &[(u64, [u8; 80])]) -> Blocks {
        let mut text_by_path = HashMap::new();
        for (height, header) in headers {
            let mut hash = Sha256::digest(Sha256::digest(header));
            // Bitcoin shows hashes last byte first.
            hash.reverse();
            let hash = hex::encode(hash);
            text_by_path.insert(format!("/block/{hash}/header"), hex::encode(header));
            text_by_path.insert(format!("/block-height/{height}"), hash);
        }
        Blocks { text_by_path }
    }
}

impl Handler for Blocks {
    fn answer(&self, request: &Request) -> Reply {
        match self.text_by_path.get(request.seen.path()) {
            Some(text) if request.seen.method == "GET" => Reply::new(200, TEXT, text.as_str()),
            _ => Reply::new(404, TEXT, "no such block"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HASH: &str = "000000000000000003e892881a8cdcdc117c06d444057c98b6f04a9ee75a2319";
    const HEADER: &str = "02000000b96394585a281b7e5f438fd1c9ed492645a1fd61cb3802040000000000000000007ee445\
                          d23ad061af4a36b809501fab1ac4f2d7e7a739817dd0cbb7ec661b8a1e376755f58616186272def6";

    #[test]
    fn a_real_header_is_found_under_its_real_hash() {
        let blocks = Blocks::new(&[(358_391, hex::decode(HEADER).unwrap().try_into().unwrap())]);
        let get = |path: &str| blocks.answer(&Request::for_test(&format!("GET {path}"), &[], ""));
        assert_eq!(get("/block-height/358391").body, HASH.as_bytes());
        assert_eq!(get(&format!("/block/{HASH}/header")).body, HEADER.as_bytes());
        assert_eq!(get("/block-height/358392").status, 404);
    }
}
