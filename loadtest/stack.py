"""A `geomcp dev` for the benchmarks to run against."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class Stack:
    def __init__(self, geomcp: Path, folder: Path, process_id: int) -> None:
        lines = (folder / "dev.env").read_text().splitlines()
        self.env = dict(line.split("=", 1) for line in lines)
        self.database = self.env["GEOMCP_DATABASE__URL"]
        self.geomcp, self.process_id = geomcp, process_id

    def run(self, *arguments: str) -> str:
        return subprocess.check_output([self.geomcp, *arguments], env=self.env, text=True).strip()

    def psql(self, *arguments: str) -> str:
        """Runs on geomcp's database, unless the arguments name another with -d."""
        command = ["psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-d", self.database]
        return subprocess.check_output([*command, *arguments], text=True).strip()


@contextmanager
def developing(geomcp: Path, folder: Path, *roles: str) -> Iterator[Stack]:
    (folder / "dev.env").unlink(missing_ok=True)
    command = [str(geomcp), "dev", *roles, "--listen", "127.0.0.1:0", "--data-dir", str(folder)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            while not (folder / "dev.env").exists():
                if process.poll() is not None:
                    sys.exit("geomcp dev did not start")
                time.sleep(0.2)
            yield Stack(geomcp, folder, process.pid)
        finally:
            process.terminate()
