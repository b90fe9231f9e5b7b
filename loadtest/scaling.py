"""Shows scaling out on a small machine, by holding each worker, then each edge, to a share of a core."""

import os
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from client import Client
from million import TENANT, loaded, options_parser
from processes import own_cpu_seconds
from report import Report, whole
from stack import Node, Stack
from wrk import SEARCH, Figures, Target, medians

SHARES = {"worker": 0.08, "edge": 0.04}
COUNTS, MIN_GAIN = (1, 4), 3.2
CONNECTIONS_EACH = 32
TICK_SECONDS = 0.004


@contextmanager
def held_to(share: float, nodes: Sequence[Node]) -> Iterator[None]:
    """Stops each process whenever it is ahead of its share, which needs no privileges."""
    done, started = threading.Event(), time.perf_counter()
    before = {node.process_id: own_cpu_seconds(node.process_id) for node in nodes}

    def hold() -> None:
        while not done.wait(TICK_SECONDS):
            allowed = share * (time.perf_counter() - started)
            for process, used in before.items():
                is_ahead = own_cpu_seconds(process) - used > allowed
                os.kill(process, signal.SIGSTOP if is_ahead else signal.SIGCONT)

    holder = threading.Thread(target=hold)
    holder.start()
    try:
        yield
    finally:
        done.set()
        holder.join()
        for process in before:
            os.kill(process, signal.SIGCONT)


def measure(stack: Stack, role: str, count: int, seconds: int) -> Figures:
    with ExitStack() as running:
        nodes = {
            name: [running.enter_context(stack.serving(name)) for _ in range(number)]
            for name, number in ({"worker": 1, "edge": 1} | {role: count}).items()
        }
        session = Client(nodes["edge"][0].url, stack.key(TENANT)).initialize()
        clients = [session.copy(edge.url) for edge in nodes["edge"]]
        server = Target(clients, {role: [node.process_id for node in nodes[role]]})
        work = replace(SEARCH, connections=CONNECTIONS_EACH * count // len(clients))
        server.drive(work, 1)
        with held_to(SHARES[role], nodes[role]):
            return server.drive(work, seconds)


def main() -> None:
    options, report = options_parser(__doc__).parse_args(), Report()
    with loaded(options) as stack:
        report.table("Searches a second", "Share of a core each", "One", "Four", "Gain")
        for role, share in SHARES.items():
            rounds = [
                [measure(stack, role, count, options.seconds) for count in COUNTS]
                for _ in range(options.rounds)
            ]
            one, four = (medians(each).rate for each in zip(*rounds))
            cells = [f"{share:.0%}", *whole(one, four), f"{four / one:.1f}×"]
            report.row(f"{role}s", *cells, holds=four / one >= MIN_GAIN)
    report.exit()


if __name__ == "__main__":
    main()
