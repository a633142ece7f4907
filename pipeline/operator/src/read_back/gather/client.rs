//! Requests to one catalogue, which keep "it has no such record" apart from "it could not be read".

use std::time::Duration;

use census_catalogue::{
    Catalogue, PageWalk,
    providers::{PAGE_BYTES, PageFault},
};
use census_collect::{frame, service::Services};
use census_model::{Method, Progress, evidence::HttpMethod, json::Json, mask::Masker};
use census_net::{Answer, FetchError, Outgoing, RetryPolicy, ServiceClient, Verdict};
use url::Url;

use super::{Settings, error::LookupError};
use crate::read_back::Listed;

/// Someone is waiting for the report, so there is less patience here than in a frame.
const POLICY: RetryPolicy = RetryPolicy::Backoff { max_tries: 3, longest_wait: Duration::from_secs(60) };
/// Answers in a row that arrive with a 2xx and are no valid page.
const MOST_INVALID_PAGES: u32 = 3;

pub(super) struct CatalogueClient<'a> {
    catalogue: Catalogue,
    services: &'a Services,
    progress: &'a dyn Progress,
    client: ServiceClient,
}

impl<'a> CatalogueClient<'a> {
    pub fn new(catalogue: Catalogue, settings: &'a Settings, progress: &'a dyn Progress) -> Self {
        let client = settings.services.client(catalogue.service(), settings.interval);
        Self { catalogue, services: &settings.services, progress, client }
    }

    pub fn base_url(&self) -> &'a str {
        self.services.url(self.catalogue.service())
    }

    /// The body at a route of one record, or `None` if there is no such record. Each segment is percent-encoded.
    pub async fn body(&mut self, segments: &[&str], query: Option<&str>) -> Result<Option<String>, LookupError> {
        let mut url = Url::parse(self.base_url())?;
        url.path_segments_mut().map_err(|()| LookupError::UrlWithoutPath)?.pop_if_empty().extend(segments);
        url.set_query(query);
        let answer = self.get(url).await?;
        let body = String::from_utf8_lossy(&answer.body).trim_start_matches('\u{feff}').to_owned();
        let status = answer.status()?;
        if status == 200 {
            return Ok(Some(body));
        }
        // A page in place of the API's own error comes from something in between.
        if self.means_absent(status) && Json::parse(&body).is_ok() {
            return Ok(None);
        }
        match self.catalogue.service().token_variables.first() {
            Some(variable) if matches!(status, 401 | 403 | 429) => Err(LookupError::NeedsToken { status, variable }),
            _ => Err(PageFault::Status(status).into()),
        }
    }

    /// The record at `route`, followed by the segments of `name`.
    pub async fn record(
        &mut self,
        route: &[&str],
        name: &str,
        query: Option<&str>,
    ) -> Result<Option<Listed>, LookupError> {
        let mut segments = route.to_vec();
        segments.extend(name.split('/'));
        let Some(body) = self.body(&segments, query).await? else { return Ok(None) };
        let row = Json::parse(&body).map_err(|_| PageFault::NotJson)?;
        self.read(row).map(Some)
    }

    pub fn read(&self, row: Json<'_>) -> Result<Listed, LookupError> {
        Ok(Listed::read(self.catalogue, row)?)
    }

    /// The wanted rows of the list that a frame would read.
    pub async fn select_from_all(&mut self, is_wanted: impl Fn(&Listed) -> bool) -> Result<Vec<Listed>, LookupError> {
        let start = frame::Listed { catalogue: self.catalogue, other_url: None }.start(self.services)?;
        self.select(PageWalk::of(&start, Method::LATEST)?, is_wanted).await
    }

    /// The rows that are wanted. Finding none is an error unless the list was read to a clean end.
    pub async fn select(
        &mut self,
        mut walk: PageWalk,
        is_wanted: impl Fn(&Listed) -> bool,
    ) -> Result<Vec<Listed>, LookupError> {
        let mut found = Vec::new();
        let mut invalid_pages = 0;
        while let Some(url) = walk.next_page().cloned() {
            let answer = match self.get(url).await {
                Ok(answer) => answer,
                Err(why) if found.is_empty() => return Err(why.into()),
                Err(_) => break,
            };
            let body = walk.kept(&answer.body, &mut Masker::default());
            for row in walk.take(&answer.exchange, &body)? {
                let Ok(listed) = self.read(row) else { continue };
                // A list that shifts is read in several passes, so a row may come again.
                if is_wanted(&listed) && !found.iter().any(|known| is_same_version(known, &listed)) {
                    found.push(listed);
                }
            }
            self.progress.advance("pages", walk.pages(), None);
            if walk.fault().is_none() {
                invalid_pages = 0;
                continue;
            }
            invalid_pages += 1;
            // Any other status has had its tries already.
            if !answer.exchange.is_success() || invalid_pages == MOST_INVALID_PAGES {
                break;
            }
        }
        match walk.shortfall() {
            Some(why) if found.is_empty() => Err(LookupError::ShortList(why)),
            _ => Ok(found),
        }
    }

    fn means_absent(&self, status: u16) -> bool {
        let description = self.catalogue.description();
        let is_hidden = description.read_back.hides_absence && !self.services.has_token(description.service);
        status == 404 || (status == 401 && is_hidden)
    }

    /// The first whole 200, or else the last answer.
    async fn get(&mut self, url: Url) -> Result<Answer, FetchError> {
        let mut until_ok = |attempt: Result<Answer, FetchError>| match &attempt {
            Ok(answer) if !matches!(answer.status(), Ok(200)) => Verdict::Failed(attempt),
            _ => Verdict::Done(attempt),
        };
        self.client.send(Outgoing::new(HttpMethod::Get, url, PAGE_BYTES), POLICY, &mut until_ok).await
    }
}

fn is_same_version(one: &Listed, other: &Listed) -> bool {
    one.entry.name == other.entry.name && one.entry.version == other.entry.version
}
