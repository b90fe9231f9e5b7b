"""Connects the official Python client, as the variables of the test say."""

import os

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client import session
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

URL, KEY = os.environ["GEOMCP_URL"], os.environ["GEOMCP_KEY"]
REVISION = os.environ["TEST_REVISION"]


def transport():
    headers = {"Authorization": f"Bearer {KEY}"}
    match os.environ["TEST_TRANSPORT"]:
        case "http":
            http = httpx2.AsyncClient(headers=headers, timeout=60)
            return streamable_http_client(f"{URL}/mcp", http_client=http)
        case "sse":
            return sse_client(f"{URL}/sse", headers=headers)
    env = {"GEOMCP_URL": URL, "GEOMCP_KEY": KEY}
    binary = os.environ["GEOMCP_BINARY"]
    return StdioServerParameters(command=binary, args=["stdio"], env=env)


def connect(**options):
    is_legacy = REVISION < "2026"
    if is_legacy:
        # The client always offers its newest revision, and accepts whichever comes back.
        session.LATEST_HANDSHAKE_VERSION = REVISION
    return Client(transport(), mode="legacy" if is_legacy else "auto", **options)
