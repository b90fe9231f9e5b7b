#!/usr/bin/env python3
"""Times `geomcp import` against psql's \\copy of the same events into the same table.

The file has the columns of the USGS feed. \\copy gets the events as the import stored them, so it
has nothing to parse, map or look up. Both start from an empty table, with every index and trigger
in place. Needs psql. Exits with 1 if a figure misses its limit.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from queries import EVENT_COLUMNS, MAX_MEGABYTES, Service, busy_place, serving
from report import Report

MIN_SPEED_RATIO = 0.5
HEADER = (
    "time,latitude,longitude,depth,mag,magType,nst,gap,dmin,rms,net,id,updated,place,type,"
    "horizontalError,depthError,magError,magNst,status,locationSource,magSource"
)


def write_feed(file: Path, rows: int) -> None:
    """Made-up earthquakes over 90 days, newest first as in the real feed."""
    newest = datetime(2025, 6, 1, tzinfo=UTC)
    with file.open("w") as feed:
        print(HEADER, file=feed)
        for row in range(rows):
            occurred = newest - timedelta(days=90 * row / rows)
            at, updated = (
                f"{moment:%Y-%m-%dT%H:%M:%S.%f}"[:-3] + "Z"
                for moment in (occurred, occurred + timedelta(hours=random.random()))
            )
            lat, lon = busy_place()
            net = random.choice(["ak", "ci", "hv", "nc", "us"])
            kind = "earthquake" if random.random() < 0.97 else "quarry blast"
            place = f"{random.randrange(200)} km {random.choice('NESW')} of Town{random.randrange(5000)}, Land"
            a, b, c, d = (random.random() for _ in range(4))
            print(
                f"{at},{lat:.4f},{lon:.4f},{300 * a:.2f},{7 * b**3:.1f},ml,{90 * c:.0f},{300 * d:.0f},"
                f'{a:.4f},{c:.2f},{net},{net}{row:08x},{updated},"{place}",{kind},'
                f"{d:.2f},{b:.2f},{a / 4:.3f},{40 * d:.0f},reviewed,{net},{net}",
                file=feed,
            )


def time_import(geomcp: Path, service: Service, file: Path, **expected: int) -> tuple[float, float]:
    """The seconds that the command took, and its peak megabytes."""
    service.psql("-c", "CHECKPOINT")
    started = time.perf_counter()
    env = {**service.env, "GEOMCP_KEY": service.key}
    with subprocess.Popen(
        [geomcp, "import", file, "--json"], env=env, stdout=subprocess.PIPE
    ) as command:
        assert command.stdout
        counts = json.load(command.stdout)
        usage = os.wait4(command.pid, 0)[2]
    if not expected.items() <= counts.items():
        sys.exit(f"expected {expected}, got {counts}")
    return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6


def time_copy(service: Service, file: Path) -> float:
    table = f"geo_events (tenant, revised_at, {EVENT_COLUMNS})"
    service.psql(
        "-c",
        f"\\copy {table} TO '{file}'",
        "-c",
        "TRUNCATE geo_events, geo_rollups",
        "-c",
        "CHECKPOINT",
    )
    started = time.perf_counter()
    service.psql("-c", f"\\copy {table} FROM '{file}'")
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--geomcp", type=Path, default=Path("target/release/geomcp"))
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument(
        "--again", action="store_true", help="also time importing the file a second time"
    )
    options = parser.parse_args()
    geomcp, rows = options.geomcp, options.rows
    random.seed(1)
    with tempfile.TemporaryDirectory() as name, serving(geomcp, Path(name, "dev"), 0) as service:
        feed = Path(name, "feed.csv")
        write_feed(feed, rows)
        service.psql("-c", "TRUNCATE geo_events, geo_rollups")
        seconds, command_peak = time_import(geomcp, service, feed, inserted=rows)
        times = {"geomcp import": seconds}
        if options.again:
            times["geomcp import, all unchanged"] = time_import(
                geomcp, service, feed, unchanged=rows
            )[0]
        times["\\copy"] = copy_seconds = time_copy(service, Path(name, "events.tsv"))
        peaks = {"geomcp import": command_peak, "all four roles": service.peak_megabytes()}
        megabytes = feed.stat().st_size / 1e6
    report = Report()
    report.table(f"{rows:,} events, {megabytes:.0f} MB", "Seconds", "Speed of \\copy")
    for way, taken in times.items():
        ratio = copy_seconds / taken
        report.row(way, f"{taken:.1f}", f"{ratio:.2f}", holds=ratio >= MIN_SPEED_RATIO)
    report.table("Process", "Peak MB")
    for process, peak in peaks.items():
        report.row(process, f"{peak:.0f}", holds=peak < MAX_MEGABYTES)
    report.exit()


if __name__ == "__main__":
    main()
