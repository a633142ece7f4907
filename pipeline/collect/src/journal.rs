//! An append-only file of events that survives a kill.
//!
//! Each event is a gzip member of its own, so the whole is ordinary gzipped JSON Lines, a torn last write
//! shows, and evidence files can be put together from members without packing anything again.

use std::{
    cell::RefCell,
    fs::{File, OpenOptions},
    io::{self, BufRead, BufReader, Read, Seek},
    os::unix::fs::FileExt as _,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use census_model::files::{self, At, FileError, MAX_EVENT_BYTES, Result};
use flate2::{Compress, Compression, FlushCompress, Status, bufread::GzDecoder};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// Of a gzip member with no name and no time.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];

/// Where an event lies in its journal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct EventRef {
    pub offset: u64,
    packed_bytes: u32,
    pub unpacked_bytes: u32,
}

/// Takes the events of a journal as it is opened.
pub(crate) trait Reader<E> {
    fn take(&mut self, journal: &Journal, event: E, place: EventRef) -> Result<()>;

    /// Deals with the event at `offset` without its being unpacked, if it can, and then gives its place.
    fn take_known(&mut self, _journal: &Journal, _offset: u64) -> Result<Option<EventRef>> {
        Ok(None)
    }
}

struct EachEvent<F>(F);

impl<E, F: FnMut(&Journal, E, EventRef) -> Result<()>> Reader<E> for EachEvent<F> {
    fn take(&mut self, journal: &Journal, event: E, place: EventRef) -> Result<()> {
        self.0(journal, event, place)
    }
}

pub(crate) struct Journal {
    path: PathBuf,
    file: File,
    /// Where the next event goes.
    end: Mutex<u64>,
}

impl Journal {
    /// Opens or creates the journal, and gives `each` the events in it. What follows the last whole event is cut off.
    pub fn open<E: DeserializeOwned>(path: &Path, each: impl FnMut(&Self, E, EventRef) -> Result<()>) -> Result<Self> {
        Self::open_with(path, &mut EachEvent(each))
    }

    pub fn open_with<E: DeserializeOwned>(path: &Path, events: &mut impl Reader<E>) -> Result<Self> {
        files::make_parent(path)?;
        let file = OpenOptions::new().read(true).write(true).create(true).truncate(false).open(path).at(path)?;
        let journal = Self { path: path.to_owned(), file, end: Mutex::new(0) };
        let mut reader = BufReader::with_capacity(1 << 16, &journal.file);
        let mut offset = 0;
        let mut line = Vec::new();
        while !reader.fill_buf().at(path)?.is_empty() {
            if let Some(known) = events.take_known(&journal, offset)? {
                reader.seek_relative(known.packed_bytes.into()).at(path)?;
                offset += u64::from(known.packed_bytes);
                continue;
            }
            line.clear();
            if let Err(torn) = GzDecoder::new(&mut reader).take(MAX_EVENT_BYTES).read_to_end(&mut line) {
                journal.cut_at(offset, &torn)?;
                break;
            }
            let end = reader.stream_position().at(path)?;
            let event_ref = EventRef { offset, packed_bytes: (end - offset) as u32, unpacked_bytes: line.len() as u32 };
            events.take(&journal, journal.parse(&line)?, event_ref)?;
            offset = end;
        }
        Ok(Self { end: Mutex::new(offset), ..journal })
    }

    /// A write that a kill cut short is dropped. Damage with whole events after it is kept in a copy.
    fn cut_at(&self, offset: u64, cause: &io::Error) -> Result<()> {
        // An error of the system says nothing about the content.
        if cause.raw_os_error().is_some() {
            return Err(FileError::invalid(&self.path, cause));
        }
        let mut rest = Vec::new();
        let mut file = &self.file;
        file.seek(io::SeekFrom::Start(offset + 1)).at(&self.path)?;
        file.read_to_end(&mut rest).at(&self.path)?;
        if rest.windows(HEADER.len()).any(|window| window == HEADER) {
            let copy = self.path.with_extension(format!("damaged-at-{offset}"));
            std::fs::copy(&self.path, &copy).at(&copy)?;
        }
        tracing::info!(offset, "the journal is cut after its last whole event");
        self.file.set_len(offset).at(&self.path)
    }

    fn parse<E: DeserializeOwned>(&self, line: &[u8]) -> Result<E> {
        serde_json::from_slice(line).map_err(|why| self.fault(format!("{why}; a newer mcp-census may have written it")))
    }

    pub fn fault(&self, why: impl ToString) -> FileError {
        FileError::invalid(&self.path, why)
    }

    pub fn is_empty(&self) -> bool {
        *self.end.lock().unwrap_or_else(PoisonError::into_inner) == 0
    }

    pub fn append(&self, event: &impl Serialize) -> Result<EventRef> {
        let member = pack(event).at(&self.path)?;
        let mut end = self.end.lock().unwrap_or_else(PoisonError::into_inner);
        if let Err(failed) = self.file.write_all_at(&member.bytes, *end) {
            // If this fails too, the next `open` cuts the torn member off.
            self.file.set_len(*end).ok();
            return Err(failed).at(&self.path);
        }
        let offset = *end;
        *end += member.bytes.len() as u64;
        Ok(EventRef { offset, packed_bytes: member.bytes.len() as u32, unpacked_bytes: member.unpacked_bytes })
    }

    /// An event as it is stored.
    pub fn member(&self, event: EventRef) -> Result<Vec<u8>> {
        let mut member = vec![0; event.packed_bytes as usize];
        self.file.read_exact_at(&mut member, event.offset).at(&self.path)?;
        Ok(member)
    }

    pub fn load<E: DeserializeOwned>(&self, event: EventRef) -> Result<E> {
        let mut line = Vec::with_capacity(event.unpacked_bytes as usize);
        GzDecoder::new(&*self.member(event)?).read_to_end(&mut line).at(&self.path)?;
        self.parse(&line)
    }

    /// Makes what was appended survive a power cut too.
    pub fn sync(&self) -> Result<()> {
        self.file.sync_data().at(&self.path)
    }
}

/// Gives `each` the events of a journal that another process may be writing, up to the first that is not whole.
/// It changes nothing, and passes over events of another shape.
pub(crate) fn peek<E: DeserializeOwned>(path: &Path, mut each: impl FnMut(E)) -> Result<()> {
    files::read_members(path, |line| {
        if let Ok(event) = serde_json::from_slice(line) {
            each(event);
        }
    })?;
    Ok(())
}

/// One line of JSON, gzipped.
pub(crate) struct Member {
    pub bytes: Vec<u8>,
    unpacked_bytes: u32,
}

pub(crate) fn pack(event: &impl Serialize) -> io::Result<Member> {
    pack_line(serde_json::to_vec(event)?)
}

/// `line` has no line end.
pub(crate) fn pack_line(mut line: Vec<u8>) -> io::Result<Member> {
    thread_local! {
        // Setting a compressor up costs more than packing a typical event.
        static PACKER: RefCell<Compress> = RefCell::new(Compress::new(Compression::new(3), false));
    }

    line.push(b'\n');
    let mut member = HEADER.to_vec();
    PACKER.with_borrow_mut(|packer| {
        packer.reset();
        loop {
            member.reserve(line.len() / 4 + 256);
            let rest = &line[packer.total_in() as usize..];
            if packer.compress_vec(rest, &mut member, FlushCompress::Finish)? == Status::StreamEnd {
                return io::Result::Ok(());
            }
        }
    })?;
    let mut checksum = flate2::Crc::new();
    checksum.update(&line);
    member.extend(checksum.sum().to_le_bytes());
    member.extend(checksum.amount().to_le_bytes());
    Ok(Member { bytes: member, unpacked_bytes: checksum.amount() })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reopen(path: &Path) -> (Journal, Vec<String>) {
        let mut events = Vec::new();
        let journal = Journal::open(path, |_, event, _| {
            events.push(event);
            Ok(())
        });
        (journal.unwrap(), events)
    }

    #[test]
    fn a_kill_at_any_byte_loses_only_the_torn_event() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal.gz");
        let (journal, _) = reopen(&path);
        let first = journal.append(&"first").unwrap();
        let second = journal.append(&"second").unwrap();
        assert_eq!(journal.load::<String>(second).unwrap(), "second");
        let whole = std::fs::read(&path).unwrap();
        for length in first.packed_bytes as usize..whole.len() {
            std::fs::write(&path, &whole[..length]).unwrap();
            reopen(&path).0.append(&"third").unwrap();
            assert_eq!(reopen(&path).1, ["first", "third"]);
        }
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }

    #[test]
    fn damage_in_the_middle_is_kept_for_a_person_to_look_at() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal.gz");
        let (journal, _) = reopen(&path);
        journal.append(&"first").unwrap();
        let second = journal.append(&"second").unwrap();
        journal.append(&"third").unwrap();
        journal.file.write_all_at(b"xx", second.offset).unwrap();
        let damaged = std::fs::read(&path).unwrap();
        assert_eq!(reopen(&path).1, ["first"]);
        assert_eq!(std::fs::read(path.with_extension(format!("damaged-at-{}", second.offset))).unwrap(), damaged);
    }
}
