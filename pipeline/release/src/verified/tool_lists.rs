//! The tool lists of a release. Rows hold only their hashes, so they are taken from the replay of the evidence.
//!
//! All the lists of a large census would fill memory. So a view says in a [`Keep`] which ones it needs.

use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
    sync::Arc,
};

use rayon::prelude::*;
use serde::Deserialize;

use census_model::{Method, plan::Planned, text::one_line};
use census_protocol::Finding;
use census_toolset::{Tool, clients::breaches, token_cost};
use schemars::JsonSchema;
use serde::Serialize;

use super::{ChangedLists, PackedList};

/// How many tools of a list get a brief.
const MAX_BRIEFS: usize = 100;

/// Which tool lists a view needs. It always gets the [`ToolCounts`] of every list.
#[derive(Clone, Copy, Default)]
pub struct Keep {
    /// Whole lists, of the servers whose contract changes within the series.
    pub changed: Option<ChangedLists>,
    /// The briefs of every list in the newest release.
    pub briefs: bool,
}

/// How many tools a list has, and how many of them declare an output schema or annotations.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct ToolCounts {
    pub tools: u32,
    pub with_output_schema: u32,
    pub with_annotations: u32,
}

impl ToolCounts {
    fn of(tools: &[Tool]) -> Self {
        let mut counts = Self::default();
        for tool in tools {
            let [has_output_schema, has_annotations] = tool.declares();
            counts.tools += 1;
            counts.with_output_schema += u32::from(has_output_schema);
            counts.with_annotations += u32::from(has_annotations);
        }
        counts
    }
}

// A tool's name and the start of its description, each on one line and safe to show. The site's API publishes its
// schema, where a doc comment would appear.
#[derive(Serialize, JsonSchema)]
pub struct ToolBrief {
    pub name: String,
    pub description: Option<String>,
    /// The cost of a list with this tool alone.
    pub tokens: Option<u32>,
    /// What each client that refuses it objects to, by the profiles of the newest method.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub refusals: Vec<String>,
}

impl ToolBrief {
    fn of(tool: &Tool) -> Self {
        let description = tool.json().string("description").map(|text| {
            let start: String = text.chars().take(1000).collect();
            let words: Vec<_> = start.split_whitespace().collect();
            one_line(&words.join(" "), 240)
        });
        let refusals = breaches(tool, Method::LATEST)
            .into_iter()
            .map(|(limit, place)| format!("{} refuses {}, at {place}", limit.client.meaning(), limit.refuses));
        Self {
            name: one_line(tool.name(), 128),
            description,
            tokens: token_cost(std::slice::from_ref(tool), Method::LATEST.tokenizer),
            refusals: refusals.collect(),
        }
    }
}

/// What was kept of the lists that were read whole, by endpoint.
#[derive(Default)]
pub struct ToolLists {
    counts: HashMap<String, ToolCounts>,
    whole: HashMap<String, PackedList>,
    briefs: HashMap<String, Arc<[ToolBrief]>>,
}

impl ToolLists {
    pub fn counts(&self, endpoint: &str) -> Option<ToolCounts> {
        self.counts.get(endpoint).copied()
    }

    /// Only for a list that [`Keep::changed`] asked for.
    pub fn whole(&self, endpoint: &str) -> Option<&PackedList> {
        self.whole.get(endpoint)
    }

    /// Those of the first 100 tools, if [`Keep::briefs`] asked for them.
    pub fn briefs(&self, endpoint: &str) -> Option<&Arc<[ToolBrief]>> {
        self.briefs.get(endpoint)
    }
}

/// Fills a [`ToolLists`] from a replay.
pub(super) struct ListCollector {
    /// The endpoints whose whole lists are kept.
    wanted: HashSet<String>,
    keeps_briefs: bool,
    lists: RefCell<ToolLists>,
}

impl ListCollector {
    pub fn new(wanted: HashSet<String>, keeps_briefs: bool) -> Self {
        Self { wanted, keeps_briefs, lists: RefCell::default() }
    }

    pub fn add(&self, planned: &Planned, finding: &Finding) {
        let Some(tools) = finding.whole_list() else { return };
        let endpoint = &planned.endpoint;
        let mut lists = self.lists.borrow_mut();
        lists.counts.insert(endpoint.clone(), ToolCounts::of(tools));
        if self.wanted.contains(endpoint) {
            lists.whole.insert(endpoint.clone(), PackedList::of(tools));
        }
        if self.keeps_briefs {
            let briefs: Vec<_> = tools.par_iter().take(MAX_BRIEFS).map(ToolBrief::of).collect();
            lists.briefs.insert(endpoint.clone(), briefs.into());
        }
    }

    pub fn finish(self) -> ToolLists {
        self.lists.into_inner()
    }
}
