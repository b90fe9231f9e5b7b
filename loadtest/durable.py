"""Measures what goes through JetStream, on one NATS server and on three."""

import sys
import tempfile
import time
from pathlib import Path

from client import Client, result_of
from million import geomcp, loaded, options_parser
from nats import on_own_nats
from processes import cpu_spent
from report import Report, whole
from stack import Stack
from wrk import Figures, Target, Work, medians

DURABLE = Work("Durable calls, 64 connections", "durable", 64)
INITIALIZE = Work("New sessions, 64 connections", "initialize", 64)
STREAMED = "Streamed rows, one export"
# The second is not safe to run. It shows what the disk costs.
SETUPS = {"1": (1, "always"), "1, unsynced": (1, "2m"), "3": (3, "always")}
TESTER = "tester"


def tester_key(stack: Stack) -> str:
    if not stack.has_tenant(TESTER):
        stack.run("tenant", "create", TESTER, "--toolsets", "calculator,conformance", "--unlimited")
    return stack.key(TESTER)


def stream_rows(server: Target) -> Figures:
    """Exports the busiest region's 158,000 events."""
    with cpu_spent(server.processes) as spent:
        started = time.perf_counter()
        arguments = {"region": "US", "delivery": "stream"}
        stream = server.clients[0].copy().stream("export_events", arguments).read()
        seconds = time.perf_counter() - started
    rows = result_of(stream)["rows"]
    if stream.count(b'"occurred_at"') != rows:
        sys.exit("a stream lacks events")
    return Figures(rows / seconds, 0, 0, {name: cpu / rows * 1e6 for name, cpu in spent.items()})


def measure(stack: Stack, rounds: int, seconds: int) -> dict[str, Figures]:
    with geomcp(stack) as server:
        caller = Client(server.clients[0].url, tester_key(stack))
        loads = {
            DURABLE: Target([caller.copy().initialize()], server.processes),
            INITIALIZE: Target([caller], server.processes),
        }
        loads[DURABLE].drive(DURABLE, 1)
        found = [
            {work.name: target.drive(work, seconds) for work, target in loads.items()}
            | {STREAMED: stream_rows(server)}
            for _ in range(rounds)
        ]
    return {name: medians(each[name] for each in found) for name in found[0]}


def main() -> None:
    options, report = options_parser(__doc__).parse_args(), Report()
    with loaded(options) as base:
        parts = ["edge", "worker", "NATS", "Postgres", "control"]
        report.table("Work", "NATS servers", "A second", *(f"{part}, µs" for part in parts))
        for label, (servers, sync) in SETUPS.items():
            with (
                tempfile.TemporaryDirectory(dir=base.folder) as folder,
                on_own_nats(base, Path(folder), servers, sync) as stack,
            ):
                for name, figures in measure(stack, options.rounds, options.seconds).items():
                    cpu = (f"{figures.cpu[part]:,.1f}" for part in parts)
                    report.row(name, label, *whole(figures.rate), *cpu)


if __name__ == "__main__":
    main()
