//! A response body, decoded as it arrives and never further than it is read.
//!
//! So a compression bomb costs no more than the caller's limit on the decoded size.

use std::{io, pin::Pin};

use async_compression::tokio::bufread::{BrotliDecoder, DeflateDecoder, GzipDecoder, ZlibDecoder, ZstdDecoder};
use census_model::evidence::Ending;
use futures_util::StreamExt as _;
use tokio::io::{AsyncBufRead, AsyncBufReadExt as _, AsyncReadExt as _, BufReader};
use tokio_util::io::StreamReader;

use crate::failure::{self, Failure};

const MAX_CODINGS: usize = 3;
const BROTLI_WINDOW_BYTES: usize = 16 << 20;
/// The most that one read adds to a body.
const STEP_BYTES: usize = 64 << 10;

const GZIP_FIRST_BYTE: u8 = 0x1f;
/// In the low four bits of a zlib header.
const ZLIB_DEFLATE_METHOD: u8 = 8;

type Reader = Pin<Box<dyn AsyncBufRead + Send + Sync>>;

pub(crate) struct BodyReader {
    reader: Reader,
    /// The content codings that are still to be undone, outermost last.
    codings: Vec<String>,
    /// The most that one decoder may be fed.
    max_encoded_bytes: u64,
    has_yielded: bool,
    pub is_unlabelled_gzip: bool,
}

impl BodyReader {
    /// Gives the bytes as they were sent.
    pub fn raw(response: reqwest::Response) -> Self {
        let ends_by_closing =
            response.content_length().is_none() && !response.headers().contains_key("transfer-encoding");
        let chunks = response.bytes_stream().take_while(move |chunk| {
            // Where closing the connection is what ends the body, an abrupt close is no failure.
            let has_ended = ends_by_closing && chunk.as_ref().is_err_and(failure::is_abrupt_end);
            std::future::ready(!has_ended)
        });
        let chunks = chunks.map(|chunk| chunk.map_err(|error| io::Error::other(failure::lost(&error))));
        Self {
            reader: Box::pin(StreamReader::new(chunks)),
            codings: Vec::new(),
            max_encoded_bytes: u64::MAX,
            has_yielded: false,
            is_unlabelled_gzip: false,
        }
    }

    /// Undoes the content encoding, whether or not it was asked for.
    pub fn decoding(response: reqwest::Response, answer_bytes: usize) -> Self {
        let stated = response.headers().get_all("content-encoding").iter().filter_map(|value| value.to_str().ok());
        let codings = stated.flat_map(|list| list.split(',')).map(|coding| coding.trim().to_ascii_lowercase());
        let mut codings: Vec<_> = codings.take(MAX_CODINGS).collect();
        if codings.is_empty() {
            // A coding with no name, so that the first byte is still looked at for gzip.
            codings.push(String::new());
        }
        Self { codings, max_encoded_bytes: 2 * answer_bytes as u64, ..Self::raw(response) }
    }

    /// The memory that decoders may take before they give a byte: Brotli fills its whole window at once.
    pub fn window_bytes(&self) -> usize {
        self.codings.iter().filter(|coding| *coding == "br").count() * BROTLI_WINDOW_BYTES
    }

    /// Appends the next piece to `body`, and tells whether there was one. It may be cancelled at any point.
    pub async fn read_into(&mut self, body: &mut Vec<u8>) -> Result<bool, Failure> {
        loop {
            let piece = match self.reader.fill_buf().await {
                Ok(piece) => piece,
                Err(error) => {
                    return match failure_of(error, self.has_yielded) {
                        Some(failure) => Err(failure),
                        None => Ok(false),
                    };
                }
            };
            let Some(&first) = piece.first() else { return Ok(false) };
            if let Some(coding) = self.codings.pop() {
                self.add_decoder(&coding, first);
                continue;
            }
            let length = piece.len().min(STEP_BYTES);
            body.extend_from_slice(&piece[..length]);
            self.reader.consume(length);
            self.has_yielded = true;
            return Ok(true);
        }
    }

    /// The first byte settles what labels leave open: `deflate` is sent with and without a zlib header.
    fn add_decoder(&mut self, coding: &str, first: u8) {
        let encoded = std::mem::replace(&mut self.reader, Box::pin(tokio::io::empty()));
        // A decoder that puts nothing out never yields, so what a decoder under it may feed it is bounded.
        let inner = Box::pin(encoded.take(self.max_encoded_bytes));
        self.reader = match (coding, first) {
            ("br", _) => Box::pin(BufReader::new(BrotliDecoder::new(inner))),
            ("zstd", _) => {
                let mut frames = ZstdDecoder::new(inner);
                frames.multiple_members(true);
                Box::pin(BufReader::new(frames))
            }
            ("deflate", _) if first & 0x0f == ZLIB_DEFLATE_METHOD => Box::pin(BufReader::new(ZlibDecoder::new(inner))),
            ("deflate", _) => Box::pin(BufReader::new(DeflateDecoder::new(inner))),
            (_, GZIP_FIRST_BYTE) => {
                self.is_unlabelled_gzip = !coding.ends_with("gzip");
                let mut members = GzipDecoder::new(inner);
                members.multiple_members(true);
                Box::pin(BufReader::new(members))
            }
            _ => inner,
        };
    }
}

/// `None` for a compressed stream that merely lacks its trailer or is padded, which JavaScript clients accept.
fn failure_of(error: io::Error, has_yielded: bool) -> Option<Failure> {
    match error.downcast::<Failure>() {
        Ok(failure) => Some(failure),
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => None,
        Err(error) if has_yielded && error.to_string().contains("gzip header") => None,
        Err(error) => Some(Failure { ending: Ending::Undecodable, detail: Some(error.to_string()) }),
    }
}
