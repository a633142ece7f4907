"""Take a census of agent cards that the official A2A SDK signs and serves, and of altered copies of them."""

import argparse
import json
import urllib.request
from collections.abc import Iterator
from pathlib import Path

from scripts.lib import packages
from scripts.lib.census import Row, result_rows
from scripts.lib.loopback import enter_loopback_namespace
from scripts.lib.process import Argument, background, run, starts_listening
from scripts.lib.report import report_check, report_tally
from scripts.lib.script import PROGRAMS, SCRIPTS, ScriptError, add_common_arguments, run_script, work_folder

PORT = 8790
ORIGIN = f"http://127.0.0.1:{PORT}"
OLD_FIELDS = {"url", "preferredTransport", "protocolVersion"}


def scheme_fields(names: str) -> set[str]:
    return {f"securitySchemes.*.{name}" for name in names.split()}


# Each card, with the fields that its signature does not cover.
UNCOVERED: dict[str, set[str]] = {
    "plain": set(),
    "both-versions": OLD_FIELDS,
    "no-version": OLD_FIELDS,
    "no-scopes": {"securityRequirements"},
    "old-no-scopes": OLD_FIELDS | {"securityRequirements", "security"} | scheme_fields("type scheme bearerFormat"),
    "old-only": OLD_FIELDS | {"additionalInterfaces"},
    "old-sparse": OLD_FIELDS
    | {"description", "defaultInputModes", "capabilities", "skills.name", "skills.description", "skills.tags"},
    "old-schemes": OLD_FIELDS
    | {"securitySchemes.*"}
    | scheme_fields("type in name description openIdConnectUrl flows oauth2MetadataUrl")
    | scheme_fields("oauth2SecurityScheme.flows.authorizationCode.scopes"),
    "old-new-flows": OLD_FIELDS | scheme_fields("type flows oauth2MetadataUrl"),
    "old-skill": OLD_FIELDS | {"skills.security"},
    "old-extensions": OLD_FIELDS
    | {"supportsAuthenticatedExtendedCard", "capabilities.extensions.required", "capabilities.extensions.params"},
    "empty-values": {"iconUrl", "provider", "capabilities"},
}


def take_census(binary: Path, work: Path, sdk: Path) -> Path:
    with background([sdk, PROGRAMS / "servers/a2a_cards.py", PORT], cwd=work) as child:
        if not starts_listening(child, PORT):
            raise ScriptError("the SDK's server did not start")
        with urllib.request.urlopen(f"{ORIGIN}/index") as index:
            (work / "cards.txt").write_text("\n".join(ORIGIN + path for path in json.load(index)))
        run([binary, "keygen", work / "keys"])
        source: list[Argument] = ["--kind=agent-cards", "--from", work / "cards.txt"]
        network: list[Argument] = ["--allow-net=127.0.0.1", "--host-interval=1ms"]
        signing: list[Argument] = ["--key", work / "keys/signing-key.pem", "--with-evidence"]
        run([binary, "run", work / "run", "--out", work / "release", *source, *network, *signing], cwd=work)
    return work / "release"


def check_rows(rows: dict[str, Row]) -> Iterator[bool]:
    for name, uncovered in UNCOVERED.items():
        row = rows[f"{ORIGIN}/cards/{name}"]
        form = "python_sdk" if uncovered else "without_defaults"
        found = (row["sig_state"], row["verified_forms"], row["uncovered_fields"])
        yield report_check(f"{name} verifies as {form}", found == ("VERIFIED", [form], sorted(uncovered)), found)
    altered = [url for url in rows if "/altered/" in url]
    not_failed = [url for url in altered if rows[url]["sig_state"] != "FAILED"]
    yield report_check(f"{len(altered)} altered cards fail", bool(altered) and not not_failed, not_failed)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_arguments(parser, "debug")
    options = parser.parse_args()
    sdk = packages.A2A_SDK.install(options.tools) / "bin/python"
    verifier = packages.CRYPTOGRAPHY.install(options.tools) / "bin/python"
    enter_loopback_namespace()
    with work_folder(None) as work:
        release = take_census(options.binary, work, sdk)
        outcomes = list(check_rows({row["endpoint"]: row for row in result_rows(release)}))
        second = run([verifier, SCRIPTS / "verify.py", release], check=False)
        outcomes.append(report_check("the second verifier agrees", second.exit_code == 0, second.stdout))
        return report_tally(outcomes)


if __name__ == "__main__":
    run_script(main)
