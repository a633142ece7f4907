#!/usr/bin/env python3
"""Checks the report of `callers` against what the callers themselves say that they sent.

The probe and the official SDK clients visit a lab server that writes an access log. What the probe sent is read
from its evidence, and each SDK client prints its own requests.
"""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import urlsplit

import harness
import packages
from harness import Argument, Row

CLIENTS = harness.SCRIPTS / "sdk_clients"
PROBE = "mcp-census"
STAGES = {"tools/call": "called", "tools/list": "listed", "notifications/initialized": "initialized"}


def sdk_clients(tools: Path) -> dict[str, list[Argument]]:
    """Install the SDKs; return each one's command, by the product in its user agent."""
    typescript = harness.beside_node_modules(CLIENTS / "witness.mjs", packages.TYPESCRIPT_V2.install(tools))
    python = packages.PYTHON_V2.install(tools) / "bin/python"
    return {"node": ["node", typescript], "python-httpx2": [python, CLIENTS / "witness.py"]}


def exchanges_in(value: object) -> Iterator[Row]:
    if isinstance(value, dict) and "request" in value:
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from exchanges_in(inner)


def sent_by_probe(binary: Path, urls: Sequence[str], folder: Path) -> Iterator[Row]:
    url_list, run_folder = folder / "urls.txt", folder / "run"
    url_list.write_text("".join(f"{url}\n" for url in urls))
    harness.frame_and_plan(binary, run_folder, url_list)
    harness.run([binary, "probe", run_folder, "--allow-net", "127.0.0.1", "--host-interval", "10ms"])
    for path in sorted(run_folder.glob("evidence/probe/**/*.jsonl.gz")):
        for exchange in exchanges_in(list(harness.read_rows(path))):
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
        accepted = {it["rpc_method"]: it["status"] < 400 for it in sent if it["endpoint"] == endpoint}
        reached = next((stage for method, stage in STAGES.items() if accepted.get(method)), "opened")
        if "initialize" in accepted:
            eras["legacy"][reached if accepted["initialize"] else "refused"] += 1
            eras["modern"].update(["fell_back"] if "server/discover" in accepted else [])
        elif "server/discover" in accepted:
            eras["modern"][reached if accepted["server/discover"] else "refused"] += 1
    return eras


def product(user_agent: str) -> str:
    return user_agent.split("/")[0]


def comparisons(report: Row, sent: dict[str, list[Row]]) -> Iterator[tuple[str, object, object]]:
    """Yield a name, what the report says, and what was sent."""
    clients = {product(client["user_agent"]): client for client in report["clients"]}
    yield "the clients", sorted(clients), sorted(sent)
    yield "the requests", report["requests"], sum(map(len, sent.values()))
    yield "no unreadable line", report["logs"][0]["unreadable"], []
    for name, requests in sent.items():
        client = clients.get(name, {})
        yield f"{name}: methods", client.get("methods"), Counter(it["rpc_method"] or it["method"] for it in requests)
        yield f"{name}: handshakes", client.get("handshakes"), handshakes_of(requests)
        yield f"{name}: lists in both eras", sum(it["rpc_method"] == "tools/list" for it in requests), 2
    yield "the share of probes", report["probes"], {"clients": 1, "requests": len(sent[PROBE]), "handshakes": 3}

    gets = [(name, it) for name, requests in sent.items() for it in requests if it["method"] == "GET"]
    refused = Counter((name, it["path"], it["status"]) for name, it in gets if "event-stream" in (it["accept"] or ""))
    streams = {
        (product(it["user_agent"]), it["path"], it["status"]): it["requests"] for it in report["refused_streams"]
    }
    yield "refused stream opens", streams, refused or "at least one"

    asked = [it for _, it in gets if "/.well-known/" in it["path"] or it["path"] == "/robots.txt"]
    for figure, requests in {"requests": asked, "missing": [it for it in asked if it["status"] == 404]}.items():
        reported = {it["path"]: it[figure] for it in report["documents"] if it[figure]}
        yield f"documents: {figure}", reported, Counter(it["path"] for it in requests)
    spellings = {it["spelling"]: it["missing"] for it in report["documents"] if it["document"].startswith("oauth")}
    yield "the SDK tries the inserted path, and then the root", spellings, {"inserted": 1, "root": 0}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    harness.add_common_arguments(parser, "debug")
    parser.add_argument("--keep", type=harness.absolute_path, help="keep the log and the run in this folder")
    options = parser.parse_args()
    commands = sdk_clients(options.tools)
    harness.enter_loopback_namespace()

    with harness.work_folder(options.keep) as folder:
        log = folder / "access.jsonl"
        with harness.lab(options.binary, "logged", log) as (_, served):
            urls = served["urls"]
            sent = {PROBE: list(sent_by_probe(options.binary, urls, folder))}
            for name, command in commands.items():
                sent[name] = list(map(json.loads, harness.run([*command, *urls]).stdout.splitlines()))
        report = json.loads(harness.run([options.binary, "callers", log, "--json"]).stdout)
    outcomes = [
        harness.report_check(name, reported == wanted, f"got {reported}, wanted {wanted}")
        for name, reported, wanted in comparisons(report, sent)
    ]
    return harness.report_tally(outcomes)


if __name__ == "__main__":
    with harness.exit_on_script_error():
        sys.exit(main())
