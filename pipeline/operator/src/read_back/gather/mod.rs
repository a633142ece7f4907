//! Reads one server's listings back from the catalogues, and asks the endpoints that they name.

mod asker;
mod endpoints;
mod lookups;

use std::time::Duration;

use census_catalogue::Catalogue;
use census_collect::{Error, service::Services};
use census_model::Progress;
use census_net::NetworkSettings;

use self::asker::Asker;
use crate::read_back::{Presence, ReadBackSchema, Reading, Report, Subject, judge};

/// Those that tell most about a server come first, since the later ones are asked by what they told.
const ORDER: [Catalogue; 6] = [
    Catalogue::McpRegistry,
    Catalogue::Docker,
    Catalogue::Smithery,
    Catalogue::HfSpaces,
    Catalogue::A2aRegistry,
    Catalogue::Github,
];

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

pub async fn read_back(mut subject: Subject, settings: &Settings, progress: &dyn Progress) -> Result<Report, Error> {
    let mut catalogues = Vec::new();
    for source in ORDER {
        let is_expected = settings.sources.contains(&source) || subject.is_named_in(source);
        if !is_expected && !settings.sources.is_empty() {
            continue;
        }
        let mut asker = Asker::new(source, settings, progress);
        let shortfall = asker.look_up(&subject).await.err();
        let Asker { asked, listings, gone, .. } = asker;
        listings.iter().for_each(|listed| subject.learn(listed));
        let (presence, shortfall) = match shortfall {
            shortfall if !listings.is_empty() => (Presence::Listed, shortfall),
            Some(why) => (Presence::NotRead, Some(why)),
            None if asked.is_empty() => {
                (Presence::NotAsked, Some(format!("its name there is unknown; give it with --name-in {source}=NAME")))
            }
            None => (Presence::Missing, None),
        };
        catalogues.push(Reading { source, presence, is_expected, asked, shortfall, listings, gone });
    }
    let endpoints = endpoints::measure(&subject, &catalogues, settings, progress).await?;
    let findings = judge(&subject, &catalogues, &endpoints);
    Ok(Report { schema: ReadBackSchema::V1, subject: subject.shown(), catalogues, endpoints, findings })
}
