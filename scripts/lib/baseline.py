"""Sets the binary under test beside another build, such as the last release, on the same work."""

import argparse
import shutil
import statistics
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from scripts.lib.figures import Figure, at_most
from scripts.lib.process import Finished
from scripts.lib.script import executable, positive_int, progress

MOST_OVER_BASELINE = 1.1


def add_baseline_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--baseline",
        type=executable,
        metavar="BINARY",
        help="only compare CPU time and peak memory with this binary's, on --endpoints endpoints",
    )
    parser.add_argument("--turns", type=positive_int, default=3, help="timed runs of each side (default: %(default)s)")


def compare_with_baseline(
    options: argparse.Namespace, measure: Callable[[Path, str], Finished], most_cpu: float = MOST_OVER_BASELINE
) -> Iterator[Figure]:
    """`measure` runs a binary named `binary` or `baseline`. It also gets a unique name for that run."""
    originals = {"binary": options.binary, "baseline": options.baseline}
    runs: dict[str, list[Finished]] = {side: [] for side in originals}
    order = list(originals)
    with tempfile.TemporaryDirectory() as folder:
        # RSS counts the program's own pages, and a file that was just written has more of them mapped than an old one.
        copies = {side: Path(shutil.copy(original, Path(folder, side))) for side, original in originals.items()}
        for turn in range(1, options.turns + 1):
            for side in order:
                progress(f"turn {turn} of {options.turns}: {side}")
                runs[side].append(measure(copies[side], f"{side}-{turn}"))
            # So that neither side always finds the caches warm.
            order.reverse()
    yield from _compare("CPU time", "s", {side: [run.cpu_s for run in runs[side]] for side in runs}, most_cpu)
    peaks = {side: [run.peak_rss_mib for run in runs[side]] for side in runs}
    yield from _compare("Peak RSS", "MiB", peaks, MOST_OVER_BASELINE)


def _compare(name: str, unit: str, samples: dict[str, list[float]], limit: float) -> Iterator[Figure]:
    medians = {side: statistics.median(values) for side, values in samples.items()}
    for side, values in samples.items():
        listed = ", ".join(f"{value:.2f}" for value in values)
        yield Figure(f"{name}, {side}", f"{medians[side]:.2f} {unit}, the median of {listed}")
    yield at_most(f"{name}, binary over baseline", medians["binary"] / medians["baseline"], limit)
