"""The recipes for the kind `packages`, with shell scripts that stand in for npm packages."""

import json

from scripts.freeze.census import KEY, Census
from scripts.freeze.inputs import listing, repository
from scripts.lib.census import Row
from scripts.lib.lab import serving_corpus, serving_lab
from scripts.lib.script import ScriptError

# A legacy server on stdio. It takes a request's id from between `"id":` and the next comma.
SERVER = r"""
reply() { echo '{"jsonrpc":"2.0","id":'"$id,$1}"; }
while read -r line; do
  id=${line#*\"id\":}
  id=${id%%,*}
  case $line in
    *server/discover*) reply '"error":{"code":-32601,"message":"no"}' ;;
    *'"initialize"'*) reply '"result":{"protocolVersion":"2025-06-18","capabilities":CAPABILITIES}' ;;
    *tools/list*) reply 'LIST_ANSWER' ;;
    *tools/call*) AT_CALL; reply '"result":{"content":[]}' ;;
  esac
done
"""
NO_SUCH_METHOD = '"error":{"code":-32601,"message":"no"}'


def _tool_list(schema: Row) -> str:
    tool = {"name": "get_time", "inputSchema": schema, "annotations": {"readOnlyHint": True}}
    return f'"result":{json.dumps({"tools": [tool]})}'


def _server(list_answer: str | None = None, *, at_call: str = ":", capabilities: str = '{"tools":{}}') -> str:
    script = SERVER.replace("LIST_ANSWER", list_answer or _tool_list({"type": "object"}))
    return script.replace("AT_CALL", at_call).replace("CAPABILITIES", capabilities)


SCRIPTS = {
    "runs": f"echo a banner{_server()}",
    "hollow": _server(_tool_list({"$schema": "http://json-schema.org/draft-07/schema#"})),
    "buckles": _server(at_call="exit 1"),
    "list-fails": _server('"error":{"code":-32603,"message":"no"}'),
    "has-no-tools": _server(NO_SUCH_METHOD, capabilities="{}"),
    "takes-arguments": f'[ "$*" = "--zone New York" ] || exit 1{_server()}',
    "takes-a-default": f'[ "$*" = "--zone UTC" ] || exit 1{_server()}',
    "takes-a-setting": f'[ "$LAB_MODE" = stdio ] || exit 1{_server()}',
    "takes-a-subcommand": f'[ "$*" = serve ] || exit 1{_server()}',
    "crashes": "echo 'TypeError: boom' >&2; exit 1",
    "hangs": "sleep 60",
    "wants-key": "echo 'API_KEY is required' >&2; exit 1",
    "wants-path": "echo 'Usage: server DIR' >&2; exit 2",
    "wants-network": "echo 'getaddrinfo EAI_AGAIN api.lab.test' >&2; exit 1",
    "fills": "head -c 100000000 /dev/zero >/tmp/full; exit 1",
}

# What the registry says of these packages beyond their names. Each of them runs when it is started as listed.
LISTED: dict[str, Row] = {
    "runs": {},
    "takes-a-default": {
        "packageArguments": [
            {"type": "named", "name": "--zone", "value": "{zone}", "variables": {"zone": {"default": "UTC"}}}
        ]
    },
    "takes-a-setting": {"environmentVariables": [{"name": "LAB_MODE", "value": "stdio"}]},
    "takes-a-subcommand": {
        "runtimeHint": "npx",
        "runtimeArguments": [{"type": "positional", "value": word} for word in ("-y", "takes-a-subcommand", "serve")],
    },
}


def _package_listing(name: str, **package: object) -> Row:
    return listing(f"test.lab/{name}", repository=repository(name), packages=[package])


def started(census: Census) -> None:
    """Packages that were installed and started, from a list, a dump and an npm search, with their listings' variables,
    environment and subcommand. Limits of the sandbox, and GitHub's signals."""
    for name, script in SCRIPTS.items():
        census.write(f"npm/{name}", f"#!/bin/sh\n{script}\n")
    census.write("list.txt", "npm:absent\nnpm:takes-arguments@1.0.0 --zone 'New York'\npypi:six==1.0.0\npypi:absent\n")
    dump = [
        _package_listing(name, registryType="npm", identifier=name, version="1.0.0", **fields)
        for name, fields in LISTED.items()
    ]
    census.write_json("dump.json", dump)
    with serving_lab(census.programs.binary, "index", *(census.folder / "npm" / name for name in SCRIPTS)) as (_, lab):
        census.environment |= {
            "npm_config_registry": lab["npm"],
            "npm_config_update_notifier": "false",
            "UV_DEFAULT_INDEX": f"{lab['osv']}/pypi/",
            "GITHUB_TOKEN": "made-up",
        }
        limits = {"answer_timeout": "4s", "max_disk": 64, "max_memory": 1024, "max_processes": 256}
        services = {"osv": lab["osv"], "github": lab["osv"]}
        census.configure({"services": services, "frame": {"kind": "packages"}, "probe": limits})
        census.run("frame run --from list.txt --from dump.json --npm-search mcp")
        census.run("plan run")
        census.run("probe run --run-packages")
    states = {row["name"]: row.get("state") for row in census.rows()}
    if failed := [name for name in LISTED if states[name] != "RUNS"]:
        raise ScriptError(f"these packages did not run as listed: {', '.join(failed)}")
    census.publish("--publish-private")
    census.keep("census.toml", "release")


def listed(census: Census) -> None:
    """Packages that were not run, from the registry, GitHub's search, a table and a dump, with `top = 6`."""
    secret = {"name": "API_KEY", "isRequired": True, "isSecret": True}
    required = {"type": "named", "name": "--token", "isRequired": True}
    dump = [
        _package_listing("a", registryType="npm", identifier="lab-example-a", packageArguments=[required]),
        _package_listing("b", registryType="oci", identifier="images.lab.test/b"),
        _package_listing("c", registryType="npm", identifier="--prefix"),
        _package_listing("d", registryType="pypi", identifier="lab-example-d", environmentVariables=[secret]),
    ]
    census.write_json("dump.json", dump)
    census.write("list.csv", "Type;Name;Version;Arguments\r\nPyPI;Lab_Example.Tables;1.0.0;--read-only\r\n;;;\r\n")
    sources = ["mcp-registry", "github"]
    with serving_corpus(census.programs.binary) as lab:
        census.configure(
            {
                "services": {name: lab["services"][name] for name in sources},
                "frame": {"kind": "packages", "source": sources, "from": ["list.csv", "dump.json"]},
                "plan": {"top": 6},
            }
        )
        census.run(f"run run --out release --with-evidence --publish-private {KEY}")
    census.keep("census.toml", "release")
