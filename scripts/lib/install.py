"""Installs pinned third-party software into a folder of its own, once. `packages` has the pins."""

import hashlib
import json
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from scripts.lib.process import Argument, run
from scripts.lib.script import ROOT, progress


def install_once(folder: Path, commands: Sequence[Sequence[Argument]], sources: Sequence[Path] = ()) -> Path:
    """Fill `folder` by running `commands`, unless the very same commands filled it before, from the same `sources`."""
    stamp = folder / "installed-by.json"
    hashes = [hashlib.sha256(source.read_bytes()).hexdigest() for source in sources]
    recipe = json.dumps([*(list(map(str, command)) for command in commands), *hashes])
    if stamp.is_file() and stamp.read_text() == recipe:
        return folder
    progress(f"installing {folder.name}")
    shutil.rmtree(folder, ignore_errors=True)
    folder.parent.mkdir(parents=True, exist_ok=True)
    for command in commands:
        run(command, timeout_s=1800)
    stamp.write_text(recipe)
    return folder


def install_npm(folder: Path, pins: Sequence[str]) -> Path:
    """Install npm packages without running their install scripts; return `folder`."""
    flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-package-lock", "--no-update-notifier"]
    return install_once(folder, [["npm", "install", "--prefix", folder, *flags, *pins]])


def install_pip(folder: Path, pins: Sequence[str]) -> Path:
    """Install wheels, which run no code on the way in, into a virtual environment; return `folder`."""
    flags = ["--quiet", "--disable-pip-version-check", "--only-binary", ":all:"]
    create: list[Argument] = [Path(sys.executable).resolve(), "-m", "venv", folder]
    return install_once(folder, [create, [folder / "bin/python", "-m", "pip", "install", *flags, *pins]])


def install_conda(folder: Path, pins: Sequence[str]) -> Path:
    """Install programs from conda-forge, and from no other channel; return `folder`."""
    flags = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]
    return install_once(folder, [["micromamba", "create", "--prefix", folder, *flags, *pins]])


def build_crate(folder: Path, crate: Path) -> Path:
    """Build a copy of a crate with the versions in the repository's Cargo.lock; return the folder of its programs."""
    sources = [crate / "Cargo.toml", crate / "main.rs", ROOT / "Cargo.lock"]
    target = folder / "target"
    build: list[Argument] = ["cargo", "build", "--manifest-path", folder / "Cargo.toml", "--target-dir", target]
    install_once(folder, [["mkdir", folder], ["cp", *sources, folder], build], sources)
    return target / "debug"


def beside_node_modules(program: Path, folder: Path) -> Path:
    """Copy an ES module into an npm folder, since Node looks for its imports from where the file lies."""
    return Path(shutil.copy(program, folder))
