"""A server on version 1 of the official Python SDK. Arguments: PORT streamable-http|sse|stdio TOOL..."""

import sys

from mcp.server.fastmcp import FastMCP


def echo(text: str) -> str:
    """Repeats the text."""
    return text


port, transport, *tool_names = sys.argv[1:]
server = FastMCP("python-sdk-v1", host="127.0.0.1", port=int(port))
for name in tool_names:
    server.add_tool(echo, name=name)
server.run(transport)
