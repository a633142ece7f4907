//! Asks one provider for one signal, until all is asked or the provider seems to be down.

use std::time::Duration;

use census_catalogue::reach::{self, ANSWER_BYTES};
use census_model::{
    Digest, Progress,
    evidence::{HttpMethod, Page, ReachAnswer},
    reach::Signal,
};
use census_net::{Answer, FetchError, Hook, Outgoing, RetryPolicy, ServiceClient, Verdict, Wait};
use tracing::info;

use super::cache::Cache;
use crate::{Error, service::Services};

/// Look-ups that may fail in a row.
const MOST_FAILURES: u32 = 10;
/// After one look-up has used up its tries, backing off as far for each of the next would take hours.
const WHILE_FAILING: RetryPolicy = RetryPolicy::Backoff { max_tries: 2, longest_wait: RetryPolicy::LONGEST_WAIT };
/// A wait of this length would look like a hang.
const NOTICED_WAIT: Duration = Duration::from_secs(10);

/// One signal's provider, and where its answers go.
pub(super) struct Provider<'a> {
    pub signal: Signal,
    pub services: &'a Services,
    pub cache: &'a Cache,
    pub progress: &'a dyn Progress,
}

impl Provider<'_> {
    /// Every answer that came, good or bad. The good ones go into the cache as they come.
    /// `advance` is called once for each batch, asked or not.
    #[tracing::instrument(name = "look_up", skip_all, fields(signal = %self.signal))]
    pub async fn ask_all(
        self,
        batches: Vec<Vec<String>>,
        interval: Duration,
        advance: &dyn Fn(),
    ) -> Result<Vec<ReachAnswer>, Error> {
        info!(requests = batches.len(), ?interval, "asking the provider");
        let mut client = self.services.client(reach::service(self.signal), interval);
        let mut answers = Vec::new();
        let mut failures_in_a_row = 0;
        for subjects in batches {
            if failures_in_a_row < MOST_FAILURES {
                let policy = if failures_in_a_row == 0 { RetryPolicy::PATIENT } else { WHILE_FAILING };
                match self.look_up(&mut client, policy, &subjects, &mut answers).await? {
                    None => failures_in_a_row = 0,
                    Some(fault) => {
                        failures_in_a_row += 1;
                        self.report_failure(failures_in_a_row, &subjects[0], &fault);
                    }
                }
            }
            advance();
        }
        Ok(answers)
    }

    /// What was wrong with the last try, if none went well.
    async fn look_up(
        &self,
        client: &mut ServiceClient,
        policy: RetryPolicy,
        subjects: &[String],
        answers: &mut Vec<ReachAnswer>,
    ) -> Result<Option<String>, Error> {
        let base_url = self.base_url();
        let Some(url) = reach::url(self.signal, base_url, subjects) else {
            let service = reach::service(self.signal);
            return Err(Error::Input(format!("{base_url} is no URL; give one with --service {service}=URL")));
        };
        let mut hook = AnswerHook { provider: self, subjects, answers, fault: None };
        client.send(Outgoing::new(HttpMethod::Get, url, ANSWER_BYTES), policy, &mut hook).await?;
        Ok(hook.fault)
    }

    /// Only the first failure of a series and the last are worth a line.
    fn report_failure(&self, failures_in_a_row: u32, subject: &str, fault: &str) {
        if failures_in_a_row == 1 {
            self.notice(&format!("the look-up of {subject} failed: {fault}"));
        } else if failures_in_a_row == MOST_FAILURES {
            let base_url = self.base_url();
            self.notice(&format!("gave up on {base_url} after {MOST_FAILURES} look-ups failed in a row: {fault}"));
        }
    }

    fn base_url(&self) -> &str {
        self.services.url(reach::service(self.signal))
    }

    fn notice(&self, message: &str) {
        self.progress.notice(&format!("{}: {message}", self.signal));
    }
}

/// Keeps each answer to one look-up, and tells the user of long waits.
struct AnswerHook<'a> {
    provider: &'a Provider<'a>,
    subjects: &'a [String],
    answers: &'a mut Vec<ReachAnswer>,
    /// What was wrong with the last try.
    fault: Option<String>,
}

impl AnswerHook<'_> {
    fn evidence(&self, answer: Answer) -> ReachAnswer {
        let Answer { mut exchange, body, .. } = answer;
        let signal = self.provider.signal;
        exchange.received.body = reach::kept_body(signal, &exchange, &body).into_bytes().into();
        ReachAnswer {
            signal,
            base_url: self.provider.base_url().to_owned(),
            subjects: self.subjects.to_vec(),
            page: Page { exchange, original_sha256: Digest::of(body) },
        }
    }
}

impl Hook for AnswerHook<'_> {
    type Output = Result<(), Error>;

    fn judge(&mut self, attempt: Result<Answer, FetchError>) -> Verdict<Self::Output> {
        let answer = match attempt {
            Ok(answer) => self.evidence(answer),
            Err(why @ FetchError::Forbidden(_)) => {
                let service = reach::service(self.provider.signal);
                return Verdict::Done(Err(Error::Input(format!("could not ask {service}: {why}"))));
            }
            Err(why) => {
                self.fault = Some(why.to_string());
                return Verdict::Failed(Ok(()));
            }
        };
        self.fault = reach::findings(&answer).err().map(|fault| fault.to_string());
        let verdict = match self.fault {
            Some(_) => Verdict::Failed(Ok(())),
            None => Verdict::Done(self.provider.cache.add(&answer).map_err(Error::from)),
        };
        self.answers.push(answer);
        verdict
    }

    fn before_wait(&mut self, wait: Wait) {
        match wait {
            Wait::Quota(wait) if wait >= NOTICED_WAIT => {
                self.provider.notice(&format!("its limit is used up; waiting {}s", wait.as_secs()));
            }
            Wait::Retry(wait) if wait >= NOTICED_WAIT => {
                let fault = self.fault.as_deref().unwrap_or_default();
                self.provider.notice(&format!("{fault}; trying again in {}s", wait.as_secs()));
            }
            Wait::Quota(_) | Wait::Retry(_) => {}
        }
    }
}
