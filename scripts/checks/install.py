"""Install the last commit from a git URL and from `cargo package`'s packages, and use each binary elsewhere.

It builds the project's own crates twice, and their dependencies once.
"""

import argparse
import shutil
import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path

from scripts.lib.process import Argument, run
from scripts.lib.report import report_check, report_tally
from scripts.lib.script import ROOT, TARGET, absolute_path, progress, run_script, work_folder

BUILD_TIMEOUT_S = 3600


def cargo(arguments: list[Argument], cwd: Path, builds: Path) -> None:
    progress(f"cargo {arguments[0]}")
    run(["cargo", *arguments], cwd=cwd, env={"CARGO_TARGET_DIR": str(builds)}, timeout_s=BUILD_TIMEOUT_S)


def from_git(work: Path, builds: Path) -> None:
    cargo(["install", "--locked", "--git", ROOT.as_uri(), "--root", work, "mcp-census"], work, builds)


def from_packages(work: Path, builds: Path) -> None:
    source = work / "source"
    unpacked = work / "unpacked"
    run(["git", "clone", ROOT, source])
    cargo(["package", "--workspace", "--locked", "--no-verify"], source, work / "packed")
    for crate in (work / "packed/package").glob("*.crate"):
        with tarfile.open(crate) as archive:
            archive.extractall(unpacked, filter="data")
    crates = {folder.name.rpartition("-")[0]: folder for folder in unpacked.iterdir()}
    program = crates.pop("mcp-census")
    # The patches stand in for a registry. A package has no profiles, and with ours both ways share one build.
    patches = "".join(f"{name}.path = '{folder}'\n" for name, folder in crates.items())
    profiles = "".join((source / "Cargo.toml").read_text().partition("[profile.release]")[1:])
    (program / ".cargo").mkdir()
    (program / ".cargo/config.toml").write_text(f"[patch.crates-io]\n{patches}\n{profiles}")
    shutil.rmtree(source)
    cargo(["update", "--workspace"], program, builds)
    cargo(["install", "--locked", "--path", ".", "--root", work], program, builds)


def use(way: str, work: Path) -> Iterator[bool]:
    binary = work / "bin/mcp-census"
    elsewhere = work / "elsewhere"
    elsewhere.mkdir()
    isolated: list[Argument] = [sys.executable, "-m", "scripts.lib.on_loopback", binary]
    demo = run([*isolated, "demo"], cwd=elsewhere, env={"PYTHONPATH": str(ROOT)}, check=False)
    is_whole = demo.exit_code == 0 and (elsewhere / "census-demo/site/assets/site.css").is_file()
    yield report_check(f"{way}: the demo runs, in {demo.wall_s:.1f} s", is_whole, demo.stderr)
    run([binary, "man", "man"], cwd=elsewhere)
    yield report_check(f"{way}: it writes man pages", "signer" in (elsewhere / "man/mcp-census-verify.1").read_text())
    ask = "COMP_WORDS=(mcp-census verify --sig) COMP_CWORD=2; _mcp__census mcp-census --sig verify"
    script = f'source <("$0" completions bash); {ask}; echo "${{COMPREPLY[@]}}"'
    offered = run(["bash", "-c", script, binary]).stdout.split()
    yield report_check(f"{way}: bash completes a flag", offered == ["--signer"], offered)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--builds", type=absolute_path, default=TARGET, help="Cargo's target folder")
    parser.add_argument("--keep", type=absolute_path, help="a new folder for the two installations")
    options = parser.parse_args()
    outcomes: list[bool] = []
    with work_folder(options.keep) as work:
        for way, install in (("git", from_git), ("packages", from_packages)):
            (work / way).mkdir()
            # Cargo would take our crates from another checkout for these. Only the dependencies are to be reused.
            for fingerprint in options.builds.glob("release/.fingerprint/mcp-census*"):
                shutil.rmtree(fingerprint)
            install(work / way, options.builds)
            outcomes += use(way, work / way)
    return report_tally(outcomes)


if __name__ == "__main__":
    run_script(main)
