"""Measures `frame` and `plan` on made-up files of many entries. Exits 1 if a figure misses its target."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

from scripts.lib.census import Row
from scripts.lib.figures import Figure, memory_under, report_figures
from scripts.lib.loopback import enter_loopback_namespace
from scripts.lib.process import Argument, run
from scripts.lib.script import ScriptError, absolute_path, add_common_arguments, positive_int, run_script, work_folder

MOST_SECONDS = 20
MEMORY_LIMIT_MIB = 1024


def registry_row(number: int) -> Row:
    """A row of about the real size. Unlike real ones, each has a remote, a package and a repository."""
    header = {"name": "Authorization", "value": "Bearer {key}", "isRequired": True, "isSecret": True}
    url = f"https://s{number % 200_000}.operator-{number % 50_000}.example/{number}/mcp"
    headers = [header] if number % 3 == 0 else []
    server = {
        "name": f"io.github.owner-{number % 90_000}/server-{number}",
        "description": "Looks things up in a made-up service, and says at some length that it does so. " * 3,
        "version": "1.2.3",
        "repository": {"url": f"https://github.com/owner-{number % 90_000}/server-{number}", "source": "github"},
        "remotes": [{"type": "streamable-http", "url": url, "headers": headers}],
        "packages": [{"registryType": "npm", "identifier": f"server-{number}", "transport": {"type": "stdio"}}],
    }
    official = {"status": "active", "isLatest": True, "publishedAt": "2026-01-02T03:04:05.123456Z"}
    return {"server": server, "_meta": {"io.modelcontextprotocol.registry/official": official}}


def write_sources(folder: Path, entries: int) -> list[Argument]:
    """Two dumps that hold the entries between them, and a table that knows every other repository."""
    paths = [folder / "first.jsonl", folder / "second.jsonl", folder / "repositories.csv"]
    with paths[0].open("w") as first, paths[1].open("w") as second, paths[2].open("w") as table:
        table.write("repo,stars,archived,license,pushed_at\n")
        for number in range(entries):
            dump = second if number % 10 == 0 else first
            dump.write(json.dumps(registry_row(number)) + "\n")
            if number % 2 == 0:
                table.write(f"owner-{number % 90_000}/server-{number},{number % 977},false,MIT,2026-01-02T03:04:05Z\n")
    return [f"--from={path}" for path in paths]


def measure(binary: Path, folder: Path, entries: int) -> Iterator[Figure]:
    frame = run([binary, "frame", folder / "run", "--json", *write_sources(folder, entries)])
    plan = run([binary, "plan", folder / "run", "--json", "--top", "20%"])
    framed = json.loads(frame.stdout)["frame"]
    planned = json.loads(plan.stdout)["plan"]
    found = (framed["total_endpoints"], framed["repositories"]["joined"], planned["tiers"].get("github_stars"))
    if found != (entries, (entries + 1) // 2, planned["planned"]):
        raise ScriptError(f"the endpoints, joined entries and endpoints ranked by stars are wrong: {found}")
    wall_s = frame.wall_s + plan.wall_s
    measured = f"{wall_s:.1f} s ({frame.wall_s:.1f} and {plan.wall_s:.1f})"
    yield Figure(f"Wall time, {entries:,} entries", measured, f"at most {MOST_SECONDS} s", wall_s <= MOST_SECONDS)
    yield memory_under("Peak RSS of frame", frame.peak_rss_mib, MEMORY_LIMIT_MIB)
    yield memory_under("Peak RSS of plan", plan.peak_rss_mib, MEMORY_LIMIT_MIB)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_arguments(parser, "release")
    parser.add_argument("--entries", type=positive_int, default=350_000, help="in all files (default: %(default)s)")
    parser.add_argument("--keep", type=absolute_path, metavar="DIR", help="leave the files and the run here")
    options = parser.parse_args()
    enter_loopback_namespace()
    with work_folder(options.keep) as folder:
        return report_figures(list(measure(options.binary, folder, options.entries)))


if __name__ == "__main__":
    run_script(main)
