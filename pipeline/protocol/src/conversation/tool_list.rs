//! Gathering the pages of `tools/list`.

use std::collections::{BTreeSet, HashSet};

use census_model::{
    json::Json,
    method::FixedLimits,
    row::{ListStatus, Quirk, Reason, State},
};
use census_toolset::Tool;

use crate::reply::{Content, Reply};

const EMPTY_CURSOR: &str = r#""""#;

/// The outcome of listing tools.
#[derive(Debug, Clone, PartialEq)]
pub struct ToolList {
    pub status: ListStatus,
    /// `None` if a page failed: part of a list is then not known to be any share of it.
    pub tools: Option<Vec<Tool>>,
}

impl ToolList {
    pub(super) fn unread(status: ListStatus) -> Self {
        Self { status, tools: None }
    }
}

#[derive(Debug, Default)]
pub(super) struct Pages {
    tools: Vec<Tool>,
    names: HashSet<String>,
    /// The cursors followed so far, in order.
    cursors: Vec<String>,
}

impl Pages {
    /// Takes a page, and gives the cursor of the next or the finished list.
    pub fn add(
        &mut self,
        reply: &Reply,
        quirks: &mut BTreeSet<Quirk>,
        limits: &FixedLimits,
    ) -> Result<String, ToolList> {
        let follows_empty_cursor = self.cursors.last().is_some_and(|cursor| cursor == EMPTY_CURSOR);
        let [entries, cursor] = reply.result().map_or([None; 2], |result| result.pick(["tools", "nextCursor"]));
        let Some(entries) = entries.filter(|entries| entries.is_array()) else {
            let has_error_status = matches!(reply.status, Some(400..)) && reply.reason != Reason::BotChallenge;
            let is_refused = has_error_status || matches!(reply.content, Content::Error(_));
            if follows_empty_cursor && is_refused {
                quirks.insert(Quirk::EmptyCursor);
                return Err(self.finish(ListStatus::Ok));
            }
            return Err(ToolList::unread(status_for(reply.reason)));
        };
        entries.check_depth().map_err(|_| ToolList::unread(ListStatus::TooLarge))?;
        quirks.extend(&reply.quirks);
        let known = self.tools.len();
        let mut page_quirks = BTreeSet::new();
        self.add_new(entries, &mut page_quirks);
        if follows_empty_cursor && self.tools.len() == known {
            quirks.insert(Quirk::EmptyCursor);
            return Err(self.finish(ListStatus::Ok));
        }
        quirks.append(&mut page_quirks);
        let Some(cursor) = cursor.filter(|cursor| !cursor.is_null() && cursor.as_bool() != Some(false)).map(Json::text)
        else {
            return Err(self.finish(ListStatus::Ok));
        };
        if cursor.len() > limits.cursor_bytes {
            return Err(ToolList::unread(ListStatus::TooLarge));
        }
        if self.cursors.iter().any(|followed| followed == cursor) {
            return Err(self.finish(ListStatus::RepeatedCursor));
        }
        if self.cursors.len() + 1 == limits.tool_pages {
            return Err(self.finish(ListStatus::PageLimit));
        }
        self.cursors.push(cursor.to_owned());
        Ok(cursor.to_owned())
    }

    /// A name that an earlier page had is a repeat. Twice on one page, it is two tools.
    fn add_new(&mut self, entries: Json<'_>, quirks: &mut BTreeSet<Quirk>) {
        let mut on_this_page = HashSet::new();
        for entry in entries.items() {
            let Some(tool) = Tool::read(entry) else {
                quirks.insert(Quirk::NamelessTools);
                continue;
            };
            let is_repeat = self.names.contains(tool.name());
            if is_repeat || !on_this_page.insert(tool.name().to_owned()) {
                quirks.insert(Quirk::DuplicateTools);
            }
            self.tools.extend((!is_repeat).then_some(tool));
        }
        self.names.extend(on_this_page);
    }

    fn finish(&mut self, status: ListStatus) -> ToolList {
        ToolList { status, tools: Some(std::mem::take(&mut self.tools)) }
    }
}

pub(super) fn status_for(reason: Reason) -> ListStatus {
    match (reason, reason.state()) {
        (Reason::TooLarge, _) => ListStatus::TooLarge,
        (Reason::RateLimited, _) => ListStatus::RateLimited,
        (Reason::HttpError | Reason::ServerError, _) | (_, State::McpError) => ListStatus::Error,
        (_, State::AuthRequired) => ListStatus::AuthRequired,
        (_, State::Timeout) => ListStatus::Timeout,
        (_, State::Unreachable) => ListStatus::Unreachable,
        _ => ListStatus::Malformed,
    }
}
