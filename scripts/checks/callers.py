"""Checks the report of `callers` against what the callers themselves say that they sent.

The probe and the official SDK clients visit a lab server that writes an access log. What the probe sent is read
from its evidence, and each SDK client prints its own requests.
"""

import argparse
import itertools
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import urlsplit

from scripts.lib import packages
from scripts.lib.census import Row, frame_and_plan, read_rows
from scripts.lib.install import beside_node_modules
from scripts.lib.lab import serving_lab
from scripts.lib.loopback import enter_loopback_namespace
from scripts.lib.process import Argument, run
from scripts.lib.report import report_check, report_tally
from scripts.lib.script import PROGRAMS, absolute_path, add_common_arguments, run_script, work_folder

CLIENTS = PROGRAMS / "sdk_clients"
PROBE = "mcp-census"
STAGES = {"tools/call": "called", "tools/list": "listed", "notifications/initialized": "initialized"}


def sdk_clients(tools: Path) -> dict[str, list[Argument]]:
    """Install the SDKs; return each one's command, by the product in its user agent."""
    typescript = beside_node_modules(CLIENTS / "witness.mjs", packages.TYPESCRIPT_V2.install(tools))
    python = packages.PYTHON_V2.install(tools) / "bin/python"
    return {"node": ["node", typescript], "python-httpx2": [python, CLIENTS / "witness.py"]}


def exchanges_in(value: object) -> Iterator[Row]:
    if isinstance(value, dict) and "request" in value:
        yield value
    elif isinstance(value, dict):
        yield from exchanges_in(list(value.values()))
    elif isinstance(value, list):
        for inner in value:
            yield from exchanges_in(inner)


def sent_by_probe(binary: Path, urls: Sequence[str], folder: Path) -> Iterator[Row]:
    url_list = folder / "urls.txt"
    run_folder = folder / "run"
    url_list.write_text("".join(f"{url}\n" for url in urls))
    frame_and_plan(binary, run_folder, url_list)
    run([binary, "probe", run_folder, "--allow-net", "127.0.0.1", "--host-interval", "10ms"])
    for path in sorted(run_folder.glob("evidence/probe/**/*.jsonl.gz")):
        for exchange in exchanges_in(list(read_rows(path))):
            request = exchange["request"]
            yield {
                "endpoint": request["url"],
                "method": request["method"],
                "path": urlsplit(request["url"]).path,
                "accept": request.get("headers", {}).get("accept"),
                "rpc_method": json.loads(request.get("body", "{}")).get("method"),
                "status": exchange["status"],
            }


def handshakes_of(sent: Sequence[Row]) -> dict[str, Counter[str]]:
    """Each endpoint had one visit, so no requests need joining here."""
    eras: dict[str, Counter[str]] = {"modern": Counter(), "legacy": Counter()}
    for endpoint in {request["endpoint"] for request in sent}:
        requests = [request for request in sent if request["endpoint"] == endpoint]
        accepted = {request["rpc_method"]: request["status"] < 400 for request in requests}
        reached = next((stage for method, stage in STAGES.items() if accepted.get(method)), "opened")
        if "initialize" in accepted:
            eras["legacy"][reached if accepted["initialize"] else "refused"] += 1
            if "server/discover" in accepted:
                eras["modern"]["fell_back"] += 1
        elif "server/discover" in accepted:
            eras["modern"][reached if accepted["server/discover"] else "refused"] += 1
    return eras


def product(user_agent: str) -> str:
    return user_agent.split("/")[0]


def check_equal(name: str, reported: object, wanted: object) -> bool:
    return report_check(name, reported == wanted, f"got {reported}, wanted {wanted}")


def check_clients(report: Row, sent: dict[str, list[Row]]) -> Iterator[bool]:
    clients = {product(client["user_agent"]): client for client in report["clients"]}
    yield check_equal("the clients", sorted(clients), sorted(sent))
    yield check_equal("the requests", report["requests"], sum(map(len, sent.values())))
    yield check_equal("no unreadable line", report["logs"][0]["unreadable"], [])
    for name, requests in sent.items():
        client = clients.get(name, {})
        methods = Counter(request["rpc_method"] or request["method"] for request in requests)
        yield check_equal(f"{name}: methods", client.get("methods"), methods)
        yield check_equal(f"{name}: handshakes", client.get("handshakes"), handshakes_of(requests))
        yield check_equal(f"{name}: lists in both eras", methods["tools/list"], 2)
    probes = {"clients": 1, "requests": len(sent[PROBE]), "handshakes": 3}
    yield check_equal("the share of probes", report["probes"], probes)


def check_streams(report: Row, sent: dict[str, list[Row]]) -> bool:
    refused: Counter[tuple[str, str, int]] = Counter()
    for name, requests in sent.items():
        for request in requests:
            if request["method"] == "GET" and "event-stream" in (request["accept"] or ""):
                refused[name, request["path"], request["status"]] += 1
    reported = {}
    for stream in report["refused_streams"]:
        reported[product(stream["user_agent"]), stream["path"], stream["status"]] = stream["requests"]
    return check_equal("refused stream opens", reported, refused or "at least one")


def check_documents(report: Row, sent: dict[str, list[Row]]) -> Iterator[bool]:
    wanted: dict[str, Counter[str]] = {"requests": Counter(), "missing": Counter()}
    for request in itertools.chain.from_iterable(sent.values()):
        path = request["path"]
        if request["method"] == "GET" and ("/.well-known/" in path or path == "/robots.txt"):
            wanted["requests"][path] += 1
            if request["status"] == 404:
                wanted["missing"][path] += 1
    for figure, counts in wanted.items():
        reported = {document["path"]: document[figure] for document in report["documents"] if document[figure]}
        yield check_equal(f"documents: {figure}", reported, counts)
    oauth = [document for document in report["documents"] if document["document"].startswith("oauth")]
    spellings = {document["spelling"]: document["missing"] for document in oauth}
    yield check_equal("the SDK tries the inserted path, and then the root", spellings, {"inserted": 1, "root": 0})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_arguments(parser, "debug")
    parser.add_argument("--keep", type=absolute_path, help="keep the log and the run in this folder")
    options = parser.parse_args()
    commands = sdk_clients(options.tools)
    enter_loopback_namespace()

    with work_folder(options.keep) as folder:
        log = folder / "access.jsonl"
        with serving_lab(options.binary, "logged", log) as (_, served):
            urls = served["urls"]
            sent = {PROBE: list(sent_by_probe(options.binary, urls, folder))}
            for name, command in commands.items():
                sent[name] = list(map(json.loads, run([*command, *urls]).stdout.splitlines()))
        report = json.loads(run([options.binary, "callers", log, "--json"]).stdout)
    outcomes = [*check_clients(report, sent), check_streams(report, sent), *check_documents(report, sent)]
    return report_tally(outcomes)


if __name__ == "__main__":
    run_script(main)
