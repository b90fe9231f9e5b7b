"""Calls until its input closes, then prints how many calls it made. Any failure ends it."""

import asyncio
import json
import sys

from connect import connect


async def main():
    is_over = asyncio.create_task(asyncio.to_thread(sys.stdin.read))
    async with connect() as client:

        async def call(name, arguments, **options):
            result = await client.call_tool(name, arguments, **options)
            assert not result.is_error, result
            return json.loads(result.content[0].text)

        async def repeat(work):
            calls = 0
            while not is_over.done():
                await work()
                await asyncio.sleep(0.1)
                calls += 1
            return calls

        async def progress():
            steps = []

            async def note(step, _total, _message):
                steps.append(step)

            arguments = {"steps": 12, "delay_ms": 250}
            await call("demo_progress", arguments, progress_callback=note)
            assert steps == list(range(1, len(steps) + 1)), steps

        last = await call("calculate", {"a": 0, "b": 0, "op": "add"})

        async def calculate():
            nonlocal last
            arguments = {"a": 1, "b": 1, "op": "add", "history_id": last["history_id"]}
            earlier, last = last, await call("calculate", arguments)
            assert last["id"] == earlier["id"] + 1

        print("calling", flush=True)
        works = [
            lambda: call("search", {}),
            lambda: call("slow_compute", {"seconds": 1}),
            calculate,
            progress,
        ]
        print(sum(await asyncio.gather(*map(repeat, works))))


asyncio.run(main())
