"""Have a real Kubernetes API server judge cluster/kubernetes.yml, and run the Job's command for each index.

No pod is started, since that needs a container runtime.
"""

import argparse
import contextlib
import json
from collections.abc import Callable, Iterator
from pathlib import Path

from scripts.lib import packages
from scripts.lib.census import frame_and_plan
from scripts.lib.fleet import serving_fleet
from scripts.lib.loopback import enter_loopback_namespace
from scripts.lib.process import Argument, Finished, background, run, wait_until
from scripts.lib.report import report_check, report_tally
from scripts.lib.script import SCRIPTS, add_common_arguments, run_script, work_folder

MANIFEST = SCRIPTS / "cluster/kubernetes.yml"
ENDPOINTS = 40


@contextlib.contextmanager
def api_server(programs: Path, folder: Path) -> Iterator[Callable[..., Finished]]:
    """Yield a `kubectl` for it."""
    folder.mkdir()
    key = folder / "accounts.key"
    run(["openssl", "genrsa", "-out", key])
    (folder / "tokens.csv").write_text("lab,lab,1,system:masters\n")
    flags = [
        "--etcd-servers=http://127.0.0.1:2379",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        "--cert-dir=.",
        "--token-auth-file=tokens.csv",
        "--service-account-issuer=lab",
        f"--service-account-key-file={key.name}",
        f"--service-account-signing-key-file={key.name}",
    ]

    def kubectl(*arguments: Argument) -> Finished:
        access = ["--server=https://127.0.0.1:6443", "--token=lab", "--insecure-skip-tls-verify", "--cache-dir=cache"]
        return run([programs / "kubectl", *access, *arguments], cwd=folder, check=False)

    with (
        (folder / "servers.log").open("wb") as log,
        background([programs / "etcd"], cwd=folder, stderr=log),
        background([programs / "kube-apiserver", *flags], cwd=folder, stderr=log),
    ):
        wait_until("the API server is ready", lambda: kubectl("get", "namespace", "default").exit_code == 0)
        yield kubectl


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_arguments(parser, "debug")
    options = parser.parse_args()
    programs = packages.KUBERNETES.install(options.tools) / "bin"
    enter_loopback_namespace()
    with work_folder(None) as work:
        with api_server(programs, work / "kubernetes") as kubectl:
            labelled = kubectl("label", "namespace", "default", "pod-security.kubernetes.io/warn=restricted")
            create: list[Argument] = ["create", "--validate=strict", "--warnings-as-errors", "-o=json", "-f", MANIFEST]
            made = kubectl(*create)
            again = kubectl(*create)
        is_accepted = labelled.exit_code == made.exit_code == again.exit_code == 0
        if not report_check("the Job is valid twice, under the restricted pod standard", is_accepted, again.stderr):
            return 1
        job = json.loads(made.stdout)["spec"]
        container = job["template"]["spec"]["containers"][0]
        command = container["command"] + container["args"]
        with serving_fleet(options.binary, work / "fleet", ["--endpoints", ENDPOINTS]) as fleet:
            outcomes = [is_accepted]
            for census in ("first", "second"):
                frame_and_plan(options.binary, work / "run", fleet.url_list)
                for index in range(job["completions"]):
                    words = [word.replace("$(JOB_COMPLETION_INDEX)", str(index)) for word in command]
                    run([options.binary, *words[1:], *fleet.network_flags, "--host-interval", "1ms"], cwd=work)
                merged = run([options.binary, "merge", "run", *work.glob("run/shards/*")], cwd=work, check=False)
                is_whole = f"EXHAUSTED: {ENDPOINTS} of {ENDPOINTS}" in merged.stdout
                outcomes.append(report_check(f"the {census} census's shards merge whole", is_whole, merged))
                (work / "run").rename(work / census)
    return report_tally(outcomes)


if __name__ == "__main__":
    run_script(main)
