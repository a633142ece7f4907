"""A server on FastMCP. Arguments: PORT TOOL..."""

import sys

from fastmcp import FastMCP


def echo(text: str) -> str:
    """Repeats the text."""
    return text


port, *tool_names = sys.argv[1:]
server = FastMCP("fastmcp")
for name in tool_names:
    server.tool(echo, name=name)
server.run("http", host="127.0.0.1", port=int(port), show_banner=False)
