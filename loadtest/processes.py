"""What processes use, read from /proc."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

Groups = Mapping[str, Sequence[int]]


def status_fields(process: int) -> list[str]:
    """Those of /proc/PID/stat, from the state on."""
    return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()


def children(parent: int) -> list[int]:
    found = []
    for process in (int(name) for name in os.listdir("/proc") if name.isdigit()):
        with suppress(OSError):
            found += [process] if int(status_fields(process)[1]) == parent else []
    return found


def child_named(parent: int, name: str) -> int:
    return next(p for p in children(parent) if Path(f"/proc/{p}/comm").read_text().strip() == name)


def cpu_seconds(process: int) -> float:
    """With that of its descendants, living or ended."""
    try:
        own = sum(map(int, status_fields(process)[11:15])) / os.sysconf("SC_CLK_TCK")
    except OSError:
        return 0
    return own + sum(map(cpu_seconds, children(process)))


def own_cpu_seconds(process: int) -> float:
    """Its threads' alone, to the nanosecond, from the clock that clock_getcpuclockid(3) names."""
    return time.clock_gettime(~process << 3 | 2)


@contextmanager
def cpu_spent(groups: Groups) -> Iterator[dict[str, float]]:
    """Each group's CPU seconds in the block, filled in as it ends."""

    def read(name: str) -> float:
        # Control is `geomcp dev`, whose children are Postgres and NATS.
        return sum(map(own_cpu_seconds if name == "control" else cpu_seconds, groups[name]))

    spent = {name: read(name) for name in groups}
    yield spent
    spent.update({name: read(name) - before for name, before in spent.items()})


def memory_bytes(process: int, measure: str = "VmRSS") -> int:
    return (
        int(Path(f"/proc/{process}/status").read_text().split(f"{measure}:")[1].split()[0]) * 1024
    )
