"""Closed-loop load from wrk, with the replies checked by peers/calls.lua."""

import json
import os
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from client import STATELESS, STATELESS_META, Client
from processes import Groups, cpu_spent
from stack import start

SCRIPT = Path(__file__).parent / "peers/calls.lua"


@dataclass(frozen=True)
class Work:
    name: str
    call: str
    connections: int
    limit: int = 50


SEARCH = Work("search, 50 rows, 64 connections", "search", 64)


@dataclass(frozen=True)
class Figures:
    rate: float
    median_ms: float
    p99_ms: float
    # Microseconds a call, by process.
    cpu: dict[str, float]


def medians(rounds: Iterable[Figures]) -> Figures:
    rounds = list(rounds)
    return Figures(
        median(r.rate for r in rounds),
        median(r.median_ms for r in rounds),
        median(r.p99_ms for r in rounds),
        {name: median(r.cpu[name] for r in rounds) for name in rounds[0].cpu},
    )


@dataclass
class Target:
    """One wrk drives each client's URL, with that client's headers."""

    clients: Sequence[Client]
    processes: Groups
    ids: Path | None = None
    tolerated_errors: float = 0

    def drive(self, work: Work, seconds: int) -> Figures:
        with cpu_spent(self.processes) as spent:
            before = sum(os.times()[2:4])
            running = [self.launch(client, work, seconds) for client in self.clients]
            lines = [wrk.communicate()[0].split("RESULT ")[1] for wrk in running]
        spent["wrk"] = sum(os.times()[2:4]) - before
        rates, middles, tails, wrongs = zip(*(map(float, line.split()) for line in lines))
        calls = sum(rates) * seconds
        if sum(wrongs) > calls * self.tolerated_errors or not calls:
            sys.exit(f"{work.name}: {sum(wrongs):.0f} wrong replies in {calls:.0f}")
        cpu = {name: used / calls * 1e6 for name, used in spent.items()}
        return Figures(sum(rates), max(middles), max(tails), cpu)

    def launch(self, client: Client, work: Work, seconds: int) -> "subprocess.Popen[str]":
        env = {"CALL": work.call, "LIMIT": str(work.limit), "IDS": str(self.ids)}
        env |= {"META": json.dumps(STATELESS_META)} if client.revision == STATELESS else {}
        command = ["wrk", "-t1", f"-c{work.connections}", f"-d{seconds}s", "--timeout", "10s"]
        command += [f"-H{name}: {value}" for name, value in client.headers.items()]
        command += ["-s", str(SCRIPT), f"{client.url}/mcp"]
        return start(command, env, subprocess.PIPE)
