//! The bubblewrap command: what a sandbox can see, and as whom it runs.

use std::{
    fs::{self, Permissions},
    io,
    os::unix::fs::PermissionsExt as _,
    path::{Path, PathBuf},
    process::Stdio,
};

use census_model::{evidence::Caps, text::one_line};
use tempfile::{TempDir, TempPath};
use tokio::process::Command;

use super::{
    programs::{Toolchain, locate, output_of},
    supervisor::{self, PROGRAM, SOCKET, WORK},
};

const NOBODY: u32 = 65534;
const GET_IT: &str = "install bubblewrap 0.8 or later, as with `apt install bubblewrap` or `dnf install bubblewrap`";
/// All of the machine that is visible, and only to read.
const SYSTEM: &str = "/usr /bin /sbin /lib /lib32 /lib64 /etc/alternatives /etc/ld.so.cache /etc/localtime \
                      /etc/ssl/certs /etc/pki/tls/certs /etc/pki/ca-trust/extracted";
/// Where an npmrc or the like may lie inside those.
const SETTINGS: [&str; 2] = ["/usr/etc", "/usr/local/etc"];
const OWN_FILES: [(&str, &str); 3] = [
    ("passwd", "nobody:x:65534:65534::/work/home:/bin/sh\n"),
    ("group", "nobody:x:65534:\n"),
    ("hosts", "127.0.0.1 localhost sandbox\n::1 localhost\n"),
];

pub(super) struct Jail {
    bubblewrap: PathBuf,
    pub version: String,
    /// Holds `tools`, which a sandbox sees as `/tools`, and the sockets. It can be entered and not listed.
    folder: TempDir,
}

impl Jail {
    pub fn new(supervisor: &Path) -> Result<Self, String> {
        let bubblewrap = locate("bwrap").ok_or(format!("there is no bwrap on the PATH; {GET_IT}"))?;
        let version = output_of(&bubblewrap, &["--version"])?.trim_start_matches("bubblewrap ").to_owned();
        let made = || {
            let folder = tempfile::Builder::new().prefix("mcp-census-").tempdir()?;
            fs::create_dir(folder.path().join("tools"))?;
            fs::set_permissions(folder.path().join("tools"), Permissions::from_mode(0o755))?;
            fs::set_permissions(folder.path(), Permissions::from_mode(0o711)).map(|()| folder)
        };
        let jail = Self { bubblewrap, version, folder: made().map_err(|why| format!("no temporary folder: {why}"))? };
        jail.lend(supervisor, "mcp-census")?;
        for (name, text) in OWN_FILES {
            let path = jail.folder.path().join("tools").join(name);
            fs::write(&path, text)
                .and_then(|()| fs::set_permissions(&path, Permissions::from_mode(0o644)))
                .map_err(|why| why.to_string())?;
        }
        Ok(jail)
    }

    /// Makes a file visible that may lie in a home folder, and gives its path inside.
    pub fn lend(&self, file: &Path, name: &str) -> Result<String, String> {
        let copy = self.folder.path().join("tools").join(name);
        let is_open_to_all = file.metadata().is_ok_and(|about| about.permissions().mode() & 0o007 == 0o005);
        if !is_open_to_all || file.canonicalize().and_then(|file| fs::hard_link(file, &copy)).is_err() {
            let copied = fs::copy(file, &copy).and_then(|_| fs::set_permissions(&copy, Permissions::from_mode(0o755)));
            copied.map_err(|why| format!("{}: {why}", file.display()))?;
        }
        Ok(format!("/tools/{name}"))
    }

    /// A free path, whose file is removed with it.
    pub fn new_socket(&self) -> io::Result<TempPath> {
        let path = tempfile::Builder::new().rand_bytes(16).tempfile_in(self.folder.path())?.into_temp_path();
        fs::remove_file(&path).map(|()| path)
    }

    pub fn command(&self, toolchain: &Toolchain, socket: &Path, caps: Caps) -> Command {
        let mut command = Command::new(&self.bubblewrap);
        let tools = self.folder.path().join("tools");
        let isolation = "--unshare-all --unshare-user --disable-userns --uid 65534 --gid 65534 --cap-drop ALL \
                         --hostname sandbox --as-pid-1 --new-session --die-with-parent --clearenv";
        command.args(isolation.split_whitespace());
        for path in SYSTEM.split_whitespace().map(Path::new).chain(toolchain.prefix.as_deref()) {
            command.arg("--ro-bind-try").args([path, path]);
        }
        for folder in SETTINGS.into_iter().filter(|folder| Path::new(folder).is_dir()) {
            command.args(["--tmpfs", folder, "--remount-ro", folder]);
        }
        for (name, _) in OWN_FILES {
            command.arg("--ro-bind").arg(tools.join(name)).arg(format!("/etc/{name}"));
        }
        command.arg("--ro-bind").arg(tools).args(["/tools", "--ro-bind"]).arg(socket).arg(SOCKET);
        let folders = format!(
            "--proc /proc --dev /dev --size {} --tmpfs /dev/shm --size {} --tmpfs {WORK} --dir {WORK}/home --dir {WORK}/tmp \
             --symlink {WORK}/tmp /tmp --remount-ro /dev --remount-ro / --chdir {WORK}/home -- {PROGRAM} {}",
            64 << 20,
            u64::from(caps.disk_mib) << 20,
            supervisor::COMMAND
        );
        command.args(folders.split_whitespace()).env_clear().current_dir("/").kill_on_drop(true).process_group(0);
        // Limits on processes do not hold for root.
        if rustix::process::geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }
}

/// Why a sandbox ended before its supervisor said anything.
pub(super) fn explain(stderr: &[u8]) -> io::Error {
    let said = one_line(String::from_utf8_lossy(stderr).trim(), 400);
    let way_out = match () {
        () if said.contains("Unknown option") => GET_IT,
        () if said.contains("source path") => {
            "as root, node, python3 and TMPDIR must be where the user nobody can read them"
        }
        () => {
            "the system must allow unprivileged user namespaces, which Ubuntu does through an AppArmor profile for \
             bwrap"
        }
    };
    io::Error::other(format!("the sandbox did not start ({said}); {way_out}"))
}
