"""Moves a script into a network namespace that holds only loopback, so that nothing it starts can reach out."""

import fcntl
import os
import resource
import shutil
import socket
import struct
import sys

from scripts.lib.script import ScriptError

# Set across the re-execution, so that the script can tell that it has arrived.
_ISOLATED = "MCP_CENSUS_SCRIPT_ISOLATED"

# From <linux/sockios.h> and <net/if.h>.
SIOCGIFFLAGS = 0x8913
SIOCSIFFLAGS = 0x8914
IFF_UP = 0x1
IFREQ = struct.Struct("16sH22x")


def enter_loopback_namespace(*, private_mounts: bool = False) -> None:
    """Start this script again where loopback is the only network, and return once there.

    Whatever comes before the call runs twice, so it must be cheap to repeat, as the installers are.
    """
    if os.environ.get(_ISOLATED) != str(os.getpid()):
        command = ["unshare", "--net"]
        if private_mounts:
            command.append("--mount")
        if os.geteuid() != 0:
            command.append("--map-root-user")
        if shutil.which("unshare") is None:
            raise ScriptError("`unshare` is missing: these scripts need Linux with util-linux")
        # A proxy cannot be reached from in there, and some clients would send even loopback requests to it.
        environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        sys.stdout.flush()
        os.execvpe("unshare", [*command, *sys.orig_argv], {**environment, _ISOLATED: str(os.getpid())})
    set_loopback(up=True)
    _, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard_limit, hard_limit))


def set_loopback(*, up: bool) -> None:
    """Do what `ip link set lo up` or `down` does, without needing iproute2."""
    if os.environ.get(_ISOLATED) != str(os.getpid()):
        raise ScriptError("loopback is changed only inside a namespace of our own")
    with socket.socket(type=socket.SOCK_DGRAM) as handle:
        name, flags = IFREQ.unpack(fcntl.ioctl(handle, SIOCGIFFLAGS, IFREQ.pack(b"lo", 0)))
        if up:
            flags |= IFF_UP
        else:
            flags &= ~IFF_UP
        fcntl.ioctl(handle, SIOCSIFFLAGS, IFREQ.pack(name, flags))
