"""Measures idle streams on one edge, and resuming a call with a million events in the log."""

import random
import re
import resource
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPResponse
from pathlib import Path

from client import SESSIONS, STATELESS, Client, messages
from durable import tester_key
from million import TENANT, loaded, options_parser
from nats import on_own_nats
from processes import memory_bytes
from report import Report
from stack import Stack

STREAMS, MAX_KILOBYTES = 15_000, 32
CALLS, STEPS, MAX_RESUME_MS = 1000, 1000, 10
CHANGE = f"INSERT INTO prompt_templates VALUES ('{TENANT}', 'bench', 'bench', 'Bench', 'Bench')"
CHANGE_BACK = f"DELETE FROM prompt_templates WHERE tenant = '{TENANT}'"


def listen(client: Client) -> HTTPResponse:
    if client.revision == STATELESS:
        return client.post("subscriptions/listen", {"notifications": {"promptsListChanged": True}})
    return client.initialize().get()


def hold_streams(stack: Stack, revision: str, report: Report) -> None:
    key = stack.key(TENANT)
    with stack.serving("worker"), stack.serving("edge") as edge, ThreadPoolExecutor(16) as pool:
        listen(Client(edge.url, key, revision)).close()
        before = memory_bytes(edge.process_id)
        clients = [Client(edge.url, key, revision) for _ in range(STREAMS)]
        streams = list(pool.map(listen, clients))
        time.sleep(2)
        kilobytes = (memory_bytes(edge.process_id) - before) / STREAMS / 1000
        name = f"{STREAMS:,} idle streams, {revision}"
        report.row(
            f"{name}: memory of each", f"{kilobytes:.1f} kB", holds=kilobytes <= MAX_KILOBYTES
        )

        started = time.perf_counter()
        stack.psql("-c", "BEGIN", "-c", CHANGE, "-c", CHANGE_BACK, "-c", "COMMIT")
        if not all(any(b"list_changed" in m for m in messages(stream)) for stream in streams):
            sys.exit("a stream had ended")
        report.row(f"{name}: a change reaches all", f"{time.perf_counter() - started:.2f} s")
        for client in clients:
            client.http.close()


def fill_log(stack: Stack, key: str) -> list[str]:
    """For each call, its session and one of its event ids."""

    def call(url: str) -> str:
        client = Client(url, key).initialize()
        stream = client.stream("demo_progress", {"steps": STEPS, "delay_ms": 0}).read().decode()
        ids = re.findall(r"^id: (.*)", stream, re.MULTILINE)
        if len(ids) != STEPS + 2:
            sys.exit(f"a call had {len(ids)} events")
        return f"{client.headers['Mcp-Session-Id']} {random.choice(ids[:STEPS])}"

    print(f"Logging {CALLS * STEPS:,} events", file=sys.stderr)
    with stack.serving("worker"), stack.serving("edge") as edge, ThreadPoolExecutor(100) as pool:
        return list(pool.map(call, [edge.url] * CALLS))


def resume_ms(url: str, key: str, place: str) -> float:
    client = Client(url, key)
    client.headers["Mcp-Session-Id"], event = place.split()
    started = time.perf_counter()
    first = next(messages(client.get(last_event=event)))
    elapsed = time.perf_counter() - started
    client.http.close()
    if f"Step {int(event.rpartition('.')[2]) + 1} of".encode() not in first:
        sys.exit(f"after {event} came {first!r}")
    return elapsed * 1000


def resume(base: Stack, report: Report) -> None:
    folder = base.folder / "full-log"
    kept = folder / "places"
    # The log keeps events for a day.
    if not kept.exists() or time.time() - kept.stat().st_mtime > 20 * 3600:
        key = tester_key(base)
        with on_own_nats(base, folder, 1, sync="2m") as stack:
            places = fill_log(stack, key)
        kept.write_text("\n".join([key, *places]))
    key, *places = kept.read_text().splitlines()
    with on_own_nats(base, folder, 1) as stack, stack.serving("edge") as edge:
        times = [resume_ms(edge.url, key, place) for place in random.sample(places, 300)]
    median, p99 = statistics.median(times), statistics.quantiles(times, n=100)[98]
    name = "First event after a resume: median; p99"
    report.row(name, f"{median:.1f} ms; {p99:.1f} ms", holds=median <= MAX_RESUME_MS)


def main() -> None:
    options, report = options_parser(__doc__).parse_args(), Report()
    # The edge inherits this.
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    if most < STREAMS + 100:
        sys.exit(f"this needs {STREAMS + 100} open files, and the hard limit is {most}")
    with loaded(options) as base:
        report.table("Streams", "Result")
        for revision in (SESSIONS, STATELESS):
            with (
                tempfile.TemporaryDirectory(dir=base.folder) as folder,
                on_own_nats(base, Path(folder), 1) as stack,
            ):
                hold_streams(stack, revision, report)
        resume(base, report)
    report.exit()


if __name__ == "__main__":
    main()
