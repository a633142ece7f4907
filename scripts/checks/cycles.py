"""Runs the steps of monthly-census.yml against the lab for three cycles, and those of the systemd unit for a fourth.

A shard is killed, an upload stops halfway and a run is repeated. The dataset is private.
"""

import argparse
import json
import shutil
import tarfile
import urllib.request
from dataclasses import dataclass
from pathlib import Path

from scripts.lib import packages
from scripts.lib.actions import WorkflowRun
from scripts.lib.census import Row, read_rows
from scripts.lib.fleet import Fleet, serving_fleet
from scripts.lib.lab import Services, serving_services, tell_lab
from scripts.lib.loopback import enter_loopback_namespace
from scripts.lib.process import Argument, run
from scripts.lib.report import report_check, report_exit, report_tally
from scripts.lib.script import SCRIPTS, add_common_arguments, run_script, work_folder

DATASET = "lab/census"
ENDPOINTS = 60
SHARDS = 4
# In the order of their names, the newest is never the last.
IDS = ["night-c", "night-b", "night-a"]
YAML_TO_JSON = "import json, sys, yaml; print(json.dumps(yaml.safe_load(open(sys.argv[1]))))"


@dataclass
class Publisher:
    """A repository with the workflow, and the lab that it is set up for."""

    binary: Path
    folder: Path
    workflow: Row
    services: Services
    fleet: Fleet
    runs: int = 0

    def set_up(self) -> None:
        repository = self.folder / "repository"
        repository.mkdir()
        run([self.binary, "keygen", self.folder / "keys"])
        shutil.copy(self.folder / "keys/did.json", repository)
        shutil.copy(self.fleet.url_list, repository)
        shutil.copy(self.fleet.ca_certificate, repository)
        settings = [
            f"network = {{allow_net = ['127.0.0.0/8'], dns_server = '{self.fleet.dns_server}', ca_cert = ['ca.pem']}}",
            "frame = {from = ['urls.txt']}",
            "probe = {host_interval = '30ms', concurrency = 1}",
            "publish = {with_evidence = true, key = 'signing-key.pem'}",
            f"timestamps = {{calendar = {self.services.calendars}}}",
            f"hub = {{repo = '{DATASET}', hub_url = '{self.services.hub}'}}",
        ]
        (repository / "census.toml").write_text("\n".join(settings))
        self.ask_hub("api/repos/create", {"type": "dataset", "organization": "lab", "name": "census"})
        tell_lab(self.services.process, "private")

    def ask_hub(self, path: str, body: Row | None = None) -> Row:
        headers = {"Authorization": f"Bearer {self.services.hub_token}", "Content-Type": "application/json"}
        data = json.dumps(body).encode() if body else None
        with urllib.request.urlopen(urllib.request.Request(f"{self.services.hub}/{path}", data, headers)) as answer:
            return dict(json.load(answer))

    def published(self, path: str) -> Row:
        return self.ask_hub(f"datasets/{DATASET}/resolve/main/{path}")

    def start(self, release_id: str = "", schedule: str = "") -> WorkflowRun:
        self.runs += 1
        context = {
            "github.event.schedule": schedule,
            "inputs.id": release_id,
            "secrets.HF_READ_TOKEN": self.services.hub_token,
            "secrets.HF_TOKEN": self.services.hub_token,
            "secrets.MCP_CENSUS_SIGNING_KEY": (self.folder / "keys/signing-key.pem").read_text(),
            "strategy.job-total": str(SHARDS),
            "vars.CENSUS_DATASET": DATASET,
        }
        artifacts = self.folder / f"artifacts-{self.runs}"
        return WorkflowRun(self.workflow, self.folder / "repository", self.binary, artifacts, context)


def probe_all(workflow: WorkflowRun) -> set[str]:
    return {workflow.job("probe", {"matrix.shard": str(shard)}) for shard in range(1, SHARDS + 1)}


def has_begun(runner: Path) -> bool:
    return any(journal.stat().st_size > 2000 for journal in runner.glob("work/shards/*/*/journal/*.gz"))


def site_of(workflow: WorkflowRun) -> Path:
    site = workflow.folder / "unpacked"
    shutil.rmtree(site, ignore_errors=True)
    if workflow.job("site") == "success":
        with tarfile.open(workflow.artifact("github-pages") / "artifact.tar") as archive:
            archive.extractall(site, filter="data")
    return site


def ids_on(site: Path) -> list[str]:
    return sorted(record.parent.name for record in site.glob("releases/*/record.json"))


def with_a_failed_shard(publisher: Publisher) -> bool:
    workflow = publisher.start(IDS[0])
    results = [workflow.job("plan"), workflow.job("probe", {"matrix.shard": "2"}, kill_when=has_begun)]
    results += [*probe_all(workflow), workflow.job("sign")]
    evidence = site_of(workflow) / "releases" / IDS[0] / "evidence/probe/sittings.jsonl.gz"
    sittings = [row for row in read_rows(evidence) if row.get("shard")] if evidence.exists() else []
    has_gone_on = results == ["success", "failure", "success", "success"] and len(sittings) == SHARDS + 1
    return report_check("a failed shard goes on from its journal", has_gone_on, (results, workflow.log))


def with_half_an_upload(publisher: Publisher) -> bool:
    workflow = publisher.start(IDS[1])
    tell_lab(publisher.services.process, "refuse-record")
    results = [workflow.job("plan"), *probe_all(workflow), workflow.job("sign")]
    meanwhile = ids_on(site_of(workflow))
    results.append(workflow.job("sign"))
    is_mended = results == ["success", "success", "failure", "success"] and meanwhile == IDS[:1]
    return report_check("half an upload breaks no site, and is made again", is_mended, (results, workflow.log))


def with_a_repeated_run(publisher: Publisher) -> bool:
    first = publisher.start(IDS[2])
    results = [first.job("plan"), *probe_all(first), first.job("sign"), first.job("sign")]
    requests = publisher.fleet.busiest_host_requests()
    second = publisher.start(IDS[2])
    results += [second.job("plan"), *probe_all(second)]
    is_spared = results == ["success"] * 5 + ["skipped"] and publisher.fleet.busiest_host_requests() == requests
    return report_check("a repeated run probes nobody", is_spared, (results, first.log, second.log))


def at_the_end(publisher: Publisher) -> list[bool]:
    publisher.services.reach_block(1)
    daily = publisher.start(schedule="43 15 * * *")
    results = [daily.job("plan"), daily.job("proofs")]
    by_hand = publisher.start(IDS[2])
    by_hand.job("plan")
    site = site_of(by_hand)
    listed = publisher.published("index.json")["releases"]
    hashes = [release["records"][0]["sha256"] for release in listed]
    previous = [publisher.published(f"releases/{name}/record.json")["previous"] for name in IDS]
    attempted = [(release["id"], release["attempted"]) for release in listed]
    verify: list[Argument] = [publisher.binary, "verify", "--did", publisher.folder / "keys/did.json"]
    newest = run([*verify, "--require", "identity,replay", site / "releases" / IDS[-1]], check=False)
    proofs = list(site.glob("releases/*/record.json.bitcoin.ots"))
    violations = publisher.services.reach_block(2)["hub_violations"]
    return [
        report_check("the index has each census whole", attempted == [(name, ENDPOINTS) for name in IDS], listed),
        report_check("each pins the one before it", previous == [None, *hashes[:-1]], previous),
        report_check("the site has them all", ids_on(site) == sorted(IDS), by_hand.log),
        report_exit("its newest release verifies", newest),
        report_check("the daily run adds proofs", results == ["skipped", "success"] and len(proofs) == 3, daily.log),
        report_check("no rule of the hub was broken", not violations, violations),
    ]


def under_systemd(publisher: Publisher) -> bool:
    home = shutil.copytree(publisher.folder / "repository", publisher.folder / "home")
    shutil.copy(publisher.folder / "keys/signing-key.pem", home)
    lines = (SCRIPTS / "systemd/mcp-census.service").read_text().splitlines()
    steps = [line.split()[1:] for line in lines if line.startswith("ExecStart=")]
    for step in steps * 2:
        run([publisher.binary, *step], env={"HF_TOKEN": publisher.services.hub_token}, cwd=home)
    return report_check("two days of the systemd unit add one release", len(ids_on(home / "site")) == len(IDS) + 1)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_arguments(parser, "debug")
    options = parser.parse_args()
    python = packages.PYYAML.install(options.tools) / "bin/python"
    workflow = json.loads(run([python, "-c", YAML_TO_JSON, SCRIPTS / "monthly-census.yml"]).stdout)
    enter_loopback_namespace()
    with (
        work_folder(None) as folder,
        serving_services(options.binary) as services,
        serving_fleet(options.binary, folder / "fleet", ["--endpoints", ENDPOINTS]) as fleet,
    ):
        publisher = Publisher(options.binary, folder, workflow, services, fleet)
        publisher.set_up()
        outcomes = [with_a_failed_shard(publisher), with_half_an_upload(publisher), with_a_repeated_run(publisher)]
        outcomes += at_the_end(publisher)
        outcomes.append(under_systemd(publisher))
    return report_tally(outcomes)


if __name__ == "__main__":
    run_script(main)
