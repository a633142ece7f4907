//! Runs the installer, which reaches the proxy's socket through a port on the sandbox's own loopback.

use std::{
    fs::File,
    io::{self, Read as _},
    net::{Ipv4Addr, Shutdown, TcpListener, TcpStream},
    os::unix::net::UnixStream,
    path::Path,
    process::Stdio,
    thread,
    time::Instant,
};

use census_model::evidence::{Ecosystem, Install};

use super::{Brief, SOCKET, npm, pypi};

const MESSAGE_BYTES: usize = 4096;
const README_BYTES: usize = 256 << 10;
const METADATA_BYTES: u64 = 16 << 20;

pub(super) fn install(brief: &Brief) -> io::Result<Install> {
    let started = Instant::now();
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let proxy = format!("http://{}", listener.local_addr()?);
    thread::spawn(move || listener.incoming().flatten().for_each(|client| _ = thread::spawn(|| bridge(client))));
    let is_npm = brief.order.ecosystem == Ecosystem::Npm;
    let mut stderr = String::new();
    let mut has_succeeded = true;
    for mut command in if is_npm { npm::commands(brief) } else { pypi::commands(brief) } {
        let roots = brief
            .installer
            .roots
            .iter()
            .map(|roots| (if is_npm { "NODE_EXTRA_CA_CERTS" } else { "SSL_CERT_FILE" }, roots));
        if has_succeeded {
            let ended = command
                .envs([("HTTP_PROXY", &proxy), ("HTTPS_PROXY", &proxy)])
                .envs(roots)
                .stdin(Stdio::null())
                .output()?;
            stderr += &String::from_utf8_lossy(&ended.stderr);
            has_succeeded = ended.status.success();
        }
    }
    let installed =
        has_succeeded.then(|| if is_npm { npm::installed(&brief.order) } else { pypi::installed(&brief.order) });
    Ok(Install { ms: started.elapsed().as_millis() as u32, stderr: both_ends(stderr), installed: installed.flatten() })
}

/// It ends by itself once the other side has closed the socket for good.
fn bridge(client: TcpStream) -> io::Result<()> {
    let proxy = UnixStream::connect(SOCKET)?;
    client.set_nodelay(true)?;
    thread::scope(|scope| {
        scope.spawn(|| io::copy(&mut &client, &mut &proxy).map(drop).and(proxy.shutdown(Shutdown::Write)));
        io::copy(&mut &proxy, &mut &client).map(drop).and(client.shutdown(Shutdown::Both))
    })
}

/// Warnings come first and the error last.
fn both_ends(mut text: String) -> String {
    if text.len() > 2 * MESSAGE_BYTES {
        text.replace_range(
            text.floor_char_boundary(MESSAGE_BYTES)..text.ceil_char_boundary(text.len() - MESSAGE_BYTES),
            "\n",
        );
    }
    text
}

/// A file that a package brought.
pub(super) fn read_text(path: impl AsRef<Path>) -> Option<String> {
    let mut bytes = Vec::new();
    File::open(Some(path).filter(|path| path.as_ref().is_file())?)
        .ok()?
        .take(METADATA_BYTES)
        .read_to_end(&mut bytes)
        .ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

pub(super) fn as_readme(text: &str) -> Option<String> {
    Some(text[..text.floor_char_boundary(README_BYTES)].to_owned()).filter(|text| !text.trim().is_empty())
}

/// Whether it is one plain file name.
pub(super) fn is_command(name: &str) -> bool {
    !name.is_empty() && !name.starts_with('.') && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}
