"""The recipes for the kinds that `lab siblings` serves."""

from scripts.freeze.census import Census
from scripts.lib.lab import serving_lab


def spaces(census: Census) -> None:
    """Every Space of `lab siblings`, and a killed probe."""
    _take_census(census, "spaces")
    census.keep("census.toml", "release")


def agent_cards(census: Census) -> None:
    """Every agent of `lab siblings`, and a killed probe."""
    _take_census(census, "agent-cards")
    # The next method regrades a release of this run.
    census.keep("census.toml", "unfinished", "run", "release")


def parity(census: Census) -> None:
    """Every service of `lab siblings`, and a killed probe."""
    _take_census(census, "parity")
    census.keep("census.toml", "release")


def _take_census(census: Census, kind: str) -> None:
    with serving_lab(census.programs.binary, "siblings") as (_, lab):
        network = census.network_flags(lab)
        census.configure({"services": lab["services"], "frame": {"kind": kind}})
        census.run(f"frame run {network}")
        census.run(f"plan run {network}")
        census.kill_probe(f"--host-interval 100ms {network}", after_attempts=4)
        census.run(f"probe run {network}")
    census.publish()
