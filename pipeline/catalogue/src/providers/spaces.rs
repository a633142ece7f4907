//! Hugging Face Spaces. Each page links to the next, and none states a total.

use std::collections::HashSet;

use census_model::{evidence::Exchange, frame::Entry, json::Json, mask::Masker};
use url::Url;

use super::{Pager, route, rows_in};
use crate::row::{Version, remote, text};

/// The default order is by trend, which shifts during a walk.
const QUERY: &str = "filter=mcp-server&limit=1000&sort=createdAt\
                     &expand[]=runtime&expand[]=sdk&expand[]=subdomain&expand[]=likes&expand[]=private";
/// Stands for a Space that only the reader's token can see.
const PRIVATE: &str = r#"{"id":"private","private":true}"#;

#[derive(Debug)]
pub(super) struct SpacePages {
    next_page: Option<Url>,
    asked: HashSet<Url>,
    left_its_origin: bool,
}

impl SpacePages {
    pub fn new(base_url: &str) -> Result<Self, String> {
        let first_page = route(base_url, "/api/spaces", QUERY)?;
        Ok(Self { asked: [first_page.clone()].into(), next_page: Some(first_page), left_its_origin: false })
    }
}

impl Pager for SpacePages {
    fn next_page(&self) -> Option<Url> {
        self.next_page.clone()
    }

    fn kept(&self, body: &[u8], _: &mut Masker) -> String {
        let body = String::from_utf8_lossy(body);
        match Json::parse(&body) {
            Ok(page) if page.items().any(is_private) => {
                let rows: Vec<_> = page.items().map(|row| if is_private(row) { PRIVATE } else { row.text() }).collect();
                format!("[{}]", rows.join(","))
            }
            // In a list that is cut off, private rows cannot be told from the others.
            Err(_) if body.contains(r#""private""#) => String::new(),
            _ => body.into_owned(),
        }
    }

    fn turn<'a>(&mut self, page: Json<'a>, exchange: &Exchange) -> Result<Vec<Json<'a>>, String> {
        let mut rows = rows_in(Some(page), read_row)?;
        // With no total to check against, a list that holds only an error would pass for the end.
        if rows.len() == 1 && read_row(rows[0]).is_err() {
            return Err("its only row has an unknown shape".to_owned());
        }
        let here = Url::parse(&exchange.request.url).map_err(|why| why.to_string())?;
        let next = next_link(exchange.header("link").unwrap_or_default())?.map(|link| here.join(link));
        let next = next.transpose().map_err(|_| "its next link is not a URL")?;
        match &next {
            Some(_) if rows.is_empty() => return Err("it is empty, yet names a next page".to_owned()),
            Some(next) if self.asked.contains(next) => return Err("its next link came before".to_owned()),
            _ => {}
        }
        self.left_its_origin =
            next.as_ref().is_some_and(|next| (next.scheme(), next.authority()) != (here.scheme(), here.authority()));
        self.next_page = next.filter(|_| !self.left_its_origin);
        self.asked.extend(self.next_page.clone());
        rows.retain(|row| !is_private(*row));
        Ok(rows)
    }

    fn shortfall(&self) -> Option<String> {
        self.left_its_origin.then(|| "a next link leads to another origin, and was not followed".to_owned())
    }
}

fn is_private(row: Json<'_>) -> bool {
    row.get("private").and_then(Json::as_bool) == Some(true)
}

/// A header that cannot be read must not pass for the end of the list.
fn next_link(header: &str) -> Result<Option<&str>, &'static str> {
    let is_next = |parameters: &str| {
        let mut relations = parameters.split([';', ',']).filter_map(|parameter| parameter.split_once('='));
        relations.any(|(name, value)| {
            name.trim().eq_ignore_ascii_case("rel")
                && value.split([' ', '"']).any(|relation| relation.eq_ignore_ascii_case("next"))
        })
    };
    let links = header.split('<').skip(1).filter_map(|link| link.split_once('>'));
    match links.into_iter().find(|(_, parameters)| is_next(parameters)) {
        None if is_next(header) => Err("its Link header cannot be read"),
        link => Ok(link.map(|(target, _)| target)),
    }
}

/// Only Gradio has a standard path for MCP.
pub(super) fn read_row(row: Json<'_>) -> Result<Version, &'static str> {
    let [id, sdk, subdomain, runtime] = row.pick(["id", "sdk", "subdomain", "runtime"]);
    let is_label = |label: &String| label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    let subdomain = text(subdomain).filter(is_label).filter(|_| text(sdk).as_deref() == Some("gradio"));
    let remotes = subdomain.map(|label| {
        remote(&format!("https://{label}.hf.space/gradio_api/mcp/"), Some("streamable-http".to_owned()), Vec::new())
    });
    let name = text(id).ok_or("the row has no id")?;
    let status = text(runtime.and_then(|runtime| runtime.get("stage")));
    Ok(Entry { name, status, remotes: remotes.into_iter().collect(), ..Entry::default() }.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_link_is_found_among_others_in_any_spelling() {
        assert_eq!(next_link(r#"</a>; rel="prev", </b?x=1,2>; REL=next"#), Ok(Some("/b?x=1,2")));
        assert_eq!(next_link(r#"</b>; title="x"; rel="last next""#), Ok(Some("/b")));
        assert_eq!(next_link(r#"</next>; rel="prev""#), Ok(None));
        assert!(next_link(r#"/b; rel="next""#).is_err());
    }
}
