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

/// The behaviour of one server.
pub(crate) trait Handler: Send + Sync + 'static {
    fn answer(&self, request: &Request) -> Reply;

    /// Asked once for each new connection.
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
    /// It stays open, and nothing is sent on it.
    Ignore,
    /// It is closed at once.
    Close,
}

/// Listens on an ephemeral port of 127.0.0.1, and says which.
pub(crate) fn listen() -> io::Result<(TcpListener, u16)> {
    let socket = TcpSocket::new_v4()?;
    socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
    let port = socket.local_addr()?.port();
    Ok((socket.listen(BACKLOG)?, port))
}

/// The URL of a plain HTTP server on this port.
pub(crate) fn origin(port: u16) -> String {
    format!("http://127.0.0.1:{port}")
}

/// Serves `handler` until this future is dropped, which also ends its connections.
pub(crate) async fn serve(listener: TcpListener, tls: Option<TlsAcceptor>, handler: Arc<impl Handler>) {
    let mut connections = JoinSet::new();
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                // A failed connection is routine here: clients are meant to walk away from bad servers.
                connections.spawn(serve_connection(stream, tls.clone(), handler.clone()));
            }
            // Most likely no file descriptors are left; some will be freed.
            Err(_) => tokio::time::sleep(Duration::from_millis(10)).await,
        }
        // Forget the connections that have ended, or the set would grow for ever.
        while connections.try_join_next().is_some() {}
    }
}

async fn serve_connection(
    mut stream: TcpStream,
    tls: Option<TlsAcceptor>,
    handler: Arc<impl Handler>,
) -> io::Result<()> {
    stream.set_nodelay(true)?;
    match (handler.admission(), tls) {
        (Admission::Close, _) => Ok(()),
        (Admission::Ignore, _) => wait_for_close(&mut stream).await,
        (Admission::Serve, Some(tls)) => serve_requests(tls.accept(stream).await?, &*handler).await,
        (Admission::Serve, None) => serve_requests(stream, &*handler).await,
    }
}

trait Stream: AsyncRead + AsyncWrite + Unpin {}
impl<T: AsyncRead + AsyncWrite + Unpin> Stream for T {}

/// Whether another request can follow a reply.
enum Connection {
    Open,
    Finished,
}

async fn serve_requests(mut stream: impl Stream, handler: &impl Handler) -> io::Result<()> {
    let mut buffer = Vec::new();
    loop {
        let request = Request::read(&mut stream, &mut buffer, handler.max_request_bytes()).await?;
        let reply = handler.answer(&request);
        if !handler.latency().is_zero() {
            tokio::time::sleep(handler.latency()).await;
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
        Delivery::Cut => {
            let first_half = &reply.body[..reply.body.len() / 2];
            send(stream, &with_length(&reply, first_half)).await?;
        }
        Delivery::Raw => send(stream, &reply.body).await?,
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

/// Sends the head of a chunked reply, and its `first` chunk.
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
    tokio::io::copy(stream, &mut tokio::io::sink()).await?;
    Ok(())
}
