"""A server on version 2 of the official Python SDK. Arguments: PORT TOOL..."""

import sys

from mcp.server.mcpserver import MCPServer


def echo(text: str) -> str:
    """Repeats the text."""
    return text


port, *tool_names = sys.argv[1:]
server = MCPServer("python-sdk-v2")
for name in tool_names:
    server.add_tool(echo, name=name)
server.run("streamable-http", host="127.0.0.1", port=int(port))
