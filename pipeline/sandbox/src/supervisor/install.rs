//! Runs the installer, which reaches the proxy's socket through a port on the sandbox's own loopback.
//!
//! Also what `npm` and `pypi` share in reading a package's files, none of which can be trusted.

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

use super::{Instructions, SOCKET, npm, pypi};

/// How much is kept of each end of the installer's messages.
const MESSAGE_BYTES: usize = 4096;
const README_BYTES: usize = 256 << 10;
const METADATA_BYTES: u64 = 16 << 20;

pub(super) fn install(instructions: &Instructions) -> io::Result<Install> {
    let started = Instant::now();
    let proxy = start_bridge()?;
    let order = &instructions.order;
    let (commands, roots_variable) = match order.ecosystem {
        Ecosystem::Npm => (npm::commands(instructions), "NODE_EXTRA_CA_CERTS"),
        Ecosystem::Pypi => (pypi::commands(instructions), "SSL_CERT_FILE"),
    };
    let mut stderr = String::new();
    let mut has_failed = false;
    for mut command in commands {
        command.env("HTTP_PROXY", &proxy).env("HTTPS_PROXY", &proxy).stdin(Stdio::null());
        if let Some(roots) = &instructions.installer.roots {
            command.env(roots_variable, roots);
        }
        let output = command.output()?;
        stderr += &String::from_utf8_lossy(&output.stderr);
        if !output.status.success() {
            has_failed = true;
            break;
        }
    }
    let installed = match order.ecosystem {
        _ if has_failed => None,
        Ecosystem::Npm => npm::installed(order),
        Ecosystem::Pypi => pypi::installed(order),
    };
    Ok(Install { ms: started.elapsed().as_millis() as u32, stderr: keep_both_ends(stderr), installed })
}

/// Installers take a proxy only as a URL. Gives one that leads to the socket.
fn start_bridge() -> io::Result<String> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let url = format!("http://{}", listener.local_addr()?);
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            thread::spawn(move || bridge(&client));
        }
    });
    Ok(url)
}

/// It ends by itself once the other side has closed the socket for good.
fn bridge(client: &TcpStream) -> io::Result<()> {
    let proxy = UnixStream::connect(SOCKET)?;
    client.set_nodelay(true)?;
    thread::scope(|scope| {
        scope.spawn(|| {
            io::copy(&mut &*client, &mut &proxy).ok();
            proxy.shutdown(Shutdown::Write)
        });
        io::copy(&mut &proxy, &mut &*client).ok();
        client.shutdown(Shutdown::Both)
    })
}

/// Warnings come first and the error last.
fn keep_both_ends(mut text: String) -> String {
    if text.len() > 2 * MESSAGE_BYTES {
        let middle = text.floor_char_boundary(MESSAGE_BYTES)..text.ceil_char_boundary(text.len() - MESSAGE_BYTES);
        text.replace_range(middle, "\n");
    }
    text
}

/// A file that a package brought.
pub(super) fn read_text(path: impl AsRef<Path>) -> Option<String> {
    // Opening a pipe would block.
    if !path.as_ref().is_file() {
        return None;
    }
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(METADATA_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

pub(super) fn as_readme(text: &str) -> Option<String> {
    let start = &text[..text.floor_char_boundary(README_BYTES)];
    if start.trim().is_empty() { None } else { Some(start.to_owned()) }
}

/// Whether it is one plain file name.
pub(super) fn is_command(name: &str) -> bool {
    !name.is_empty() && !name.starts_with('.') && name.chars().all(is_name_character)
}

pub(super) fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || "-_.".contains(character)
}
