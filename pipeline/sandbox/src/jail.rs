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

use crate::{
    error::{GET_BUBBLEWRAP, SetupError},
    programs::{locate, output_of},
    supervisor::{self, HOME, PROGRAM, SOCKET, WORK},
    toolchain::Toolchain,
};

const NOBODY: u32 = 65534;
const SHARED_MEMORY_BYTES: u64 = 64 << 20;

/// All of the machine that is visible, and only to read.
const SYSTEM_PATHS: [&str; 12] = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc/alternatives",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/etc/ssl/certs",
    "/etc/pki/tls/certs",
    "/etc/pki/ca-trust/extracted",
];
/// Where an npmrc or the like may lie inside those.
const HIDDEN_FOLDERS: [&str; 2] = ["/usr/etc", "/usr/local/etc"];
/// The sandbox's own files under `/etc`, with their content.
const ETC_FILES: [(&str, &str); 3] = [
    ("passwd", "nobody:x:65534:65534::/work/home:/bin/sh\n"),
    ("group", "nobody:x:65534:\n"),
    ("hosts", "127.0.0.1 localhost sandbox\n::1 localhost\n"),
];

pub(crate) struct Jail {
    bubblewrap: PathBuf,
    pub version: String,
    /// Holds `tools`, which a sandbox sees as `/tools`, and the sockets. It can be entered and not listed.
    folder: TempDir,
}

impl Jail {
    pub fn new(supervisor: &Path) -> Result<Self, SetupError> {
        let bubblewrap = locate("bwrap", GET_BUBBLEWRAP)?;
        let version = output_of(&bubblewrap, &["--version"])?.trim_start_matches("bubblewrap ").to_owned();
        let jail = Self { bubblewrap, version, folder: make_folder().map_err(SetupError::TemporaryFolder)? };
        jail.share(supervisor, "mcp-census")?;
        for (name, text) in ETC_FILES {
            let path = jail.tools().join(name);
            fs::write(&path, text)?;
            fs::set_permissions(&path, Permissions::from_mode(0o644))?;
        }
        Ok(jail)
    }

    fn tools(&self) -> PathBuf {
        self.folder.path().join("tools")
    }

    /// Makes a file visible that may lie in a home folder, and gives its path inside.
    pub fn share(&self, file: &Path, name: &str) -> Result<String, SetupError> {
        link_or_copy(file, &self.tools().join(name))
            .map_err(|cause| SetupError::File { path: file.to_owned(), cause })?;
        Ok(format!("/tools/{name}"))
    }

    /// A free path, whose file is removed with it.
    pub fn new_socket(&self) -> io::Result<TempPath> {
        let path = tempfile::Builder::new().rand_bytes(16).tempfile_in(self.folder.path())?.into_temp_path();
        fs::remove_file(&path)?;
        Ok(path)
    }

    pub fn command(&self, toolchain: &Toolchain, socket: &Path, caps: Caps) -> Command {
        let mut command = Command::new(&self.bubblewrap);
        let nobody = NOBODY.to_string();
        command.args(["--unshare-all", "--unshare-user", "--disable-userns"]);
        command.args(["--uid", &nobody, "--gid", &nobody, "--cap-drop", "ALL"]);
        command.args(["--hostname", "sandbox", "--as-pid-1", "--new-session", "--die-with-parent", "--clearenv"]);
        self.mount_read_only(&mut command, toolchain, socket);
        mount_writable(&mut command, caps);
        command.args(["--remount-ro", "/dev", "--remount-ro", "/"]);
        command.args(["--chdir", HOME, "--", PROGRAM, supervisor::COMMAND]);

        command.env_clear().current_dir("/").kill_on_drop(true).process_group(0);
        // Limits on processes do not hold for root.
        if rustix::process::geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn mount_read_only(&self, command: &mut Command, toolchain: &Toolchain, socket: &Path) {
        for path in SYSTEM_PATHS {
            command.args(["--ro-bind-try", path, path]);
        }
        if let Some(prefix) = &toolchain.prefix {
            command.arg("--ro-bind-try").arg(prefix).arg(prefix);
        }
        for folder in HIDDEN_FOLDERS {
            if Path::new(folder).is_dir() {
                command.args(["--tmpfs", folder, "--remount-ro", folder]);
            }
        }
        for (name, _) in ETC_FILES {
            command.arg("--ro-bind").arg(self.tools().join(name)).arg(format!("/etc/{name}"));
        }
        command.arg("--ro-bind").arg(self.tools()).arg("/tools");
        command.arg("--ro-bind").arg(socket).arg(SOCKET);
    }
}

/// All that can be written is in memory, and has a size.
fn mount_writable(command: &mut Command, caps: Caps) {
    let disk_bytes = u64::from(caps.disk_mib) << 20;
    let tmp = format!("{WORK}/tmp");
    command.args(["--proc", "/proc", "--dev", "/dev"]);
    command.args(["--size", &SHARED_MEMORY_BYTES.to_string(), "--tmpfs", "/dev/shm"]);
    command.args(["--size", &disk_bytes.to_string(), "--tmpfs", WORK]);
    command.args(["--dir", HOME, "--dir", &tmp, "--symlink", &tmp, "/tmp"]);
}

fn make_folder() -> io::Result<TempDir> {
    let folder = tempfile::Builder::new().prefix("mcp-census-").tempdir()?;
    let tools = folder.path().join("tools");
    fs::create_dir(&tools)?;
    fs::set_permissions(&tools, Permissions::from_mode(0o755))?;
    fs::set_permissions(folder.path(), Permissions::from_mode(0o711))?;
    Ok(folder)
}

/// A hard link shares the file's mode, so it does only if anyone may read and run the file, and nobody else write it.
fn link_or_copy(file: &Path, target: &Path) -> io::Result<()> {
    let has_right_mode = file.metadata()?.permissions().mode() & 0o007 == 0o005;
    if has_right_mode && fs::hard_link(file.canonicalize()?, target).is_ok() {
        return Ok(());
    }
    fs::copy(file, target)?;
    fs::set_permissions(target, Permissions::from_mode(0o755))
}

/// Why a sandbox ended before its supervisor said anything.
pub(crate) fn start_failure(stderr: &[u8]) -> io::Error {
    let said = one_line(String::from_utf8_lossy(stderr).trim(), 400);
    let advice = if said.contains("Unknown option") {
        GET_BUBBLEWRAP
    } else if said.contains("source path") {
        "as root, node, python3 and TMPDIR must be where the user nobody can read them"
    } else {
        "the system must allow unprivileged user namespaces, which Ubuntu does through an AppArmor profile for bwrap"
    };
    io::Error::other(format!("the sandbox did not start ({said}); {advice}"))
}
