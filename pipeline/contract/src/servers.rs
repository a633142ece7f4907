//! Pairs the servers of two sides, and finds all that changed of each: its place, its instructions, prompts and tools.

use std::collections::BTreeMap;

use census_model::json::Json;
use census_toolset::{Tool, clients::Client};

use crate::{
    diff::{self, Change, Class, Rule, of_server},
    gate::Error,
    snapshot::Server,
};

/// One server on both sides. A config may lack it.
pub(crate) struct Pair<'a> {
    pub name: Option<&'a str>,
    old: Option<&'a Server>,
    new: Option<&'a Server>,
}

/// Servers from configs pair by name.
pub(crate) fn pair_servers<'a>(old: &'a [Server], new: &'a [Server]) -> Result<Vec<Pair<'a>>, Error> {
    if old.iter().chain(new).any(|server| server.name.is_none()) {
        let ([old], [new]) = (old, new) else { return Err(Error::AmbiguousServer) };
        return Ok(vec![Pair { name: old.name.as_deref().or(new.name.as_deref()), old: Some(old), new: Some(new) }]);
    }
    let mut pairs = BTreeMap::new();
    for (server, is_new) in old.iter().map(|server| (server, false)).chain(new.iter().map(|server| (server, true))) {
        let name = server.name.as_deref();
        let pair = pairs.entry(name).or_insert(Pair { name, old: None, new: None });
        let side = if is_new { &mut pair.new } else { &mut pair.old };
        if side.replace(server).is_some() {
            return Err(Error::DuplicateServer);
        }
    }
    Ok(pairs.into_values().collect())
}

impl<'a> Pair<'a> {
    pub fn old_tools(&self) -> &'a [Tool] {
        self.old.map_or(&[], |server| &server.tools)
    }

    /// A server that could not be read is not taken to have lost any.
    pub fn new_tools(&self) -> &'a [Tool] {
        match self.new {
            Some(new) if new.needs_login => self.old_tools(),
            Some(new) => &new.tools,
            None => &[],
        }
    }

    pub fn changes(&self, clients: &[Client]) -> Vec<Change> {
        let mut changes = self.of_the_server();
        let is_pinned = self.old.into_iter().chain(self.new).any(|server| server.is_pinned);
        let [old, new] = [self.old_tools(), self.new_tools()]
            .map(|tools| if is_pinned { tools.iter().map(in_normal_form).collect() } else { tools.to_vec() });
        changes.extend(diff::diff(&old, &new));
        for client in clients {
            changes.extend(diff::new_breaches(&old, &new, *client));
        }
        // All that a new server says is new, and the prompts of one that is gone are gone.
        let absent = Server { instructions: Some(String::new()), prompts: Some(Vec::new()), ..Server::default() };
        let (old, new) = (self.old.unwrap_or(&absent), self.new.unwrap_or(&absent));
        if let (Some(old), Some(new)) = (&old.instructions, &new.instructions) {
            changes.extend(diff::instructions(Some(old), Some(new)));
        }
        if let (Some(old), Some(new)) = (&old.prompts, &new.prompts) {
            changes.extend(diff::prompts(old, new));
        }
        changes
    }

    fn of_the_server(&self) -> Vec<Change> {
        let Some(new) = self.new else { return Vec::new() };
        let mut changes = Vec::new();
        match self.old {
            None => changes.push(of_server(Rule::ServerAdded, Class::ApprovalRisk, "", &new.target)),
            // A URL that the user gives in place of a pinned one, such as a staging server's, has not moved.
            Some(old) if old.name.is_some() && new.name.is_some() && origin(&old.target) != origin(&new.target) => {
                changes.push(of_server(Rule::ServerMoved, Class::ApprovalRisk, &old.target, &new.target));
            }
            Some(_) => {}
        }
        let was_unread = self.old.is_some_and(|old| old.needs_login);
        if new.needs_login || was_unread {
            let when = match (was_unread, new.needs_login) {
                (true, true) => "neither side was read",
                (true, false) => "the old side was not read",
                _ => "the new side was not read",
            };
            changes.push(of_server(Rule::ServerUnread, Class::Undecided, "", when));
        }
        changes
    }

    /// What the new side knows, and the old one does not.
    pub fn not_pinned(&self) -> Vec<&'static str> {
        let (Some(old), Some(new)) = (self.old.filter(|old| !old.needs_login), self.new) else { return Vec::new() };
        let parts = [
            ("instructions", old.instructions.is_none() && new.instructions.is_some()),
            ("prompts", old.prompts.is_none() && new.prompts.is_some()),
        ];
        parts.into_iter().filter(|(_, is_not_pinned)| *is_not_pinned).map(|(part, _)| part).collect()
    }
}

/// As text, since a config's variable may stand in it. `None` for a command.
fn origin(target: &str) -> Option<(&str, &str)> {
    let (scheme, rest) = target.split_once("://").or_else(|| target.starts_with("${").then_some(("", target)))?;
    Some((scheme, rest.split('/').next()?))
}

fn in_normal_form(tool: &Tool) -> Tool {
    Json::parse(&tool.normal_form().to_string()).ok().and_then(Tool::read).unwrap_or_else(|| tool.clone())
}
