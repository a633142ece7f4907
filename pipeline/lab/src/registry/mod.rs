//! A stand-in for the official registry's list API, with faults on demand.

mod listings;
mod paging;

use std::{
    collections::HashMap,
    io,
    sync::{Arc, Mutex},
};

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use tokio::task::JoinSet;

pub use self::listings::registry_rows;
pub(crate) use self::listings::{Age, row};
use self::paging::{Page, Query, Table};
use crate::wire::{
    lock,
    reply::{Delivery, HTML, JSON, Reply},
    request::{Request, Seen},
    server::{self, Site},
};

/// Serves `/v0.1/servers` and `/v0/servers`, with `/NAME/versions` under each, until dropped.
pub struct Registry {
    port: u16,
    site: Arc<ListApi>,
    _tasks: JoinSet<()>,
}

/// A way for one page of the registry to go wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PageFault {
    /// 500 with a problem document.
    Status500,
    /// 429 with an HTML body and no `Retry-After`.
    RateLimited,
    /// 200 with a web page.
    HtmlWith200,
    /// 200 with a problem document, which lacks `nextCursor` as a last page does.
    ErrorObjectWith200,
    /// The connection closes halfway through the page.
    CutBody,
    /// The right rows, with a cursor that leads back to the same page.
    RepeatedCursor,
    /// No rows, with the cursor that would have followed them.
    EmptyPageWithCursor,
    /// No answer.
    Silence,
}

impl Registry {
    /// Serves `rows` as given, sorted by name and then version. They may have the `{server, _meta}` shape or any
    /// older flat one. As in the real API, rows whose status is `deleted` are listed only on request.
    pub async fn start(rows: Vec<Value>) -> io::Result<Registry> {
        let (listener, port) = server::listen()?;
        let site =
            Arc::new(ListApi { table: Mutex::new(Table::new(&rows)), faults: Mutex::default(), log: Mutex::default() });
        let mut tasks = JoinSet::new();
        tasks.spawn(server::serve(listener, None, site.clone()));
        Ok(Registry { port, site, _tasks: tasks })
    }

    /// `http://127.0.0.1:PORT`
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// Serves these rows from now on.
    pub fn replace(&self, rows: &[Value]) {
        *lock(&self.site.table) = Table::new(rows);
    }

    /// Makes page number `page` of a walk, counted from 1, misbehave for its next `times` requests. This replaces
    /// any fault still set for that page.
    pub fn fail(&self, page: usize, times: usize, fault: PageFault) {
        lock(&self.site.faults).insert(page, (times, fault));
    }

    /// Every request received so far, oldest first.
    pub fn requests(&self) -> Vec<Seen> {
        lock(&self.site.log).clone()
    }
}

struct ListApi {
    table: Mutex<Table>,
    /// For a page number: how many more requests fail, and how.
    faults: Mutex<HashMap<usize, (usize, PageFault)>>,
    log: Mutex<Vec<Seen>>,
}

impl ListApi {
    fn take_fault(&self, page: usize) -> Option<PageFault> {
        let mut faults = lock(&self.faults);
        let (times, fault) = faults.get_mut(&page)?;
        *times = times.checked_sub(1)?;
        Some(*fault)
    }
}

impl Site for ListApi {
    fn answer(&self, request: &Request) -> Reply {
        let seen = &request.seen;
        lock(&self.log).push(seen.clone());
        let Some(rest) = ["/v0.1/servers", "/v0/servers"].iter().find_map(|list| seen.path().strip_prefix(list)) else {
            return problem(404, "no such path");
        };
        if !seen.is("GET") {
            return problem(405, "the list is read with GET");
        }
        let query = match Query::parse(seen.query().unwrap_or_default()) {
            Ok(query) => query,
            Err((status, detail)) => return problem(status, detail),
        };
        let table = lock(&self.table);
        let page = match rest.split('/').collect::<Vec<_>>()[..] {
            [""] => table.page(&query),
            ["", name, "versions"] => match table.versions(&percent_decode_str(name).decode_utf8_lossy(), &query) {
                Some(page) => page,
                None => return problem(404, "Server not found"),
            },
            _ => return problem(404, "no such path"),
        };
        let good = |page: Page<'_>| Reply::new(200, JSON, page.to_json());
        match self.take_fault(page.number) {
            None => good(page),
            Some(PageFault::Status500) => problem(500, "the database did not answer"),
            Some(PageFault::RateLimited) => Reply::new(429, HTML, "<html><h1>429 Too Many Requests</h1></html>"),
            Some(PageFault::HtmlWith200) => Reply::new(200, HTML, "<html><h1>Back soon</h1></html>"),
            Some(PageFault::ErrorObjectWith200) => {
                Reply { status: 200, ..problem(500, "the database did not answer") }.header("content-type", JSON)
            }
            Some(PageFault::CutBody) => good(page).delivered(Delivery::Cut),
            Some(PageFault::RepeatedCursor) => good(Page { next_cursor: Some(query.own_cursor()), ..page }),
            Some(PageFault::EmptyPageWithCursor) => {
                let next_cursor = Some(page.last_key.clone().unwrap_or_else(|| query.own_cursor()));
                good(Page { rows: Vec::new(), next_cursor, ..page })
            }
            Some(PageFault::Silence) => Reply::silence(),
        }
    }
}

fn problem(status: u16, detail: &str) -> Reply {
    let title = axum::http::StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason());
    let document = json!({"title": title, "status": status, "detail": detail});
    Reply::new(status, "application/problem+json", document.to_string())
}
