//! Compressed answers, and other bytes that are not plain text.

use std::io::Read;

use flate2::{
    Compression,
    read::{DeflateEncoder, GzEncoder, ZlibEncoder},
};

use crate::{
    corpus::{
        call::Call,
        peers::{Legacy, legacy, usual_list},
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
    fn label(self) -> &'static str {
        match self {
            Coding::Gzip => "gzip",
            Coding::Zlib | Coding::RawDeflate => "deflate",
            Coding::Brotli => "br",
            Coding::Zstd => "zstd",
        }
    }

    fn compress(self, reply: Reply) -> Reply {
        let plain = reply.body.as_slice();
        let mut body = Vec::new();
        let outcome = match self {
            Coding::Gzip => GzEncoder::new(plain, Compression::default()).read_to_end(&mut body).map(drop),
            Coding::Zlib => ZlibEncoder::new(plain, Compression::default()).read_to_end(&mut body).map(drop),
            Coding::RawDeflate => DeflateEncoder::new(plain, Compression::default()).read_to_end(&mut body).map(drop),
            Coding::Brotli => brotli::CompressorReader::new(plain, 4096, 2, 18).read_to_end(&mut body).map(drop),
            Coding::Zstd => zstd::stream::copy_encode(plain, &mut body, 1),
        };
        outcome.map_or_else(|_| Reply::empty(500), |()| Reply { body, ..reply })
    }

    fn compress_and_label(self, reply: Reply) -> Reply {
        reply.if_answer(|reply| self.compress(reply).header("content-encoding", self.label()))
    }

    fn serve(self, call: &Call<'_>) -> Reply {
        self.compress_and_label(legacy(call))
    }
}

pub(super) fn all() -> Vec<Specimen> {
    vec![
        Specimen::new("gzip", "Compresses its answers with gzip.", listed!("quirks": []), |call| {
            Coding::Gzip.serve(call)
        }),
        Specimen::new("deflate-zlib", "Sends `deflate` in its zlib wrapper.", listed!(), |call| {
            Coding::Zlib.serve(call)
        }),
        Specimen::new("deflate-raw", "Sends `deflate` with no wrapper.", listed!(), |call| {
            Coding::RawDeflate.serve(call)
        }),
        Specimen::new("brotli", "Compresses its answers with Brotli.", listed!(), |call| Coding::Brotli.serve(call)),
        Specimen::new("session-not-ascii", "Issues a session id with bytes outside ASCII.", listed!(), |call| {
            Legacy { session: Some("marée-7"), ..Legacy::USUAL }.answer(call, usual_list)
        }),
        Specimen::new("zstd", "Compresses its answers with zstd.", listed!(), |call| Coding::Zstd.serve(call)),
        Specimen::new("gzip-event-stream", "Compresses an event stream with gzip.", listed!(), |call| {
            Coding::Gzip.compress_and_label(legacy(call).reframed(EVENT_STREAM, event))
        }),
        Specimen::new(
            "gzip-unlabelled",
            "Sends gzip with no `Content-Encoding`.",
            listed!("quirks": ["unrequested_encoding"]),
            |call| legacy(call).if_answer(|reply| Coding::Gzip.compress(reply)),
        ),
        Specimen::new("gzip-padded", "Sends zero bytes after its gzip stream.", listed!(), |call| {
            Coding::Gzip.serve(call).if_answer(|mut reply| {
                reply.body.extend([0; 32]);
                reply
            })
        }),
        Specimen::new("gzip-twice", "Applies gzip twice, and says so.", listed!(), |call| {
            legacy(call).if_answer(|reply| {
                Coding::Gzip.compress(Coding::Gzip.compress(reply)).header("content-encoding", "gzip, gzip")
            })
        }),
        Specimen::new(
            "gzip-corrupt",
            "Sends a gzip header followed by bytes that do not inflate.",
            ends!("UNREACHABLE", "undecodable"),
            |_| {
                let body = [[0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3], [0xff; 10]].concat();
                Reply::new(200, JSON, body).header("content-encoding", "gzip")
            },
        ),
    ]
}
