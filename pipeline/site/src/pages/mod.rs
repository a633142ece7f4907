//! The pages. Every link is relative, every value is escaped as it goes in, and no other people's URL is a link.

mod changes;
mod directory;
mod home;
mod layout;
mod method;
mod parts;
mod releases;
mod server;

use census_model::files;
pub(crate) use layout::POLICY;
use rayon::prelude::*;

use crate::{
    api::{Site, Summary},
    output::Output,
};

const ASSETS: [(&str, &str); 3] = [
    ("assets/site.css", include_str!("../../assets/site.css")),
    ("assets/site.js", include_str!("../../assets/site.js")),
    ("assets/icon.svg", include_str!("../../assets/icon.svg")),
];

pub(crate) fn server_path(server: &Summary) -> String {
    format!("servers/{}.html", server.key)
}

pub(crate) fn write(site: &Site, output: &Output) -> files::Result<()> {
    let single = [
        home::home(site),
        changes::changes(site),
        changes::trends(site),
        method::method(site),
        method::api(site),
        releases::corrections(site),
        releases::downloads(site),
    ];
    let write = |page: layout::Page| output.write(&page.path, page.render(site));
    single.into_iter().chain(directory::lists(site)).chain(directory::dead(site)).try_for_each(write)?;
    let paged: Vec<_> = site.directories.iter().flat_map(|it| &it.servers).filter(|it| it.summary.has_page).collect();
    paged
        .par_iter()
        .map(|it| write(server::page(site, it)))
        .collect::<Vec<_>>()
        .into_iter()
        .collect::<files::Result<()>>()?;
    ASSETS.iter().try_for_each(|(name, text)| output.write(name, text))
}
