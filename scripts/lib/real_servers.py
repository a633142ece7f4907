"""The real MCP servers that a census is held against: how to install and start each, and what its row should say."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from scripts.lib import packages
from scripts.lib.install import beside_node_modules, build_crate
from scripts.lib.process import Argument
from scripts.lib.script import PROGRAMS

SERVERS = PROGRAMS / "servers"
# Stands for the server's port in its command.
PORT = "{port}"

# Out of order and in mixed case, so that a hash of names sorted any other way than by bytes differs.
TOOL_NAMES = ("weather", "Zebra", "add_numbers", "add2")


@dataclass(frozen=True)
class Server:
    """How to start a server, and what the census should say of it."""

    name: str
    command: Sequence[Argument]
    era: str
    transport: str = "streamable-http"
    path: str = "/mcp"
    # None for a server that brings its own tools: the official SDK's client is asked for them.
    tool_names: Sequence[str] | None = TOOL_NAMES
    # Rules of `check` whose sentence of the specification it really breaks; docs/check.md has each.
    broken_musts: Sequence[str] = ()
    # Whether it refuses a `Host` that is not loopback's, as a guard against DNS rebinding.
    guards_host: bool = False


def core_servers(tools: Path) -> list[Server]:
    """Install and describe both majors of the official TypeScript and Python SDKs, and the reference server."""

    def node_program(package: packages.Package, name: str) -> list[Argument]:
        return ["node", beside_node_modules(SERVERS / name, package.install(tools)), PORT]

    typescript_v1 = node_program(packages.TYPESCRIPT_V1, "typescript_sdk_v1.mjs")
    typescript_v2 = node_program(packages.TYPESCRIPT_V2, "typescript_sdk_v2.mjs")
    python_v1 = python_program(tools, packages.PYTHON_V1, "python_sdk_v1.py")
    python_v2 = python_program(tools, packages.PYTHON_V2, "python_sdk_v2.py")
    everything: list[Argument] = ["env", f"PORT={PORT}", everything_program(tools)]
    return [
        Server("typescript-v1", [*typescript_v1, *TOOL_NAMES], "legacy"),
        Server("typescript-v2", [*typescript_v2, "stateless", *TOOL_NAMES], "modern"),
        Server("typescript-v2-modern-only", [*typescript_v2, "reject", *TOOL_NAMES], "modern"),
        Server("python-v1", [*python_v1, "streamable-http", *TOOL_NAMES], "legacy", guards_host=True),
        Server("python-v1-sse", [*python_v1, "sse", *TOOL_NAMES], "legacy", "sse", "/sse", guards_host=True),
        Server("python-v2", [*python_v2, *TOOL_NAMES], "modern", guards_host=True),
        Server("everything", [*everything, "streamableHttp"], "legacy", tool_names=None),
        Server("everything-sse", [*everything, "sse"], "legacy", "sse", "/sse", tool_names=None),
    ]


def go_and_rust_servers(tools: Path) -> list[Server]:
    """Install and describe the official Go and Rust SDKs, each with sessions and without."""
    go: list[Argument] = [
        packages.KUBERNETES_MCP.install(tools) / "node_modules/.bin/kubernetes-mcp-server",
        *("--bind-address", "127.0.0.1", "--port", PORT),
        *("--cluster-provider", "kubeconfig", "--kubeconfig", SERVERS / "kubeconfig.yml"),
    ]
    rust: list[Argument] = [build_crate(tools / "rust-sdk", SERVERS / "rust_sdk") / "server", PORT]
    return [
        # With sessions it answers discovery, but lists only versions of the legacy era.
        Server("go", go, "legacy", tool_names=None, guards_host=True),
        Server(
            "go-stateless",
            [*go, "--stateless"],
            "modern",
            tool_names=None,
            broken_musts=["version-refusal"],
            guards_host=True,
        ),
        Server("rust", [*rust, "default"], "modern", tool_names=None, guards_host=True),
        Server("rust-stateless", [*rust, "stateless"], "modern", tool_names=None, guards_host=True),
    ]


def other_servers(tools: Path) -> list[Server]:
    """Install and describe the frameworks, the gateways and a product."""
    fastmcp = python_program(tools, packages.FASTMCP, "fastmcp_server.py")
    gradio = python_program(tools, packages.GRADIO, "gradio_app.py")
    python_stdio = [*python_program(tools, packages.PYTHON_V1, "python_sdk_v1.py"), "stdio", *TOOL_NAMES]
    playwright: list[Argument] = [
        packages.PLAYWRIGHT.install(tools) / "node_modules/.bin/playwright-mcp",
        *("--host", "127.0.0.1", "--port", PORT, "--allowed-hosts", f"127.0.0.1:{PORT}"),
    ]
    mcp_proxy = [packages.MCP_PROXY.install(tools) / "bin/mcp-proxy", "--port", PORT, "--", *python_stdio]
    supergateway: list[Argument] = [
        packages.SUPERGATEWAY.install(tools) / "node_modules/.bin/supergateway",
        *("--port", PORT, "--outputTransport", "streamableHttp", "--stdio"),
    ]
    return [
        Server("fastmcp", [*fastmcp, *TOOL_NAMES], "modern"),
        Server("gradio", [*gradio, *TOOL_NAMES], "legacy", path="/gradio_api/mcp/"),
        Server("playwright", playwright, "legacy", tool_names=None, guards_host=True),
        Server("mcp-proxy", mcp_proxy, "legacy"),
        # It passes on how the server behind it refuses discovery: with 404 for the first, 200 for the second.
        Server(
            "supergateway",
            [*supergateway, shlex.quote(str(everything_program(tools)))],
            "legacy",
            tool_names=None,
            broken_musts=["allow-header"],
        ),
        Server(
            "supergateway-python",
            [*supergateway, shlex.join(map(str, python_stdio))],
            "legacy",
            broken_musts=["allow-header"],
        ),
    ]


def python_program(tools: Path, package: packages.Package, name: str) -> list[Argument]:
    return [package.install(tools) / "bin/python", SERVERS / name, PORT]


def everything_program(tools: Path) -> Path:
    return packages.EVERYTHING.install(tools) / "node_modules/.bin/mcp-server-everything"
