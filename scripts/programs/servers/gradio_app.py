"""A Gradio app that serves its API as MCP tools. Arguments: PORT TOOL..."""

import sys
from collections.abc import Callable

import gradio


def echo_named(name: str) -> Callable[[str], str]:
    def echo(text: str) -> str:
        """Repeats the text."""
        return text

    echo.__name__ = name  # Gradio names a tool after its function.
    return echo


port, *tool_names = sys.argv[1:]
with gradio.Blocks(analytics_enabled=False) as app:
    for name in tool_names:
        gradio.api(echo_named(name))
app.launch(server_name="127.0.0.1", server_port=int(port), mcp_server=True, ssr_mode=False)
