"""Made-up files for `--from`, one in each format that lists remote servers."""

import gzip
import io
import json
import tarfile
from collections.abc import Mapping

from scripts.freeze.census import Census
from scripts.lib.census import Row


def listing(name: str, *, status: str = "active", latest: bool = True, **fields: object) -> Row:
    """A row of the official registry."""
    server = {"name": name, "description": "A made-up server of the lab.", "version": "1.0.0", **fields}
    official = {"status": status, "isLatest": latest}
    return {"server": server, "_meta": {"io.modelcontextprotocol.registry/official": official}}


def remotes(url: str, **fields: object) -> list[Row]:
    return [{"type": "streamable-http", "url": url, **fields}]


def repository(name: str) -> Row:
    return {"url": f"https://github.com/lab-example/{name}", "source": "github"}


def write_user_files(census: Census, urls: Mapping[str, str]) -> list[str]:
    """Write the files under `inputs`, given the specimens' URLs by name; return their paths."""
    shouted = urls["legacy"].replace("http://mcp", "HTTP://MCP")
    lines = ["# Our servers", urls["modern"], f"{shouted}?key=made-up#top", "", "not a URL", "ftp://files.lab.test/mcp"]
    table = ["Name;URL;Transport", f'"Café; open";{urls["sse"]};sse', f"locked;{urls['unauthorized']};", "empty;;"]
    repositories = [
        "repo,stars,license,archived,pushed_at",
        "lab-example/weather,1250,MIT,false,2026-02-01",
        "https://github.com/lab-example/notes,310,,true,2025-11-30",
        "lab-example/clock,45,Apache-2.0,,",
    ]
    contents: dict[str, str | bytes] = {
        "inputs/urls.txt": "\n".join(lines),
        "inputs/urls.json": json.dumps([urls["gone"], {"url": urls["no-tools"]}]),
        "inputs/servers.csv": "\r\n".join(table).encode("utf-8-sig"),
        "inputs/servers.tsv": f"name\tendpoint\nzipped\t{urls['gzip']}\n".encode("utf-16"),
        "inputs/client.json": _client_config(urls["five-pages"]),
        "inputs/dump.json": _dump(urls),
        "inputs/old-dump.jsonl.gz": _old_dump(urls["forbidden"]),
        "inputs/docker.tar.gz": _docker_archive(urls["event-stream"]),
        "inputs/repositories.csv": "\n".join(repositories),
    }
    for name, content in contents.items():
        census.write(name, content)
    return list(contents)


def write_second_read(census: Census, urls: Mapping[str, str]) -> str:
    """Write a dump that differs from `inputs/dump.json`; return the setting that cites it."""
    theirs = [
        listing("test.lab/weather", version="2.0.0", remotes=remotes(urls["older-version"])),
        listing("test.lab/theirs", remotes=remotes(urls["echo"])),
    ]
    census.write_json("inputs/their-dump.json", theirs)
    return "file:dump.json=inputs/their-dump.json"


def _client_config(url: str) -> str:
    servers = {
        "paged": {"type": "http", "url": url, "headers": {"Authorization": "Bearer made-up"}},
        "local": {"command": "npx", "args": ["-y", "lab-example-weather"], "env": {"KEY": "made-up"}},
    }
    return f'{{\n  // A comment, as editors allow.\n  "mcpServers": {json.dumps(servers)},\n}}\n'


def _dump(urls: Mapping[str, str]) -> str:
    keyed = remotes(urls["older-version"], headers=[{"name": "X-Key", "isRequired": True, "isSecret": True}])
    template = urls["no-session"].replace("no-session", "{name}")
    servers = [
        listing("test.lab/weather", repository=repository("weather"), remotes=keyed),
        listing("test.lab/weather", latest=False, version="0.9.0", remotes=remotes("https://retired.lab.test/mcp")),
        listing("test.lab/notes", repository=repository("notes.git"), remotes=remotes(urls["modern"])),
        listing("test.lab/deleted", status="deleted", remotes=remotes(urls["not-found"])),
        listing("test.lab/deprecated", status="deprecated", remotes=remotes(urls["home-page"])),
        listing("test.lab/templated", remotes=remotes("https://{tenant}.lab.test/mcp")),
        listing("test.lab/filled", remotes=remotes(template, variables={"name": {"default": "no-session"}})),
        {"unexpected": "row"},
    ]
    return json.dumps({"servers": servers, "metadata": {"count": len(servers)}})


def _old_dump(url: str) -> bytes:
    remote = {"transport_type": "streamable-http", "url": url}
    server = {"name": "test.old/server", "version_detail": {"version": "0.1.0"}, "remotes": [remote]}
    return gzip.compress(f"{json.dumps(server)}\n".encode(), mtime=0)


def _docker_archive(url: str) -> bytes:
    source = {"project": repository("clock")["url"]}
    # JSON is YAML too.
    servers = {
        "stream": json.dumps(
            {"name": "stream", "type": "remote", "remote": {"transport_type": "streamable-http", "url": url}}
        ),
        "clock": json.dumps({"name": "clock", "type": "server", "image": "mcp/lab-example-clock", "source": source}),
        "broken": "name: [",
    }
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, text in servers.items():
            member = tarfile.TarInfo(f"mcp-registry-main/servers/{name}/server.yaml")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return gzip.compress(packed.getvalue(), mtime=0)
