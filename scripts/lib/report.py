"""Prints the outcomes of checks, and tables."""

from collections.abc import Iterable, Sequence

from scripts.lib.process import Finished


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown that also lines up in a terminal."""
    body = [list(map(str, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(header, *body, strict=True)]
    for cells in (header, ["-" * width for width in widths], *body):
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(cells, widths, strict=True)) + " |")


def report_check(name: str, passed: bool, detail: object = "") -> bool:
    """Print one check's line, with the detail only if it failed; return `passed`."""
    print(f"ok    {name}" if passed else f"FAIL  {name}: {detail}", flush=True)
    return passed


def report_exit(name: str, finished: Finished) -> bool:
    return report_check(name, finished.exit_code == 0, finished.stdout + finished.stderr)


def report_tally(outcomes: Sequence[bool]) -> int:
    """Print the closing line; return the exit code."""
    print(f"{outcomes.count(True)} passed, {outcomes.count(False)} failed")
    return 0 if outcomes and all(outcomes) else 1
