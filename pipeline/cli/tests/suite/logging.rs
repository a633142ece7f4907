//! The log: silent by default, only this project's events, and never a secret.

use census_lab::{Flawed, Provider};

use crate::{
    catalogues::{holdings, with_providers},
    harness::{Ran, Scratch, serve},
};

/// Every planted secret starts with this.
const PLANTED: &str = "planted-";

/// The level and the rest of each line of stderr that is an event.
fn events(ran: &Ran) -> Vec<(&str, &str)> {
    let mut events = Vec::new();
    for line in ran.err.lines() {
        let Some((_time, rest)) = line.split_once("Z ") else { continue };
        let Some((level, rest)) = rest.trim_start().split_once(' ') else { continue };
        if ["ERROR", "WARN", "INFO", "DEBUG", "TRACE"].contains(&level) {
            events.push((level, rest));
        }
    }
    events
}

#[test]
fn nothing_is_logged_until_a_flag_or_the_environment_asks() {
    let (scratch, _fleet) = Scratch::with_fleet(&[1], 0);
    let silent = scratch.ok("plan run");
    assert_eq!(silent.err, "");

    let verbose = scratch.ok("plan run -v").stdout_has("Plan: ").stderr_has("drawing the plan");
    assert_eq!(verbose.out, silent.out);
    assert!(!events(&verbose).is_empty());
    assert!(events(&verbose).iter().all(|(level, _)| *level == "INFO"), "{}", verbose.err);

    let by_variable = scratch.run_with_env(&[("RUST_LOG", "info")], "plan run").exits(0);
    assert_eq!(events(&by_variable).len(), events(&verbose).len());
    assert_eq!(scratch.run_with_env(&[("RUST_LOG", "warn")], "plan run").err, "");
}

#[test]
fn no_secret_and_no_event_of_a_dependency_is_logged_at_any_level() {
    let (scratch, providers) = with_providers(holdings(1));
    let servers = serve(Flawed::start());
    let (_, url) = servers.urls().find(|(name, _)| *name == "sound").unwrap();
    let with_query = format!("{url}?key={PLANTED}query");
    let with_userinfo = with_query.replace("://", &format!("://{PLANTED}user:{PLANTED}password@"));
    scratch.write("urls.txt", &with_userinfo);
    let variables = [
        ("RUST_LOG", "trace,hyper_util=trace,hickory_resolver=trace"),
        ("SMITHERY_API_KEY", "planted-token"),
        ("KEY", "planted-header"),
    ];
    for command in [
        "frame run --from urls.txt --source smithery".to_owned(),
        "plan run".to_owned(),
        "probe run --host-interval 1ms".to_owned(),
        format!("check {with_query} --host-interval 0s --header X-Key=KEY"),
        format!("snapshot {with_query} --header X-Key=KEY"),
    ] {
        let ran = scratch.run_with_env(&variables, &command).exits(0);
        assert!(!ran.err.contains(PLANTED), "{command}\n{}", ran.err);
        assert!(!events(&ran).is_empty(), "{command}");
        for (_, event) in events(&ran) {
            assert!(event.contains("mcp_census"), "{command}: {event}");
        }
    }

    // The secrets were in use, so the log had its chance to show them.
    let sent = [providers.requests(Provider::Smithery), servers.requests("sound")].concat();
    let headers: Vec<_> = sent.iter().flat_map(|request| &request.headers).map(|(_, value)| value.as_str()).collect();
    assert!(headers.contains(&"Bearer planted-token") && headers.contains(&"planted-header"));
    assert!(sent.iter().any(|request| request.target.ends_with("planted-query")));
}
