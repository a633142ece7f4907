//! The requests of `read-back`: reads one server's listings from the catalogues, and asks the endpoints that they name.
//!
//! How a server is found in a catalogue comes from that catalogue's description. What is wrong with the listings is
//! left to [`judge`], which makes no request.

mod client;
mod endpoints;
mod error;
mod lookups;

use std::time::Duration;

use census_catalogue::Catalogue;
use census_collect::{Error, service::Services};
use census_model::Progress;
use census_net::NetworkSettings;

use self::lookups::Search;
use crate::read_back::{Presence, ReadBackSchema, Reading, Report, Subject, judge};

pub struct Settings {
    pub services: Services,
    /// The catalogues in which the user expects the server. If there are none, all are asked.
    pub sources: Vec<Catalogue>,
    pub may_walk: bool,
    /// Between two requests to a catalogue.
    pub interval: Duration,
    pub network: NetworkSettings,
    /// For each answer of an endpoint.
    pub timeout: Duration,
}

/// Every catalogue, in the order in which they are asked.
pub fn catalogues_in_order() -> Vec<Catalogue> {
    let mut catalogues = Catalogue::ALL.to_vec();
    catalogues.sort_by_key(|catalogue| catalogue.description().read_back.order);
    catalogues
}

pub async fn read_back(mut subject: Subject, settings: &Settings, progress: &dyn Progress) -> Result<Report, Error> {
    let mut catalogues = Vec::new();
    for source in catalogues_in_order() {
        let is_expected = settings.sources.contains(&source) || subject.is_named_in(source);
        let is_asked_anyway = source.is_open() && settings.sources.is_empty();
        if !is_expected && !is_asked_anyway {
            continue;
        }
        let reading = read_catalogue(source, is_expected, &subject, settings, progress).await;
        // Later catalogues are asked by the URLs and repositories that this one named.
        for listed in &reading.listings {
            subject.learn(listed);
        }
        catalogues.push(reading);
    }
    let endpoints = endpoints::measure(&subject, &catalogues, settings, progress).await?;
    let findings = judge(&subject, &catalogues, &endpoints);
    Ok(Report { schema: ReadBackSchema::V1, subject: subject.shown(), catalogues, endpoints, findings })
}

#[tracing::instrument(name = "read_back", skip_all, fields(catalogue = %source))]
async fn read_catalogue(
    source: Catalogue,
    is_expected: bool,
    subject: &Subject,
    settings: &Settings,
    progress: &dyn Progress,
) -> Reading {
    let mut search = Search::new(source, subject, settings, progress);
    let mut shortfall = search.run().await.err().map(|why| why.to_string());
    let presence = if !search.listings.is_empty() {
        Presence::Listed
    } else if shortfall.is_some() {
        Presence::NotRead
    } else if search.asked.is_empty() {
        shortfall = Some(format!("its name there is unknown; give it with --name-in {source}=NAME"));
        Presence::NotAsked
    } else {
        Presence::Missing
    };
    tracing::info!(%presence, "the catalogue is done");
    Reading {
        source,
        presence,
        is_expected,
        asked: search.asked,
        shortfall,
        listings: search.listings,
        gone: search.gone,
    }
}
