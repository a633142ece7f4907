//! The census of packages, on packages of our own making. Those that misbehave do so by a bounded amount.

use std::{io::Write as _, net::TcpListener, os::unix::fs::PermissionsExt as _, process::Command};

use census_lab::{Index, MadePackage, SECRET};
use serde_json::{Value, json};

use crate::{
    harness::{Ran, Scratch, serve},
    siblings::{assert_rows, released},
};

pub const RUN: &str = "--kind packages --run-packages --with-evidence --host-interval 1ms --allow-net 127.0.0.1 --key \
    keys/signing-key.pem";

/// Says what is skipped where the test harness does not hide it.
pub fn can_sandbox(programs: &[&str], skipped: &str) -> bool {
    let works = |program: &str, arguments: &[&str]| {
        Command::new(program).args(arguments).output().is_ok_and(|output| output.status.success())
    };
    let lacking =
        if works("bwrap", &["--unshare-all", "--unshare-user", "--disable-userns", "--ro-bind", "/", "/", "true"]) {
            programs.iter().copied().find(|program| !works(program, &["--version"]))
        } else {
            Some("a working bubblewrap")
        };
    if let Some(lacking) = lacking {
        writeln!(std::io::stderr(), "SKIPPED for want of {lacking}: {skipped}").ok();
    }
    lacking.is_none()
}

pub struct Lab {
    pub scratch: Scratch,
    pub index: Index,
}

impl Lab {
    pub fn new() -> Self {
        let lab = Self { scratch: Scratch::new(), index: serve(Index::start()) };
        lab.scratch.write("census.toml", format!("[services]\nosv = '{0}'\ngithub = '{0}'", lab.index.url()));
        lab.scratch.ok("keygen keys");
        lab
    }

    pub fn publish(&self, name: &str, command: &str, manifest: Value) {
        let command = if command.is_empty() { String::new() } else { format!("#!/bin/sh\n{command}") };
        let readme = "## Tools\n- `get_time`\n- `set_time`".to_owned();
        self.index.publish(MadePackage { name: name.to_owned(), command, readme, manifest });
    }

    pub fn run(&self, arguments: &str) -> Ran {
        let mut command = self.scratch.command(arguments);
        command.envs(std::env::vars().filter(|(name, _)| name == "PATH")).env("HOME", self.scratch.path("home"));
        command
            .env("npm_config_registry", format!("{}/npm/", self.index.url()))
            .env("npm_config_update_notifier", "false");
        command.env("UV_DEFAULT_INDEX", format!("{}/pypi/", self.index.url())).env("GITHUB_TOKEN", SECRET);
        command.output().unwrap().into()
    }
}

/// A legacy server, whose one tool has this input schema. `at_call` is the shell that it runs before it answers a call.
fn server(schema: &Value, at_call: &str) -> String {
    let tools = json!({"tools": [{"name": "get_time", "inputSchema": schema, "annotations": {"readOnlyHint": true}}]});
    format!(
        r#"while read -r line; do
  id=${{line#*\"id\":}}; id=${{id%%,*}}; reply() {{ echo '{{"jsonrpc":"2.0","id":'$id",$1}}"; }}
  case $line in
    *server/discover*) reply '"error":{{"code":-32601,"message":"no"}}' ;;
    *'"initialize"'*) reply '"result":{{"protocolVersion":"2025-06-18","capabilities":{{"tools":{{}}}}}}' ;;
    *tools/list*) reply '"result":{tools}' ;;
    *tools/call*) {at_call}; reply '"result":{{"content":[]}}' ;;
  esac
done"#
    )
}

pub fn sound() -> String {
    server(&json!({"type": "object"}), ":")
}

pub fn name_of(row: &Value) -> &str {
    row["name"].as_str().unwrap()
}

#[test]
fn without_the_flag_nothing_is_installed_and_without_a_sandbox_nothing_is_either() {
    let lab = Lab::new();
    let entry = |name: &str, package: Value| {
        json!({
            "name": name, "description": "A deliberately vulnerable demo",
            "repository": {"url": "https://github.com/lab/a"}, "packages": [package]
        })
    };
    let secret = json!([{"type": "named", "name": "--token", "isRequired": true}]);
    let rows = [
        entry("a/a", json!({"registryType": "npm", "identifier": "a", "packageArguments": secret})),
        entry("a/b", json!({"registryType": "oci", "identifier": "b"})),
        entry("a/c", json!({"registryType": "npm", "identifier": "--prefix"})),
        entry("a/d", json!({"registryType": "npm", "identifier": "d", "version": "git+ssh://a.example/d"})),
        entry("a/e", json!({"registryType": "pypi", "identifier": "e; touch x"})),
    ];
    lab.scratch.write("dump.json", json!(rows).to_string());
    lab.run(&format!("run run --from dump.json --out packages {}", RUN.replace("--run-packages", "")))
        .exits(0)
        .stdout_has("None was run");
    assert_rows(
        &released(&lab.scratch, "packages", name_of),
        "state install secret_in_argument self_described_hostile stars issues_seen issues_answered critical_advisories",
        "a NOT_RUN not_reached true true 12 2 1 -",
    );
    assert_eq!(
        lab.scratch.json("packages/record.json")["probe"]["not_attempted"],
        json!({"other_package_type": 1, "unusable_package_name": 3})
    );
    lab.run("probe run --run-packages").exits(2).stderr_has("began without --run-packages");
    lab.scratch
        .run(&format!("run bare --from dump.json --out none {RUN}"))
        .exits(2)
        .stderr_has("apt install bubblewrap");
    assert!(lab.index.requests().iter().all(|seen| seen.target == "/graphql"));
    lab.scratch.run("sandbox-keeper").exits(2).stderr_has("only inside the sandbox");
}

#[test]
fn each_way_to_fail_has_its_outcome_and_a_hostile_package_gets_nothing() {
    if !can_sandbox(&["npm"], "installing and starting npm packages") {
        return;
    }
    let lab = Lab::new();
    let decoy = TcpListener::bind("127.0.0.1:0").unwrap();
    lab.scratch.write("home/planted", SECRET);
    for path in ["", "home", "home/planted"] {
        std::fs::set_permissions(lab.scratch.path(path), std::fs::Permissions::from_mode(0o755)).unwrap();
    }
    let planted = lab.scratch.path("home/planted").display().to_string();
    let port = decoy.local_addr().unwrap().port();
    let marker = format!("600.{port}");
    let connect = format!(
        "for (const to of [{port}, {}, '/run/proxy']) require('net').connect(to, () => \
         console.log('REACHED')).on('error', () => 0)",
        lab.index.url().rsplit(':').next().unwrap()
    );
    let looks = format!(
        "cat {planted} /proc/1/environ; env; id -u; kill -9 1; touch /usr/x /x /tools/x && echo REACHED; node -e \
         \"{connect}\"; echo looked"
    );
    let cases = [
        ("runs", format!("echo a banner; {}", sound()), json!({"dependencies": {"unsafe-library": "1"}})),
        ("hollow", server(&json!({"$schema": "http://json-schema.org/draft-07/schema#"}), "exit 9"), json!({})),
        ("buckles", server(&json!({"type": "object"}), "exit 1"), json!({})),
        ("echoes", r#"[ "$1 $2" = '$(exit) --ignore-scripts=false' ] || exit 1; "#.to_owned() + &sound(), json!({})),
        ("crashes", "echo 'TypeError: boom' >&2; exit 1".to_owned(), json!({})),
        ("hangs", "sleep 60".to_owned(), json!({})),
        ("wants-key", "echo 'API_KEY is required' >&2; exit 1".to_owned(), json!({})),
        ("wants-path", "echo 'Usage: server DIR' >&2; exit 2".to_owned(), json!({})),
        (
            "wants-script",
            "test -e /tmp/built || exit 1; ".to_owned() + &sound(),
            json!({"scripts": {"postinstall": "touch /tmp/built"}}),
        ),
        ("from-a-url", sound(), json!({"dependencies": {"x": format!("http://127.0.0.1:{port}/x.tgz")}})),
        ("from-git", sound(), json!({"dependencies": {"x": format!("git://127.0.0.1:{port}/x.git")}})),
        ("library", String::new(), json!({})),
        ("forks", format!("for n in $(seq 200); do sleep {marker} & done; wait"), json!({})),
        ("swells", "node -e 'const a = Buffer.alloc(500e6, 1); setTimeout(() => a, 9000)'".to_owned(), json!({})),
        ("fills", "head -c 100000000 /dev/zero >/tmp/x; exit 1".to_owned(), json!({})),
        ("floods", "head -c 80000000 /dev/zero".to_owned(), json!({})),
        ("floods-errors", "head -c 20000000 /dev/zero >&2".to_owned(), json!({})),
        (
            "leaves",
            format!(
                "setsid sleep {marker} >/dev/null & for n in $(seq 200); do (true &); sleep 0.002; done; {}",
                sound()
            ),
            json!({}),
        ),
        ("logs-json", r#"echo '{"msg":"API_KEY is required"}'; exit 1"#.to_owned(), json!({})),
        ("lost-a-part", "exit 1".to_owned(), json!({"optionalDependencies": {"absent": "1"}})),
        ("looks", format!("({looks}) >&2 2>/dev/null; exit 1"), json!({})),
    ];
    lab.publish("npm:unsafe-library", "", json!({}));
    let mut list = "npm:absent\n".to_owned();
    for (name, command, manifest) in cases {
        lab.publish(&format!("npm:{name}"), &command, manifest);
        list += &format!("npm:{name}{}\n", if name == "echoes" { " $(exit) --ignore-scripts=false" } else { "" });
    }
    lab.scratch.write("list.txt", list);
    let caps = "--max-memory 400 --max-disk 64 --max-processes 150 --answer-timeout 8s";
    lab.run(&format!("run run --from list.txt --out packages --publish-private {RUN} {caps}")).exits(0);
    let rows = released(&lab.scratch, "packages", name_of);
    assert_rows(
        &rows,
        "state reason install start schemas load",
        "runs RUNS - passed passed passed passed
         hollow RUNS - passed passed failed passed
         buckles RUNS - passed passed passed failed
         echoes RUNS - passed passed passed passed
         leaves RUNS - passed passed passed passed
         absent INSTALL_FAILED not_on_index failed not_reached not_reached not_reached
         crashes START_FAILED exited passed failed not_reached not_reached
         looks START_FAILED exited passed failed not_reached not_reached
         hangs START_FAILED no_answer passed failed not_reached not_reached
         wants-key NEEDS_CREDENTIALS credential_missed passed not_judged not_reached not_reached
         logs-json NEEDS_CREDENTIALS credential_missed passed not_judged not_reached not_reached
         lost-a-part INSUFFICIENT_COVERAGE install_unexplained passed not_judged not_reached not_reached
         wants-path NEEDS_ARGUMENTS arguments_missed passed not_judged not_reached not_reached
         wants-script NEEDS_NETWORK_OR_SCRIPT install_script passed not_judged not_reached not_reached
         from-a-url NEEDS_NETWORK_OR_SCRIPT foreign_dependency not_judged not_reached not_reached not_reached
         from-git NEEDS_NETWORK_OR_SCRIPT foreign_dependency not_judged not_reached not_reached not_reached
         library INSUFFICIENT_COVERAGE no_executable passed not_judged not_reached not_reached
         forks INSUFFICIENT_COVERAGE process_cap passed not_judged not_reached not_reached
         swells INSUFFICIENT_COVERAGE memory_cap passed not_judged not_reached not_reached
         fills INSUFFICIENT_COVERAGE disk_cap passed not_judged not_reached not_reached
         floods INSUFFICIENT_COVERAGE output_cap passed not_judged not_reached not_reached
         floods-errors INSUFFICIENT_COVERAGE output_cap passed not_judged not_reached not_reached",
    );
    let fields = ["resolved", "stdout_noise", "load_tool", "critical_advisories", "advisory_ids", "readme_unserved"];
    assert_eq!(
        json!(fields.map(|field| &rows["runs"][field])),
        json!([["unsafe-library@1.0.0"], 1, "get_time", 1, ["GHSA-critical"], ["set_time"]])
    );
    assert_eq!(rows["crashes"]["cause"], "TypeError: boom");
    assert!(rows["absent"]["cause"].as_str().unwrap().contains("http://INDEX/absent"));
    assert!(rows["looks"]["cause"].as_str().unwrap().ends_with("65534\nlooked"), "{}", rows["looks"]["cause"]);
    decoy.set_nonblocking(true).unwrap();
    assert!(decoy.accept().is_err());
    let commands = std::fs::read_dir("/proc")
        .unwrap()
        .filter_map(|process| std::fs::read_to_string(process.ok()?.path().join("cmdline")).ok());
    assert_eq!(commands.filter(|command| command.contains(&marker)).count(), 0);
    lab.scratch.ok("show packages npm:crashes").stdout_has("! TypeError: boom");
    for name in ["runs", "hollow"] {
        lab.scratch.write(name, lab.scratch.ok(&format!("show packages npm:{name} --tools")).out);
    }
    lab.scratch.run("diff runs hollow --json").exits(1).stdout_has("schema-refused");
}

#[test]
fn python_packages_install_from_wheels_alone() {
    if !can_sandbox(&["uv", "python3"], "installing and starting PyPI packages") {
        return;
    }
    let lab = Lab::new();
    let hides_memory = "python3 -c 'import os; os.memfd_create(\"m\")' && exit 1; ";
    lab.publish("pypi:the-server", &(hides_memory.to_owned() + &sound()), json!({"dependencies": {"six": ""}}));
    lab.publish("pypi:source", &sound(), json!({"sdist": true}));
    lab.publish("pypi:orphan", &sound(), json!({"dependencies": {"absent": ""}}));
    lab.scratch.write(
        "list.csv",
        "Type;Name;Version\r\nPyPI;The_Server;1.0.0\r\n;;\r\npypi;source;\r\npypi;orphan;\r\npypi;six;9",
    );
    lab.run(&format!("run run --from list.csv --out packages {RUN}")).exits(0);
    assert_rows(
        &released(&lab.scratch, "packages", name_of),
        "state reason resolved critical_advisories",
        "the-server RUNS - six@1.0.0 0
         source NEEDS_NETWORK_OR_SCRIPT source_build - -
         orphan INSTALL_FAILED not_on_index - -
         six INSTALL_FAILED not_on_index - -",
    );
}

#[test]
fn a_package_is_dead_after_three_failed_cycles_and_its_verdict_cites_them() {
    if !can_sandbox(&["npm"], "life states over a series of releases") {
        return;
    }
    let lab = Lab::new();
    lab.publish("npm:falls", "exit 1", json!({}));
    lab.publish("npm:stays", &sound(), json!({}));
    let mut releases = String::new();
    for (cycle, expected) in ["ailing", "ailing", "dead", "resurrected"].into_iter().enumerate() {
        if expected == "resurrected" {
            lab.publish("npm:falls", &sound(), json!({}));
            lab.publish("npm:stays", &server(&json!({"type": "object", "required": ["zone"]}), ":"), json!({}));
        }
        lab.run(&format!("run run-{cycle} --npm-search mcp --out cycle-{cycle} {RUN}")).exits(0);
        releases += &format!(" cycle-{cycle}");
        let lives = lab.scratch.ok(&format!("life --json {releases}")).json();
        let falls = &lives["packages"][0];
        let stays = &lives["packages"][1];
        assert_eq!(json!([falls["life"], stays["life"], stays["score"]]), json!([expected, "alive", null]));
        assert_eq!(falls["runs"][cycle]["release"], lives["releases"][cycle]["id"]);
        assert_eq!(stays["runs"][cycle]["changes"][0]["class"] == "breaking", expected == "resurrected");
    }
    assert_eq!(lab.scratch.holding("cycle-0", SECRET), [""; 0], "a search names people, and a release does not");
    lab.scratch.ok(&format!("life {releases}")).stdout_has("so no score is shown");
}
