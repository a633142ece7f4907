//! The proxy through which a sandboxed installer reaches its index, and nothing else.
//!
//! The address guard does not apply. The index is the one that the user's own installer is set to, which is often on
//! their network, and no name that a package gives is ever resolved.

use std::{
    collections::BTreeSet,
    io,
    os::unix::fs::PermissionsExt as _,
    path::Path,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use tokio::{
    io::{AsyncReadExt as _, AsyncWriteExt as _, copy, copy_bidirectional},
    net::{TcpStream, UnixListener, UnixStream},
    task::JoinSet,
    time::timeout,
};
use url::{Position, Url};

const HEAD_BYTES: usize = 32 << 10;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

/// Places are written `host:port`.
#[derive(Debug, Clone)]
pub enum Admission {
    /// For a package that is known to be sound, to learn where the index keeps its files.
    Learning,
    Only(BTreeSet<String>),
}

/// What went through, or tried to.
#[derive(Debug, Clone, Default)]
pub struct Passage {
    pub places: BTreeSet<String>,
    pub refused: u32,
    /// Why a place that is admitted could not be reached.
    pub failure: Option<String>,
}

/// Listens on a Unix socket. Dropping it ends every connection.
pub struct Tunnel {
    passage: Arc<Mutex<Passage>>,
    listening: JoinSet<()>,
}

impl Tunnel {
    pub fn open(socket: &Path, admission: Admission) -> io::Result<Self> {
        let listener = UnixListener::bind(socket)?;
        std::fs::set_permissions(socket, std::fs::Permissions::from_mode(0o666))?;
        let passage = Arc::<Mutex<Passage>>::default();
        let mut listening = JoinSet::new();
        let noted = passage.clone();
        let admission = Arc::new(admission);
        listening.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                while connections.try_join_next().is_some() {}
                connections.spawn(relay(client, admission.clone(), noted.clone()));
            }
        });
        Ok(Self { passage, listening })
    }

    /// Once this has returned, no connection can be made.
    pub async fn close(mut self) -> Passage {
        self.listening.shutdown().await;
        self.passage.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

/// Where a request wants to go, and for a plain GET what to send there.
type Wanted = (String, Option<Vec<u8>>);

/// `Ok(None)` while the head is not whole.
fn read_head(head: &[u8]) -> Result<Option<Wanted>, ()> {
    let mut headers = [httparse::EMPTY_HEADER; 64];
    let mut request = httparse::Request::new(&mut headers);
    if request.parse(head).map_err(drop)?.is_partial() {
        return Ok(None);
    }
    let (method, target) = request.method.zip(request.path).ok_or(())?;
    if method == "CONNECT" {
        return Ok(Some((target.to_ascii_lowercase(), None)));
    }
    let url =
        Url::parse(target).ok().filter(|url| url.scheme() == "http" && matches!(method, "GET" | "HEAD")).ok_or(())?;
    let path = &url[Position::BeforePath..Position::AfterQuery];
    let host = &url[Position::BeforeHost..Position::AfterPort];
    let mut onward = format!("{method} {path} HTTP/1.1\r\nhost: {host}\r\nconnection: close\r\n").into_bytes();
    for header in request
        .headers
        .iter()
        .filter(|it| ["accept", "range", "user-agent"].iter().any(|name| it.name.eq_ignore_ascii_case(name)))
    {
        onward.extend([header.name.as_bytes(), b": ", header.value, b"\r\n"].concat());
    }
    onward.extend(b"\r\n");
    Ok(Some((format!("{}:{}", url.host_str().ok_or(())?, url.port().unwrap_or(80)), Some(onward))))
}

async fn relay(mut client: UnixStream, admission: Arc<Admission>, passage: Arc<Mutex<Passage>>) -> io::Result<()> {
    let note = |change: &dyn Fn(&mut Passage)| change(&mut passage.lock().unwrap_or_else(PoisonError::into_inner));
    let is_admitted = |place: &String| !matches!(&*admission, Admission::Only(places) if !places.contains(place));
    let mut head = Vec::new();
    loop {
        let wanted = match read_head(&head) {
            Ok(None) if head.len() < HEAD_BYTES && client.read_buf(&mut head).await? == 0 => return Ok(()),
            Ok(None) if head.len() < HEAD_BYTES => continue,
            read => read.ok().flatten(),
        };
        let Some((place, onward)) = wanted.filter(|(place, _)| is_admitted(place)) else {
            note(&|passage| passage.refused += 1);
            return client.write_all(b"HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\nconnection: close\r\n\r\n").await;
        };
        note(&|passage| _ = passage.places.insert(place.clone()));
        let connected =
            timeout(CONNECT_TIMEOUT, TcpStream::connect(&place)).await.unwrap_or_else(|late| Err(late.into()));
        let mut index = connected.inspect_err(|why| note(&|passage| passage.failure = Some(why.to_string())))?;
        index.set_nodelay(true)?;
        let Some(request) = onward else {
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
            return copy_bidirectional(&mut client, &mut index).await.map(drop);
        };
        index.write_all(&request).await?;
        head.clear();
        // An index may keep its connection open. The client's next request is then judged, and sent, like the first.
        let (mut asking, mut hearing) = client.split();
        tokio::select! {
            answered = copy(&mut index, &mut hearing) => return answered.map(drop),
            asked = asking.read_buf(&mut head) => asked.map(drop)?,
        }
    }
}
