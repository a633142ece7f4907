"""Checks and benchmarks, each run from the repository's root as `python3 -m scripts.FOLDER.NAME`."""
