//! Compressed answers, and other bytes that are not plain text.

use std::io::{self, Read};

use flate2::{
    Compression,
    read::{DeflateEncoder, GzEncoder, ZlibEncoder},
};

use crate::{
    corpus::{
        call::Call,
        peers::{Legacy, default_list, legacy},
        specimen::Specimen,
    },
    wire::reply::{EVENT_STREAM, JSON, Reply, event},
};

#[derive(Clone, Copy)]
enum Coding {
    Gzip,
    Zlib,
    RawDeflate,
    Brotli,
    Zstd,
}

impl Coding {
    /// Its name in `Content-Encoding`.
    fn label(self) -> &'static str {
        match self {
            Coding::Gzip => "gzip",
            Coding::Zlib | Coding::RawDeflate => "deflate",
            Coding::Brotli => "br",
            Coding::Zstd => "zstd",
        }
    }

    fn encode(self, plain: &[u8]) -> io::Result<Vec<u8>> {
        let mut encoder: Box<dyn Read> = match self {
            Coding::Gzip => Box::new(GzEncoder::new(plain, Compression::default())),
            Coding::Zlib => Box::new(ZlibEncoder::new(plain, Compression::default())),
            Coding::RawDeflate => Box::new(DeflateEncoder::new(plain, Compression::default())),
            Coding::Brotli => Box::new(brotli::CompressorReader::new(plain, 4096, 2, 18)),
            Coding::Zstd => return zstd::encode_all(plain, 1),
        };
        let mut encoded = Vec::new();
        encoder.read_to_end(&mut encoded)?;
        Ok(encoded)
    }

    fn compress(self, reply: Reply) -> Reply {
        match self.encode(&reply.body) {
            Ok(body) => Reply { body, ..reply },
            Err(_) => Reply::empty(500),
        }
    }

    fn compress_and_label(self, reply: Reply) -> Reply {
        reply.map_success(|reply| self.compress(reply).header("content-encoding", self.label()))
    }

    fn serve(self, call: &Call<'_>) -> Reply {
        self.compress_and_label(legacy(call))
    }
}

pub(super) fn all() -> Vec<Specimen> {
    vec![
        Specimen::new("gzip", "Compresses its answers with gzip.", complete_list!("quirks": []), |call| {
            Coding::Gzip.serve(call)
        }),
        Specimen::new("deflate-zlib", "Sends `deflate` in its zlib wrapper.", complete_list!(), |call| {
            Coding::Zlib.serve(call)
        }),
        Specimen::new("deflate-raw", "Sends `deflate` with no wrapper.", complete_list!(), |call| {
            Coding::RawDeflate.serve(call)
        }),
        Specimen::new("brotli", "Compresses its answers with Brotli.", complete_list!(), |call| {
            Coding::Brotli.serve(call)
        }),
        Specimen::new("session-not-ascii", "Issues a session id with bytes outside ASCII.", complete_list!(), |call| {
            Legacy { session: Some("marée-7"), ..Legacy::DEFAULT }.answer(call, default_list)
        }),
        Specimen::new("zstd", "Compresses its answers with zstd.", complete_list!(), |call| Coding::Zstd.serve(call)),
        Specimen::new("gzip-event-stream", "Compresses an event stream with gzip.", complete_list!(), |call| {
            Coding::Gzip.compress_and_label(legacy(call).reframe(EVENT_STREAM, event))
        }),
        Specimen::new(
            "gzip-unlabelled",
            "Sends gzip with no `Content-Encoding`.",
            complete_list!("quirks": ["unrequested_encoding"]),
            |call| legacy(call).map_success(|reply| Coding::Gzip.compress(reply)),
        ),
        Specimen::new("gzip-padded", "Sends zero bytes after its gzip stream.", complete_list!(), |call| {
            Coding::Gzip.serve(call).map_success(|mut reply| {
                reply.body.extend([0; 32]);
                reply
            })
        }),
        Specimen::new("gzip-twice", "Applies gzip twice, and says so.", complete_list!(), |call| {
            legacy(call).map_success(|reply| {
                Coding::Gzip.compress(Coding::Gzip.compress(reply)).header("content-encoding", "gzip, gzip")
            })
        }),
        Specimen::new(
            "gzip-corrupt",
            "Sends a gzip header followed by bytes that do not inflate.",
            failed!("UNREACHABLE", "undecodable"),
            |_| {
                let gzip_header = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3];
                let body = [gzip_header, [0xff; 10]].concat();
                Reply::new(200, JSON, body).header("content-encoding", "gzip")
            },
        ),
    ]
}
