//! Walks the registry's pages into a journal, from which an interrupted walk goes on.

use std::{sync::Arc, time::Duration};

use census_catalogue::{
    Source, SourceReader,
    registry::{self, RegistryWalk},
};
use census_model::{
    Digest, Kind,
    evidence::{Exchange, Format, FrameEvent, Method, Page, Walk},
    files::{At, FileEntry, Lines, MAX_EVENT_BYTES},
    layout,
    mask::Masker,
    run::{Run, Stage, Staging},
};
use census_net::{Answer, FetchError, Fetcher, Network, Outgoing};
use census_protocol::retry_after;

use crate::{Error, Progress, journal::Journal};

const JOURNAL: &str = "journal/mcp-registry.jsonl.gz";
const TRIES_PER_PAGE: u32 = 6;
const LONGEST_WAIT: Duration = Duration::from_secs(900);

/// A registry to walk.
pub struct RegistrySource {
    pub base_url: String,
    pub network: Arc<Network>,
    /// Between requests. Retries back off from it.
    pub interval: Duration,
    pub timeout: Duration,
}

/// Whether `frame` would go on with a walk that stopped short.
pub fn has_unfinished_walk(run: &Run) -> bool {
    run.path(JOURNAL).exists()
}

pub(super) fn forget_walk(run: &Run) -> Result<(), Error> {
    let path = run.path(JOURNAL);
    Ok(std::fs::remove_file(&path).at(&path)?)
}

/// The journal, and the walk that its events have driven.
struct Log {
    journal: Journal,
    reader: SourceReader,
}

impl Log {
    fn add(&mut self, event: &FrameEvent) -> Result<(), Error> {
        self.reader.take(event).map_err(|why| self.journal.fault(why))?;
        self.journal.append(event)?;
        Ok(())
    }
}

impl RegistrySource {
    pub(super) async fn read(
        &self,
        run: &Run,
        staging: &mut Staging<'_>,
        progress: &dyn Progress,
    ) -> Result<Source, Error> {
        RegistryWalk::new(&self.base_url).map_err(|why| Error::Input(format!("--registry-url: {why}")))?;
        let mut log = self.open_log(run)?;
        if let Some(pages) = log.reader.walk().map(RegistryWalk::pages).filter(|pages| *pages > 0) {
            progress.notice(&format!("going on with the walk over {} after page {pages}", self.base_url));
        }
        log.add(&FrameEvent::Walk(Walk {
            source: registry::NAME.to_owned(),
            base_url: self.base_url.clone(),
            user_agent: self.network.user_agent().to_owned(),
            allowed_networks: self.network.allowed_networks().iter().map(ToString::to_string).collect(),
            format: None,
            archive_url: None,
        }))?;
        self.walk(&mut log, progress).await?;
        log.journal.sync()?;
        staging.add(&format!("{}{}.jsonl.gz", layout::FRAME_EVIDENCE, registry::NAME), |evidence| {
            std::fs::copy(run.path(JOURNAL), evidence).at(evidence)?;
            Lines::open(evidence, MAX_EVENT_BYTES)?.measure(FileEntry::of_stored(evidence)?)
        })?;
        Ok(log.reader.finish().map_err(|why| log.journal.fault(why))?)
    }

    fn open_log(&self, run: &Run) -> Result<Log, Error> {
        let (mut reader, mut is_foreign) = (SourceReader::default(), false);
        let journal = Journal::open(&run.path(JOURNAL), |journal, event, _| {
            is_foreign |= matches!(&event, FrameEvent::Walk(walk) if walk.base_url != self.base_url);
            reader.take(&event).map_err(|why| journal.fault(why))
        })?;
        if is_foreign {
            run.supersede(Stage::Frame, &[JOURNAL])?;
            return self.open_log(run);
        }
        let mut log = Log { journal, reader };
        if log.journal.is_empty() {
            log.add(&FrameEvent::Format(Format::of(Kind::Remote)))?;
        }
        Ok(log)
    }

    /// Ends at the last page, or at one that keeps failing. The pages then show which it was.
    async fn walk(&self, log: &mut Log, progress: &dyn Progress) -> Result<(), Error> {
        let mut fetcher = Fetcher::new(self.network.clone(), self.interval, self.timeout);
        let (mut masker, mut failures) = (Masker::default(), 0);
        while let Some(url) = log.reader.walk().and_then(RegistryWalk::next_page).cloned() {
            let request = Outgoing::new(Method::Get, url, registry::PAGE_BYTES).header("accept", "application/json");
            let has_pages = log.reader.walk().is_some_and(|walk| walk.pages() > 0);
            let (fault, wait) = match fetcher.fetch(request).await {
                Ok(answer) => {
                    let wait = wait_before_retry(&answer.exchange);
                    log.add(&FrameEvent::Page(Box::new(page(answer, &mut masker))))?;
                    (log.reader.walk().and_then(RegistryWalk::fault).map(str::to_owned), wait)
                }
                Err(why) if !has_pages || matches!(why, FetchError::Forbidden(_)) || failures + 1 == TRIES_PER_PAGE => {
                    return Err(Error::Input(format!(
                        "could not read {}: {why}. The same command will go on from here",
                        self.base_url
                    )));
                }
                Err(why) => (Some(why.to_string()), Some(Duration::ZERO)),
            };
            let pages = log.reader.walk().map_or(0, RegistryWalk::pages);
            let Some(fault) = fault else {
                failures = 0;
                progress.advance("pages", pages, None);
                continue;
            };
            failures += 1;
            let Some(wait) = wait.filter(|_| failures < TRIES_PER_PAGE) else {
                progress.notice(&format!(
                    "gave up on page {}: {fault}. Run the same command to go on from there",
                    pages + 1
                ));
                break;
            };
            let wait = wait.max(self.interval * 2_u32.pow(failures));
            progress.notice(&format!("page {}: {fault}; trying again in {wait:?}", pages + 1));
            tokio::time::sleep(wait).await;
        }
        Ok(())
    }
}

/// `None` if asking again would not help.
fn wait_before_retry(exchange: &Exchange) -> Option<Duration> {
    match (exchange.status, retry_after(exchange)) {
        (_, Some(wait)) => Some(wait).filter(|wait| *wait <= LONGEST_WAIT),
        (Some(status @ 300..500), _) if status != 408 => None,
        _ => Some(Duration::ZERO),
    }
}

fn page(answer: Answer, masker: &mut Masker) -> Page {
    let Answer { mut exchange, body, .. } = answer;
    exchange.received.body = registry::mask_urls(&String::from_utf8_lossy(&body), masker).into_bytes().into();
    Page { exchange, original_sha256: Digest::of(body) }
}
