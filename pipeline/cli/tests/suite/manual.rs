//! Each `console` block of the manual is run, against the demo's ecosystem, and must show what the command prints.
//! A line of `…` ends an output that is shown only in part. `UPDATE_GOLDEN=1 cargo test` writes the outputs anew.

use std::{fs, os::unix::fs::symlink, process::Command, sync::LazyLock};

use census_lab::{Calendar, Ecosystem, Hub};
use regex::Regex;

use crate::{
    generated::assert_current,
    harness::{BINARY, Scratch, repository, serve},
};

const PROMPT: &str = "$ mcp-census ";

const ACCESS_LOG: &str = r#"192.0.2.1 - - [01/Dec/2026:10:00:00 +0000] "POST /mcp HTTP/1.1" 200 512 "-" "claude-code/2.1.0"
192.0.2.1 - - [01/Dec/2026:10:00:02 +0000] "POST /mcp HTTP/1.1" 200 2048 "-" "claude-code/2.1.0"
192.0.2.7 - - [01/Dec/2026:11:30:00 +0000] "POST /mcp HTTP/1.1" 200 512 "-" "Cursor/2.0.0"
198.51.100.4 - - [02/Dec/2026:03:00:00 +0000] "POST /mcp HTTP/1.1" 200 512 "-" "mcp-census/0.1.0"
203.0.113.9 - - [02/Dec/2026:04:00:00 +0000] "GET /mcp HTTP/1.1" 405 0 "-" "UptimeRobot/2.0"
"#;

/// The port of a lab server, which the manual leaves out.
static PORT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\.test:[0-9]+").unwrap());

/// What differs from one run to the next.
static VARYING: LazyLock<Regex> = LazyLock::new(|| {
    let patterns = [
        "[0-9a-f]{8,}",
        "20[0-9][0-9](-[0-9][0-9]){0,2}(T[0-9:.]+Z)?",
        "z6Mk[0-9A-Za-z]+",
        r"127\.0\.0\.1:[0-9]+",
        "[0-9.]+ ?(ms|s|kB|KiB|MiB)[^a-z]",
        "a site of [0-9]+ files",
    ];
    Regex::new(&patterns.join("|")).unwrap()
});

fn steady_words(text: &str) -> Vec<String> {
    VARYING.replace_all(text, "#").split_whitespace().map(str::to_owned).collect()
}

/// The folder of one page's reader.
struct Reader<'a> {
    scratch: Scratch,
    ecosystem: &'a Ecosystem,
    _services: (Hub, [Calendar; 2]),
}

impl<'a> Reader<'a> {
    fn new(page: &str, demo: &Scratch, ecosystem: &'a Ecosystem) -> Self {
        let scratch = Scratch::new();
        let hub = serve(Hub::start());
        hub.put("OWNER/NAME", ".gitattributes", Vec::new());
        let calendars = [serve(Calendar::start()), serve(Calendar::start())];
        scratch.write("lab.toml", lab_settings(ecosystem, &hub, &calendars));
        scratch.write("access.log", ACCESS_LOG);
        symlink(demo.path("census-demo"), scratch.path("census-demo")).unwrap();
        let reader = Self { scratch, ecosystem, _services: (hub, calendars) };

        let lock = String::from_utf8(demo.read("census-demo/mcp.lock.json")).unwrap();
        reader.scratch.write("mcp.lock.json", reader.with_port(&PORT.replace_all(&lock, ".test")));
        if !page.contains("$ mcp-census init") {
            reader.scratch.ok("keygen .");
        }
        if page.contains("their-release") {
            reader.output_of("run their-run --out their-release");
        }
        reader
    }

    fn with_port(&self, text: &str) -> String {
        let url = self.ecosystem.hosts.url("any");
        text.replace(".test/", &format!("{}/", PORT.find(&url).unwrap().as_str()))
    }

    fn output_of(&self, arguments: &str) -> String {
        let index = self.ecosystem.index.url();
        let output = Command::new("/bin/sh")
            .arg("-c")
            .arg(format!("exec 2>&1; '{BINARY}' --config lab.toml {}", self.with_port(arguments)))
            .current_dir(self.scratch.path(""))
            .env_clear()
            .envs([("PATH", "/usr/bin:/bin"), ("HF_TOKEN", Hub::TOKEN), ("GITHUB_TOKEN", "made-up")])
            .env("npm_config_registry", format!("{index}/npm/"))
            .env("UV_DEFAULT_INDEX", format!("{index}/pypi/"))
            .output()
            .unwrap();
        let text = String::from_utf8(output.stdout).unwrap();
        // A finding gives 1.
        assert!(matches!(output.status.code(), Some(0 | 1)), "{arguments}: {text}");
        PORT.replace_all(&text, ".test").into_owned()
    }

    /// `shown` is a command's arguments and its output, as the page has them.
    fn brought_up_to_date(&self, shown: &str) -> String {
        let (arguments, shown_output) = shown.split_once('\n').unwrap();
        let mut output = self.output_of(arguments);
        if shown_output.ends_with("…\n") {
            let kept_lines = shown_output.lines().count() - 1;
            output = output.split_inclusive('\n').take(kept_lines).chain(["…\n"]).collect();
        }
        let is_true = steady_words(&output) == steady_words(shown_output);

        format!("{PROMPT}{arguments}\n{}", if is_true { shown_output } else { &output })
    }
}

fn lab_settings(ecosystem: &Ecosystem, hub: &Hub, calendars: &[Calendar; 2]) -> String {
    let dns_server = ecosystem.hosts.dns_server();
    let registry = ecosystem.registry.url();
    let index = ecosystem.index.url();
    let hub = hub.url();
    let [first_calendar, second_calendar] = calendars.each_ref().map(Calendar::url);
    format!(
        "publisher = {{ name = 'Your Lab', contact = 'https://your.example/census', lab_data = true }}
         network = {{ allow_net = ['127.0.0.1'], dns_server = '{dns_server}' }}
         services = {{ osv = '{index}', github = '{index}' }}
         frame = {{ registry_url = '{registry}', page_interval = '1ms' }}
         probe = {{ host_interval = '2ms', inventory = true }}
         publish = {{ key = 'signing-key.pem', with_evidence = true }}
         timestamps = {{ calendar = ['{first_calendar}', '{second_calendar}'] }}
         hub = {{ repo = 'OWNER/NAME', hub_url = '{hub}' }}"
    )
}

fn page_brought_up_to_date(page: &str, reader: &Reader) -> String {
    let mut parts = page.split("```console\n");
    let mut new_page = parts.next().unwrap().to_owned();
    for part in parts {
        let (block, after) = part.split_once("```").unwrap();
        let commands: String = block.split(PROMPT).skip(1).map(|shown| reader.brought_up_to_date(shown)).collect();
        new_page += &format!("```console\n{commands}```{after}");
    }
    new_page
}

#[test]
fn each_page_shows_what_its_commands_print() {
    let demo = Scratch::new();
    demo.ok("demo");
    let ecosystem = serve(Ecosystem::start());
    ecosystem.set_week(Ecosystem::WEEKS);

    let mut checked = 0;
    for entry in repository().join("docs").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let page = fs::read_to_string(&path).unwrap_or_default();
        if page.contains("```console\n") {
            let reader = Reader::new(&page, &demo, &ecosystem);
            assert_current(path.to_str().unwrap(), page_brought_up_to_date(&page, &reader).as_bytes());
            checked += 1;
        }
    }
    assert!(checked >= 20);
}
