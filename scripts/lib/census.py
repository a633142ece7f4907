"""Drives the stages of a census, and reads what they wrote."""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scripts.lib.process import run

Row = dict[str, Any]

REPLAY_STEP = 6


def frame_and_plan(binary: Path, run_folder: Path, url_list: Path) -> None:
    run([binary, "frame", run_folder, "--from", url_list])
    run([binary, "plan", run_folder])


def read_rows(path: Path) -> Iterator[Row]:
    """Stream a gzipped JSON Lines file."""
    with gzip.open(path) as lines:
        yield from map(json.loads, lines)


def result_rows(run_folder: Path) -> Iterator[Row]:
    return read_rows(run_folder / "probe/results.public.jsonl.gz")


def replay_step(report: Row) -> Row:
    """The step of `verify --json` that derives the rows again from the evidence."""
    steps: list[Row] = report["steps"]
    return next(step for step in steps if step["step"] == REPLAY_STEP)
