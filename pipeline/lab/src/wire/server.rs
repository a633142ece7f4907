//! An HTTP/1.1 server on raw sockets, so that a reply can break the protocol at any byte.

use std::{io, net::Ipv4Addr, sync::Arc, time::Duration};

use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt},
    net::{TcpListener, TcpSocket, TcpStream},
    task::JoinSet,
};
use tokio_rustls::TlsAcceptor;

use super::{
    reply::{Delivery, Reply},
    request::Request,
};

/// The kernel lowers this to its own limit.
const BACKLOG: u32 = 65_535;

pub(crate) trait Site: Send + Sync + 'static {
    fn answer(&self, request: &Request) -> Reply;

    fn admission(&self) -> Admission {
        Admission::Serve
    }

    /// The wait before each answer.
    fn latency(&self) -> Duration {
        Duration::ZERO
    }

    fn max_request_bytes(&self) -> usize {
        1 << 20
    }
}

/// What becomes of a new connection, before any TLS.
pub(crate) enum Admission {
    Serve,
    Ignore,
    Close,
}

/// Listens on an ephemeral port of 127.0.0.1, and says which.
pub(crate) fn listen() -> io::Result<(TcpListener, u16)> {
    let socket = TcpSocket::new_v4()?;
    socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
    let port = socket.local_addr()?.port();
    Ok((socket.listen(BACKLOG)?, port))
}

/// Serves `site` until this future is dropped, which also ends its connections.
pub(crate) async fn serve(listener: TcpListener, tls: Option<TlsAcceptor>, site: Arc<impl Site>) {
    let mut connections = JoinSet::new();
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                // A failed connection is routine here: clients are meant to walk away from bad servers.
                connections.spawn(admit(stream, tls.clone(), site.clone()));
            }
            // Most likely no file descriptors are left; some will be freed.
            Err(_) => tokio::time::sleep(Duration::from_millis(10)).await,
        }
        while connections.try_join_next().is_some() {}
    }
}

async fn admit(mut stream: TcpStream, tls: Option<TlsAcceptor>, site: Arc<impl Site>) -> io::Result<()> {
    stream.set_nodelay(true)?;
    match (site.admission(), tls) {
        (Admission::Close, _) => Ok(()),
        (Admission::Ignore, _) => wait_for_close(&mut stream).await,
        (Admission::Serve, Some(tls)) => converse(tls.accept(stream).await?, &*site).await,
        (Admission::Serve, None) => converse(stream, &*site).await,
    }
}

trait Stream: AsyncRead + AsyncWrite + Unpin {}
impl<T: AsyncRead + AsyncWrite + Unpin> Stream for T {}

enum Connection {
    Open,
    Finished,
}

async fn converse(mut stream: impl Stream, site: &impl Site) -> io::Result<()> {
    let mut buffer = Vec::new();
    loop {
        let request = Request::read(&mut stream, &mut buffer, site.max_request_bytes()).await?;
        let reply = site.answer(&request);
        if !site.latency().is_zero() {
            tokio::time::sleep(site.latency()).await;
        }
        if let Connection::Finished = deliver(&mut stream, reply).await? {
            return stream.shutdown().await;
        }
    }
}

async fn deliver(stream: &mut impl Stream, reply: Reply) -> io::Result<Connection> {
    match reply.delivery {
        Delivery::Whole => {
            send(stream, &with_length(&reply, &reply.body)).await?;
            return Ok(Connection::Open);
        }
        Delivery::HeadOnly => {
            send(stream, &with_length(&reply, b"")).await?;
            return Ok(Connection::Open);
        }
        Delivery::ByteByByte => {
            open_chunked(stream, &reply, b"").await?;
            for byte in reply.body.chunks(1) {
                send(stream, &chunk(byte)).await?;
            }
            send(stream, b"0\r\n\r\n").await?;
            return Ok(Connection::Open);
        }
        Delivery::WholeThenClose => send(stream, &with_length(&reply, &reply.body)).await?,
        Delivery::Cut => send(stream, &with_length(&reply, &reply.body[..reply.body.len() / 2])).await?,
        Delivery::Bare => send(stream, &reply.body).await?,
        Delivery::Never => wait_for_close(stream).await?,
        Delivery::LeftOpen => {
            open_chunked(stream, &reply, &reply.body).await?;
            wait_for_close(stream).await?;
        }
        Delivery::Endless { ref filler, pause } => {
            open_chunked(stream, &reply, &reply.body).await?;
            let filler = chunk(filler);
            loop {
                tokio::time::sleep(pause).await;
                send(stream, &filler).await?;
            }
        }
        Delivery::Relay(_) => relay(stream, reply).await?,
    }
    Ok(Connection::Finished)
}

async fn relay(stream: &mut impl Stream, reply: Reply) -> io::Result<()> {
    open_chunked(stream, &reply, &reply.body).await?;
    let Delivery::Relay(mut pieces) = reply.delivery else { return Ok(()) };
    loop {
        tokio::select! {
            Some(piece) = pieces.recv() => send(stream, &chunk(&piece)).await?,
            closed = wait_for_close(stream) => return closed,
        }
    }
}

/// The head that promises the whole body, followed by `sent`.
fn with_length(reply: &Reply, sent: &[u8]) -> Vec<u8> {
    let mut bytes = reply.head(&format!("content-length: {}", reply.body.len()));
    bytes.extend_from_slice(sent);
    bytes
}

async fn open_chunked(stream: &mut impl Stream, reply: &Reply, first: &[u8]) -> io::Result<()> {
    let mut bytes = reply.head("transfer-encoding: chunked");
    // An empty chunk would end the body.
    if !first.is_empty() {
        bytes.extend(chunk(first));
    }
    send(stream, &bytes).await
}

fn chunk(data: &[u8]) -> Vec<u8> {
    [format!("{:x}\r\n", data.len()).as_bytes(), data, b"\r\n"].concat()
}

async fn send(stream: &mut impl Stream, bytes: &[u8]) -> io::Result<()> {
    stream.write_all(bytes).await?;
    stream.flush().await
}

async fn wait_for_close(stream: &mut impl Stream) -> io::Result<()> {
    tokio::io::copy(stream, &mut tokio::io::sink()).await.map(drop)
}
