//! Ordinary slips lose nothing, and are answered with a way out.

use std::process::Command;

use crate::{
    forgery::{KEY, published},
    harness::{BINARY, Scratch},
};

#[test]
fn no_command_changes_a_release_that_is_given_for_a_run_folder_or_a_lock_file() {
    let (scratch, fleet) = published();
    let signed = scratch.files("release");
    let swapped = format!("run release --from urls.txt --out other {KEY}");
    for command in
        ["frame release --from urls.txt", "plan release --top 1", "probe release", "merge release run", &swapped]
    {
        scratch.run(command).exits(2).stderr_has("is a signed release");
    }
    scratch
        .run(&format!("snapshot {} --out release/record.json", fleet.urls()[0]))
        .exits(2)
        .stderr_has("is no snapshot");
    assert!(scratch.files("release") == signed);
}

#[test]
fn a_slip_is_named() {
    let (scratch, _fleet) = published();
    scratch.run(&format!("run run --out again --previous release {KEY}")).exits(2).stderr_has("needs a new run folder");
    scratch.run(&format!("run new --from urls.txt --out urls.txt/release {KEY}")).exits(2).stderr_has("urls.txt");
    assert!(scratch.files("new").is_empty(), "nothing is asked before the output is known to be usable");
    scratch.run("verify release --signer keys/did.json").exits(1).stdout_has("--did a file");
    for (command, way_out) in [
        ("verify release --did did:key:z6Mk", "with --signer"),
        ("verify census.test/release", "with its https://"),
        ("show http://h0.test/mcp release", "the release first"),
        ("diff release release", "mcp-census trend"),
        ("check h0.test/mcp", "with its https://"),
        ("stamp keys --calendar http://127.0.0.1:1 --min-calendars 1", "not the folder of a release"),
        ("snapshot -- python3~server.py", "words of their own"),
    ] {
        scratch.run(command).exits(2).stderr_has(way_out);
    }
}

#[test]
fn bash_completes_commands_flags_and_their_words_and_each_command_has_a_man_page() {
    let offered = |typed: &str| {
        let script = format!(
            r#"source <("$0" completions bash); COMP_WORDS=(mcp-census {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
               _mcp__census mcp-census "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo -n "${{COMPREPLY[@]}}""#
        );
        String::from_utf8(Command::new("bash").args(["-c", &script, BINARY]).output().unwrap().stdout).unwrap()
    };
    assert_eq!(
        ["compl", "verify --sig", "read-back --no-w", "diff --fail-on br"].map(offered),
        ["completions", "--signer", "--no-walk", "breaking"]
    );
    let scratch = Scratch::new();
    scratch.ok("man pages");
    assert_eq!(scratch.holding("pages", r"allow\-missing"), ["mcp-census-verify.1"]);
}
