//! Two pages on the releases themselves: their corrections, and their files.

use std::cmp::Reverse;

use census_model::text::{counted, thousands};
use maud::{Markup, html};

use super::{layout::Page, parts};
use crate::{
    api::{Corrected, Release},
    content::Site,
};

pub(super) fn corrections(site: &Site) -> Page {
    let mut corrections: Vec<_> = site
        .index
        .releases
        .iter()
        .flat_map(|release| release.corrections.iter().rev().map(move |corrected| (release, corrected)))
        .collect();
    corrections.sort_by_key(|(_, corrected)| Reverse(corrected.signed_at));
    let body = html! {
        h1 { "Corrections" }
        p.lead {
            "Signed bytes are never rewritten. A correction is a further signed record, which says what was wrong and \
             what is right."
        }
        @if corrections.is_empty() {
            p { "No release here has been corrected." }
        }
        @for (release, Corrected { record_version, correction, signed_at }) in corrections {
            section.card {
                h2 {
                    a href={ (release.folder) (record_version.record_path()) } {
                        (release.cite.release) ", record " (record_version)
                    }
                }
                p.source {
                    @if let Some(at) = signed_at { "Signed on " (at.date()) ". " }
                    (parts::sentence(correction.scope.meaning()))
                    @if !correction.changed_rows.is_empty() {
                        " It changed " (counted(correction.changed_rows.len() as u64, "row")) "."
                    }
                }
                p { strong { "What was wrong. " } bdi { (correction.what_was_wrong) } }
                @for quote in &correction.quotes { blockquote { (quote) } }
                p { strong { "What is right. " } bdi { (correction.what_is_right) } }
                @for source in &correction.sources {
                    p.source {
                        "Source: " code { (source.url) } ", "
                        a href={ (release.folder) (source.path) } { "as fetched on " (source.fetched_at.date()) }
                        "."
                    }
                }
            }
        }
    };
    Page { path: "corrections.html".to_owned(), title: "Corrections".to_owned(), section: "Corrections", body }
}

pub(super) fn downloads(site: &Site) -> Page {
    let body = html! {
        h1 { "Downloads" }
        p.lead {
            "Each release was verified before this site was built, and you can " a href="verify.html" { "check it yourself" }
            ". Its tables load in pandas, polars and DuckDB: see " a href="columns.html" { "what each column means" } "."
        }
        p { "The newest release of each kind is here whole. Older ones come without their frame and evidence." }
        @for release in &site.index.releases { (files(release)) }
    };
    Page { path: "downloads.html".to_owned(), title: "Downloads".to_owned(), section: "Downloads", body }
}

/// A link to the file with this ending. After a regrade there are several, and the newest sorts last.
fn download_button(release: &Release, label: &str, ending: &str) -> Markup {
    html! {
        @if let Some(file) = release.files.iter().rfind(|file| file.path.ends_with(ending)).filter(|file| file.pieces.is_empty()) {
            a href={ (release.folder) (file.path) } { (label) }
        }
    }
}

fn files(release: &Release) -> Markup {
    html! {
        section.card id=(release.cite.release) {
            h2 { (release.cite.release) @if release.is_withdrawn { " " span.pill.bad { "Withdrawn" } } }
            p {
                (release.kind.title) ", " (release.cite.date) ". " @if !release.is_withdrawn { (release.headline) }
            }
            @if let Some(date) = &release.cite.corrected {
                p.caveat {
                    a href="corrections.html" { @if release.is_withdrawn { "Withdrawn" } @else { "Corrected" } " on " (date) } "."
                }
            }
            (parts::rechecks(release))
            p.buttons {
                a href={ "verify.html?release=" (release.cite.release) } { "Check it" }
                a href=(release.cite.record) { "Signed record" }
                (download_button(release, "Rows as Parquet", "results.parquet"))
                (download_button(release, "Rows as JSON Lines", "results.public.jsonl.gz"))
                (download_button(release, "Tools as Parquet", "tools.parquet"))
                (download_button(release, "Dataset card", "README.md"))
                (download_button(release, "Croissant", "croissant.json"))
            }
            dl.facts {
                div { dt { "Signer" } dd { code { (release.did) } } }
                div { dt { "SHA-256 of the record" } dd { code { (release.cite.record_sha256) } } }
                div {
                    dt { "Not checked" }
                    dd { @if release.not_checked.is_empty() { "nothing" } (release.not_checked.join(", ")) }
                }
                div { dt { "Cite as" } dd { (parts::copyable(parts::citation(release))) } }
            }
            @if release.files.iter().any(|file| !file.pieces.is_empty()) {
                p { "Large files come in pieces, listed below. Join them with " code { "cat NAME.piece-* > NAME" } "." }
            }
            details {
                summary { (counted(release.files.len() as u64, "file")) }
                ul {
                    @for file in &release.files {
                        li {
                            @if file.pieces.is_empty() {
                                a href={ (release.folder) (file.path) } { (file.path) }
                            } @else {
                                (file.path) ", in pieces:"
                                @for (number, piece) in (1..).zip(&file.pieces) {
                                    " " a href={ (release.folder) (piece) } { (number) }
                                }
                            }
                            " " span.soft { (thousands(file.bytes)) " bytes" }
                        }
                    }
                }
            }
        }
    }
}
