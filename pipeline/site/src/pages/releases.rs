//! Two pages on the releases themselves: their corrections, and their files.

use census_model::text::{counted, thousands};
use maud::{Markup, html};

use super::{layout::Page, parts};
use crate::{
    api::{Corrected, Release},
    content::Site,
};

pub(super) fn corrections(site: &Site) -> Page {
    let body = html! {
        h1 { "Corrections" }
        p.lead {
            "Signed bytes are never rewritten. A correction is a further signed record, which says what was wrong and \
             what is right."
        }
        @if site.index.releases.iter().all(|release| release.corrections.is_empty()) {
            p { "No release here has been corrected." }
        }
        @for release in &site.index.releases {
            @for Corrected { record_version, correction } in release.corrections.iter().rev() {
                section.card {
                    h2 {
                        a href={ (release.folder) (record_version.record_path()) } {
                            (release.cite.release) ", record " (record_version)
                        }
                    }
                    p.source {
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
        }
    };
    Page { path: "corrections.html".to_owned(), title: "Corrections".to_owned(), section: "Corrections", body }
}

pub(super) fn downloads(site: &Site) -> Page {
    let body = html! {
        h1 { "Downloads" }
        p.lead { "Each release was verified before this site was built. You need not take our word for that:" }
        pre tabindex="0" { code { "mcp-census verify THIS-SITE/releases/ID/ --signer DID" } }
        p {
            "Get the signer's name from the publisher, and not from this page. The newest release of each kind is \
             here whole. "
            "Older ones come without their frame and evidence, and need " code { "--allow-missing" } "."
        }
        @for release in &site.index.releases { (files(release)) }
    };
    Page { path: "downloads.html".to_owned(), title: "Downloads".to_owned(), section: "Downloads", body }
}

/// A link to the file with this ending. After a regrade there are several, and the newest sorts last.
fn download_button(release: &Release, label: &str, ending: &str) -> Markup {
    html! {
        @if let Some(file) = release.files.iter().rfind(|file| file.path.ends_with(ending)) {
            a href={ (release.folder) (file.path) } { (label) }
        }
    }
}

fn files(release: &Release) -> Markup {
    html! {
        section.card {
            h2 { (release.cite.release) @if release.is_withdrawn { " " span.pill.bad { "Withdrawn" } } }
            p {
                (release.kind.title) ", " (release.cite.date) ". " @if !release.is_withdrawn { (release.headline) }
            }
            p.buttons {
                a href=(release.cite.record) { "Signed record" }
                (download_button(release, "Rows as Parquet", "results.parquet"))
                (download_button(release, "Rows as JSON Lines", "results.public.jsonl.gz"))
            }
            dl.facts {
                div { dt { "Signer" } dd { code { (release.did) } } }
                div { dt { "SHA-256 of the record" } dd { code { (release.cite.record_sha256) } } }
                div {
                    dt { "Not checked" }
                    dd { @if release.not_checked.is_empty() { "nothing" } (release.not_checked.join(", ")) }
                }
                @for recheck in &release.rechecks {
                    div {
                        dt { "Rechecked" }
                        dd {
                            "By " bdi { (recheck.publisher.as_deref().unwrap_or("a stranger")) } ", " code { (recheck.did) }
                            @if let Some(started) = recheck.started { ", on " (started.date()) } ": "
                            a href={ (recheck.folder()) "record.json" } {
                                (thousands(recheck.agree)) " of " (counted(recheck.compared, "endpoint")) " agree"
                            }
                        }
                    }
                }
                div { dt { "Cite as" } dd { (release.citation) } }
            }
            details {
                summary { (counted(release.files.len() as u64, "file")) }
                ul {
                    @for file in &release.files {
                        li {
                            a href={ (release.folder) (file.path) } { (file.path) }
                            " " span.soft { (thousands(file.bytes)) " bytes" }
                        }
                    }
                }
            }
        }
    }
}
