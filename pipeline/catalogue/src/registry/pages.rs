//! The registry's pages follow a cursor, and state no total.

use std::collections::HashSet;

use census_model::{evidence::Exchange, json::Json, mask::Masker};
use url::Url;

use super::{mask_urls, next_cursor, read_row};
use crate::providers::{Pager, route, rows_in};

#[derive(Debug)]
pub(crate) struct RegistryPages {
    first_page: Url,
    next_page: Option<Url>,
    cursors: HashSet<String>,
}

impl RegistryPages {
    pub fn new(base_url: &str) -> Result<Self, String> {
        Self::with_query(base_url, "limit=100&version=latest")
    }

    pub fn with_query(base_url: &str, query: &str) -> Result<Self, String> {
        let first_page = route(base_url, "/v0.1/servers", query)?;
        Ok(Self { next_page: Some(first_page.clone()), first_page, cursors: HashSet::new() })
    }
}

impl Pager for RegistryPages {
    fn next_page(&self) -> Option<Url> {
        self.next_page.clone()
    }

    fn kept(&self, body: &[u8], masker: &mut Masker) -> String {
        mask_urls(&String::from_utf8_lossy(body), masker)
    }

    /// An error object has no cursor either, so an end needs a list and the metadata.
    fn turn<'a>(&mut self, page: Json<'a>, _: &Exchange) -> Result<Vec<Json<'a>>, String> {
        let [rows, metadata] = page.pick(["servers", "metadata"]);
        let rows = rows.filter(|rows| rows.is_array() && metadata.is_some_and(Json::is_object));
        let rows = rows.ok_or("the body has no list of servers with metadata")?;
        let cursor = next_cursor(page).map(|cursor| cursor.as_str().ok_or("its cursor is not a string")).transpose()?;
        let rows = match &cursor {
            Some(_) if rows.items().next().is_none() => return Err("it is empty, yet names a next page".to_owned()),
            Some(cursor) if self.cursors.contains(&**cursor) => return Err("its cursor came before".to_owned()),
            _ => rows_in(Some(rows), read_row)?,
        };
        self.next_page = cursor.as_ref().map(|cursor| {
            let mut url = self.first_page.clone();
            url.query_pairs_mut().append_pair("cursor", cursor);
            url
        });
        self.cursors.extend(cursor.map(Into::into));
        Ok(rows)
    }
}
