"""Makes the frozen censuses of the binary's newest method against its own lab, in place of any that were there."""

import argparse
import gzip
import json
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from scripts.freeze import other_kinds, package_kind, regrade, remote
from scripts.freeze.census import STORED, Census, Programs
from scripts.freeze.readme import readme
from scripts.lib import packages
from scripts.lib.loopback import enter_loopback_namespace
from scripts.lib.process import run
from scripts.lib.report import print_table
from scripts.lib.script import (
    ROOT,
    ScriptError,
    absolute_path,
    add_common_arguments,
    executable,
    progress,
    run_script,
    work_folder,
)

# A recipe's docstring is its line in the folder's README.
RECIPES: dict[str, Callable[[Census], None]] = {
    "remote-corpus": remote.corpus,
    "remote-files": remote.files,
    "remote-cohorts": remote.cohorts,
    "remote-conformance": remote.conformance,
    "remote-partial": remote.partial,
    "spaces": other_kinds.spaces,
    "agent-cards": other_kinds.agent_cards,
    "agent-cards-regraded": regrade.regraded,
    "parity": other_kinds.parity,
    "packages-run": package_kind.started,
    "packages-listed": package_kind.listed,
}

# Below the range from which systems hand out free ports, so that a test can listen on the lab's ports again.
LAB_PORTS = "21000 29000"


def newest_method(binary: Path) -> int:
    """The method that this binary gives a new run. Framing a file makes no request."""
    with work_folder(None) as folder:
        (folder / "urls.txt").write_text("https://mcp.lab.test/mcp\n")
        run([binary, "frame", "run", "--from", "urls.txt"], cwd=folder)
        return int(json.loads((folder / "run/frame/summary.json").read_text())["method_version"])


def files_under(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def refuse_local_paths(folder: Path, local_folders: Sequence[Path]) -> None:
    for path in files_under(folder):
        content = path.read_bytes()
        if path.suffix == ".gz":
            content = gzip.decompress(content)
        for local in local_folders:
            if f"{local}/".encode() in content:
                raise ScriptError(f"{path} names {local}, a path of this machine")


def print_sizes(folder: Path) -> None:
    sizes = {name: sum(path.stat().st_size for path in files_under(folder / name)) for name in RECIPES}
    sizes["all"] = sum(sizes.values())
    print_table(["folder", "kB"], ([name, size // 1000] for name, size in sizes.items()))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m scripts.freeze", description=__doc__)
    add_common_arguments(parser, "debug")
    parser.add_argument(
        "--released",
        type=executable,
        required=True,
        metavar="BINARY",
        help="the last released binary. Its methods are never frozen again, and one release of it is regraded",
    )
    parser.add_argument(
        "--out",
        type=absolute_path,
        default=STORED,
        metavar="DIR",
        help="where method-N goes (default: pipeline/cli/tests/stored)",
    )
    parser.add_argument("--keep", type=absolute_path, metavar="DIR", help="leave the keys and all run folders here")
    options = parser.parse_args()

    uv = packages.UV.install(options.tools) / "bin"
    enter_loopback_namespace()
    Path("/proc/sys/net/ipv4/ip_local_port_range").write_text(LAB_PORTS)
    method = newest_method(options.binary)
    released_method = newest_method(options.released)
    if method <= released_method:
        raise ScriptError(f"method {method} is released, so its frozen censuses never change")

    programs = Programs(options.binary, method, options.released, released_method, uv)
    with work_folder(options.keep) as folder:
        frozen = folder / "frozen"
        for name, recipe in RECIPES.items():
            progress(f"making {name}")
            recipe(Census(programs, folder / name, frozen / name))
        (frozen / "README.md").write_text(readme(method, RECIPES))
        refuse_local_paths(frozen, [folder, ROOT, options.tools, Path.home()])
        # Only now, so that a failure leaves the folder as it was.
        destination = options.out / f"method-{method}"
        if destination.exists():
            shutil.rmtree(destination)
        shutil.copytree(frozen, destination)
    print_sizes(destination)
    print(f"wrote {destination}")
    return 0


if __name__ == "__main__":
    run_script(main)
