#!/usr/bin/env python3
"""Run a command where loopback is the only network."""

import os
import sys

import harness

if __name__ == "__main__":
    with harness.exit_on_script_error():
        if len(sys.argv) < 2:
            raise harness.ScriptError("usage: on_loopback.py COMMAND [ARGUMENT...]")
        harness.enter_loopback_namespace()
        os.execvp(sys.argv[1], sys.argv[1:])
