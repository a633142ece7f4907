//! A stand-in for the official registry's list API, with faults on demand.

mod listings;
mod paging;

use std::{
    collections::HashMap,
    io,
    sync::{Arc, Mutex},
};

use serde_json::{Value, json};
use tokio::task::JoinSet;

pub use self::listings::registry_rows;
pub(crate) use self::listings::{Age, row};
use self::paging::{Page, Query, Table};
use crate::wire::{
    fault::ScheduledFault,
    lock,
    reply::{Delivery, HTML, JSON, Reply, reason_phrase},
    request::{Request, RequestLog, Seen, percent_decoded},
    server::{self, Handler},
};

/// The key in a row's `_meta` under which the registry keeps its own facts.
pub(crate) const OFFICIAL_META: &str = "io.modelcontextprotocol.registry/official";

/// Serves `/v0.1/servers` and `/v0/servers`, with `/NAME/versions` under each, until dropped.
pub struct Registry {
    port: u16,
    api: Arc<ListApi>,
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
        let api = Arc::new(ListApi {
            table: Mutex::new(Table::new(&rows)),
            faults: Mutex::default(),
            log: RequestLog::default(),
        });
        let mut tasks = JoinSet::new();
        tasks.spawn(server::serve(listener, None, api.clone()));
        Ok(Registry { port, api, _tasks: tasks })
    }

    /// `http://127.0.0.1:PORT`
    pub fn url(&self) -> String {
        server::origin(self.port)
    }

    /// Serves these rows from now on.
    pub fn replace(&self, rows: &[Value]) {
        *lock(&self.api.table) = Table::new(rows);
    }

    /// Makes page number `page` of a walk, counted from 1, misbehave for its next `times` requests. This replaces
    /// any fault still set for that page.
    pub fn fail(&self, page: usize, times: usize, fault: PageFault) {
        lock(&self.api.faults).insert(page, ScheduledFault::new(fault, 0, times));
    }

    /// Every request received so far, oldest first.
    pub fn requests(&self) -> Vec<Seen> {
        self.api.log.requests()
    }
}

struct ListApi {
    table: Mutex<Table>,
    /// By page number.
    faults: Mutex<HashMap<usize, ScheduledFault<PageFault>>>,
    log: RequestLog,
}

impl ListApi {
    fn take_fault(&self, page: usize) -> Option<PageFault> {
        lock(&self.faults).get_mut(&page)?.take()
    }
}

impl Handler for ListApi {
    fn answer(&self, request: &Request) -> Reply {
        let seen = &request.seen;
        self.log.record(seen);
        let path = seen.path();
        let Some(rest) = path.strip_prefix("/v0.1/servers").or_else(|| path.strip_prefix("/v0/servers")) else {
            return problem(404, "no such path");
        };
        if !seen.is("GET") {
            return problem(405, "the list is read with GET");
        }
        let query = match Query::parse(seen.query().unwrap_or_default()) {
            Ok(query) => query,
            Err(error) => return problem(error.status(), &error.to_string()),
        };
        let table = lock(&self.table);
        let segments: Vec<_> = rest.split('/').collect();
        let page = match segments[..] {
            [""] => table.page(&query),
            ["", name, "versions"] => match table.versions(&percent_decoded(name), &query) {
                Some(page) => page,
                None => return problem(404, "Server not found"),
            },
            _ => return problem(404, "no such path"),
        };
        match self.take_fault(page.number) {
            Some(fault) => faulty_reply(fault, page, &query),
            None => page_reply(&page),
        }
    }
}

fn page_reply(page: &Page<'_>) -> Reply {
    Reply::new(200, JSON, page.to_json())
}

fn faulty_reply(fault: PageFault, page: Page<'_>, query: &Query) -> Reply {
    let server_error = problem(500, "the database did not answer");
    match fault {
        PageFault::Status500 => server_error,
        PageFault::RateLimited => Reply::new(429, HTML, "<html><h1>429 Too Many Requests</h1></html>"),
        PageFault::HtmlWith200 => Reply::new(200, HTML, "<html><h1>Back soon</h1></html>"),
        PageFault::ErrorObjectWith200 => Reply::new(200, JSON, server_error.body),
        PageFault::CutBody => page_reply(&page).with_delivery(Delivery::Cut),
        PageFault::RepeatedCursor => page_reply(&Page { next_cursor: Some(query.own_cursor()), ..page }),
        PageFault::EmptyPageWithCursor => {
            let cursor = page.last_key.clone().unwrap_or_else(|| query.own_cursor());
            page_reply(&Page { rows: Vec::new(), next_cursor: Some(cursor), ..page })
        }
        PageFault::Silence => Reply::silence(),
    }
}

/// An error as RFC 9457 writes it.
fn problem(status: u16, detail: &str) -> Reply {
    let document = json!({"title": reason_phrase(status), "status": status, "detail": detail});
    Reply::new(status, "application/problem+json", document.to_string())
}
