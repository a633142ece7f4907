//! The pages of a registry. The official one's follow a cursor. Others state a total too, or go by number.

use std::collections::HashSet;

use census_model::{Method, evidence::Exchange, json::Json, mask::Masker, text::thousands};
use url::Url;

use super::{mask_urls, next_cursor, row::read_row};
use crate::providers::{
    pager::{Cursors, PageFault, Pager, rows_in, with_parameter},
    passes::less_drift,
};

#[derive(Debug)]
pub(super) struct RegistryPages {
    first_page: Url,
    next_page: Option<Url>,
    cursors: Cursors,
    /// `None` under a method that heeds no total.
    count: Option<Count>,
}

/// What the metadata has stated, and what has come.
#[derive(Debug, Default)]
struct Count {
    pages: u64,
    stated_pages: u64,
    stated_rows: u64,
    /// Each name with its version, since a list may have several versions.
    rows: HashSet<(String, Option<String>)>,
}

impl Count {
    fn add_page(&mut self, metadata: Json<'_>, rows: &[Json<'_>]) {
        let stated = |spellings| metadata.pick(spellings).into_iter().flatten().find_map(Json::as_count);
        self.pages += 1;
        self.stated_pages = stated(["total_pages", "totalPages"]).unwrap_or(self.stated_pages);
        self.stated_rows = stated(["total", "totalCount"]).unwrap_or(self.stated_rows);
        // The official registry states no total, and its many rows need not be read twice.
        if self.stated_rows == 0 {
            return;
        }
        for row in rows {
            self.rows.insert(match read_row(*row) {
                Ok(version) => (version.entry.name, version.entry.version),
                Err(_) => (row.text().to_owned(), None),
            });
        }
    }
}

impl RegistryPages {
    pub fn open(first_page: Url, method: &Method) -> Box<dyn Pager> {
        let count = if method.heeds_stated_totals { Some(Count::default()) } else { None };
        Box::new(Self { next_page: Some(first_page.clone()), first_page, cursors: Cursors::default(), count })
    }

    /// For a registry that names no cursor, and states more pages.
    fn next_by_number(&self) -> Option<Url> {
        let count = self.count.as_ref().filter(|count| count.pages < count.stated_pages)?;
        Some(with_parameter(&self.first_page, "page", count.pages + 1))
    }
}

impl Pager for RegistryPages {
    fn next_page(&self) -> Option<Url> {
        self.next_page.clone()
    }

    fn kept(&self, body: &[u8], masker: &mut Masker) -> String {
        mask_urls(&String::from_utf8_lossy(body), masker)
    }

    fn advance<'a>(&mut self, page: Json<'a>, _: &Exchange) -> Result<Vec<Json<'a>>, PageFault> {
        // An error object has no cursor either, so an end needs a list and the metadata.
        let (servers, metadata) = match page.pick(["servers", "metadata"]) {
            [Some(servers), Some(metadata)] if servers.is_array() && metadata.is_object() => (servers, metadata),
            _ => return Err(PageFault::invalid("the body has no list of servers with metadata")),
        };
        let cursor = next_cursor(page).map(|cursor| self.cursors.check(cursor, servers)).transpose()?;
        let rows = rows_in(Some(servers), read_row)?;
        if let Some(count) = &mut self.count {
            count.add_page(metadata, &rows);
        }
        self.next_page = match cursor {
            Some(cursor) => Some(self.cursors.follow(&self.first_page, "cursor", cursor)),
            None if rows.is_empty() => None,
            None => self.next_by_number(),
        };
        Ok(rows)
    }

    fn shortfall(&self) -> Option<String> {
        let count = self.count.as_ref()?;
        let distinct = count.rows.len() as u64;
        if distinct >= less_drift(count.stated_rows) {
            return None;
        }
        let total = thousands(count.stated_rows);
        Some(format!("its pages gave {} distinct rows of a stated total of {total}", thousands(distinct)))
    }
}
