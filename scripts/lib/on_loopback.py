"""Run a command where loopback is the only network."""

import os
import sys

from scripts.lib.loopback import enter_loopback_namespace
from scripts.lib.script import ScriptError, run_script


def main() -> int:
    if len(sys.argv) < 2:
        raise ScriptError("usage: python3 -m scripts.lib.on_loopback COMMAND [ARGUMENT...]")
    enter_loopback_namespace()
    os.execvp(sys.argv[1], sys.argv[1:])


if __name__ == "__main__":
    run_script(main)
