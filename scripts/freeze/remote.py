"""The recipes for the kind `remote`."""

from collections.abc import Mapping
from urllib.parse import urlsplit

from scripts.freeze.census import KEY, Census
from scripts.freeze.inputs import listing, remotes, write_second_read, write_user_files
from scripts.lib.census import Row
from scripts.lib.lab import serving_corpus, serving_lab, serving_services
from scripts.lib.script import ScriptError

# These answer with megabytes, which the evidence would keep.
HUGE_SPECIMENS = ("huge-list", "gzip-bomb", "endless-event", "endless-handshake")
HUGE_FLAWED_SERVER = "odd-huge-metadata"


def corpus(census: Census) -> None:
    """Every specimen, all catalogues, every signal, opt-outs (the specimens that send megabytes), a redo, own entries,
    and upgraded timestamps."""
    binary = census.programs.binary
    with serving_corpus(binary) as lab, serving_services(binary) as services:
        network = census.network_flags(lab)
        calendars = " ".join(f"--calendar {url}" for url in services.calendars)
        _write_opt_outs(census, _urls_by_name(lab))
        census.configure(
            {
                "publisher": {
                    "contact": "https://census.example/contact",
                    "own_domains": ["https.test"],
                    "own_namespaces": ["test.modern"],
                },
                "services": lab["services"],
                "frame": {"source": ["all"]},
                "probe": {"exclusions": "exclusions.txt", "connect_timeout": "4s", "read_timeout": "4s"},
            }
        )
        census.run(f"frame run {network}")
        census.run(f"plan run --signal all --lookup-interval 1ms {network}")
        census.run(f"stamp run {calendars}")
        census.run(f"probe run {network}")
        census.run(f"probe run --redo unauthorized {network}")
        _refuse_wrong_rows(census, lab["specimens"])
        census.publish()
        census.run(f"stamp release {calendars}")
        services.reach_block(900_000)
        census.run(f"upgrade release {calendars}")
    census.keep("census.toml", "exclusions.txt", "release")


def _urls_by_name(lab: Row) -> dict[str, str]:
    return {specimen["name"]: specimen["url"] for specimen in lab["specimens"]}


def _write_opt_outs(census: Census, urls: Mapping[str, str]) -> None:
    """One opts out by its URL, and the others by their domain."""
    by_url, *by_domain = HUGE_SPECIMENS
    census.write("exclusions.txt", "\n".join([urls[by_url], *(f"{name}.test" for name in by_domain), ""]))


def _refuse_wrong_rows(census: Census, specimens: list[Row]) -> None:
    """A busy machine can time out on a sound specimen, and then the frozen evidence would lack its behaviour."""
    rows = {row["host"]: row for row in census.rows()}
    faults = []
    for specimen in specimens:
        row = rows[urlsplit(specimen["url"]).hostname]
        expected = {"reason": "opted_out"} if specimen["name"] in HUGE_SPECIMENS else specimen["expected"]
        for field, value in expected.items():
            if row.get(field) != value:
                faults.append(f"{specimen['name']}: {field} is {row.get(field)}, not {value}")
    if faults:
        raise ScriptError("\n".join(["some specimens did not get their rows", *faults]))


def files(census: Census) -> None:
    """URL lists, tables, a client's config, dumps, a Docker archive, a table of repositories, a second read,
    `top = "75%"`, two shards, a did:web, and a correction of wording with a source."""
    with serving_corpus(census.programs.binary) as lab:
        network = census.network_flags(lab)
        urls = _urls_by_name(lab)
        frame = {"from": write_user_files(census, urls), "second_read": [write_second_read(census, urls)]}
        # Each frozen set has a key of its own, and one name must not stand for two keys.
        census.configure({"frame": frame, "plan": {"top": "75%"}}, did_web="second.census.example")
        census.run("frame planned")
        census.run("plan planned")
        for shard in (1, 2):
            census.run(f"probe shard-{shard} --plan-from planned --shard {shard}/2 {network}")
        census.run("merge run shard-1 shard-2")
        census.publish("--publish-private")
        census.run(
            "correct release --scope wording --wrong 'It named no machine.' --right 'It ran on one.' --quote loopback "
            f"--replace loopback 'one machine' --cite {urls['home-page']} 'API key' {KEY} {network}"
        )
    census.keep("census.toml", "inputs", "run", "release")


def cohorts(census: Census) -> None:
    """A seeded sample, with a control, a former cohort and a previous record from releases that were not kept. The
    evidence is only in `run/`."""
    with serving_corpus(census.programs.binary) as lab:
        network = census.network_flags(lab)
        urls = _urls_by_name(lab)
        census.configure({})
        _write_dump(census, "control.json", urls, ["modern", "legacy", "unauthorized", "gone", "robots-forbids-all"])
        census.write_json("former.json", [listing("test.echo/mcp", remotes=remotes(urls["not-found"]))])
        _write_dump(census, "dump.json", urls, ["modern", "legacy", "unauthorized", "no-tools", "echo", "list-401"])
        for earlier in ("control", "former"):
            census.run(f"run {earlier}-run --from {earlier}.json --out {earlier} {KEY} {network}")
        census.run(
            "run run --from dump.json --sample 5 --seed frozen --control control --former former --previous control "
            f"--out release --without-evidence {KEY} {network}"
        )
    census.keep("census.toml", "run", "release")


def _write_dump(census: Census, file: str, urls: Mapping[str, str], names: list[str]) -> None:
    census.write_json(file, [listing(f"test.{name}/mcp", remotes=remotes(urls[name])) for name in names])


def conformance(census: Census) -> None:
    """`conformance = true`, on each server of `lab flawed` but the one with huge metadata."""
    with serving_lab(census.programs.binary, "flawed") as (_, urls):
        census.write("urls.txt", "\n".join(url for name, url in urls.items() if name != HUGE_FLAWED_SERVER))
        census.configure({"probe": {"host_interval": "1ms", "conformance": True}})
        census.run(f"run run --from urls.txt --out release --with-evidence {KEY}")
    census.keep("census.toml", "release")


def partial(census: Census) -> None:
    """A second registry, a source that the address guard refused, a killed probe, and `budget_spent` rows."""
    with serving_lab(census.programs.binary, "siblings") as (_, lab):
        network = census.network_flags(lab)
        census.configure({"services": lab["services"]})
        sources = f"--source {lab['services']['mcp-registry']} --source mcp-registry"
        census.run(f"frame run {sources} --service mcp-registry=http://127.0.0.2:9 {network}")
        census.run(f"plan run {network}")
        # A budget alone would give no row on a slow machine, and every row on a fast one.
        census.kill_probe(f"--host-interval 100ms {network}", after_attempts=3)
        census.run(f"probe run --budget 1ms {network}")
    if not any(row["reason"] == "budget_spent" for row in census.rows()):
        raise ScriptError("the budget left no endpoint out")
    census.publish("--allow-partial")
    census.keep("census.toml", "release")
