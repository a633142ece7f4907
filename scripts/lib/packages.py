"""The third-party software that the scripts run, pinned in one place.

Each has a folder of its own, because they need different majors of the same SDKs.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from scripts.lib.install import install_conda, install_npm, install_pip

# Settings that keep this software from sending telemetry or looking for updates.
NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "GRADIO_ANALYTICS_ENABLED": "False",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
    "NO_UPDATE_NOTIFIER": "1",
    "OTEL_SDK_DISABLED": "true",
}


@dataclass(frozen=True)
class Package:
    folder_name: str
    client: Literal["conda", "npm", "pip"]
    pins: tuple[str, ...]

    def install(self, tools: Path) -> Path:
        """Install under `tools` unless already there; return the folder."""
        installer = {"conda": install_conda, "npm": install_npm, "pip": install_pip}[self.client]
        return installer(tools / self.folder_name, self.pins)


TYPESCRIPT_V1 = Package("typescript-sdk-v1", "npm", ("@modelcontextprotocol/sdk@1.32.3",))
TYPESCRIPT_V2 = Package(
    "typescript-sdk-v2",
    "npm",
    (
        "@modelcontextprotocol/server@2.6.0",
        "@modelcontextprotocol/node@2.1.2",
        "@modelcontextprotocol/client@2.6.0",
    ),
)
PYTHON_V1 = Package("python-sdk-v1", "pip", ("mcp==1.30.0",))
PYTHON_V2 = Package("python-sdk-v2", "pip", ("mcp==2.4.1",))
EVERYTHING = Package("server-everything", "npm", ("@modelcontextprotocol/server-everything@2026.8.31",))
FASTMCP = Package("fastmcp", "pip", ("fastmcp==4.2.10",))
PLAYWRIGHT = Package("playwright-mcp", "npm", ("@playwright/mcp@0.0.86",))
MCP_PROXY = Package("mcp-proxy", "pip", ("mcp-proxy==0.13.0", "mcp==1.30.0"))
GRADIO = Package("gradio", "pip", ("gradio[mcp]==6.34.0",))
A2A_SDK = Package("a2a-sdk", "pip", ("a2a-sdk[signing,http-server]==1.4.1", "uvicorn==0.58.0"))
SUPERGATEWAY = Package("supergateway", "npm", ("supergateway@4.0.0",))
# Built on version 1.8.0 of the official Go SDK.
KUBERNETES_MCP = Package("kubernetes-mcp-server", "npm", ("kubernetes-mcp-server@0.0.67",))
MCPSCORE = Package("mcpscore", "pip", ("mcpscore==1.29.0",))
CONFORMANCE = Package("conformance", "npm", ("@modelcontextprotocol/conformance@0.2.0-alpha.12",))

# Two of their dependencies are published only as source, so those alone are built on the way in.
READERS = Package(
    "dataset-readers",
    "pip",
    (
        "huggingface_hub==2.8.0",
        "datasets==5.2.0",
        "duckdb==2.0.1",
        "polars==2.2.0",
        "mlcroissant==1.1.1",
        "opentimestamps-client==0.7.2",
        "--no-binary=jsonpath-rw",
    ),
)
CFFCONVERT = Package("cffconvert", "pip", ("cffconvert==2.0.0", "--no-binary=docopt"))
CRYPTOGRAPHY = Package("cryptography", "pip", ("cryptography==51.0.1",))
BROWSER = Package("browser", "npm", ("playwright-core@1.64.1", "axe-core@4.10.3"))
FEED_READER = Package("feed-reader", "pip", ("feedparser==6.0.14",))
INSPECTOR = Package("inspector", "npm", ("@modelcontextprotocol/inspector@2.12.0",))
UV = Package("uv", "pip", ("uv==0.13.15",))
ZIZMOR = Package("zizmor", "pip", ("zizmor==1.33.1",))
PYYAML = Package("pyyaml", "pip", ("pyyaml==6.0.3",))
ACTIONLINT = Package("actionlint", "conda", ("actionlint=1.7.12", "shellcheck"))
CARGO_LINTERS = Package("cargo-linters", "conda", ("cargo-deny=0.19.0", "cargo-machete=0.9.1"))
KUBERNETES = Package("kubernetes", "conda", ("kubernetes-server=1.34.3", "kubernetes-client=1.34.3", "etcd"))
LINTERS = Package("linters", "pip", ("ruff==0.17.8", "mypy==2.5.0", "cryptography==51.0.1"))
