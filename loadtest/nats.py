"""NATS servers apart from the stack's own, for benchmarks that fill or replicate the event log."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from stack import Stack, free_port, listening


@contextmanager
def on_own_nats(stack: Stack, folder: Path, servers: int, sync: str = "always") -> Iterator[Stack]:
    """The stack, with these servers and a control that uses them in place of its own."""
    program = Path(f"/proc/{stack.nats[0]}/exe").resolve()
    routes = [f"127.0.0.1:{free_port()}" for _ in range(servers)]
    folder.mkdir(exist_ok=True)
    with ExitStack() as running:
        nodes = []
        for number, route in enumerate(routes):
            port, store = free_port(), folder.resolve() / str(number)
            cluster = {"name": "bench", "listen": route, "routes": [f"nats://{r}" for r in routes]}
            config = {
                "server_name": f"nats-{number}",
                "listen": f"127.0.0.1:{port}",
                "log_file": f"{store}.log",
                "jetstream": {"store_dir": str(store), "sync_interval": sync},
            } | ({"cluster": cluster} if servers > 1 else {})
            store.with_suffix(".conf").write_text(json.dumps(config, indent=2))
            command = [program, Path("-c"), store.with_suffix(".conf")]
            nodes.append(running.enter_context(listening(port, command, {})))
        urls = ",".join(f"nats://127.0.0.1:{node.port}" for node in nodes)
        moved = replace(
            stack, env=stack.env | {"GEOMCP_NATS__URL": urls}, nats=[n.process_id for n in nodes]
        )
        control = running.enter_context(moved.serving("control"))
        env = moved.env | {"GEOMCP_CONTROL__URL": control.url}
        yield replace(moved, env=env, process_id=control.process_id)
