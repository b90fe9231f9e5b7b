"""Runs fetch, the cheapest call, with telemetry off, on, and sent to a collector that is down."""

import socket
import tempfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

from client import Client
from million import options_parser
from report import Report, whole
from stack import Stack, developing, free_port
from wrk import Figures, Target, Work, medians

FETCH = Work("fetch, 64 connections", "fetch", 64)
TENANT = "demo"


class Discard(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response_only(200)
        self.send_header("Content-Length", "0")
        self.end_headers()


def sending_to(port: int, ratio: float = 1) -> dict[str, str]:
    return {
        "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{port}",
        "OTEL_TRACES_SAMPLER": "traceidratio",
        "OTEL_TRACES_SAMPLER_ARG": str(ratio),
    }


def measure(stack: Stack, env: dict[str, str], seconds: int) -> Figures:
    """Any wrong or missing reply ends the run."""
    stack = replace(stack, env=stack.env | env | {"GEOMCP_DRAIN_DELAY": "0s"})
    with stack.serving("worker") as worker, stack.serving("edge") as edge:
        client = Client(edge.url, stack.env["GEOMCP_KEY"]).initialize()
        roles = {"geomcp": [edge.process_id, worker.process_id]}
        return Target([client], roles, stack.folder / "ids").drive(FETCH, seconds)


def main() -> None:
    options, report = options_parser(__doc__).parse_args(), Report()
    collector = ThreadingHTTPServer(("127.0.0.1", 0), Discard)
    Thread(target=collector.serve_forever, daemon=True).start()
    silent = socket.create_server(("127.0.0.1", 0))
    setups = {
        "Off": {},
        "Prometheus metrics": {"GEOMCP_METRICS_LISTEN": "127.0.0.1:0"},
        "OTLP, a tenth of calls": sending_to(collector.server_port, 0.1),
        "OTLP, every call": sending_to(collector.server_port),
        "The same, collector refuses": sending_to(free_port()),
        "The same, collector hangs": sending_to(silent.getsockname()[1]),
    }
    with (
        tempfile.TemporaryDirectory() as folder,
        developing(options.geomcp, Path(folder), "control") as stack,
    ):
        stack.run("tenant", "update", TENANT, "--unlimited")
        (stack.folder / "ids").write_text(stack.psql("-c", "SELECT id FROM geo_events"))
        rounds = [
            [measure(stack, env, options.seconds) for env in setups.values()]
            for _ in range(options.rounds)
        ]
    report.table(FETCH.name, "Calls a second", "p99, ms", "Edge's and worker's CPU a call, µs")
    for name, figures in zip(setups, map(medians, zip(*rounds))):
        report.row(name, *whole(figures.rate, figures.p99_ms, figures.cpu["geomcp"]))


if __name__ == "__main__":
    main()
