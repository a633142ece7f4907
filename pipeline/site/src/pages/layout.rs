//! The head, the menu and the footer that every page has.

use census_catalogue::{Catalogue, providers::Terms};
use census_model::text::with_invisibles_shown;
use maud::{DOCTYPE, Markup, html};

use super::parts::{aria_current, contact};
use crate::content::Site;

/// Nothing inline, and nothing from elsewhere.
pub(crate) const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; \
    img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'";

pub(super) struct Page {
    /// At most one folder deep.
    pub path: String,
    pub title: String,
    /// The entry of the menu that it belongs under.
    pub section: &'static str,
    pub body: Markup,
}

impl Page {
    pub fn render(&self, site: &Site) -> String {
        let root = if self.path.contains('/') { "../" } else { "" };
        let directory = format!("{}/index.html", site.index.populations[0].kind);
        let menu = [
            ("Directory", directory.as_str()),
            ("Changes", "changes.html"),
            ("Dead", "dead/index.html"),
            ("Trends", "trends.html"),
            ("Method", "method.html"),
            ("Corrections", "corrections.html"),
            ("Downloads", "downloads.html"),
            ("Verify", "verify.html"),
        ];
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(CONTENT_SECURITY_POLICY);
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta name="color-scheme" content="light dark";
                    title { (self.title) " · MCP census" }
                    link rel="stylesheet" href={ (root) "assets/site.css" };
                    link rel="icon" href={ (root) "assets/icon.svg" };
                    link rel="alternate" type="application/atom+xml" title="Changes" href={ (root) "changes.atom" };
                    @for script in ["site", "search", "verify", "server"] {
                        script defer src={ (root) "assets/" (script) ".js" } {}
                    }
                }
                body {
                    header {
                        a.skip href="#main" { "Skip to the content" }
                        @if site.index.lab_data {
                            p.lab {
                                strong { "Lab data." }
                                " These servers are made up, and say nothing about the real ecosystem."
                            }
                        }
                        div.bar {
                            a.brand href={ (root) "index.html" } {
                                img src={ (root) "assets/icon.svg" } alt="" width="24" height="24"; "MCP census"
                            }
                            nav aria-label="Site" {
                                @for (name, path) in menu {
                                    @let current = aria_current(name == self.section);
                                    a href={ (root) (path) } aria-current=[current] { (name) }
                                }
                            }
                        }
                    }
                    main #main { (self.body) }
                    footer {
                        p {
                            "A view of signed releases, which anyone can "
                            a href={ (root) "verify.html" } { "verify" }
                            ". It is no security audit and no endorsement."
                        }
                        p {
                            "Data under CC-BY-4.0; names and descriptions belong to their authors. "
                            a href={ (root) "api.html" } { "JSON API and MCP server" }
                            " · " a href={ (root) "changes.atom" } { "Atom feed" }
                        }
                        p { "Questions, disputes and opt-outs: " (contact(site)) "." }
                        (credits(site))
                    }
                }
            }
        };
        // A publisher's own words come here uncut, and can reorder a line as well as anyone's.
        with_invisibles_shown(&page.into_string())
    }
}

/// A host serves it at any path, so it can have no relative link. Without it, Cloudflare Pages gives the home page for
/// a missing file.
pub(super) fn not_found() -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(CONTENT_SECURITY_POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="color-scheme" content="light dark";
                title { "Not found · MCP census" }
            }
            body {
                main {
                    h1 { "Not found" }
                    p { "A server loses its page when it leaves the listings or opts out. Search from the home page." }
                }
            }
        }
    };
    page.into_string()
}

/// The catalogues in any of the site's frames whose terms ask for a link.
fn credits(site: &Site) -> Markup {
    let sources = || site.records.iter().flat_map(|records| &records.newest().record.frame.sources);
    html! {
        @for catalogue in Catalogue::ALL {
            @if let Terms::Credit { title, home, .. } = catalogue.description().terms {
                @if sources().any(|source| source.format == catalogue.format()) {
                    p { "With listings from " a href=(home) { (title) } "." }
                }
            }
        }
    }
}
