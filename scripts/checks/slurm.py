"""Run cluster/slurm.sh on a Slurm of its own on loopback, kill a task, and verify the merged release.

It does so for a census of endpoints and for one of packages.
Needs root, bubblewrap, npm, and Debian's slurmctld, slurmd, slurm-client and munge.
"""

import argparse
import contextlib
import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from scripts.lib.census import frame_and_plan, result_rows
from scripts.lib.fleet import serving_fleet
from scripts.lib.lab import serving_lab
from scripts.lib.loopback import enter_loopback_namespace
from scripts.lib.process import Argument, Finished, background, run, wait_until
from scripts.lib.report import report_check, report_tally
from scripts.lib.script import SCRIPTS, ScriptError, absolute_path, add_common_arguments, run_script, work_folder

SHARDS = 3
ENDPOINTS = 300
PACKAGES = 24
VICTIM = 2
# It is slow to start, so that a task is killed with a sandbox open.
SERVER = r"""#!/bin/sh
sleep 1
while read -r line; do
  id=${line#*\"id\":}; reply() { echo '{"jsonrpc":"2.0","id":'"${id%%,*},$1}"; }
  case $line in
    *server/discover*) reply '"result":{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}' ;;
    *tools/list*) reply '"result":{"tools":[{"name":"t","inputSchema":{"type":"object"}}]}' ;;
  esac
done
"""
SETTINGS = """\
ClusterName=census
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/node.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
NodeName=localhost NodeAddr=127.0.0.1 CPUs={cpus}
PartitionName=all Nodes=localhost Default=YES
"""


def words_printed(*command: str) -> list[str]:
    return run(command, check=False).stdout.split()


@contextlib.contextmanager
def slurm(folder: Path) -> Iterator[None]:
    """Keep a cluster of one node up, and have Slurm's commands use it."""
    folder.mkdir()
    (folder / "slurm.conf").write_text(SETTINGS.format(folder=folder, cpus=SHARDS))
    os.environ["SLURM_CONF"] = str(folder / "slurm.conf")
    run(["mungekey", "--keyfile", folder / "munge.key"])
    munge = [
        f"--socket={folder}/munge.socket",
        f"--key-file={folder}/munge.key",
        f"--pid-file={folder}/munge.pid",
        f"--seed-file={folder}/munge.seed",
    ]
    with contextlib.ExitStack() as daemons:
        log = daemons.enter_context((folder / "daemons.log").open("wb"))
        daemons.enter_context(background(["munged", "--foreground", "--force", *munge], stderr=log))
        wait_until("munge listens", (folder / "munge.socket").exists)
        for command in (["slurmctld", "-D"], ["slurmd", "-D", "-N", "localhost"]):
            daemons.enter_context(background(command, stdout=log, stderr=log))
        wait_until("the node is idle", lambda: words_printed("sinfo", "--noheader", "--format=%T") == ["idle"])
        yield


def is_midway(shard: Path) -> bool:
    return any(path.stat().st_size > 1500 for path in shard.glob("journal/*"))


def survives_a_kill(binary: Path, work: Path, flags: Sequence[Argument]) -> Iterator[bool]:
    """`work/run` has a plan."""
    (work / "bin").mkdir()
    (work / "bin/mcp-census").symlink_to(binary)
    victim = work / f"run.shards-{SHARDS}/{VICTIM}"

    def submit(*, check: bool = True) -> Finished:
        command: list[Argument] = [SCRIPTS / "cluster/slurm.sh", "run", SHARDS, *flags]
        return run(command, cwd=work, env={"PATH": f"{work}/bin:{os.environ['PATH']}"}, check=check)

    def drain() -> None:
        wait_until("the queue is empty", lambda: not words_printed("squeue", "--noheader"), timeout_s=600)

    with slurm(work / "slurm"):
        job = submit().stdout.split()[1]
        wait_until("the task is midway", lambda: is_midway(victim))
        twice = submit(check=False)
        yield report_check("it is not submitted twice at once", "still in the queue" in twice.stderr, twice)
        run(["scancel", "--signal=KILL", "--full", f"{job}_{VICTIM}"])
        drain()
        ended = sorted(path.parts[-3] for path in victim.parent.glob("*/probe/summary.json"))
        yield report_check("the other tasks end when one is killed", ended == ["1", "3"], ended)
        yield report_check("nothing is merged without it", not (work / "run/probe").exists())
        submit()
        drain()
    run([binary, "keygen", "keys"], cwd=work)
    run([binary, "publish", "run", "--out", "release", "--key", "keys/signing-key.pem", "--with-evidence"], cwd=work)
    verified = run([binary, "verify", "release", "--did", "keys/did.json"], cwd=work, check=False)
    is_whole = verified.exit_code == 0 and "Not checked: timestamps." in verified.stdout
    yield report_check("submitted again, it merges into a release that verifies with replay", is_whole, verified.stdout)


def of_endpoints(binary: Path, work: Path) -> Iterator[bool]:
    with serving_fleet(binary, work / "fleet", ["--endpoints", ENDPOINTS]) as fleet:
        frame_and_plan(binary, work / "run", fleet.url_list)
        flags: list[Argument] = [*fleet.network_flags, "--host-interval", "100ms", "--concurrency", 4]
        yield from survives_a_kill(binary, work, flags)
        fleet.check_rows(work / "release")


def of_packages(binary: Path, work: Path) -> Iterator[bool]:
    work.mkdir()
    scripts = [work / f"server-{number}" for number in range(PACKAGES)]
    for script in scripts:
        script.write_text(SERVER)
    (work / "list.txt").write_text("\n".join(f"npm:{script.name}" for script in scripts))
    run([binary, "frame", "run", "--kind", "packages", "--from", "list.txt"], cwd=work)
    run([binary, "plan", "run"], cwd=work)
    with serving_lab(binary, "index", *scripts) as (_, served):
        os.environ.update(npm_config_registry=served["npm"], GITHUB_TOKEN="", GH_TOKEN="")
        flags = ["--run-packages", "--concurrency=1", "--allow-net=127.0.0.1", f"--service=osv={served['osv']}"]
        yield from survives_a_kill(binary, work, flags)
    states = [row["state"] for row in result_rows(work / "release")]
    yield report_check("every package runs", states == ["RUNS"] * PACKAGES, states)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_arguments(parser, "debug")
    parser.add_argument("--keep", type=absolute_path, help="a new folder for the run and Slurm's logs")
    options = parser.parse_args()
    if shutil.which("slurmctld") is None:
        raise ScriptError("Slurm is missing: install slurmctld, slurmd, slurm-client and munge")
    enter_loopback_namespace()
    # Slurm's look-ups find nothing on a host whose only address is 127.0.0.1.
    run(["ip", "address", "add", "127.0.0.2/8", "dev", "lo"])
    with work_folder(options.keep) as work:
        outcomes = [*of_endpoints(options.binary, work / "endpoints"), *of_packages(options.binary, work / "packages")]
    return report_tally(outcomes)


if __name__ == "__main__":
    run_script(main)
