//! The pages. Every link is relative, every value is escaped as it goes in, and no other people's URL is a link, but
//! the publisher's contact and a catalogue whose terms ask for one.

mod api;
mod changes;
mod columns;
mod directory;
mod home;
mod layout;
mod method;
mod parts;
mod releases;
mod server;
mod server_help;
mod timeline;
mod trends;
mod verify;

use census_model::files;
pub(crate) use layout::CONTENT_SECURITY_POLICY;
use rayon::prelude::*;

use crate::{content::Site, output::Output};

const ASSETS: [(&str, &str); 6] = [
    ("assets/search.js", include_str!("../../assets/search.js")),
    ("assets/server.js", include_str!("../../assets/server.js")),
    ("assets/verify.js", include_str!("../../assets/verify.js")),
    ("assets/site.css", include_str!("../../assets/site.css")),
    ("assets/site.js", include_str!("../../assets/site.js")),
    ("assets/icon.svg", include_str!("../../assets/icon.svg")),
];

/// A server with no page of its own is shown by a script, from the API.
pub(crate) fn server_link(key: &str, has_page: bool) -> String {
    if has_page { format!("servers/{key}.html") } else { format!("server.html?key={key}") }
}

pub(crate) fn write(site: &Site, output: &Output) -> files::Result<()> {
    let write = |page: layout::Page| output.write(&page.path, page.render(site));
    write(home::home(site))?;
    write(changes::changes(site))?;
    write(trends::trends(site))?;
    write(columns::columns(site))?;
    write(verify::page(site))?;
    write(server::from_the_api(site))?;
    write(method::method(site))?;
    write(api::api(site))?;
    write(releases::corrections(site))?;
    write(releases::downloads(site))?;
    for (population, directory) in site.populations() {
        for page in directory::lists(site, population, &directory.servers) {
            write(page)?;
        }
    }
    for page in directory::dead(site) {
        write(page)?;
    }

    let with_page: Vec<_> = site.servers().filter(|server| server.summary.has_page).collect();
    // Collected in order, so that the same failure is reported however the threads ran.
    let results: Vec<_> = with_page.par_iter().map(|server| write(server::page(site, server))).collect();
    for result in results {
        result?;
    }
    output.write("404.html", layout::not_found())?;
    for (name, text) in ASSETS {
        output.write(name, text)?;
    }
    Ok(())
}
