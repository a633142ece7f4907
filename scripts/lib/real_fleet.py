"""The fleet that benchmarks measure: real tool lists, on hosts as unequal as the real ones."""

import argparse
import contextlib
import csv
import json
import random
from pathlib import Path

from scripts.lib.census import Row, read_rows
from scripts.lib.fleet import Fleet, serving_fleet
from scripts.lib.process import Argument
from scripts.lib.script import absolute_path

MEAN_TOKENS = 3400
# Only for choosing the lists. Benchmarks report the mean that the census counted.
BYTES_PER_TOKEN = 4.68
TOKENS_PER_TAG = 13
DRAWN_LISTS = 1000
BUSIEST_HOST = 2365
QUOTA_REQUESTS = 400


def add_fleet_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags that `benchmark_fleet` reads."""
    parser.add_argument(
        "--shape",
        type=absolute_path,
        metavar="CSV",
        help="how many hosts have how many endpoints (default: one endpoint on each host)",
    )
    parser.add_argument(
        "--tool-lists",
        type=absolute_path,
        metavar="FILE",
        help="gzipped JSON Lines, each with a server's `tools` (default: the lab's own tools)",
    )


def benchmark_fleet(
    options: argparse.Namespace, folder: Path, endpoints: int, latency_ms: int = 0, *, has_quota: bool = True
) -> contextlib.AbstractContextManager[Fleet]:
    folder.mkdir(parents=True, exist_ok=True)
    flags: list[Argument] = ["--endpoints", endpoints, "--latency", f"{latency_ms}ms"]
    flags += ["--dns-port", 53]  # The SDK clients use the system's resolver, which asks no other port.
    if has_quota:
        flags += ["--quota", QUOTA_REQUESTS]
    if options.shape is not None:
        flags += ["--shape", _write_shape(options.shape, folder / "shape.csv")]
    if options.tool_lists is not None:
        flags += ["--tool-lists", _write_lists(options.tool_lists, folder / "lists")]
    return serving_fleet(options.binary, folder / "fleet", flags)


def _write_shape(measured: Path, target: Path) -> Path:
    """The largest hosts come first, so that every fleet has them."""
    with measured.open() as file:
        rows = [(int(size), int(hosts)) for size, hosts in csv.reader(file) if size.isdigit()]
    rows.sort(reverse=True)
    rows[0] = (BUSIEST_HOST, 1)
    target.write_text("".join(f"{size},{hosts}\n" for size, hosts in rows))
    return target


def _write_lists(source: Path, target: Path) -> Path:
    tokens = {number: _tokens(row) for number, row in enumerate(read_rows(source)) if _suits_the_sdks(row)}
    drawn = _draw(tokens)
    (target / "drawn").mkdir(parents=True)
    for number, row in enumerate(read_rows(source)):
        for place in (place for place, chosen in enumerate(drawn) if chosen == number):
            (target / f"drawn/{place:04}.json").write_text(json.dumps({"tools": row["tools"]}))
    return target


def _suits_the_sdks(row: Row) -> bool:
    schemas = [tool.get("inputSchema") for tool in row["tools"]]
    return bool(schemas) and all(isinstance(schema, dict) and schema.get("type") == "object" for schema in schemas)


def _tokens(row: Row) -> float:
    text = json.dumps(row["tools"], separators=(",", ":"), ensure_ascii=False)
    return len(text) / BYTES_PER_TOKEN + TOKENS_PER_TAG * len(row["tools"])


def _draw(tokens: dict[int, float]) -> list[int]:
    """Weigh each list by the power of its size that brings the mean closest to `MEAN_TOKENS`."""

    def draw(power: float) -> list[int]:
        return random.Random(0).choices(list(tokens), [size**power for size in tokens.values()], k=DRAWN_LISTS)

    def distance(drawn: list[int]) -> float:
        return abs(sum(tokens[number] for number in drawn) / len(drawn) - MEAN_TOKENS)

    return min((draw(hundredths / 100) for hundredths in range(-100, 101)), key=distance)
