//! Reach signals are looked up politely, rank the plan, and stand up to `verify`.

use census_lab::{Fleet, FleetShape, Holdings, Provider, ProviderFault, Providers};
use serde_json::{Value, json};

use crate::{
    forgery::{KEY, steps},
    generated::assert_fits_the_schemas,
    harness::{Ran, Scratch, serve, wait_until},
};

const COUNTERS: [Provider; 5] =
    [Provider::NpmDownloads, Provider::PyPiStats, Provider::DockerHub, Provider::GitHub, Provider::DepsDev];
const SIGNALS: &str = "plan/signals.jsonl.gz";

/// A framed `run`, whose Nth entry has the Nth endpoint of a fleet, and counters that know some of their packages.
struct Reachable {
    scratch: Scratch,
    fleet: Fleet,
    providers: Providers,
}

impl Reachable {
    /// Each entry is its packages as `registry:name`, and `repository:URL`, with spaces between.
    fn start(entries: &[&str], holdings: Holdings) -> Self {
        let shape = FleetShape { endpoints_per_host: vec![1; entries.len()], ..FleetShape::default() };
        let fleet = serve(Fleet::start(shape));
        let providers = serve(Providers::start(holdings));
        let rows = entries.iter().zip(fleet.urls()).enumerate().map(|(number, (entry, url))| {
            let parts = entry.split_whitespace().map(|part| part.split_once(':').unwrap());
            let (repository, packages): (Vec<_>, Vec<_>) = parts.partition(|(kind, _)| *kind == "repository");
            let packages: Vec<_> =
                packages.iter().map(|(kind, name)| json!({"registryType": kind, "identifier": name})).collect();
            json!({"name": format!("test.lab{}/e{number}", number % 2), "version": "1", "packages": packages,
                   "repository": {"url": repository.first().map(|(_, url)| url)},
                   "remotes": [{"type": "streamable-http", "url": url}]})
        });
        let scratch = Scratch::new();
        scratch.write("dump.json", rows.collect::<Value>().to_string());
        let services = COUNTERS.map(|counter| format!("{} = '{}'\n", counter.name(), providers.url(counter))).concat();
        let more = format!("[services]\n{services}[plan]\nlookup_interval = '1ms'\ncache = 'cache'\n");
        scratch.configure(fleet.dns_server(), &more);
        scratch.ok("frame run --from dump.json");
        Self { scratch, fleet, providers }
    }

    /// With all signals, the entries rank 1, 4, 3, 5, 6, 0, 2, 7, and then 8 and 9 by hash.
    fn usual() -> Self {
        let counts = |counts: &[(&str, u64)]| counts.iter().map(|(name, count)| (name.to_string(), *count)).collect();
        let repository = |name: &str, stars, private| {
            json!({
                "full_name": name, "stargazers_count": stars, "private": private, "description": "Not for the public."
            })
        };
        let holdings = Holdings {
            npm_downloads: counts(&[("small", 10), ("large", 900), ("@lab/middle", 50), ("unused", 0)]),
            pypi_downloads: counts(&[("lab-charts", 3), ("lab-tables", 2)]),
            docker_pulls: counts(&[("library/files", 5_000_000_000)]),
            repositories: vec![repository("lab/liked", 7, false), repository("lab/secret", 4242, true)],
            packages: [("npm", "@lab/middle"), ("pypi", "lab-charts")].map(|(a, b)| (a.into(), b.into())).into(),
            ..Holdings::default()
        };
        let entries = [
            "npm:small",
            "npm:small npm:large",
            "pypi:lab-tables",
            "npm:@lab/middle",
            "pypi:Lab_.Charts",
            "oci:files:1.0",
            "repository:https://github.com/Lab/Liked.git",
            "npm:unused",
            "npm:withdrawn npm:a,b npm:../large oci:images.test/lab/files",
            "repository:https://github.com/lab/secret",
        ];
        Self::start(&entries, holdings)
    }

    /// Entries with a PyPI package each, since those take a request each.
    fn with_python_packages(count: u64) -> Self {
        let entries: Vec<_> = (0..count).map(|n| format!("pypi:p{n:02}")).collect();
        let pypi_downloads = (0..count).map(|n| (format!("p{n:02}"), n)).collect();
        let entries: Vec<_> = entries.iter().map(String::as_str).collect();
        Self::start(&entries, Holdings { pypi_downloads, ..Holdings::default() })
    }

    fn requests(&self) -> [usize; 5] {
        COUNTERS.map(|counter| self.providers.requests(counter).len())
    }

    fn lookups(&self, arguments: &str) -> Value {
        self.scratch.ok(&format!("plan run --json {arguments}")).json()["plan"]["lookups"].clone()
    }
}

#[test]
fn packages_are_ranked_by_their_own_downloads() {
    let lab = Reachable::usual();
    lab.scratch.ok("frame packages --kind packages --from dump.json");
    lab.scratch.ok("plan packages --signal npm --signal pypi");
    let plan = lab.scratch.rows("packages/plan/plan.jsonl.gz");
    let ranked = plan.iter().filter_map(|row| Some((row["endpoint"].as_str()?, row["reach"]["value"].as_u64()?)));
    assert_eq!(
        ranked.collect::<Vec<_>>(),
        [
            ("npm:large", 900),
            ("pypi:lab-charts", 3),
            ("npm:@lab/middle", 50),
            ("npm:small", 10),
            ("pypi:lab-tables", 2),
            ("npm:unused", 0)
        ]
    );
}

#[test]
fn the_plan_goes_by_standing_within_each_signal() {
    let lab = Reachable::usual();
    let printed = lab.scratch.ok("plan run --signal all --top 9");
    printed
        .exits(0)
        .stderr_has("npm: 5 subjects, 0 cached; 2 requests")
        .stdout_has("by reach and then")
        .stdout_has("test.lab1");
    let plan = lab.scratch.rows("run/plan/plan.jsonl.gz");
    let urls = lab.fleet.urls();
    let expected = [
        (1, "npm_weekly_downloads", 900, 125_000),
        (4, "pypi_weekly_downloads", 3, 250_000),
        (3, "npm_weekly_downloads", 50, 375_000),
        (5, "docker_hub_pulls", 5_000_000_000_u64, 500_000),
        (6, "github_stars", 7, 500_000),
        (0, "npm_weekly_downloads", 10, 625_000),
        (2, "pypi_weekly_downloads", 2, 750_000),
        (7, "npm_weekly_downloads", 0, 875_000),
    ];
    for (row, (entry, tier, value, standing)) in plan.iter().zip(expected) {
        let reach = json!({"value": value, "standing_per_million": standing});
        assert_eq!([&row["endpoint"], &row["ranked_by"], &row["reach"]], [&json!(urls[entry]), &json!(tier), &reach]);
    }
    assert_eq!((plan.len(), &plan[8]["ranked_by"]), (9, &json!("seeded_hash")));
    assert_eq!(
        lab.scratch.json("run/plan/summary.json")["plan"]["lookups"],
        json!({"npm": {"found": 4, "absent": 1}, "pypi": {"found": 2}, "docker-hub": {"found": 1},
               "github-stars": {"found": 1, "absent": 1}, "package-exists": {"found": 2, "absent": 5}})
    );
    assert_eq!(lab.requests(), [2, 2, 1, 2, 7]);
    assert!(lab.scratch.holding("", "Not for the public").is_empty());
    assert!(lab.scratch.holding("", "\"stargazers_count\\\":4242").is_empty());
    assert!(!lab.scratch.holding("run", "\"stargazers_count\\\":7").is_empty());
}

#[test]
fn nothing_is_asked_without_a_signal_or_for_an_estimate() {
    let lab = Reachable::usual();
    let before = lab.scratch.files("");
    let estimate = lab.scratch.ok("plan run --signal pypi --estimate --lookup-interval 3s --json").json();
    let cost =
        json!({"signal": "pypi", "subjects": 2, "cached": 0, "requests": 2, "least_seconds": 3, "faster_with": null});
    assert_eq!(estimate, json!([cost]));
    lab.scratch.run("run run --out release --signal npm --estimate").exits(0).stdout_has("npm: 5 subjects");
    assert!(lab.scratch.files("") == before);
    lab.scratch.run("plan run --top 3").exits(0).stdout_has("hosts, in hash order");
    lab.scratch.run("plan run --signal stars").exits(2).stderr_has("github-stars");
    lab.scratch.run("plan run --signal npm --allow-net 10.0.0.0/8").exits(2).stderr_has("--allow-net");
    assert_eq!(lab.requests(), [0; 5]);
}

#[test]
fn the_cache_serves_for_a_week_and_only_its_own_providers() {
    let lab = Reachable::usual();
    lab.providers.fail(Provider::PyPiStats, 0, 1, ProviderFault::Status500);
    lab.scratch.ok("plan run --signal all");
    let asked = lab.requests();
    let planned = lab.scratch.files("run");
    lab.scratch.ok("plan run --signal all");
    assert!(lab.scratch.files("run") == planned, "the same plan, though the cache has no failed try");
    lab.scratch.ok("frame other --from dump.json");
    lab.scratch.run("plan other --signal all").exits(0).stderr_has("5 subjects, 5 cached; 0 requests");
    assert_eq!(lab.requests(), asked);

    let estimate = |more: &str| lab.scratch.run(&format!("plan run --signal pypi --estimate {more}"));
    estimate(&format!("--service pypistats={}/mirror", lab.providers.url(Provider::PyPiStats)))
        .exits(0)
        .stdout_has(" 0 cached");
    let journal = format!("cache/{}", lab.scratch.files("cache").into_keys().next().unwrap());
    let answers = lab.scratch.rows(&journal);
    for (days, cached) in [(6, " 2 cached"), (8, " 0 cached"), (-1, " 0 cached")] {
        let asked_at =
            census_model::Timestamp::from_millis(census_model::Timestamp::now().millis() - days * 86_400_000);
        let members = answers.iter().cloned().flat_map(|mut answer| {
            answer["page"]["exchange"]["received"]["started"] = json!(asked_at);
            crate::forgery::pack(format!("{answer}\n").as_bytes())
        });
        lab.scratch.write(&journal, members.chain(*b"\x1f\x8b torn").collect::<Vec<_>>());
        estimate("").exits(0).stdout_has(cached);
    }
}

#[test]
fn a_cached_batch_does_not_bring_the_names_of_another_census() {
    let lab = Reachable::usual();
    lab.scratch.ok("plan run --signal npm");
    lab.scratch.write("one.json", json!([lab.scratch.json("dump.json")[0]]).to_string());
    lab.scratch.ok("frame one --from one.json");
    lab.scratch.ok("plan one --signal npm");
    assert_eq!(lab.scratch.rows(&format!("one/{SIGNALS}"))[0]["value"], 10);
    assert!(lab.scratch.holding("one", "withdrawn").is_empty());
}

#[test]
fn after_a_kill_only_what_was_in_flight_is_asked_again() {
    let lab = Reachable::with_python_packages(30);
    let mut killed = lab.scratch.command("plan run --signal pypi --lookup-interval 200ms").spawn().unwrap();
    wait_until(|| lab.requests()[1] >= 5);
    killed.kill().and_then(|()| killed.wait()).unwrap();
    assert!(!lab.scratch.path("run/plan").exists());
    assert_eq!(lab.lookups("--signal pypi"), json!({"pypi": {"found": 30}}));
    assert!((30..=31).contains(&lab.requests()[1]));
}

#[test]
fn two_runs_can_share_a_cache() {
    let lab = Reachable::with_python_packages(20);
    lab.scratch.ok("frame other --from dump.json");
    let start = |run| lab.scratch.command(&format!("plan {run} --signal pypi --lookup-interval 50ms")).spawn().unwrap();
    let first = start("run");
    wait_until(|| lab.requests()[1] >= 2);
    for running in [start("other"), first] {
        Ran::from(running.wait_with_output().unwrap()).exits(0).stdout_has("20 found");
    }
    let kept = lab.scratch.files("cache").into_keys().map(|name| lab.scratch.rows(&format!("cache/{name}")).len());
    assert_eq!(kept.sum::<usize>(), lab.requests()[1]);
}

#[test]
fn a_failed_look_up_is_unknown_and_is_asked_again_next_time() {
    use ProviderFault::*;
    for fault in [Status500, HtmlWith200, CutBody, UnknownShape] {
        let lab = Reachable::usual();
        for counter in COUNTERS {
            lab.providers.fail(counter, 0, usize::MAX, fault);
        }
        lab.scratch.run("plan run --signal all").exits(0).stderr_has("npm: 5 subjects left unknown");
        for row in lab.scratch.rows(&format!("run/{SIGNALS}")) {
            // This fault leaves a provider's own 404 as it is.
            let is_absent = fault == UnknownShape && row["signal"] == "package-exists" && row["finding"] == "absent";
            assert!(row["value"].is_null() && (is_absent || row["finding"] == "unknown"), "{fault:?}: {row}");
        }
        assert_eq!(lab.scratch.json("run/plan/summary.json")["plan"]["tiers"], json!({"seeded_hash": 10}));
        for counter in COUNTERS {
            lab.providers.fail(counter, 0, 0, fault);
        }
        assert!(!lab.lookups("--signal all").to_string().contains("unknown"), "{fault:?}");
    }
}

#[test]
fn a_rate_limit_is_waited_out() {
    let lab = Reachable::usual();
    for counter in COUNTERS {
        lab.providers.fail(counter, 0, 1, ProviderFault::RateLimited);
    }
    assert!(!lab.lookups("--signal all").to_string().contains("unknown"));
    assert_eq!(lab.requests(), [3, 3, 2, 3, 8]);
    for counter in [Provider::DockerHub, Provider::GitHub] {
        let asked = lab.providers.requests(counter);
        assert!((asked[1].at - asked[0].at).as_millis() >= 1000, "{counter:?} stated its reset");
    }
}

#[test]
fn a_provider_that_keeps_refusing_is_left_alone() {
    let lab = Reachable::with_python_packages(30);
    lab.providers.fail(Provider::PyPiStats, 3, usize::MAX, ProviderFault::RateLimited);
    lab.scratch
        .run("plan run --signal pypi")
        .exits(0)
        .stderr_has("after 10 look-ups failed in a row")
        .stdout_has("3 found, 27 unknown");
    assert!(lab.providers.requests(Provider::PyPiStats).last().unwrap().target.contains("/p12/"));
}

#[test]
fn a_token_goes_only_to_its_own_api() {
    const TOKEN: &str = "made-up-token-of-the-lab";
    let lab = Reachable::usual();
    Ran::from(lab.scratch.command("plan run --signal all").env("GITHUB_TOKEN", TOKEN).output().unwrap()).exits(0);
    for counter in COUNTERS {
        for seen in lab.providers.requests(counter) {
            assert_eq!(seen.headers.iter().any(|(_, value)| value.contains(TOKEN)), counter == Provider::GitHub);
        }
    }
    assert!(lab.scratch.holding("", TOKEN).is_empty());
}

#[test]
fn run_keeps_its_plan_and_verify_derives_the_signals_again() {
    let lab = Reachable::usual();
    let scratch = &lab.scratch;
    scratch.ok("keygen keys");
    scratch.ok("plan run --signal all --top 6");
    let asked = lab.requests();
    scratch.ok(&format!("run run --signal all --top 6 --cache empty --out release --with-evidence {KEY}"));
    assert_eq!(lab.requests(), asked);
    assert_eq!(steps(&scratch.verify("release")), "ppppppp-");
    assert_fits_the_schemas(scratch, "release");
    let card = String::from_utf8(scratch.read("release/README.md")).unwrap();
    assert!(card.contains("| `docker_hub_pulls` | 1 |") && card.contains("| test.lab0 | 3 (50.0%) | 5 (50.0%) |"));
    assert!(!card.contains("no account of popularity"));

    scratch.ok(&format!("publish run --out withheld {KEY}"));
    assert_eq!(steps(&scratch.verify("withheld")), "ppppp-p-");
    assert_eq!(steps(&scratch.verify("withheld --evidence run")), "ppppppp-");

    let forged = |edit: &dyn Fn(&mut Vec<Value>)| {
        scratch.copy("release", "forged");
        scratch.edit_rows(&format!("forged/{SIGNALS}"), edit);
        scratch.forge("forged", |_| {});
        scratch.verify("forged")
    };
    let set = |subject: &'static str, value: Value| {
        move |rows: &mut Vec<Value>| {
            rows.iter_mut().find(|row| row["subject"] == subject).unwrap()["value"] = value.clone()
        }
    };
    forged(&set("small", json!(1000))).exits(1).stdout_has("but the rule gives");
    forged(&set("unused", json!(1))).exits(1).stdout_has("value is 1, but the evidence gives 0");
    forged(&set("withdrawn", json!(0))).exits(1).stdout_has("does not fit its finding");
    assert_eq!(&steps(&forged(&|rows| drop(rows.pop())))[3..5], "FF");

    for figure in ["/plan/mix/operators/0/planned", "/plan/lookups/npm/found", "/plan/tiers/github_stars"] {
        scratch.copy("release", "forged");
        scratch.forge("forged", |record| *record.pointer_mut(figure).unwrap() = json!(9));
        scratch.verify("forged").exits(1).stdout_has(&format!("{figure} is 9, but the rows give"));
    }
    scratch.copy("release", "forged");
    scratch.forge("forged", |record| {
        record["published_files"].as_object_mut().unwrap().remove("evidence/plan/signals.jsonl.gz");
    });
    scratch.verify("forged").exits(1).stdout_has("its rule names signals");
}
