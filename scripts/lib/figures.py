"""A benchmark's figures, each with its target, and the table that reports them."""

import os
import platform
import re
from dataclasses import dataclass
from pathlib import Path

from scripts.lib.report import print_table


@dataclass(frozen=True)
class Figure:
    name: str
    measured: str
    target: str = ""
    met: bool = True


def at_most(name: str, ratio: float, limit: float) -> Figure:
    return Figure(name, f"{ratio:.3f}", f"at most {limit}", ratio <= limit)


def seconds_at_most(name: str, seconds: float, limit_s: int) -> Figure:
    return Figure(name, f"{seconds:.1f} s", f"at most {limit_s} s", seconds <= limit_s)


def memory_under(name: str, mib: float, limit_mib: int) -> Figure:
    return Figure(name, f"{mib:.0f} MiB", f"under {limit_mib} MiB", mib < limit_mib)


def cpu_model() -> str:
    named = re.search(r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return named[1] if named else platform.machine()


def report_figures(figures: list[Figure]) -> int:
    """Print the figures; return the exit code."""
    table = []
    for figure in figures:
        target = figure.target if figure.met else f"{figure.target} (MISSED)"
        table.append([figure.name, figure.measured, target])
    print_table(["figure", "measured", "target"], table)
    print(f"\nCPU: {cpu_model()}, {len(os.sched_getaffinity(0))} cores")
    return 0 if all(figure.met for figure in figures) else 1
