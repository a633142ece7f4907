"""Runs every query of docs/queries.md on the demo's releases, and loads every table with users' readers."""

import argparse
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scripts.lib import packages
from scripts.lib.census import Row
from scripts.lib.loopback import enter_loopback_namespace
from scripts.lib.process import Argument, run
from scripts.lib.report import report_check, report_tally
from scripts.lib.script import PROGRAMS, SCRIPTS, add_common_arguments, run_script, work_folder

REPOSITORY = SCRIPTS.parent
FROZEN = REPOSITORY / "pipeline/cli/tests/stored"
LEAST_QUERIES = 15


def read_with(program: str, tools: Path, folder: Path, *arguments: Argument) -> dict[str, Any]:
    python = packages.READERS.install(tools) / "bin/python"
    finished = run([python, PROGRAMS / "readers" / program, *arguments], cwd=folder)
    answer: dict[str, Any] = json.loads(finished.stdout)
    return answer


def signed_figures(record: Row, packages_record: Row) -> dict[str, Row]:
    """By the heading of a query, what the first row of its answer must hold."""
    probe = record["probe"]
    responded = probe["states"]["RESPONDED"]
    whole_lists = record["tools"]["complete_lists"]
    tools = record["tools"]["tools"]
    tokens = record["tools"]["tokens"]
    return {
        "Who answers, and who wants a login?": {"endpoints": responded, "attempted": probe["attempted"]},
        "Which protocol versions are spoken?": {"responded": responded},
        "How many tools and tokens has a server?": {
            "whole_lists": whole_lists,
            "median_tools": tools["per_endpoint"]["median"],
            "most_tools": tools["per_endpoint"]["max"],
            "median_tokens": tokens["per_endpoint"]["median"],
            "most_tokens": tokens["per_endpoint"]["max"],
        },
        "And an operator?": {
            "operators": tools["per_operator"]["n"],
            "median_tools": tools["per_operator"]["median"],
            "median_tokens": tokens["per_operator"]["median"],
        },
        "How concentrated is the ecosystem?": {"attempted": probe["attempted"]},
        "Which tool names collide?": {"of_operators": tools["per_operator"]["n"]},
        "Who has prompts, resources and instructions?": {"responded": responded},
        "Where are servers hosted?": {"responded": responded},
        "Which fleets are near-identical?": {"whole_lists": whole_lists},
        "Does a share hold without the fleets?": {"whole_lists": whole_lists},
        "How many packages start?": {
            "attempted": packages_record["probe"]["attempted"],
            "run": packages_record["probe"]["states"]["RUNS"],
        },
    }


def check_queries(binary: Path, tools: Path, folder: Path) -> Iterator[bool]:
    demo = folder / "census-demo"
    run([binary, "demo", demo], cwd=folder)
    run([binary, "export", *demo.glob("earlier/release-*"), demo / "release", "--out", "tables"], cwd=folder)
    run([binary, "export", demo / "other-kinds/packages", "--out", "packages"], cwd=folder)
    answers = read_with("run_queries.py", tools, folder, REPOSITORY / "docs/queries.md")
    del answers["Start with these views"]
    yield report_check(f"there are {LEAST_QUERIES} queries or more", len(answers) >= LEAST_QUERIES, list(answers))

    records = [json.loads((demo / name / "record.json").read_text()) for name in ("release", "other-kinds/packages")]
    signed = signed_figures(*records)
    yield report_check("each signed figure has its query", signed.keys() <= answers.keys(), list(signed))
    for heading, rows in answers.items():
        expected = signed.get(heading, {})
        yield report_check(heading, bool(rows) and expected.items() <= rows[0].items(), (expected, rows[:1]))

    states = {row["state"]: row["endpoints"] for row in answers["Who answers, and who wants a login?"]}
    signed_states = {state: count for state, count in records[0]["probe"]["states"].items() if count > 0}
    yield report_check("every state has its signed count", states == signed_states, states)


def check_readers(binary: Path, tools: Path, folder: Path) -> Iterator[bool]:
    """Load the demo's export, and one of a release of each method."""
    releases = [FROZEN / method / "remote-corpus/release" for method in ("method-1", "method-2")]
    signers = [f"--signer={json.loads((release / 'record.json').read_text())['did']}" for release in releases]
    run([binary, "export", *releases, *signers, "--out", "methods"], cwd=folder)
    for name in ("census-demo/release/data", "tables", "packages", "methods"):
        tables = read_with("load_tables.py", tools, folder, name)
        agree = all(len(set(table["rows"])) == 1 and not table["undescribed"] for table in tables.values())
        yield report_check(f"DuckDB, polars, pandas and datasets load {name}", agree and "tools" in tables, tables)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_arguments(parser, "debug")
    options = parser.parse_args()
    packages.READERS.install(options.tools)
    enter_loopback_namespace()
    with work_folder(None) as folder:
        os.environ.update(HF_HOME=str(folder / "cache"), HF_HUB_OFFLINE="1", HF_DATASETS_OFFLINE="1")
        outcomes = [*check_queries(options.binary, options.tools, folder)]
        outcomes += check_readers(options.binary, options.tools, folder)
    return report_tally(outcomes)


if __name__ == "__main__":
    run_script(main)
