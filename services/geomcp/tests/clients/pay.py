"""Pays in x402's MCP form with the official clients of both, and prints the receipts."""

import json
import os
from types import SimpleNamespace

import anyio
import httpx2
from eth_account import Account
from mcp import Client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from x402 import x402Client
from x402.mcp import x402MCPClient
from x402.mechanisms.evm.exact import register_exact_evm_client
from x402.mechanisms.evm.signers import EthAccountSigner

URL = os.environ["GEOMCP_URL"]
HEADERS = {"Authorization": f"Bearer {os.environ['GEOMCP_KEY']}"}


class WireNames:
    """x402 wants a client that takes and gives MCP's own field names."""

    def __init__(self, client):
        self.client = client

    async def call_tool(self, params, **_):
        name, arguments, meta = params["name"], params["arguments"], params.get("_meta")
        result = await self.client.call_tool(name, arguments, meta=meta)
        return SimpleNamespace(**result.model_dump(by_alias=True))


def http():
    client = httpx2.AsyncClient(headers=HEADERS, timeout=60)
    return streamable_http_client(f"{URL}/mcp", http_client=client)


async def main():
    wallet, receipts = x402Client(), []
    register_exact_evm_client(wallet, EthAccountSigner(Account.create()))
    sse = sse_client(f"{URL}/sse", headers=HEADERS)
    for transport, mode in [(http(), "legacy"), (http(), "auto"), (sse, "legacy")]:
        async with Client(transport, mode=mode) as client:
            paying = x402MCPClient(WireNames(client), wallet)
            result = await paying.call_tool("search", {})
            assert result.payment_made and not result.is_error, result
            assert len(json.loads(result.content[0]["text"])["results"]) == 3
            receipts.append(result.payment_response.model_dump())
            assert not (await paying.call_tool("aggregate", {})).payment_made
    print(json.dumps(receipts))


anyio.run(main)
