//! Runs the binary in a scratch folder, and reads what it wrote.

use std::{
    collections::BTreeMap,
    fs,
    io::Read as _,
    net::SocketAddr,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
    sync::LazyLock,
    time::{Duration, Instant},
};

use census_lab::{Fleet, FleetShape, Tailored};
use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_mcp-census");

/// Lab servers run here while a test blocks on the binary.
pub fn serve<T>(start: impl Future<Output = std::io::Result<T>>) -> T {
    static RUNTIME: LazyLock<tokio::runtime::Runtime> = LazyLock::new(|| tokio::runtime::Runtime::new().unwrap());
    RUNTIME.block_on(start).unwrap()
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

pub fn wait_until(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "it never came to hold");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// How a command ended, with its stdout in `out` and its stderr in `err`.
pub struct Ran {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let out = String::from_utf8(output.stdout).unwrap();
        let err = String::from_utf8(output.stderr).unwrap();
        Self { code: output.status.code(), out, err }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.out, self.err);
        self
    }

    /// For a result.
    #[track_caller]
    pub fn stdout_has(self, text: &str) -> Self {
        assert!(self.out.contains(text), "wanted {text:?} on stdout:\n{}\nstderr:\n{}", self.out, self.err);
        self
    }

    /// For progress, a note or an error.
    #[track_caller]
    pub fn stderr_has(self, text: &str) -> Self {
        assert!(self.err.contains(text), "wanted {text:?} on stderr:\n{}\nstdout:\n{}", self.err, self.out);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}

/// A temporary working folder. Commands run in it with an empty environment.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder whose `census.toml` reaches the lab and nothing else, with a plan of `urls` in `run`.
    pub fn planned(urls: &[String], dns_server: SocketAddr) -> Self {
        let scratch = Self::new();
        scratch.configure(dns_server, "");
        scratch.write("urls.txt", urls.join("\n"));
        scratch.ok("frame run --from urls.txt");
        scratch.ok("plan run");
        scratch
    }

    pub fn configure(&self, dns_server: SocketAddr, more: &str) {
        let network = format!("[network]\nallow_net = ['127.0.0.1']\ndns_server = '{dns_server}'");
        self.write(
            "census.toml",
            format!("{network}\n[probe]\nhost_interval = '2ms'\n[frame]\npage_interval = '1ms'\n{more}"),
        );
    }

    pub fn with_fleet(endpoints_per_host: &[usize], latency_ms: u64) -> (Self, Fleet) {
        let endpoints_per_host = endpoints_per_host.to_vec();
        let latency = Duration::from_millis(latency_ms);
        let fleet = serve(Fleet::start(FleetShape {
            endpoints_per_host,
            latency,
            keep_requests: true,
            ..FleetShape::default()
        }));
        (Self::planned(&fleet.urls(), fleet.dns_server()), fleet)
    }

    /// A folder with keys, whose `urls.txt` is to list servers of the lab that comes with it.
    pub fn with_tailored() -> (Self, Tailored) {
        let lab = serve(Tailored::start());
        let scratch = Self::new();
        scratch.configure(
            lab.dns_server(),
            "[publisher]\nlab_data = true\n[publish]\nkey = 'keys/signing-key.pem'\nwith_evidence = true\n",
        );
        scratch.ok("keygen keys");
        (scratch, lab)
    }

    pub fn list(&self, lab: &Tailored, names: &[&str]) {
        self.write("urls.txt", names.iter().map(|name| lab.url(name) + "\n").collect::<String>());
    }

    /// Takes a census of `urls.txt`, as the release `id` in a folder of that name.
    #[track_caller]
    pub fn census(&self, id: &str, flags: &str) -> Ran {
        self.ok(&format!("run run-{id} --from urls.txt --out {id} --id {id} {flags}"))
    }

    /// The rows of an exported CSV file, with these columns joined by `|`. A lab endpoint stands as its host's name.
    pub fn csv(&self, name: &str, columns: &str) -> Vec<String> {
        let mut reader = csv::Reader::from_path(self.path(name)).unwrap();
        let line = |row: BTreeMap<String, String>| {
            let cell = |column| match column {
                "endpoint" if row[column].contains(".test") => row[column].split(['/', '.']).nth(2).unwrap(),
                _ => &row[column],
            };
            columns.split(' ').map(cell).collect::<Vec<_>>().join("|")
        };
        let mut lines: Vec<_> = reader.deserialize().map(|row| line(row.unwrap())).collect();
        lines.sort();
        lines
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    /// Arguments are split at spaces; `~` stands for a space inside one.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(BINARY);
        command.args(arguments.split_whitespace().map(|word| word.replace('~', " ")));
        command
    }

    fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.0.path())
            .env_clear()
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    /// Whatever a test has a command print with `--json` must fit that command's published schema.
    pub fn run(&self, arguments: &str) -> Ran {
        let ran: Ran = self.command(arguments).output().unwrap().into();
        if arguments.contains("--json") && !ran.out.is_empty() {
            crate::schemas::assert_output_fits(arguments, &ran.json());
        }
        ran
    }

    pub fn run_with_env(&self, variables: &[(&str, &str)], arguments: &str) -> Ran {
        self.command(arguments).envs(variables.iter().copied()).output().unwrap().into()
    }

    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Ran {
        self.run(arguments).exits(0)
    }

    /// Runs the binary after a line of shell, such as a `ulimit`.
    pub fn run_after(&self, shell: &str, arguments: &str) -> Ran {
        self.program("/bin/sh").arg("-c").arg(format!("{shell}; exec {BINARY} {arguments}")).output().unwrap().into()
    }

    pub fn rows(&self, name: &str) -> Vec<Value> {
        String::from_utf8(unpack(&self.read(name)))
            .unwrap()
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// Measured and not attempted, by endpoint.
    pub fn outcomes(&self, run: &str) -> BTreeMap<String, Value> {
        let rows = ["results.public", "not_attempted"]
            .into_iter()
            .flat_map(|name| self.rows(&format!("{run}/probe/{name}.jsonl.gz")));
        rows.map(|row| (row["endpoint"].as_str().unwrap().to_owned(), row)).collect()
    }

    /// The rows without what differs from one probe of the same servers to the next.
    pub fn verdicts(&self, run: &str) -> BTreeMap<String, Value> {
        let mut rows = self.outcomes(run);
        for row in rows.values_mut() {
            row.as_object_mut()
                .unwrap()
                .retain(|field, _| !["started", "finished", "handshake_ms"].contains(&field.as_str()));
        }
        rows
    }

    /// Every file under a folder, by its path from there.
    pub fn files(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let root = self.path(folder);
        let files =
            walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file());
        files
            .map(|file| {
                (file.path().strip_prefix(&root).unwrap().display().to_string(), fs::read(file.path()).unwrap())
            })
            .collect()
    }

    /// Replaces the folder `to` with a copy of `from`, which may be an absolute path.
    pub fn copy(&self, from: &str, to: &str) {
        let files = self.files(from);
        if self.path(to).exists() {
            fs::remove_dir_all(self.path(to)).unwrap();
        }
        for (name, content) in files {
            self.write(&format!("{to}/{name}"), content);
        }
    }

    /// The files under a folder that hold `text`, looking inside gzip.
    pub fn holding(&self, folder: &str, text: &str) -> Vec<String> {
        let holds = |name: &str, content: &[u8]| {
            let content = if name.ends_with(".gz") { unpack(content) } else { content.to_vec() };
            String::from_utf8_lossy(&content).contains(text)
        };
        self.files(folder).into_iter().filter(|(name, content)| holds(name, content)).map(|(name, _)| name).collect()
    }
}

pub fn unpack(packed: &[u8]) -> Vec<u8> {
    let mut unpacked = Vec::new();
    flate2::read::MultiGzDecoder::new(packed).read_to_end(&mut unpacked).unwrap();
    unpacked
}

/// Asserts that each endpoint of a fleet has the state that its path promises.
#[track_caller]
pub fn assert_fleet_rows(scratch: &Scratch, run: &str, fleet: &Fleet) {
    let rows = scratch.outcomes(run);
    assert_eq!(rows.len(), fleet.urls().len());
    for (endpoint, row) in rows {
        let (state, era) = match endpoint.split('/').nth(3).unwrap() {
            "auth" => ("AUTH_REQUIRED", None),
            "gone" => ("NOT_MCP", None),
            era => ("RESPONDED", Some(era)),
        };
        assert!(row["state"] == state && row["era"].as_str() == era && row["tools_complete"] == era.is_some(), "{row}");
    }
}

pub fn count_rpc(fleet: &Fleet, method: &str) -> usize {
    fleet.requests().iter().filter(|seen| seen.rpc.as_deref() == Some(method)).count()
}
