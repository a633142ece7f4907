//! Accepts connections, and keeps slow or silent clients from using them all up.

use std::{
    collections::HashMap,
    net::SocketAddr,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use axum::{Router, extract::ConnectInfo};
use hyper::{Request, body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{
    net::{TcpListener, TcpStream},
    task::{Id, JoinSet},
};
use tower::ServiceExt as _;

/// Each may have a file open too, and many systems allow 1,024 open files.
const MOST_CONNECTIONS: usize = 480;
/// For the whole head of a request, and so also for a connection that is kept alive and idle.
const HEAD_TIMEOUT: Duration = Duration::from_secs(15);
/// However busy it is.
const LONGEST_CONNECTION: Duration = Duration::from_secs(1800);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(50);

/// How much a connection deserves to stay: one that has made no whole request least, and otherwise the one that has been
/// quiet for longest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Activity {
    has_asked: bool,
    last: Instant,
}

#[derive(Clone)]
struct SharedActivity(Arc<Mutex<Activity>>);

impl SharedActivity {
    fn get(&self) -> MutexGuard<'_, Activity> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// It ends only when it is dropped. At the limit, a new connection takes the place of the least active.
pub(super) async fn serve(listener: TcpListener, router: Router) {
    let mut tasks = JoinSet::new();
    let mut open: HashMap<Id, (tokio::task::AbortHandle, SharedActivity)> = HashMap::new();
    loop {
        let Ok((stream, peer)) = listener.accept().await else {
            tokio::time::sleep(PAUSE_AFTER_FAILURE).await;
            continue;
        };
        while let Some(ended) = tasks.try_join_next_with_id() {
            open.remove(&ended.map_or_else(|failure| failure.id(), |(id, ())| id));
        }
        if open.len() >= MOST_CONNECTIONS
            && let Some(id) = open.iter().min_by_key(|(_, (_, activity))| *activity.get()).map(|(id, _)| *id)
            && let Some((task, _)) = open.remove(&id)
        {
            task.abort();
        }
        let activity = SharedActivity(Arc::new(Mutex::new(Activity { has_asked: false, last: Instant::now() })));
        let task = tasks.spawn(serve_connection(stream, peer, router.clone(), activity.clone()));
        open.insert(task.id(), (task, activity));
    }
}

async fn serve_connection(stream: TcpStream, peer: SocketAddr, router: Router, activity: SharedActivity) {
    // A head and its body are two writes, and the second would wait for the client's delayed acknowledgement.
    stream.set_nodelay(true).ok();
    let service = service_fn(move |mut request: Request<Incoming>| {
        *activity.get() = Activity { has_asked: true, last: Instant::now() };
        request.extensions_mut().insert(ConnectInfo(peer));
        router.clone().oneshot(request)
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEAD_TIMEOUT);
    // However it ends, there is nobody to tell.
    tokio::time::timeout(LONGEST_CONNECTION, builder.serve_connection(TokioIo::new(stream), service)).await.ok();
}
