//! Asks one provider for one signal, until all is asked or the provider seems to be down.

use std::time::Duration;

use census_catalogue::reach::{self, ANSWER_BYTES};
use census_model::{
    Digest, Progress,
    evidence::{Page, ReachAnswer},
    reach::Signal,
};
use census_net::{Answer, FetchError};

use super::cache::Cache;
use crate::{
    Error,
    service::{Client, Services},
};

/// Look-ups that may fail in a row.
const MOST_FAILURES: u32 = 10;
/// After one look-up has used up its tries, backing off as far for each of the next would take hours.
const TRIES_WHILE_FAILING: u32 = 2;
/// A wait of this length would look like a hang.
const NOTICED_WAIT: Duration = Duration::from_secs(10);

pub(super) struct Provider<'a> {
    signal: Signal,
    base_url: &'a str,
    client: Client,
    progress: &'a dyn Progress,
    /// Look-ups that have failed since the last that did not.
    failures: u32,
    answers: Vec<ReachAnswer>,
}

impl<'a> Provider<'a> {
    pub fn new(signal: Signal, services: &'a Services, interval: Duration, progress: &'a dyn Progress) -> Self {
        let service = reach::service(signal);
        let base_url = services.url(service);
        let client = services.client(service, interval);
        Self { signal, base_url, client, progress, failures: 0, answers: Vec::new() }
    }

    /// Every answer that came, good or bad. The good ones go into the cache as they come.
    pub async fn ask_all(
        mut self,
        batches: Vec<Vec<String>>,
        cache: &Cache,
        advance: &dyn Fn(),
    ) -> Result<Vec<ReachAnswer>, Error> {
        for subjects in batches {
            if self.failures < MOST_FAILURES {
                let fault = self.look_up(&subjects, cache).await?;
                self.failures = if fault.is_some() { self.failures + 1 } else { 0 };
                match (fault, self.failures) {
                    (Some(fault), 1) => self.notice(&format!("the look-up of {} failed: {fault}", subjects[0])),
                    (Some(fault), MOST_FAILURES) => self.notice(&format!(
                        "gave up on {} after {MOST_FAILURES} look-ups failed in a row: {fault}",
                        self.base_url
                    )),
                    _ => {}
                }
            }
            advance();
        }
        Ok(self.answers)
    }

    /// What was wrong with the last try, if none went well.
    async fn look_up(&mut self, subjects: &[String], cache: &Cache) -> Result<Option<String>, Error> {
        let service = reach::service(self.signal);
        let url = reach::url(self.signal, self.base_url, subjects).ok_or_else(|| {
            Error::Input(format!("{} is no URL; give one with --service {service}=URL", self.base_url))
        })?;
        let mut tries = 0;
        loop {
            tries += 1;
            if self.client.pause() >= NOTICED_WAIT {
                self.notice(&format!("its limit is used up; waiting {}s", self.client.pause().as_secs()));
            }
            let (fault, wait) = match self.client.get(url.clone(), ANSWER_BYTES).await {
                Ok(Answer { mut exchange, body, .. }) => {
                    let kept = reach::kept_body(self.signal, &exchange, &body);
                    let original_sha256 = Digest::of(&body);
                    // A refusal may say only in its body that it is a rate limit.
                    exchange.received.body = body.into();
                    let wait = self.client.wait_before_retry(Some(&exchange), tries);
                    exchange.received.body = kept.into_bytes().into();
                    match self.keep(subjects, Page { exchange, original_sha256 }, cache)? {
                        Some(fault) => (fault, wait),
                        None => return Ok(None),
                    }
                }
                Err(why @ FetchError::Forbidden(_)) => {
                    return Err(Error::Input(format!("could not ask {service}: {why}")));
                }
                Err(why) => (why.to_string(), self.client.wait_before_retry(None, tries)),
            };
            let Some(wait) = wait.filter(|_| self.failures == 0 || tries < TRIES_WHILE_FAILING) else {
                return Ok(Some(fault));
            };
            if wait >= NOTICED_WAIT {
                self.notice(&format!("{fault}; trying again in {}s", wait.as_secs()));
            }
            tokio::time::sleep(wait).await;
        }
    }

    /// What is wrong with the page, if anything.
    fn keep(&mut self, subjects: &[String], page: Page, cache: &Cache) -> Result<Option<String>, Error> {
        let answer =
            ReachAnswer { signal: self.signal, base_url: self.base_url.to_owned(), subjects: subjects.to_vec(), page };
        let fault = reach::findings(&answer).err();
        if fault.is_none() {
            cache.add(&answer)?;
        }
        self.answers.push(answer);
        Ok(fault)
    }

    fn notice(&self, message: &str) {
        self.progress.notice(&format!("{}: {message}", self.signal));
    }
}
