"""A small MCP client on one connection, for the calls that wrk cannot make or time."""

import json
from collections.abc import Iterator
from http.client import HTTPConnection, HTTPResponse
from typing import Any
from urllib.parse import urlsplit

Json = dict[str, Any]
SESSIONS, STATELESS = "2025-11-25", "2026-07-28"
STATELESS_META = {
    "io.modelcontextprotocol/protocolVersion": STATELESS,
    "io.modelcontextprotocol/clientCapabilities": {},
}


class Refused(Exception):
    """A request got no result."""


class Client:
    def __init__(self, url: str, key: str | None = None, revision: str = SESSIONS) -> None:
        self.url, self.key, self.revision = url, key, revision
        self.http = HTTPConnection(urlsplit(url).netloc, timeout=60)
        self.headers = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "MCP-Protocol-Version": revision,
        } | ({"Authorization": f"Bearer {key}"} if key else {})

    def copy(self, url: str | None = None) -> "Client":
        """Another connection in the same session."""
        twin = Client(url or self.url, self.key, self.revision)
        twin.headers = dict(self.headers)
        return twin

    def initialize(self) -> "Client":
        """Opens a session, if the revision has them."""
        if self.revision != STATELESS:
            info = {"name": "bench", "version": "1"}
            params = {"protocolVersion": self.revision, "capabilities": {}, "clientInfo": info}
            response = self.post("initialize", params)
            response.read()
            if session := response.headers["Mcp-Session-Id"]:
                self.headers["Mcp-Session-Id"] = session
        return self

    def get(self, path: str = "/mcp", last_event: str | None = None) -> HTTPResponse:
        headers = self.headers | ({"Last-Event-ID": last_event} if last_event else {})
        self.http.request("GET", path, headers=headers)
        return self.response()

    def post(self, method: str, params: Json, path: str = "/mcp") -> HTTPResponse:
        headers = self.headers
        if self.revision == STATELESS:
            params = params | {"_meta": STATELESS_META}
            headers = headers | {"Mcp-Method": method, "Mcp-Name": params.get("name", "")}
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        self.http.request("POST", path, body.encode(), headers)
        return self.response()

    def response(self) -> HTTPResponse:
        response = self.http.getresponse()
        if response.status >= 300:
            raise Refused(f"{response.status} {response.read()[:300]!r}")
        return response

    def stream(self, tool: str, arguments: Json) -> HTTPResponse:
        params = {"name": tool, "arguments": arguments, "_meta": {"progressToken": 1}}
        return self.post("tools/call", params)

    def send(self, tool: str, arguments: Json) -> bytes:
        """The whole reply, unparsed."""
        return self.post("tools/call", {"name": tool, "arguments": arguments}).read()

    def call(self, tool: str, arguments: Json) -> Json:
        return result_of(self.send(tool, arguments))


def result_of(reply: bytes) -> Json:
    """A tool's structured result, from a JSON reply or the end of a stream."""
    message = reply if reply.startswith(b"{") else reply.rpartition(b"\ndata: ")[2]
    result: Json | None = json.loads(message).get("result", {}).get("structuredContent")
    if result is None:
        raise Refused(repr(message[:300]))
    return result


def messages(stream: HTTPResponse) -> Iterator[bytes]:
    """The data of each event that has some."""
    return (line[6:-1] for line in stream if line.startswith(b"data: ") and len(line) > 7)
