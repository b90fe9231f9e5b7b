"""A `geomcp dev`, and further processes beside it, for the benchmarks to run against."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from processes import child_named

# Unwinding stops the servers, which no signal to this process reaches.
signal.signal(signal.SIGTERM, signal.default_int_handler)


@dataclass(frozen=True)
class Node:
    """A process that listens on loopback."""

    port: int
    process_id: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def start(
    command: Sequence[str | Path], env: dict[str, str], stdout: int | None = None
) -> "subprocess.Popen[str]":
    """In a session of its own, as each Postgres backend is: Linux may share the CPU by session."""
    env = os.environ | env
    return subprocess.Popen(command, env=env, stdout=stdout, text=True, start_new_session=True)


@contextmanager
def listening(port: int, command: Sequence[str | Path], env: dict[str, str]) -> Iterator[Node]:
    with start(command, env, subprocess.DEVNULL) as process:
        try:
            while not is_listening(port):
                if process.poll() is not None:
                    sys.exit(f"{command[0]} did not start")
                time.sleep(0.05)
            yield Node(port, process.pid)
        finally:
            if process.poll() is None:
                # The whole group, because Toolbox's launcher does not pass signals on.
                os.killpg(process.pid, signal.SIGTERM)


@dataclass(frozen=True)
class Stack:
    geomcp: Path
    folder: Path
    env: dict[str, str]
    # Process ids. The first runs control.
    process_id: int
    postgres: int
    nats: list[int]

    @property
    def database(self) -> str:
        return self.env["GEOMCP_DATABASE__URL"]

    def processes(self) -> dict[str, list[int]]:
        return {"NATS": self.nats, "Postgres": [self.postgres], "control": [self.process_id]}

    def run(self, *arguments: str) -> str:
        return subprocess.check_output([self.geomcp, *arguments], env=self.env, text=True).strip()

    def psql(self, *arguments: str) -> str:
        """Runs on geomcp's database, unless the arguments name another with -d."""
        command = ["psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-d", self.database]
        return subprocess.check_output([*command, *arguments], text=True).strip()

    def warm(self, *arguments: str) -> None:
        """Reads the events and their indexes into the system's cache, so no disk is timed."""
        install = "SET client_min_messages = warning; CREATE EXTENSION IF NOT EXISTS pg_prewarm"
        unread = "relname ~ '_(key|by_writer)$'"
        relations = f"pg_class WHERE relname ^@ 'geo_' AND relpages > 0 AND NOT {unread}"
        self.psql(
            *arguments, "-c", install, "-c", f"SELECT pg_prewarm(oid, 'read') FROM {relations}"
        )

    def has_tenant(self, name: str) -> bool:
        return bool(self.psql("-c", f"SELECT 1 FROM tenants WHERE name = '{name}'"))

    def key(self, tenant: str) -> str:
        return self.run("key", "create", "--tenant", tenant)

    @contextmanager
    def serving(self, role: str) -> Iterator[Node]:
        """A process of one role, with default settings."""
        port = free_port()
        command = [str(self.geomcp), "serve", role, "--listen", f"127.0.0.1:{port}"]
        with listening(port, command, self.env | {"GEOMCP_LOG": "warn"}) as node:
            # It accepts connections before it has started, and answers once it has.
            with socket.create_connection(("127.0.0.1", port)) as probe:
                probe.sendall(b"GET /health HTTP/1.0\r\n\r\n")
                probe.recv(1)
            yield node


@contextmanager
def developing(geomcp: Path, folder: Path, *roles: str) -> Iterator[Stack]:
    (folder / "dev.env").unlink(missing_ok=True)
    command = [str(geomcp), "dev", *roles, "--listen", "127.0.0.1:0", "--data-dir", str(folder)]
    with start(command, {"GEOMCP_LOG": "warn,sqlx=error"}, subprocess.DEVNULL) as process:
        try:
            while not (folder / "dev.env").exists():
                if process.poll() is not None:
                    sys.exit("geomcp dev did not start")
                time.sleep(0.2)
            lines = (folder / "dev.env").read_text().splitlines()
            env = dict(line.split("=", 1) for line in lines)
            postgres, nats = (child_named(process.pid, n) for n in ("postgres", "nats-server"))
            yield Stack(geomcp.resolve(), folder, env, process.pid, postgres, [nats])
        finally:
            process.terminate()
