//! A marked secret is planted wherever an input can hold one. None reaches a run folder, a release, a site or the log.

mod files;
mod listings;
mod search;

use census_lab::{Corpus, Registry, SECRET, SESSION_ID};
use search::findings;

use crate::harness::{Ran, Scratch, serve};

/// Every planted secret starts with this, and goes on with the name of its place.
const PLANTED: &str = "planted";
const SIGN: &str = "--key keys/signing-key.pem";

/// The specimens that repeat what the census sent them, and a folder that reaches only them.
fn publisher() -> (Scratch, Corpus) {
    let corpus = serve(Corpus::start_only(|specimen| ["repeats-secrets", "quotes-request"].contains(&specimen.name)));
    let scratch = Scratch::new();
    scratch.configure(corpus.dns_server(), "");
    scratch.ok("keygen keys");
    (scratch, corpus)
}

fn with_full_log(scratch: &Scratch, command: &str) -> Ran {
    scratch.run_with_env(&[("RUST_LOG", "trace")], command)
}

/// Takes a census into `out/`, builds its site, and searches all of it. Gives what was printed on stderr.
#[track_caller]
fn assert_census_keeps_no_secret(scratch: &Scratch, corpus: &Corpus, sources: &str) -> String {
    let commands = [
        format!("run out/run {sources} --out out/release --with-evidence {SIGN}"),
        "verify out/release".to_owned(),
        "site out/release --out out/site".to_owned(),
    ];
    let mut stderr = String::new();
    for (number, command) in commands.iter().enumerate() {
        let ran = with_full_log(scratch, command).exits(0);
        let log: Vec<_> = ran.err.lines().filter(|line| line.contains(" mcp_census")).collect();
        scratch.write(&format!("out/log-{number}"), format!("{}{}", ran.out, log.join("\n")));
        stderr += &ran.err;
    }
    assert!(!findings(scratch, "out", "DEBUG ").is_empty(), "the log was on");
    for secret in [PLANTED, SECRET, SESSION_ID] {
        assert_eq!(findings(scratch, "out", secret), [""; 0]);
    }
    for seen in corpus.servers().iter().flat_map(|server| server.requests()) {
        assert!(!format!("{} {:?}", seen.target, seen.headers).contains(PLANTED), "{}", seen.target);
    }
    stderr
}

#[test]
fn what_a_server_repeats_is_masked_and_the_search_would_have_found_it() {
    let (scratch, corpus) = publisher();
    let urls: Vec<_> = corpus.servers().iter().map(|server| server.url.as_str()).collect();
    scratch.write("urls.txt", urls.join("\n"));
    assert_census_keeps_no_secret(&scratch, &corpus, "--from urls.txt");

    // This is only in a body that is not UTF-8, in compressed evidence.
    assert!(!findings(&scratch, "out/release", r#"("mcp-session-id", "MASKED~"#).is_empty());
    let with_host = findings(&scratch, "out/release", "mcp.repeats-secrets.test");
    assert!(with_host.iter().any(|finding| finding.starts_with("data/results.parquet")), "{with_host:?}");
}

#[test]
fn a_secret_in_the_url_of_a_service_or_of_the_series_is_refused_and_not_repeated() {
    let (scratch, corpus) = publisher();
    let registry = serve(Registry::start(listings::rows(&corpus)));
    let with_login = registry.url().replace("://", "://me:planted@");
    for flag in ["--registry-url ", "--source ", "--service smithery="] {
        let ran = with_full_log(&scratch, &format!("frame run {flag}{with_login}")).exits(2).stderr_has("no user name");
        assert!(!ran.err.contains(PLANTED), "{}", ran.err);
    }

    let token = "k7Qe2Lx9Vb4Tn8Rw1Zc6Hy3J";
    scratch.write("urls.txt", &corpus.servers()[0].url);
    let sources = format!("--from urls.txt --source mcp-registry --registry-url {}/{token}", registry.url());
    let with_token = format!("run run {sources} --allow-partial --out release {SIGN}");
    scratch.run(&with_token).exits(2).stderr_has("part 1 of the path of the service");

    scratch.configure(corpus.dns_server(), "[publisher]\nhome = 'https://me:planted@data.test/census'");
    let ran = scratch.run(&format!("run run --from urls.txt --out release {SIGN}")).exits(2).stderr_has("no user name");
    assert!(!ran.err.contains(PLANTED), "{}", ran.err);
}
