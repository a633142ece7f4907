//! The phase of a conversation that only an inventory has: listing the prompts and resources that a server declares.
//!
//! It comes after the tool list, and nothing that happens in it changes the row.

use census_model::json::Json;

use super::{Action, Conversation, Phase};
use crate::{reply::Reply, request::Call};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ItemKind {
    Prompts,
    Resources,
    Templates,
}

impl ItemKind {
    /// In the order in which they are asked for.
    const ALL: [Self; 3] = [Self::Prompts, Self::Resources, Self::Templates];

    pub const fn method(self) -> &'static str {
        match self {
            Self::Prompts => "prompts/list",
            Self::Resources => "resources/list",
            Self::Templates => "resources/templates/list",
        }
    }

    const fn member_of_result(self) -> &'static str {
        match self {
            Self::Prompts => "prompts",
            Self::Resources => "resources",
            Self::Templates => "resourceTemplates",
        }
    }

    pub const fn capability(self) -> &'static str {
        match self {
            Self::Prompts => "prompts",
            Self::Resources | Self::Templates => "resources",
        }
    }
}

/// The lists beside the tools. One that the server does not declare is whole, and empty.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Inventory {
    pub prompts: ItemList,
    pub resources: ItemList,
    pub templates: ItemList,
}

impl Inventory {
    fn list(&mut self, kind: ItemKind) -> &mut ItemList {
        match kind {
            ItemKind::Prompts => &mut self.prompts,
            ItemKind::Resources => &mut self.resources,
            ItemKind::Templates => &mut self.templates,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ItemList {
    /// The array of each page, as JSON text.
    pages: Vec<String>,
    pub is_whole: bool,
}

impl ItemList {
    /// The entries that are objects.
    pub fn items(&self) -> impl Iterator<Item = Json<'_>> {
        let pages = self.pages.iter().filter_map(|page| Json::parse(page).ok());
        pages.flat_map(Json::items).filter(|item| item.is_object())
    }
}

/// What is still to be asked.
#[derive(Debug)]
pub(super) struct Remaining {
    lists: std::vec::IntoIter<ItemKind>,
    /// Those that the present list has followed.
    cursors: Vec<String>,
}

impl Conversation {
    pub(super) fn after_tool_list(&mut self) -> Action {
        // After a failure that may pass, a second try takes the inventory.
        if !self.takes_inventory || self.has_transient_failure {
            return self.close();
        }
        let mut inventory = Inventory::default();
        let mut declared = Vec::new();
        for kind in ItemKind::ALL {
            if self.finding.declares(kind.capability()) {
                declared.push(kind);
            } else {
                inventory.list(kind).is_whole = true;
            }
        }
        self.finding.inventory = Some(inventory);
        self.phase = Phase::Inventory(Remaining { lists: declared.into_iter(), cursors: Vec::new() });
        self.next_list()
    }

    fn next_list(&mut self) -> Action {
        let Phase::Inventory(remaining) = &mut self.phase else { return self.close() };
        remaining.cursors.clear();
        match remaining.lists.next() {
            Some(list) => self.send(Call::ListItems { list, cursor: None }),
            None => self.close(),
        }
    }

    pub(super) fn after_item_page(&mut self, kind: ItemKind, reply: &Reply) -> Action {
        let (Phase::Inventory(remaining), Some(inventory)) = (&mut self.phase, &mut self.finding.inventory) else {
            return self.close();
        };
        let list = inventory.list(kind);
        let [entries, cursor] =
            reply.result().map_or([None, None], |page| page.pick([kind.member_of_result(), "nextCursor"]));
        let Some(entries) = entries.filter(|entries| entries.is_array()) else {
            // Many servers have resources and no method for templates.
            list.is_whole = list.pages.is_empty() && reply.is_unknown_method();
            return if reply.is_transient { self.close() } else { self.next_list() };
        };
        let cursor = cursor.filter(|cursor| cursor.is_string() && cursor.text() != r#""""#).map(Json::text);
        // A server that ignores the cursor only repeats its page.
        if cursor.is_some_and(|cursor| remaining.cursors.iter().any(|followed| followed == cursor)) {
            return self.next_list();
        }
        list.pages.push(entries.text().to_owned());
        let Some(cursor) = cursor else {
            list.is_whole = true;
            return self.next_list();
        };
        let is_at_page_limit = list.pages.len() >= self.method.conversation.inventory_pages.into();
        if is_at_page_limit || cursor.len() > self.method.limits.cursor_bytes {
            return self.next_list();
        }
        remaining.cursors.push(cursor.to_owned());
        self.send(Call::ListItems { list: kind, cursor: Some(cursor.to_owned()) })
    }
}
