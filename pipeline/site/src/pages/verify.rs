//! The page on which a reader checks a release, and the form with which `assets/verify.js` does so.

use maud::{Markup, html};

use super::{layout::Page, parts};
use crate::content::Site;

pub(super) fn page(site: &Site) -> Page {
    let newest = site.release(&site.index.populations[0].cite.release);
    let choice = html! {
        label {
            "Release"
            select name="release" {
                @for release in &site.index.releases {
                    option value=(release.cite.release) selected[release.cite.release == newest.cite.release] {
                        (release.cite.release) @if release.is_withdrawn { " (withdrawn)" }
                    }
                }
            }
        }
    };
    let body = html! {
        h1 { "Check a release" }
        p.lead {
            "Your browser checks the signature and the hashes, and counts the figures again from the rows. It needs \
             nothing installed, and asks no other site."
        }
        (form("Check this release", choice))
        h2 { "The whole check" }
        p {
            "The program also derives every row again from what the servers said. Build it from its source, with "
            code { "cargo install --locked --path pipeline/cli" } ". Each recent release also has "
            a href={ (newest.folder) "VERIFY.md" } { "VERIFY.md" } ", from which you can write a verifier of your own."
        }
        (parts::copyable(html! { "mcp-census verify " (parts::own_url(&newest.folder)) " --signer " (parts::quoted(&newest.did)) }))
        p {
            "That signer is the one that this site names. Compare it with the name that the publisher gives elsewhere. "
            @if newest.did.starts_with("did:web:") { "Add " code { "--online" } " to fetch its key from its domain. " }
            "Older releases come without their frame and evidence, and need " code { "--allow-missing" } "."
        }
    };
    Page { path: "verify.html".to_owned(), title: "Check a release".to_owned(), section: "Verify", body }
}

/// `fields` name the release, and for one row also the server's key.
pub(super) fn form(action: &str, fields: Markup) -> Markup {
    html! {
        noscript { p.aside { "Checking in the browser needs JavaScript." } }
        form.verify hidden {
            div.filters {
                (fields)
                label.wide {
                    "The publisher's did:key or DID document, from elsewhere than this site (optional)"
                    input name="signer" autocomplete="off" spellcheck="false";
                }
                button { (action) }
            }
            p.outcome role="status" {}
            ul.steps {}
            p.source {
                "A page cannot vouch for itself: whoever could forge this site could forge this check too. It finds a \
                 damaged or altered copy. Against a dishonest host, run the program."
            }
        }
    }
}
