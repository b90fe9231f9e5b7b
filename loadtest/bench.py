"""Compares geomcp with two single-process peers on the same events in the same Postgres.

geomcp runs with default settings as an edge, a worker and NATS, each a process. Rounds are
interleaved, and each starts its server afresh and warms it up. Run it through scripts/bench.
Exits with 1 if geomcp gives a wrong reply or is not ahead.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

from stack import Stack, developing, free_port, listening

PEERS = Path(__file__).parent / "peers"
TENANT = "peers"
COLUMNS = "id, region, event_type, severity, occurred_at, payload"
WARM_UP_SECONDS = 2


@dataclass(frozen=True)
class Work:
    name: str
    call: str
    connections: int
    limit: int = 50


WORK = [
    Work("fetch, 64 connections", "fetch", 64),
    Work("search, 50 rows, 64 connections", "search", 64),
    Work("search, 500 rows, 8 connections", "search", 8, limit=500),
    Work("dashboard_stats, 15 to 30 days, 4 connections", "stats", 4),
]


@dataclass
class Server:
    url: str
    key: str | None = None
    session: str | None = None
    # A peer's rare failure counts in its favour.
    tolerated_errors: float = 0.01

    def request(self, method: str, params: dict[str, Any]) -> Any:
        headers = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "MCP-Protocol-Version": "2025-11-25",
        }
        headers |= {"Authorization": f"Bearer {self.key}"} if self.key else {}
        headers |= {"Mcp-Session-Id": self.session} if self.session else {}
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        with urlopen(Request(self.url, body.encode(), headers)) as response:
            self.session = response.headers.get("Mcp-Session-Id", self.session)
            return json.load(response)["result"]

    def initialize(self) -> None:
        client = {"name": "bench", "version": "1"}
        params = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        self.request("initialize", params)

    def newest_ids(self) -> list[str]:
        arguments = {"region": "JP", "to": "2999-01-01T00:00:00Z", "limit": 500}
        content = self.request("tools/call", {"name": "search", "arguments": arguments})["content"]
        return re.findall(r'"id":"([-0-9a-f]{36})"', "".join(block["text"] for block in content))

    def drive(self, work: Work, seconds: int, ids: Path) -> float:
        """Calls a second."""
        env = os.environ | {"CALL": work.call, "LIMIT": str(work.limit), "IDS": str(ids)}
        env |= {"TOKEN": self.key} if self.key else {}
        env |= {"SESSION": self.session} if self.session else {}
        command = ["wrk", "-t1", f"-c{work.connections}", f"-d{seconds}s", "--timeout", "10s"]
        command += ["-s", str(PEERS / "calls.lua"), self.url]
        result = subprocess.check_output(command, env=env, text=True).split("RESULT ")[1].split()
        rate, wrong = float(result[0]), int(result[-2])
        if wrong:
            print(f"{self.url}, {work.name}: {wrong} wrong replies", file=sys.stderr)
        if wrong > rate * seconds * self.tolerated_errors:
            sys.exit(1)
        return rate


@contextmanager
def geomcp(stack: Stack) -> Iterator[Server]:
    with stack.serving("worker"), stack.serving("edge") as edge:
        yield Server(f"{edge.url}/mcp", stack.key(TENANT), tolerated_errors=0)


def peers_database(stack: Stack) -> str:
    return urlsplit(stack.database)._replace(path="/peers").geturl()


@contextmanager
def typescript_sdk(stack: Stack) -> Iterator[Server]:
    port = free_port()
    env = {"DATABASE_URL": peers_database(stack), "PORT": str(port)}
    with listening(port, [PEERS / "node_modules/.bin/node", PEERS / "sdk-server.mjs"], env):
        yield Server(f"http://127.0.0.1:{port}/mcp")


@contextmanager
def toolbox(stack: Stack) -> Iterator[Server]:
    port, database = free_port(), urlsplit(stack.database)
    command = ["toolbox-server", "--config", str(PEERS / "toolbox.yaml"), "--port", str(port)]
    command += ["--disable-version-check", "--log-level", "ERROR"]
    env = {"PGPORT": str(database.port), "PGPASSWORD": database.password or ""}
    with listening(port, command, env):
        yield Server(f"http://127.0.0.1:{port}/mcp")


SERVERS: dict[str, Callable[[Stack], AbstractContextManager[Server]]] = {
    "geomcp": geomcp,
    "TypeScript SDK": typescript_sdk,
    "MCP Toolbox": toolbox,
}


def load(stack: Stack, rows: int, ids: Path) -> None:
    """Fills the peers' table, and copies its rows to geomcp with plain SQL."""
    print(f"Loading {rows:,} events", file=sys.stderr)
    stack.run("tenant", "create", TENANT, "--unlimited")
    stack.psql("-c", "CREATE DATABASE peers")
    peers = ["-d", peers_database(stack)]
    stack.psql(*peers, "-v", f"rows={rows}", "-f", str(PEERS / "events.sql"))
    with tempfile.NamedTemporaryFile() as dump:
        rows_out = f"(SELECT '{TENANT}', {COLUMNS} FROM geo_events)"
        stack.psql(*peers, "-c", f"\\copy {rows_out} TO '{dump.name}'")
        stack.psql("-c", f"\\copy geo_events (tenant, {COLUMNS}) FROM '{dump.name}'")
    stack.psql("-c", "VACUUM ANALYZE", "-c", "CHECKPOINT")
    ids.write_text(stack.psql(*peers, "-c", "SELECT id FROM geo_events TABLESAMPLE BERNOULLI (20)"))


def measure(stack: Stack, rounds: int, seconds: int, ids: Path) -> dict[str, dict[Work, float]]:
    rates: dict[str, dict[Work, list[float]]] = {name: {w: [] for w in WORK} for name in SERVERS}
    expected: list[str] = []
    for number in range(1, rounds + 1):
        for name, start in SERVERS.items():
            with start(stack) as server:
                server.initialize()
                expected = expected or server.newest_ids()
                if len(expected) != 500 or server.newest_ids() != expected:
                    sys.exit(f"{name} does not return the same 500 events as the others")
                for work in WORK:
                    server.drive(work, WARM_UP_SECONDS, ids)
                    rates[name][work].append(server.drive(work, seconds, ids))
            latest = ", ".join(f"{rates[name][work][-1]:,.0f}" for work in WORK)
            print(f"Round {number}, {name}: {latest}", file=sys.stderr)
    return {name: {w: statistics.median(rates[name][w]) for w in WORK} for name in SERVERS}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--geomcp", type=Path, default=Path("target/release/geomcp"))
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=int, default=5)
    parser.add_argument("--data-dir", type=Path, help="keep the loaded events here between runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.data_dir or Path(scratch)
        with developing(options.geomcp.resolve(), folder, "control") as stack:
            ids = folder / "ids"
            if not ids.exists():
                load(stack, options.rows, ids)
            medians = measure(stack, options.rounds, options.seconds, ids)

    print(f"| Calls a second | {' | '.join(SERVERS)} | Against the better peer |")
    print("|---" * (len(SERVERS) + 2) + "|")
    ratios = []
    for work in WORK:
        ours, *peers = (medians[name][work] for name in SERVERS)
        ratios.append(ours / max(peers))
        cells = " | ".join(f"{rate:,.0f}" for rate in (ours, *peers))
        print(f"| {work.name} | {cells} | {ratios[-1]:.1f}× |")
    if min(ratios) <= 1:
        sys.exit("geomcp is not ahead on every line")


if __name__ == "__main__":
    main()
