"""Benchmarks, whose figures are in docs/benchmarks.md."""
