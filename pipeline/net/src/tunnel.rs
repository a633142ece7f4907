//! The proxy through which a sandboxed installer reaches its index, and nothing else.
//!
//! The address guard does not apply. The index is the one that the user's own installer is set to, which is often on
//! their network, and no name that a package gives is ever resolved.

use std::{
    collections::BTreeSet,
    io,
    os::unix::fs::PermissionsExt as _,
    path::Path,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tokio::{
    io::{AsyncReadExt as _, AsyncWriteExt as _, copy, copy_bidirectional},
    net::{TcpStream, UnixListener, UnixStream},
    task::JoinSet,
    time::timeout,
};
use url::{Position, Url};

const MAX_HEAD_BYTES: usize = 32 << 10;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// Of a plain request, only these go on to the index.
const FORWARDED_HEADERS: [&str; 3] = ["accept", "range", "user-agent"];
const FORBIDDEN: &[u8] = b"HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\nconnection: close\r\n\r\n";

/// Which destinations a tunnel passes. They are written `host:port`.
#[derive(Debug, Clone)]
pub enum Admission {
    /// All, for a package that is known to be sound, to learn where the index keeps its files.
    Learning,
    Only(BTreeSet<String>),
}

impl Admission {
    fn admits(&self, destination: &str) -> bool {
        match self {
            Self::Learning => true,
            Self::Only(destinations) => destinations.contains(destination),
        }
    }
}

/// What went through a tunnel, or tried to.
#[derive(Debug, Clone, Default)]
pub struct Passage {
    pub destinations: BTreeSet<String>,
    pub refused: u32,
    /// Why a destination that is admitted could not be reached.
    pub failure: Option<String>,
}

/// What all the connections of a tunnel share.
struct Proxy {
    admission: Admission,
    passage: Mutex<Passage>,
}

/// Listens on a Unix socket. Dropping it ends every connection.
pub struct Tunnel {
    proxy: Arc<Proxy>,
    listening: JoinSet<()>,
}

impl Tunnel {
    pub fn open(socket: &Path, admission: Admission) -> io::Result<Self> {
        let listener = UnixListener::bind(socket)?;
        // The sandbox may run as another user.
        std::fs::set_permissions(socket, std::fs::Permissions::from_mode(0o666))?;
        let proxy = Arc::new(Proxy { admission, passage: Mutex::default() });
        let mut listening = JoinSet::new();
        listening.spawn(proxy.clone().serve(listener));
        Ok(Self { proxy, listening })
    }

    /// Once this has returned, no connection can be made.
    pub async fn close(mut self) -> Passage {
        self.listening.shutdown().await;
        self.proxy.passage().clone()
    }
}

impl Proxy {
    fn passage(&self) -> MutexGuard<'_, Passage> {
        self.passage.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn serve(self: Arc<Self>, listener: UnixListener) {
        let mut connections = JoinSet::new();
        while let Ok((client, _)) = listener.accept().await {
            // Finished tasks take memory until they are joined.
            while connections.try_join_next().is_some() {}
            connections.spawn(self.clone().relay(client));
        }
    }

    async fn relay(self: Arc<Self>, mut client: UnixStream) -> io::Result<()> {
        let mut head = Vec::new();
        loop {
            let request = match parse_head(&head) {
                Head::Partial if head.len() < MAX_HEAD_BYTES => {
                    if client.read_buf(&mut head).await? == 0 {
                        return Ok(());
                    }
                    continue;
                }
                Head::Whole(request) if self.admission.admits(&request.destination) => request,
                _ => {
                    self.passage().refused += 1;
                    return client.write_all(FORBIDDEN).await;
                }
            };
            let mut index = self.connect(&request.destination).await?;
            let Some(plain_request) = request.plain else {
                client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
                copy_bidirectional(&mut client, &mut index).await?;
                return Ok(());
            };
            index.write_all(&plain_request).await?;
            head.clear();
            // An index may keep its connection open. The client's next request is then judged and sent like the first.
            let (mut from_client, mut to_client) = client.split();
            tokio::select! {
                copied = copy(&mut index, &mut to_client) => return copied.map(drop),
                read = from_client.read_buf(&mut head) => read?,
            };
        }
    }

    async fn connect(&self, destination: &str) -> io::Result<TcpStream> {
        self.passage().destinations.insert(destination.to_owned());
        let connected = match timeout(CONNECT_TIMEOUT, TcpStream::connect(destination)).await {
            Ok(connected) => connected,
            Err(elapsed) => Err(elapsed.into()),
        };
        if let Err(why) = &connected {
            self.passage().failure = Some(why.to_string());
        }
        let stream = connected?;
        stream.set_nodelay(true)?;
        Ok(stream)
    }
}

struct ProxyRequest {
    destination: String,
    /// What to send there. `None` for a CONNECT.
    plain: Option<Vec<u8>>,
}

enum Head {
    Partial,
    Whole(ProxyRequest),
    Invalid,
}

fn parse_head(head: &[u8]) -> Head {
    let mut headers = [httparse::EMPTY_HEADER; 64];
    let mut request = httparse::Request::new(&mut headers);
    match request.parse(head) {
        Ok(httparse::Status::Partial) => Head::Partial,
        Ok(httparse::Status::Complete(_)) => proxy_request(&request).map_or(Head::Invalid, Head::Whole),
        Err(_) => Head::Invalid,
    }
}

/// `None` for anything but a CONNECT, or a GET or HEAD of an http URL.
fn proxy_request(request: &httparse::Request<'_, '_>) -> Option<ProxyRequest> {
    let method = request.method?;
    let target = request.path?;
    if method == "CONNECT" {
        return Some(ProxyRequest { destination: target.to_ascii_lowercase(), plain: None });
    }
    let url = Url::parse(target).ok()?;
    if url.scheme() != "http" || !matches!(method, "GET" | "HEAD") {
        return None;
    }
    let path = &url[Position::BeforePath..Position::AfterQuery];
    let host = &url[Position::BeforeHost..Position::AfterPort];
    let mut plain = format!("{method} {path} HTTP/1.1\r\nhost: {host}\r\nconnection: close\r\n").into_bytes();
    for header in request.headers.iter() {
        if FORWARDED_HEADERS.iter().any(|name| header.name.eq_ignore_ascii_case(name)) {
            plain.extend([header.name.as_bytes(), b": ", header.value, b"\r\n"].concat());
        }
    }
    plain.extend(b"\r\n");
    let destination = format!("{}:{}", url.host_str()?, url.port().unwrap_or(80));
    Some(ProxyRequest { destination, plain: Some(plain) })
}
