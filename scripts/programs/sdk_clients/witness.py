"""Visits endpoints with the official Python SDK, and prints each request that it sent as a line of JSON.

Arguments: URL...
"""

import asyncio
import contextlib
import json
import logging
import sys

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


async def visit(endpoint: str) -> None:
    async def witness(response: httpx2.Response) -> None:
        request = response.request
        sent = {
            "endpoint": endpoint,
            "method": request.method,
            "path": request.url.path,
            "accept": request.headers.get("accept"),
            "rpc_method": json.loads(request.content)["method"] if request.method == "POST" else None,
            "status": response.status_code,
        }
        print(json.dumps(sent))

    async with httpx2.AsyncClient(event_hooks={"response": [witness]}, trust_env=False) as http:
        # One endpoint refuses everyone. The caller checks how far each visit got.
        with contextlib.suppress(Exception):
            async with Client(streamable_http_client(endpoint, http_client=http), mode="auto") as client:
                await client.list_tools()
                # The SDK opens its stream beside the conversation, and would drop it unanswered.
                await asyncio.sleep(0.3)


logging.disable()
for url in sys.argv[1:]:
    asyncio.run(visit(url))
