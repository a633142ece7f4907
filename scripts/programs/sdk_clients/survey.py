"""Connects to many endpoints with the official Python SDK, lists their tools, and closes.

Arguments: URL_LIST CONCURRENCY. Prints one JSON line for each endpoint.
"""

import asyncio
import json
import logging
import ssl
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


async def visit(endpoint: str, http: httpx2.AsyncClient) -> dict[str, object]:
    row: dict[str, object] = {"endpoint": endpoint, "http_status": None, "n_tools": None, "error": None}

    # The status tells a server's refusal from a failure to reach it, which would be unfairly cheap.
    async def note_status(response: httpx2.Response) -> None:
        row["http_status"] = response.status_code

    http.event_hooks = {"response": [note_status]}
    try:
        async with Client(streamable_http_client(endpoint, http_client=http), mode="auto") as client:
            row["n_tools"] = len((await client.list_tools()).tools)
    except Exception as error:
        row["error"] = repr(error)
    return row


async def work(waiting: Iterator[list[str]], tls: ssl.SSLContext) -> None:
    for endpoints in waiting:
        # A pool for each host, since every request scans all the connections of its pool.
        async with httpx2.AsyncClient(verify=tls, timeout=60, trust_env=False) as http:
            for endpoint in endpoints:
                print(json.dumps(await visit(endpoint, http)))


async def survey(url_list: Path, concurrency: int) -> None:
    # A host's endpoints are taken in turn, as the probe takes them, so that they can share a connection.
    by_host = defaultdict(list)
    for endpoint in url_list.read_text().split():
        by_host[urlsplit(endpoint).netloc].append(endpoint)
    waiting = iter(by_host.values())
    tls = ssl.create_default_context()
    await asyncio.gather(*(work(waiting, tls) for _ in range(concurrency)))


# Formatting a traceback for each refusal would be charged to the SDK.
logging.disable()
asyncio.run(survey(Path(sys.argv[1]), int(sys.argv[2])))
