"""Checks that need programs from outside. Each exits 1 if one of its checks fails."""
