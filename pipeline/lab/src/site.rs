//! A publisher's web site: the files of one folder, over plain HTTP and over TLS.

use std::{
    fs, io,
    net::{Ipv4Addr, SocketAddr},
    path::PathBuf,
    sync::Arc,
};

use tokio::{net::TcpListener, task::JoinSet};

use crate::wire::{
    dns::{self, Lookup},
    reply::{BINARY, HTML, JSON, Reply, TEXT},
    request::Request,
    server::{self, Handler},
    tls::CertificateAuthority,
};

const HOST: &str = "publisher.test";

/// Serves the files under a folder until dropped.
///
/// A missing file gives 404, unless a file `.missing` says `home page`, as Cloudflare Pages does, or `403`, as S3 does.
pub struct Site {
    plain_port: u16,
    tls_port: u16,
    dns_server: SocketAddr,
    ca_pem: String,
    _tasks: JoinSet<()>,
}

impl Site {
    /// Files are read at each request, so they may be written once the ports are known.
    pub async fn start(folder: PathBuf) -> io::Result<Site> {
        Self::start_at(folder, 0).await
    }

    /// With plain HTTP on this port, or on any free one for 0.
    pub async fn start_at(folder: PathBuf, port: u16) -> io::Result<Site> {
        let folder = Arc::new(Folder(folder));
        let authority = CertificateAuthority::new("mcp-census lab site authority")?;
        let plain_listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
        let plain_port = plain_listener.local_addr()?.port();
        let (tls_listener, tls_port) = server::listen()?;
        let mut tasks = JoinSet::new();
        tasks.spawn(server::serve(plain_listener, None, folder.clone()));
        tasks.spawn(server::serve(tls_listener, Some(authority.acceptor), folder));
        let zone = |name: &str| if matches!(name, "" | HOST) { Lookup::LOOPBACK } else { Lookup::NoSuchName };
        let dns_server = dns::start(&mut tasks, 0, zone).await?;
        Ok(Site { plain_port, tls_port, dns_server, ca_pem: authority.pem, _tasks: tasks })
    }

    /// `http://127.0.0.1:PORT`
    pub fn url(&self) -> String {
        server::origin(self.plain_port)
    }

    /// `publisher.test:PORT`, where the same files are served over TLS.
    pub fn tls_host(&self) -> String {
        format!("{HOST}:{}", self.tls_port)
    }

    /// The UDP name server that knows `publisher.test`.
    pub fn dns_server(&self) -> SocketAddr {
        self.dns_server
    }

    /// The certificate to trust for [`Site::tls_host`].
    pub fn ca_pem(&self) -> &str {
        &self.ca_pem
    }
}

struct Folder(PathBuf);

impl Folder {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        // Resolved first, so that neither `..` nor a link leads outside.
        let root = self.0.canonicalize().ok()?;
        let file = root.join(path.trim_start_matches('/')).canonicalize().ok()?;
        if !file.starts_with(root) || !file.is_file() {
            return None;
        }
        fs::read(file).ok()
    }
}

impl Handler for Folder {
    fn answer(&self, request: &Request) -> Reply {
        let seen = &request.seen;
        if !matches!(seen.method.as_str(), "GET" | "HEAD") {
            return Reply::empty(405).header("allow", "GET, HEAD");
        }
        let path = seen.decoded_path();
        let reply = match self.read(&path) {
            Some(bytes) => Reply::new(200, content_type(&path), bytes),
            None => match self.read("/.missing").as_deref() {
                Some(b"home page") => Reply::new(200, HTML, self.read("/index.html").unwrap_or_default()),
                Some(b"403") => Reply::new(403, "application/xml", "<Error><Code>AccessDenied</Code></Error>"),
                _ => Reply::new(404, TEXT, "no such file"),
            },
        };
        reply.for_method(&seen.method)
    }
}

fn content_type(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        Some("json") => JSON,
        Some("html") => HTML,
        Some("txt" | "md") => TEXT,
        _ => BINARY,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_files_under_the_folder_are_served() {
        let outer = tempfile::tempdir().unwrap();
        let root = outer.path().join("site");
        fs::create_dir(&root).unwrap();
        fs::write(root.join("a b.json"), "{}").unwrap();
        fs::write(outer.path().join("outside"), "private").unwrap();
        #[cfg(unix)]
        std::os::unix::fs::symlink(outer.path().join("outside"), root.join("link")).unwrap();

        let folder = Folder(root);
        let get = |path: &str| folder.answer(&Request::for_test(&format!("GET {path}"), &[], ""));
        assert_eq!(get("/a%20b.json?v=1").body, b"{}");
        for path in ["/", "/missing", "/../outside", "/%2e%2e%2foutside", "/link"] {
            assert_eq!(get(path).status, 404, "{path}");
        }
    }
}
