"""The third-party software that the scripts run, pinned in one place.

Each has a folder of its own, because they need different majors of the same SDKs.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from harness import install_npm, install_pip


@dataclass(frozen=True)
class Package:
    folder_name: str
    client: Literal["npm", "pip"]
    pins: tuple[str, ...]

    def install(self, tools: Path) -> Path:
        """Install under `tools` unless already there; return the folder."""
        installer = install_npm if self.client == "npm" else install_pip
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
SUPERGATEWAY = Package("supergateway", "npm", ("supergateway@4.0.0",))
CONFORMANCE = Package("conformance", "npm", ("@modelcontextprotocol/conformance@0.2.0-alpha.12",))
