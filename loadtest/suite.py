"""Runs the k6 scenarios on a local cluster of two edges, two workers and three tenants.

Run it through scripts/loadtest. Exits with 1 if a scenario crosses a threshold.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from stack import Stack, developing

SCRIPTS = Path(__file__).parent / "k6"
SCENARIOS = ["smoke", "mix", "churn", "resume", "large", "spike", "soak"]
TENANTS = {"north": "geo,calculator", "south": "geo", "west": "geo"}
COPIED = "source, region, event_type, severity, lat, lon, title, payload"


def create_tenant(stack: Stack, name: str, toolsets: str) -> str:
    """Gives it three months of the sample events, and returns a key."""
    stack.run("tenant", "create", name, "--toolsets", toolsets, "--unlimited")
    copy = f"""
        INSERT INTO geo_events (tenant, occurred_at, {COPIED})
        SELECT '{name}', occurred_at - months * interval '720 hours', {COPIED}
        FROM geo_events, generate_series(0, 2) AS months WHERE tenant = 'demo'"""
    stack.psql("-c", copy, "-c", "ANALYZE")
    return stack.key(name)


def passes(scenario: str, env: dict[str, str]) -> bool:
    print(f"\n{scenario}", flush=True)
    command = ["k6", "run", "--quiet", "--no-usage-report", str(SCRIPTS / f"{scenario}.js")]
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as k6:
        # k6 warns of each connection that a scenario cuts on purpose.
        sys.stderr.writelines(line for line in k6.stderr or [] if "request timeout" not in line)
    return k6.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=SCENARIOS, help=", ".join(SCENARIOS))
    parser.add_argument("--geomcp", type=Path, default=Path("target/release/geomcp"))
    parser.add_argument("--seconds", type=int, default=30, help="for each scenario")
    options = parser.parse_args()
    if unknown := set(options.scenarios) - set(SCENARIOS):
        parser.error(f"no scenario {', '.join(unknown)}; there are {', '.join(SCENARIOS)}")
    with tempfile.TemporaryDirectory() as folder, ExitStack() as running:
        stack = running.enter_context(developing(options.geomcp, Path(folder), "control"))
        roles = ["worker", "worker", "edge", "edge"]
        edges = [running.enter_context(stack.serving(role)) for role in roles][2:]
        env = os.environ | {
            "GEOMCP_URL": ",".join(edge.url for edge in edges),
            "GEOMCP_KEY": ",".join(create_tenant(stack, *tenant) for tenant in TENANTS.items()),
            "DURATION": str(options.seconds),
        }
        failed = [scenario for scenario in options.scenarios if not passes(scenario, env)]
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
