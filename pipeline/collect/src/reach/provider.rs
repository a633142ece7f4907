//! Asks one provider for one signal, until all is asked or the provider seems to be down.

use std::{collections::VecDeque, time::Duration};

use census_catalogue::reach::{self, ANSWER_BYTES};
use census_model::{
    Digest, Progress,
    evidence::{HttpMethod, Page, ReachAnswer},
    json::Json,
    reach::Signal,
};
use census_net::{Answer, FetchError, Hook, Outgoing, RetryPolicy, ServiceClient, Verdict, Wait};
use tracing::info;

use super::cache::Cache;
use crate::{Error, service::Services};

/// Look-ups that may fail in a row.
const MOST_FAILURES: u32 = 10;
/// A firewall may refuse a name, or our address. This many refusals in a row mean the address.
const MOST_REFUSALS: u32 = 30;
/// Names are sorted, so one owner's come in a row. After this many refusals, one from the far end is tried.
const REFUSALS_BEFORE_CONTROL: u32 = 10;
const FIRST_FAILURE: RetryPolicy = RetryPolicy::Backoff { max_tries: 6, longest_wait: RetryPolicy::LONGEST_WAIT };
/// After one look-up has used up its tries, backing off as far for each of the next would take hours.
const WHILE_FAILING: RetryPolicy = RetryPolicy::Backoff { max_tries: 2, longest_wait: RetryPolicy::LONGEST_WAIT };
/// A wait of this length would look like a hang.
const NOTICED_WAIT: Duration = Duration::from_secs(10);

/// How a look-up ended, with what was wrong.
enum Outcome {
    Answered,
    /// The provider says that it keeps this very subject back, which shows that it is up.
    Blocked,
    /// It may be for a name in the request, or for our address.
    Refused(String),
    /// It is down, or keeps throttling.
    Failed(String),
}

impl Outcome {
    fn of_bad_answer(answer: &Answer, fault: String) -> Self {
        let body = String::from_utf8_lossy(&answer.body);
        let names_block = Json::parse(&body).is_ok_and(|body| body.get("block").is_some());
        match answer.exchange.status {
            _ if !answer.is_refusal() => Self::Failed(fault),
            Some(403 | 451) if names_block => Self::Blocked,
            Some(400 | 403 | 410 | 414 | 422 | 451) => Self::Refused(fault),
            _ => Self::Failed(fault),
        }
    }
}

/// One signal's provider, and where its answers go.
pub(super) struct Provider<'a> {
    pub signal: Signal,
    pub services: &'a Services,
    pub cache: &'a Cache,
    pub progress: &'a dyn Progress,
}

impl Provider<'_> {
    /// Every answer that came, good or bad. The good ones go into the cache as they come.
    /// `advance` is called once for each of the batches, asked or not.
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
        let mut queue = VecDeque::from(batches);
        let mut batches_left = queue.len();
        let mut failures = 0;
        let mut refusals = 0;
        while failures < MOST_FAILURES && refusals < MOST_REFUSALS {
            let is_control = refusals > 0 && refusals % REFUSALS_BEFORE_CONTROL == 0;
            let next = if is_control { queue.pop_back() } else { queue.pop_front() };
            let Some(mut subjects) = next else { break };
            let policy = if failures == 0 { FIRST_FAILURE } else { WHILE_FAILING };
            match self.look_up(&mut client, policy, &subjects, &mut answers).await? {
                Outcome::Answered | Outcome::Blocked => (failures, refusals) = (0, 0),
                Outcome::Failed(fault) => {
                    failures += 1;
                    self.report(failures, MOST_FAILURES, &subjects[0], &fault);
                }
                Outcome::Refused(fault) => {
                    refusals += 1;
                    if subjects.len() == 1 || refusals == MOST_REFUSALS {
                        self.report(refusals, MOST_REFUSALS, &subjects[0], &fault);
                    } else {
                        queue.push_front(subjects.split_off(subjects.len() / 2));
                        queue.push_front(subjects);
                    }
                }
            }
            if queue.len() < batches_left {
                batches_left -= 1;
                advance();
            }
        }
        for _ in 0..batches_left {
            advance();
        }
        Ok(answers)
    }

    async fn look_up(
        &self,
        client: &mut ServiceClient,
        policy: RetryPolicy,
        subjects: &[String],
        answers: &mut Vec<ReachAnswer>,
    ) -> Result<Outcome, Error> {
        let base_url = self.base_url();
        let Some(url) = reach::url(self.signal, base_url, subjects) else {
            let service = reach::service(self.signal);
            return Err(Error::Input(format!("{base_url} is no URL; give one with --service {service}=URL")));
        };
        let mut hook = AnswerHook { provider: self, subjects, answers, outcome: Outcome::Answered };
        client.send(Outgoing::new(HttpMethod::Get, url, ANSWER_BYTES), policy, &mut hook).await?;
        Ok(hook.outcome)
    }

    /// Only the first failure of a series and the last are worth a line.
    fn report(&self, in_a_row: u32, most: u32, subject: &str, fault: &str) {
        if in_a_row == 1 {
            self.notice(&format!("the look-up of {subject} failed: {fault}"));
        } else if in_a_row == most {
            let base_url = self.base_url();
            self.notice(&format!("gave up on {base_url} after {most} look-ups failed in a row: {fault}"));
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
    /// That of the last try.
    outcome: Outcome,
}

impl AnswerHook<'_> {
    fn evidence(&self, answer: &Answer) -> ReachAnswer {
        let mut exchange = answer.exchange.clone();
        let signal = self.provider.signal;
        exchange.received.body = reach::kept_body(signal, &exchange, &answer.body).into_bytes().into();
        ReachAnswer {
            signal,
            base_url: self.provider.base_url().to_owned(),
            subjects: self.subjects.to_vec(),
            page: Page { exchange, original_sha256: Digest::of(&answer.body) },
        }
    }
}

impl Hook for AnswerHook<'_> {
    type Output = Result<(), Error>;

    fn judge(&mut self, attempt: Result<Answer, FetchError>) -> Verdict<Self::Output> {
        let answer = match attempt {
            Ok(answer) => answer,
            Err(why @ FetchError::Forbidden(_)) => {
                let service = reach::service(self.provider.signal);
                return Verdict::Done(Err(Error::Input(format!("could not ask {service}: {why}"))));
            }
            Err(why) => {
                self.outcome = Outcome::Failed(why.to_string());
                return Verdict::Failed(Ok(()));
            }
        };
        let evidence = self.evidence(&answer);
        let verdict = match reach::findings(&evidence) {
            Ok(_) => {
                self.outcome = Outcome::Answered;
                Verdict::Done(self.provider.cache.add(&evidence).map_err(Error::from))
            }
            Err(fault) => {
                self.outcome = Outcome::of_bad_answer(&answer, fault.to_string());
                Verdict::Failed(Ok(()))
            }
        };
        self.answers.push(evidence);
        verdict
    }

    fn before_wait(&mut self, wait: Wait) {
        match wait {
            Wait::Quota(wait) if wait >= NOTICED_WAIT => {
                self.provider.notice(&format!("its limit is used up; waiting {}s", wait.as_secs()));
            }
            Wait::Retry(wait)
                if wait >= NOTICED_WAIT
                    && let Outcome::Failed(fault) = &self.outcome =>
            {
                self.provider.notice(&format!("{fault}; trying again in {}s", wait.as_secs()));
            }
            Wait::Quota(_) | Wait::Retry(_) => {}
        }
    }
}
