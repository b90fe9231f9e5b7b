"""Times small calls, sent at a fixed rate, while heavy work runs on the same edge and worker.

First a tenant fetches beside four of its own million-row downloads. Then one searches while
another, on the default plan, floods the service with slow aggregates and downloads.
"""

import random
import statistics
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from http.client import HTTPException
from socket import SHUT_RDWR

from client import STATELESS, Client, Json, Refused
from million import COLUMNS, TENANT, geomcp, loaded, options_parser
from report import Report
from stack import Stack, start
from wrk import Work

CONNECTIONS = 16
FLOODER, FLOODER_EVENTS = "flooder", 300_000
Heavy = Callable[[Client, threading.Event], str]


def p99_ms(
    client: Client, tool: str, arguments: Callable[[], Json], rate: int, seconds: int
) -> float:
    """Raises if any call fails."""
    origin = time.perf_counter() + 0.1

    def pace(first: int) -> list[float]:
        connection, times, ended = client.copy(), [], 0.0
        connection.http.connect()
        for number in range(first, rate * seconds, CONNECTIONS):
            due = origin + number / rate
            # The time that a call waits for its connection's last one counts too.
            waited = max(0, ended - due)
            time.sleep(max(0, due - time.perf_counter()))
            sent = time.perf_counter()
            reply = connection.send(tool, arguments())
            ended = time.perf_counter()
            if b"occurred_at" not in reply:
                raise Refused(repr(reply[:300]))
            times.append(ended - sent + waited)
        return times

    with ThreadPoolExecutor(CONNECTIONS) as pool:
        times = [each for part in pool.map(pace, range(CONNECTIONS)) for each in part]
    return statistics.quantiles(times, n=100)[98] * 1000


def download(client: Client, stop: threading.Event) -> str:
    url = client.call("export_events", {"format": "ndjson"})["url"]
    command = ["curl", "-fs", "--noproxy", "*", "-o", "/dev/null", url]
    with start(command, {}) as curl:
        while curl.poll() is None:
            if stop.wait(0.1):
                curl.terminate()
                return "downloads under way"
    if curl.returncode:
        raise Refused(f"curl exited with {curl.returncode}")
    return "downloads"


def slow_aggregate(client: Client, _: threading.Event) -> str:
    scan = {"group_by": "station", "metric": "p95", "field": "mag"}
    client.call("aggregate", scan | {"where": f"depth_km>{random.random()}"})
    return "aggregates"


@contextmanager
def flooding(client: Client, work: Sequence[Heavy], outcomes: Counter[str]) -> Iterator[None]:
    """Repeats each piece of work on a connection of its own, ignoring Retry-After."""
    stop = threading.Event()

    def repeat(heavy: Heavy, connection: Client) -> None:
        while not stop.is_set():
            try:
                outcomes[heavy(connection, stop)] += 1
            except Refused:
                outcomes["refusals"] += 1
                stop.wait(0.1)
            except (OSError, HTTPException, ValueError):
                if not stop.is_set():
                    raise

    connections = [client.copy() for _ in work]
    with ThreadPoolExecutor(len(work)) as pool:
        repeating = pool.map(repeat, work, connections)
        try:
            time.sleep(1)
            yield
        finally:
            stop.set()
            # In the 2026 revision this cancels the calls.
            for connection in connections:
                with suppress(OSError, AttributeError):
                    connection.http.sock.shutdown(SHUT_RDWR)
        list(repeating)


def flooder_key(stack: Stack) -> str:
    if not stack.has_tenant(FLOODER):
        stack.run("tenant", "create", FLOODER)
        rows = f"SELECT '{FLOODER}', {COLUMNS} FROM geo_events WHERE tenant = '{TENANT}'"
        copy = f"INSERT INTO geo_events (tenant, {COLUMNS}) {rows} LIMIT {FLOODER_EVENTS}"
        stack.psql("-c", copy, "-c", "VACUUM ANALYZE", "-c", "CHECKPOINT")
    return stack.key(FLOODER)


def any_search() -> Json:
    return {
        "region": random.choice(["US", "JP", "ID"]),
        "to": f"now-{random.randrange(30 * 24 * 60)}m",
    }


def main() -> None:
    options, report = options_parser(__doc__, seconds=6).parse_args(), Report()
    with loaded(options) as stack, geomcp(stack) as server:
        client, ids = server.clients[0], (stack.folder / "ids").read_text().split()
        flooder = Client(client.url, flooder_key(stack), STATELESS)
        fetches = partial(p99_ms, client, "fetch", lambda: {"id": random.choice(ids)}, 500)
        searches = partial(p99_ms, client, "search", any_search, 200)
        flood: list[Heavy] = [*[download] * 8, *[slow_aggregate] * 24]
        cases = [
            ("fetch beside four downloads", fetches, client, flood[:4], 10),
            ("search beside another tenant's flood", searches, flooder, flood, 25),
        ]
        # Opens the pool's connections and fills their caches.
        for call in ("search", "fetch"):
            server.drive(Work(call, call, 64), 3)
        report.table("p99, ms", "Quiet", "Loaded", "Heavy work")
        for name, probe, heavy_user, work, always_fine_ms in cases:
            quiets, louds, outcomes = [], [], Counter[str]()
            for _ in range(options.rounds):
                quiets.append(probe(options.seconds))
                with flooding(heavy_user, work, outcomes):
                    louds.append(probe(options.seconds))
                time.sleep(1)
            quiet, loud = statistics.median(quiets), statistics.median(louds)
            done = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items())
            holds = loud <= 3 * quiet or loud < always_fine_ms
            report.row(name, f"{quiet:.1f}", f"{loud:.1f}", done, holds=holds)
    report.exit()


if __name__ == "__main__":
    main()
