//! The second phase of a conversation: gathering the pages of `tools/list`.

use std::collections::{BTreeSet, HashSet};

use census_model::{
    json::Json,
    method::FixedLimits,
    row::{ListStatus, Quirk, Reason, State},
};
use census_toolset::Tool;

use crate::reply::Reply;

/// As JSON text. By the specification it is a cursor, though most servers that send it mean "no more".
const EMPTY_CURSOR: &str = r#""""#;

/// The outcome of listing tools.
#[derive(Debug, Clone, PartialEq)]
pub struct ToolList {
    pub status: ListStatus,
    /// `None` if a page failed: part of a list is then not known to be any share of it.
    pub tools: Option<Vec<Tool>>,
    /// The array of each page as JSON text, if the last page was reached.
    pub pages: Option<Vec<String>>,
}

impl ToolList {
    pub(super) fn unread(status: ListStatus) -> Self {
        Self { status, tools: None, pages: None }
    }

    /// Every entry as the server gave it, with repeats and nameless ones. `None` unless the last page was reached.
    pub fn entries(&self) -> Option<Vec<Json<'_>>> {
        let pages = self.pages.as_ref()?.iter().filter_map(|page| Json::parse(page).ok());
        Some(pages.flat_map(Json::items).collect())
    }

    pub(super) fn failed_with(reason: Reason) -> Self {
        Self::unread(match (reason, reason.state()) {
            (Reason::TooLarge, _) => ListStatus::TooLarge,
            (Reason::RateLimited, _) => ListStatus::RateLimited,
            (Reason::HttpError | Reason::ServerError, _) | (_, State::McpError) => ListStatus::Error,
            (_, State::AuthRequired) => ListStatus::AuthRequired,
            (_, State::Timeout) => ListStatus::Timeout,
            (_, State::Unreachable) => ListStatus::Unreachable,
            _ => ListStatus::Malformed,
        })
    }
}

pub(super) enum AfterPage {
    Next { cursor: String },
    Done(ToolList),
}

/// The pages so far.
#[derive(Debug, Default)]
pub(super) struct Pages {
    tools: Vec<Tool>,
    names: HashSet<String>,
    arrays: Vec<String>,
    /// The cursors followed so far, in order.
    cursors: Vec<String>,
}

impl Pages {
    /// Whether the page that is being asked for is the first.
    pub fn is_first(&self) -> bool {
        self.cursors.is_empty()
    }

    pub fn follows_empty_cursor(&self) -> bool {
        self.cursors.last().is_some_and(|cursor| cursor == EMPTY_CURSOR)
    }

    pub fn add(&mut self, reply: &Reply, quirks: &mut BTreeSet<Quirk>, limits: &FixedLimits) -> AfterPage {
        let follows_empty_cursor = self.follows_empty_cursor();
        let [entries, cursor] = match reply.result() {
            Some(result) => result.pick(["tools", "nextCursor"]),
            None => [None, None],
        };
        let Some(entries) = entries.filter(|entries| entries.is_array()) else {
            if follows_empty_cursor && is_rejection(reply) {
                quirks.insert(Quirk::EmptyCursor);
                return self.finish(ListStatus::Ok);
            }
            return AfterPage::Done(ToolList::failed_with(reply.reason));
        };
        let cursor = cursor.filter(|cursor| !cursor.is_null() && cursor.as_bool() != Some(false));
        self.arrays.push(entries.text().to_owned());
        if entries.check_depth_within(limits.nesting).is_err() {
            // The shared digest has a limit of its own.
            let pages = if cursor.is_none() { Some(std::mem::take(&mut self.arrays)) } else { None };
            return AfterPage::Done(ToolList { pages, ..ToolList::unread(ListStatus::TooLarge) });
        }
        quirks.extend(&reply.quirks);
        let count_before = self.tools.len();
        let page_quirks = self.add_tools(entries);
        if follows_empty_cursor && self.tools.len() == count_before {
            // The page only repeats the list, so its repeats are no fault of the list.
            self.arrays.pop();
            quirks.insert(Quirk::EmptyCursor);
            return self.finish(ListStatus::Ok);
        }
        quirks.extend(page_quirks);
        match cursor {
            Some(cursor) => self.follow(cursor.text(), limits),
            None => self.finish(ListStatus::Ok),
        }
    }

    /// Gives the quirks of the page. A name that an earlier page had is a repeat. Twice on one page, it is two tools.
    fn add_tools(&mut self, entries: Json<'_>) -> BTreeSet<Quirk> {
        let mut quirks = BTreeSet::new();
        let mut new_names = HashSet::new();
        for entry in entries.items() {
            let Some(tool) = Tool::read(entry) else {
                quirks.insert(Quirk::NamelessTools);
                continue;
            };
            if self.names.contains(tool.name()) {
                quirks.insert(Quirk::DuplicateTools);
                continue;
            }
            if !new_names.insert(tool.name().to_owned()) {
                quirks.insert(Quirk::DuplicateTools);
            }
            self.tools.push(tool);
        }
        self.names.extend(new_names);
        quirks
    }

    fn follow(&mut self, cursor: &str, limits: &FixedLimits) -> AfterPage {
        if cursor.len() > limits.cursor_bytes {
            return AfterPage::Done(ToolList::unread(ListStatus::TooLarge));
        }
        if self.cursors.iter().any(|followed| followed == cursor) {
            return self.finish(ListStatus::RepeatedCursor);
        }
        let pages_read = self.cursors.len() + 1;
        if pages_read == limits.tool_pages {
            return self.finish(ListStatus::PageLimit);
        }
        self.cursors.push(cursor.to_owned());
        AfterPage::Next { cursor: cursor.to_owned() }
    }

    fn finish(&mut self, status: ListStatus) -> AfterPage {
        let pages = if status.is_whole() { Some(std::mem::take(&mut self.arrays)) } else { None };
        AfterPage::Done(ToolList { status, tools: Some(std::mem::take(&mut self.tools)), pages })
    }
}

/// Whether the server itself rejected the request, as opposed to the network or what stands in front of it.
fn is_rejection(reply: &Reply) -> bool {
    let has_error_status = matches!(reply.status, Some(400..)) && !reply.reason.is_from_a_signature();
    has_error_status || reply.error().is_some()
}
