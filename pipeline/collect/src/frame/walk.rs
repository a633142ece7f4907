//! Walks a catalogue's pages into a journal, from which an interrupted walk goes on.
//!
//! Every try is journalled, good or bad. The reader that the journal feeds says whether a page was valid and which
//! comes next, so this module decides nothing that a replay could not see.

use std::{cell::Cell, path::Path, time::Duration};

use census_catalogue::{PageWalk, Source, SourceReader, providers::PAGE_BYTES};
use census_kinds::Rules;
use census_model::{
    Digest, Progress, ReadState,
    evidence::{FrameEvent, HttpMethod, Page, Walk},
    mask::Masker,
    run::{Run, Stage},
};
use census_net::{Answer, FetchError, Hook, Outgoing, RetryPolicy, ServiceClient, Verdict, Wait};
use tracing::{debug, info};
use url::Url;

use super::{Catalogues, Listed};
use crate::{Error, journal::Journal};

/// A longer wait would look like a hang.
const LONGEST_SILENT_WAIT: Duration = Duration::from_secs(10);

/// What the walks of one frame share.
pub(super) struct Walker<'a> {
    rules: Rules,
    run: &'a Run,
    catalogues: &'a Catalogues,
    progress: &'a dyn Progress,
    /// Read in this invocation, from all catalogues together.
    pages: Cell<u64>,
}

impl<'a> Walker<'a> {
    pub fn new(rules: Rules, run: &'a Run, catalogues: &'a Catalogues, progress: &'a dyn Progress) -> Self {
        Self { rules, run, catalogues, progress, pages: Cell::new(0) }
    }

    /// Reads what the catalogue's journal still lacks. A catalogue that fails gives a short source, and no error.
    #[tracing::instrument(name = "walk", skip_all, fields(catalogue = %listed.catalogue))]
    pub async fn read(&self, listed: &Listed, start: Walk) -> Result<Source, Error> {
        let mut log = self.open_log(listed, &start)?;
        let name = listed.name();
        if log.is_at_end() {
            self.progress.notice(&format!("{name}: keeping what the unfinished frame had read to its end"));
        } else {
            let pages = log.pages();
            if pages > 0 {
                self.progress.notice(&format!("going on with the walk over {} after page {pages}", start.base_url));
            }
            log.add(&FrameEvent::Walk(start))?;
            self.walk(&name, &mut log, self.client(listed)).await?;
            log.journal.sync()?;
        }
        let source = log.reader.finish().map_err(|why| log.journal.fault(why))?;
        let figures = &source.figures;
        info!(pages = figures.pages, servers = figures.servers, read_state = %figures.read_state, "the walk ended");
        Ok(source)
    }

    fn client(&self, listed: &Listed) -> ServiceClient {
        let services = &self.catalogues.services;
        let description = listed.catalogue.description();
        let own_interval = description.page_pace.interval(services.has_token(description.service));
        let interval = self.catalogues.interval.unwrap_or(own_interval);
        info!(?interval, "pausing between pages");
        services.client(description.service, interval)
    }

    /// A walk over another URL cannot go on, and neither can one that reached an end which was not clean.
    fn open_log(&self, listed: &Listed, start: &Walk) -> Result<WalkLog, Error> {
        let path = self.run.path(&listed.journal());
        let log = WalkLog::open(&path, self.rules, start)?;
        if log.is_of_another_walk {
            self.run.supersede(Stage::Frame, &[&listed.journal()])?;
        } else if log.has_ended_short() {
            listed.remove_journal(self.run)?;
        } else {
            return Ok(log);
        }
        WalkLog::open(&path, self.rules, start)
    }

    /// Ends at the last page, or at one that keeps failing. The pages then show which it was.
    async fn walk(&self, name: &str, log: &mut WalkLog, mut client: ServiceClient) -> Result<(), Error> {
        let mut hook = PageHook { name, log, masker: Masker::default(), progress: self.progress };
        while let Some(url) = hook.log.next_page() {
            let request = Outgoing::new(HttpMethod::Get, url, PAGE_BYTES);
            client.send(request, RetryPolicy::PATIENT, &mut hook).await?;
            if let Some(failure) = hook.log.failure() {
                self.progress
                    .notice(&format!("{name}: gave up on {failure}. Run the same command to go on from there"));
                break;
            }
            debug!(page = hook.log.pages(), "read a page");
            self.pages.update(|pages| pages + 1);
            self.progress.advance("pages", self.pages.get(), None);
        }
        Ok(())
    }
}

/// Journals each try for a page, and tells the user of waits.
struct PageHook<'a> {
    name: &'a str,
    log: &'a mut WalkLog,
    masker: Masker,
    progress: &'a dyn Progress,
}

impl PageHook<'_> {
    fn page_event(&mut self, answer: Answer) -> FrameEvent {
        let Answer { mut exchange, body, .. } = answer;
        // No other body is kept, since a refusal often names the asker's address or account.
        if let (Some(200), Some(walk)) = (exchange.status, self.log.reader.walk()) {
            exchange.received.body = walk.kept(&body, &mut self.masker).into_bytes().into();
        }
        FrameEvent::Page(Box::new(Page { exchange, original_sha256: Digest::of(body) }))
    }
}

impl Hook for PageHook<'_> {
    type Output = Result<(), Error>;

    fn judge(&mut self, attempt: Result<Answer, FetchError>) -> Verdict<Self::Output> {
        let may_pass = match &attempt {
            Ok(_) => true,
            Err(FetchError::Forbidden(_)) => false,
            // If even the first page cannot be asked for, the URL is more likely wrong than the network down.
            Err(_) => self.log.pages() > 0,
        };
        let event = match attempt {
            Ok(answer) => self.page_event(answer),
            Err(why) => FrameEvent::Unasked { cause: why.to_string() },
        };
        match self.log.add(&event) {
            Ok(()) if may_pass && self.log.failure().is_some() => Verdict::Failed(Ok(())),
            result => Verdict::Done(result),
        }
    }

    fn before_wait(&mut self, wait: Wait) {
        let name = self.name;
        match wait {
            Wait::Quota(wait) if wait > LONGEST_SILENT_WAIT => {
                self.progress.notice(&format!("{name}: its limit is used up; waiting {}s", wait.as_secs()));
            }
            Wait::Quota(_) => {}
            Wait::Retry(wait) => {
                let failure = self.log.failure().unwrap_or_default();
                self.progress.notice(&format!("{name}: {failure}; trying again in {wait:?}"));
            }
        }
    }
}

/// The journal, and the reader that its events have driven.
struct WalkLog {
    journal: Journal,
    reader: SourceReader,
    /// The journal that was found is of another URL, or of another kind of census.
    is_of_another_walk: bool,
}

impl WalkLog {
    fn open(path: &Path, rules: Rules, start: &Walk) -> Result<Self, Error> {
        let mut reader = SourceReader::new(rules.for_frame());
        let mut is_of_another_walk = false;
        let journal = Journal::open(path, |journal, event, _| {
            is_of_another_walk |= match &event {
                FrameEvent::Walk(earlier) => !start.goes_on_with(earlier),
                FrameEvent::Format(format) => format.kind != rules.kind.stored_name(),
                _ => false,
            };
            reader.take(&event).map_err(|why| journal.fault(why))
        })?;
        let mut log = Self { journal, reader, is_of_another_walk };
        if log.journal.is_empty() {
            log.add(&FrameEvent::Format(rules.evidence_format()))?;
        }
        Ok(log)
    }

    fn add(&mut self, event: &FrameEvent) -> Result<(), Error> {
        self.reader.take(event).map_err(|why| self.journal.fault(why))?;
        self.journal.append(event)?;
        Ok(())
    }

    /// Valid pages so far.
    fn pages(&self) -> u64 {
        self.reader.walk().map_or(0, PageWalk::pages)
    }

    fn next_page(&self) -> Option<Url> {
        self.reader.walk()?.next_page().cloned()
    }

    fn is_at_end(&self) -> bool {
        self.reader.walk().is_some_and(|walk| walk.next_page().is_none())
    }

    fn has_ended_short(&self) -> bool {
        self.is_at_end() && self.reader.walk().is_some_and(|walk| walk.read_state() != ReadState::Exhausted)
    }

    /// Such as `page 3: HTTP 500`, if the last try failed.
    fn failure(&self) -> Option<String> {
        let fault = self.reader.walk()?.fault()?;
        Some(format!("page {}: {fault}", self.pages() + 1))
    }
}
