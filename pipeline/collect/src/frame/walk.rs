//! Walks a catalogue's pages into a journal, from which an interrupted walk goes on.

use std::{cell::Cell, path::Path, time::Duration};

use census_catalogue::{Catalogue, PageWalk, Source, SourceReader, providers::PAGE_BYTES};
use census_model::{
    Digest, Kind, Progress, ReadState,
    evidence::{Format, FrameEvent, Page, Walk},
    files::{At, FileEntry, Lines, MAX_EVENT_BYTES},
    layout,
    mask::Masker,
    run::{Run, Stage, Staging},
};
use census_net::{Answer, FetchError};

use crate::{
    Error,
    journal::Journal,
    service::{Client, Services},
};

const REGISTRY_JOURNAL: &str = "mcp-registry.jsonl.gz";
const JOURNAL_PREFIX: &str = "catalogue-";
const PAUSE_WORTH_A_NOTE: Duration = Duration::from_secs(10);

/// A catalogue to walk.
pub struct Listed {
    pub catalogue: Catalogue,
    /// For a further registry with the official one's API. It is a source of its own.
    pub other_url: Option<String>,
}

/// Whether `frame` would go on with a walk that stopped short.
pub fn has_unfinished_walk(run: &Run) -> bool {
    let journals = run.path("journal").read_dir().into_iter().flatten().flatten();
    let mut names = journals.map(|journal| journal.file_name().to_string_lossy().into_owned());
    names.any(|name| name == REGISTRY_JOURNAL || (name.starts_with(JOURNAL_PREFIX) && name.ends_with(".gz")))
}

impl Listed {
    /// The name of its source.
    pub fn name(&self) -> String {
        match &self.other_url {
            Some(url) => format!("registry:{}", url.split_once("://").map_or(url.as_str(), |(_, rest)| rest)),
            None => self.catalogue.to_string(),
        }
    }

    fn file_name(&self) -> String {
        match &self.other_url {
            Some(_) => format!("registry-{}.jsonl.gz", &Digest::of(self.name()).to_string()[..12]),
            None => format!("{}.jsonl.gz", self.catalogue),
        }
    }

    fn journal(&self) -> String {
        let name = self.file_name();
        format!("journal/{}{name}", if name == REGISTRY_JOURNAL { "" } else { JOURNAL_PREFIX })
    }

    pub fn start(&self, services: &Services) -> Result<Walk, Error> {
        let start = Walk {
            source: self.name(),
            base_url: self.other_url.as_deref().unwrap_or(services.url(self.catalogue.service())).to_owned(),
            user_agent: services.network.user_agent().to_owned(),
            allowed_networks: services.network.allowed_networks().iter().map(ToString::to_string).collect(),
            format: (self.catalogue != Catalogue::McpRegistry).then(|| self.catalogue.format()),
            archive_url: self.catalogue.description().archive_service.map(|service| services.url(service).to_owned()),
        };
        PageWalk::of(&start).map_err(|why| Error::Input(format!("the URL of {}: {why}", self.catalogue)))?;
        Ok(start)
    }

    pub(super) fn keep_as_evidence(&self, run: &Run, staging: &mut Staging<'_>) -> Result<(), Error> {
        Ok(staging.add(&format!("{}{}", layout::FRAME_EVIDENCE, self.file_name()), |evidence| {
            std::fs::copy(run.path(&self.journal()), evidence).at(evidence)?;
            Lines::open(evidence, MAX_EVENT_BYTES)?.measure(FileEntry::of_stored(evidence)?)
        })?)
    }

    pub(super) fn forget(&self, run: &Run) -> Result<(), Error> {
        let path = run.path(&self.journal());
        Ok(std::fs::remove_file(&path).at(&path)?)
    }
}

/// What the walks of one frame share.
pub(super) struct Walker<'a> {
    pub kind: Kind,
    pub run: &'a Run,
    pub services: &'a Services,
    pub interval: Option<Duration>,
    pub progress: &'a dyn Progress,
    pub pages: Cell<u64>,
}

impl Walker<'_> {
    pub async fn read(&self, listed: &Listed, start: Walk) -> Result<Source, Error> {
        let mut log = self.open_log(listed, &start)?;
        let name = listed.name();
        match log.reader.walk() {
            Some(walk) if walk.next_page().is_none() => {
                self.progress.notice(&format!("{name}: keeping what the unfinished frame had read to its end"));
            }
            walk => {
                if let Some(pages) = walk.map(PageWalk::pages).filter(|pages| *pages > 0) {
                    self.progress.notice(&format!("going on with the walk over {} after page {pages}", start.base_url));
                }
                log.add(&FrameEvent::Walk(start))?;
                let service = listed.catalogue.service();
                let usual = listed.catalogue.description().page_pace.interval(self.services.has_token(service));
                self.walk(&name, &mut log, self.services.client(service, self.interval.unwrap_or(usual))).await?;
                log.journal.sync()?;
            }
        }
        Ok(log.reader.finish().map_err(|why| log.journal.fault(why))?)
    }

    /// A walk over another URL cannot go on, and neither can one that reached an end which was not clean.
    fn open_log(&self, listed: &Listed, start: &Walk) -> Result<Log, Error> {
        let (log, is_foreign) = Log::open(&self.run.path(&listed.journal()), self.kind, start)?;
        let ended_short = |walk: &PageWalk| walk.next_page().is_none() && walk.read_state() != ReadState::Exhausted;
        if is_foreign {
            self.run.supersede(Stage::Frame, &[&listed.journal()])?;
        } else if log.reader.walk().is_some_and(ended_short) {
            listed.forget(self.run)?;
        } else {
            return Ok(log);
        }
        self.open_log(listed, start)
    }

    /// Ends at the last page, or at one that keeps failing. The pages then show which it was.
    async fn walk(&self, name: &str, log: &mut Log, mut client: Client) -> Result<(), Error> {
        let mut masker = Masker::default();
        let mut failures = 0;
        while let Some((walk, url)) = log.reader.walk().and_then(|walk| Some((walk, walk.next_page()?.clone()))) {
            if client.pause() > PAUSE_WORTH_A_NOTE {
                self.progress.notice(&format!("{name}: its limit is used up; waiting {}s", client.pause().as_secs()));
            }
            let number = walk.pages() + 1;
            let (event, wait) = match client.get(url, PAGE_BYTES).await {
                Ok(Answer { mut exchange, body, .. }) => {
                    exchange.received.body = body.clone().into();
                    let wait = client.wait_before_retry(Some(&exchange), failures + 1);
                    // A refusal often names the asker's address or account.
                    let kept = if exchange.status == Some(200) { walk.kept(&body, &mut masker) } else { String::new() };
                    exchange.received.body = kept.into_bytes().into();
                    (FrameEvent::Page(Page { exchange, original_sha256: Digest::of(body) }.into()), wait)
                }
                Err(why) => {
                    let may_pass = number > 1 && !matches!(why, FetchError::Forbidden(_));
                    let wait = client.wait_before_retry(None, failures + 1).filter(|_| may_pass);
                    (FrameEvent::Unasked { cause: why.to_string() }, wait)
                }
            };
            log.add(&event)?;
            let Some(fault) = log.reader.walk().and_then(PageWalk::fault) else {
                failures = 0;
                self.pages.update(|pages| pages + 1);
                self.progress.advance("pages", self.pages.get(), None);
                continue;
            };
            failures += 1;
            let Some(wait) = wait else {
                let way_out = "Run the same command to go on from there";
                self.progress.notice(&format!("{name}: gave up on page {number}: {fault}. {way_out}"));
                break;
            };
            self.progress.notice(&format!("{name}: page {number}: {fault}; trying again in {wait:?}"));
            tokio::time::sleep(wait).await;
        }
        Ok(())
    }
}

/// The journal, and the walk that its events have driven.
struct Log {
    journal: Journal,
    reader: SourceReader,
}

impl Log {
    /// Also says whether the journal is of a walk other than `start`.
    fn open(path: &Path, kind: Kind, start: &Walk) -> Result<(Self, bool), Error> {
        let mut reader = SourceReader::default();
        let mut is_foreign = false;
        let journal = Journal::open(path, |journal, event, _| {
            is_foreign |= matches!(&event, FrameEvent::Walk(earlier) if !start.goes_on_with(earlier));
            is_foreign |= matches!(&event, FrameEvent::Format(format) if format.kind != kind);
            reader.take(&event).map_err(|why| journal.fault(why))
        })?;
        let mut log = Self { journal, reader };
        if log.journal.is_empty() {
            log.add(&FrameEvent::Format(Format::of(kind)))?;
        }
        Ok((log, is_foreign))
    }

    fn add(&mut self, event: &FrameEvent) -> Result<(), Error> {
        self.reader.take(event).map_err(|why| self.journal.fault(why))?;
        self.journal.append(event)?;
        Ok(())
    }
}
