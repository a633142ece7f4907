"""Reads releases with the tools that their users have, on loopback only.

parts:
  formats  a demo release, with datasets, mlcroissant, cffconvert and the OpenTimestamps client
  hub      two months on the lab's hub, upgraded and corrected, downloaded with huggingface_hub
"""

import argparse
import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from scripts.lib import packages
from scripts.lib.census import read_rows, replay_step
from scripts.lib.fleet import serving_fleet
from scripts.lib.lab import Services, serving_services
from scripts.lib.loopback import enter_loopback_namespace
from scripts.lib.process import Argument, Finished, run
from scripts.lib.report import report_check, report_exit, report_tally
from scripts.lib.script import PROGRAMS, ROOT, absolute_path, add_common_arguments, run_script, work_folder

READERS = PROGRAMS / "readers"
TABLES = {"results": "probe/results.public.jsonl.gz", "not_attempted": "probe/not_attempted.jsonl.gz"}
# Unlike the demo, it has rows in both tables.
FROZEN_RELEASE = ROOT / "pipeline/cli/tests/stored/method-2/remote-corpus/release"
OFFLINE = {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1"}
REPO = "lab/census"
MONTHS = ("2026-01", "2026-02")
BLOCK = 900_000


def check_rows(name: str, tools: Path, program: str, arguments: Sequence[Argument], jsonl: Path) -> bool:
    """Check that a program in readers/ loads the same rows, in the same order, as `jsonl` has."""
    python = packages.READERS.install(tools) / "bin/python"
    finished = run([python, READERS / program, *arguments], env=OFFLINE, check=False)
    if finished.exit_code != 0:
        return report_exit(name, finished)
    loaded = json.loads(finished.stdout)
    rows = [[row.get(key) for key in ("rank", "endpoint", "state", "reason")] for row in read_rows(jsonl)]
    return report_check(name, loaded == rows, f"its {len(loaded)} rows are not the {len(rows)} of {jsonl.name}")


def check_proofs(tools: Path, release: Path, suffix: str, attestation: str) -> Iterator[bool]:
    ots = packages.READERS.install(tools) / "bin/ots"
    for name in ("record.json", "record.signed.json"):
        info = run([ots, "--no-cache", "info", release / (name + suffix)], check=False)
        digest = hashlib.sha256((release / name).read_bytes()).hexdigest()
        read = info.exit_code == 0 and f"File sha256 hash: {digest}" in info.stdout and attestation in info.stdout
        yield report_check(f"ots reads {name}{suffix}", read, info.stdout + info.stderr)


def check_tables(tools: Path, release: Path) -> Iterator[bool]:
    croissant = release / "croissant.json"
    for table, path in TABLES.items():
        yield check_rows(f"datasets loads {table}", tools, "load_datasets.py", [release, table], release / path)
        yield check_rows(f"mlcroissant loads {table}", tools, "load_croissant.py", [croissant, table], release / path)


def check_formats(binary: Path, tools: Path, folder: Path) -> Iterator[bool]:
    run([binary, "demo", folder / "demo"], cwd=folder)
    release = folder / "demo/release"
    croissant = release / "croissant.json"
    validate: list[Argument] = [packages.READERS.install(tools) / "bin/mlcroissant", "validate", "--jsonld", croissant]
    yield report_exit("mlcroissant validates croissant.json", run(validate, check=False))
    yield from check_tables(tools, FROZEN_RELEASE)
    cffconvert = packages.CFFCONVERT.install(tools) / "bin/cffconvert"
    yield report_exit("cffconvert validates the citation", run([cffconvert, "--validate"], cwd=release, check=False))
    yield from check_proofs(tools, release, ".ots", "PendingAttestation")


def write_settings(folder: Path, services: Services, dns_server: str) -> None:
    """Name only the lab's services, since the defaults are real ones. The key is left out, to be given by flag."""
    (folder / "census.toml").write_text(f"""version = 1
[publisher]
name = "The mcp-census lab"
vantage_point = "loopback"
home = "{services.hub}/datasets/{REPO}/resolve/main/"
lab_data = true
[network]
allow_net = ["127.0.0.0/8"]
dns_server = "{dns_server}"
[probe]
host_interval = "10ms"
[publish]
with_evidence = true
[timestamps]
calendar = {json.dumps(services.calendars)}
# The lab's calendars serve no headers, so that proofs stay claimed and no real explorer is asked.
explorer = {json.dumps(services.calendars)}
""")


def check_hub(binary: Path, tools: Path, folder: Path) -> Iterator[bool]:
    with (
        serving_services(binary) as services,
        serving_fleet(binary, folder / "fleet", ["--endpoints", 40, "--plain"]) as fleet,
    ):

        def census(*arguments: Argument, check: bool = True) -> Finished:
            return run([binary, *arguments], cwd=folder, env={"HF_TOKEN": services.hub_token}, check=check)

        def download() -> Path:
            python = packages.READERS.install(tools) / "bin/python"
            finished = run([python, READERS / "download.py", REPO], env={"HF_ENDPOINT": services.hub})
            return Path(finished.stdout.strip())

        def check_verified(name: str, release: Argument, version: str) -> bool:
            finished = census("verify", release, "--did", "did.json", "--json", check=False)
            if finished.exit_code != 0:
                return report_exit(name, finished)
            report = json.loads(finished.stdout)
            found = (report["record"]["record_version"], replay_step(report)["status"])
            return report_check(name, found == (version, "passed"), report)

        first, second = MONTHS
        key = ["--key", "signing-key.pem"]
        hub = ["--hub-url", services.hub, "--repo", REPO]
        census("init")
        write_settings(folder, services, fleet.dns_server)
        for month, previous in ((first, []), (second, ["--previous", first])):
            census("run", f"run-{month}", "--from", fleet.url_list, "--out", month, "--id", month, *previous, *key)
            census("stamp", month)
            census("upload", month, *hub, *key)
        early = download() / "releases" / first
        yield report_check("the cache holds links", (early / "record.json").is_symlink(), f"see {early.parent}")

        services.reach_block(BLOCK)
        census("upgrade", first)
        yield report_exit("proofs are uploaded without a key", census("upload", first, *hub, check=False))
        wording = ["--wrong", "The place was vague.", "--right", "It is one machine."]
        census("correct", first, "--scope", "wording", *wording, "--replace", "loopback", "localhost", *key)
        census("upload", first, *hub, *key)

        series = download()
        yield from check_proofs(
            tools, series / "releases" / first, ".bitcoin.ots", f"BitcoinBlockHeaderAttestation({BLOCK})"
        )
        for month, version in ((first, "1.0.1"), (second, "1.0.0")):
            yield check_verified(f"{month} verifies, with replay", series / "releases" / month, version)
            rows = series / "releases" / month / TABLES["results"]
            yield check_rows(f"datasets loads {month}", tools, "load_datasets.py", [series, month], rows)
        yield check_rows("the default config is the latest month", tools, "load_datasets.py", [series], rows)
        # The months have the same endpoints and states, so the rows alone cannot tell them apart.
        card = (series / "README.md").read_text()
        default = [config for config in card.split("- config_name:") if "default: true" in config]
        yield report_check("the card names it", len(default) == 1 and f"{second}/data/" in default[0], card)

        yield check_verified("the copy from before the correction passes offline", early, "1.0.0")
        online = census("verify", early, "--did", "did.json", "--online", check=False)
        superseded = online.exit_code == 1 and "superseded" in online.stdout.lower()
        yield report_check("online, that copy is superseded", superseded, online.stdout + online.stderr)
        url = f"{services.hub}/datasets/{REPO}/resolve/main/releases/{first}/"
        yield check_verified("the release verifies from its URL", url, "1.0.1")
        violations = services.reach_block(BLOCK + 1)["hub_violations"]
        yield report_check("the hub saw no violation", not violations, violations)


PARTS = {"formats": check_formats, "hub": check_hub}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_common_arguments(parser, "debug")
    parser.add_argument("part", nargs="?", choices=PARTS, help="which part to run (default: both)")
    parser.add_argument("--keep", type=absolute_path, metavar="DIR", help="leave the releases here")
    options = parser.parse_args()
    for package in (packages.READERS, packages.CFFCONVERT):
        package.install(options.tools)
    enter_loopback_namespace()

    outcomes: list[bool] = []
    with work_folder(options.keep) as folder:
        # The user's own key, token, hub and caches must play no part.
        for name in [name for name in os.environ if name.startswith(("HF_", "MCP_CENSUS_SIGNING_KEY"))]:
            del os.environ[name]
        os.environ.update(HF_HOME=str(folder / "cache"), CROISSANT_CACHE=str(folder / "cache/croissant"))
        os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_PROGRESS_BARS="1")
        for part in [options.part] if options.part else PARTS:
            (folder / part).mkdir()
            outcomes += PARTS[part](options.binary, options.tools, folder / part)
    return report_tally(outcomes)


if __name__ == "__main__":
    run_script(main)
