//! Requests to one catalogue, which keep "it has no such record" apart from "it could not be read".

use std::time::Duration;

use census_catalogue::{Catalogue, PageWalk, providers::PAGE_BYTES};
use census_collect::{frame, service::Client};
use census_model::{Progress, json::Json, mask::Masker};
use census_net::Answer;
use url::Url;

use super::Settings;
use crate::read_back::Listed;

/// Someone is waiting for the report, so there is less patience here than in a frame.
const TRIES: u32 = 3;
const LONGEST_WAIT: Duration = Duration::from_secs(60);

pub(super) struct Asker<'a> {
    pub catalogue: Catalogue,
    pub settings: &'a Settings,
    progress: &'a dyn Progress,
    client: Client,
    pub asked: Vec<String>,
    pub listings: Vec<Listed>,
    pub gone: Vec<String>,
}

impl<'a> Asker<'a> {
    pub fn new(catalogue: Catalogue, settings: &'a Settings, progress: &'a dyn Progress) -> Self {
        let client = settings.services.client(catalogue.service(), settings.interval);
        Self { catalogue, settings, progress, client, asked: Vec::new(), listings: Vec::new(), gone: Vec::new() }
    }

    pub fn base_url(&self) -> &'a str {
        self.settings.services.url(self.catalogue.service())
    }

    /// The body at a route of one record, or `None` if there is no such record. Each step is percent-encoded.
    pub async fn record(&mut self, steps: &[&str], query: Option<&str>) -> Result<Option<String>, String> {
        let mut url = Url::parse(self.base_url()).map_err(|why| why.to_string())?;
        url.path_segments_mut().map_err(|()| "its URL can have no path")?.pop_if_empty().extend(steps);
        url.set_query(query);
        let answer = self.get(&url).await?;
        let body = String::from_utf8_lossy(&answer.body).trim_start_matches('\u{feff}').to_owned();
        // The Hub does not tell a stranger whether a Space is absent or private.
        let hides =
            self.catalogue == Catalogue::HfSpaces && !self.settings.services.has_token(self.catalogue.service());
        match answer.status().map_err(|why| why.to_string())? {
            200 => Ok(Some(body)),
            // A page in place of the API's own error comes from something in between.
            status if (status == 404 || (status == 401 && hides)) && Json::parse(&body).is_ok() => Ok(None),
            status @ (401 | 403 | 429) => Err(match self.catalogue.service().token_variables.first() {
                Some(variable) => format!("HTTP {status}; a valid token in {variable} may help"),
                None => format!("HTTP {status}"),
            }),
            status => Err(format!("HTTP {status}")),
        }
    }

    /// The same, read as one row.
    pub async fn row(&mut self, steps: &[&str], query: Option<&str>) -> Result<Option<Listed>, String> {
        let Some(body) = self.record(steps, query).await? else { return Ok(None) };
        let row = Json::parse(&body).map_err(|_| "the body is not whole JSON")?;
        Ok(Some(Listed::read(self.catalogue, row)?))
    }

    /// The walk that a frame makes.
    pub fn whole_list(&self) -> Result<PageWalk, String> {
        let listed = frame::Listed { catalogue: self.catalogue, other_url: None };
        PageWalk::of(&listed.start(&self.settings.services).map_err(|why| why.to_string())?)
            .map_err(|why| why.to_string())
    }

    /// Fails if the user allows no walk.
    pub fn announce_walk(&mut self, length: &str) -> Result<(), String> {
        if !self.settings.may_walk {
            return Err(format!(
                "only a walk could find the URL; drop --no-walk, or give --name-in {}=NAME",
                self.catalogue
            ));
        }
        let catalogue = self.catalogue;
        let way_out = format!("--name-in {catalogue}=NAME or --no-walk spares that");
        self.progress
            .notice(&format!("{catalogue} cannot be asked by URL, so its list is walked ({length}); {way_out}"));
        self.asked.push("a walk over its list".to_owned());
        Ok(())
    }

    /// The rows that are wanted. Finding none is an error unless the list was read to a clean end.
    pub async fn select(
        &mut self,
        mut walk: PageWalk,
        is_wanted: impl Fn(&Listed) -> bool,
    ) -> Result<Vec<Listed>, String> {
        let mut found = Vec::<Listed>::new();
        let mut failures = 0;
        let mut broke_off = None;
        while let Some(url) = walk.next_page().cloned().filter(|_| failures < TRIES) {
            let Answer { exchange, body, .. } = match self.get(&url).await {
                Ok(answer) => answer,
                Err(why) => {
                    broke_off = Some(why);
                    break;
                }
            };
            let body = walk.kept(&body, &mut Masker::default());
            let rows = walk.take(&exchange, &body).map_err(|why| why.to_string())?.into_iter();
            for listed in rows.filter_map(|row| Listed::read(self.catalogue, row).ok()).filter(&is_wanted) {
                // A list that shifts is read in several passes.
                if found.iter().all(|known| {
                    (&known.entry.name, &known.entry.version) != (&listed.entry.name, &listed.entry.version)
                }) {
                    found.push(listed);
                }
            }
            failures = match walk.fault() {
                None => 0,
                Some(_) if exchange.is_success() => failures + 1,
                Some(_) => TRIES,
            };
            self.progress.advance("pages", walk.pages(), None);
        }
        broke_off.or(walk.shortfall()).filter(|_| found.is_empty()).map_or(Ok(found), Err)
    }

    async fn get(&mut self, url: &Url) -> Result<Answer, String> {
        let mut failures = 0;
        loop {
            if self.client.pause() > LONGEST_WAIT {
                return Err(format!("its rate limit is used up; try again in {}s", self.client.pause().as_secs()));
            }
            let answer = self.client.get(url.clone(), PAGE_BYTES).await.map_err(|why| why.to_string())?;
            if matches!(answer.status(), Ok(200)) {
                return Ok(answer);
            }
            failures += 1;
            let mut exchange = answer.exchange.clone();
            exchange.received.body = answer.body.clone().into();
            match self.client.wait_before_retry(Some(&exchange), failures) {
                Some(wait) if failures < TRIES && wait <= LONGEST_WAIT => tokio::time::sleep(wait).await,
                _ => return Ok(answer),
            }
        }
    }
}
