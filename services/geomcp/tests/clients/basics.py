"""Lists, calls, receives progress, answers a question and cancels, with the official client."""

import anyio
from connect import REVISION, connect
from mcp import types


async def answer(_context, _params):
    content = {"a": 9, "b": 2, "op": "subtract"}
    return types.ElicitResult(action="accept", content=content)


async def main():
    async with connect(elicitation_callback=answer) as client:
        assert client.protocol_version == REVISION
        names = {tool.name for tool in (await client.list_tools()).tools}
        assert {"search", "calculate"} <= names
        result = await client.call_tool("calculate", {"a": 6, "b": 7, "op": "multiply"})
        assert "6 * 7" in result.content[0].text
        assert not (await client.call_tool("search", {})).is_error

        steps = []

        async def note(progress, _total, _message):
            steps.append(progress)

        await client.call_tool("demo_progress", {"steps": 7}, progress_callback=note)
        assert steps[:3] == [1, 2, 3], steps

        if REVISION >= "2025-06-18":
            problem = {"problem": "how many are left?"}
            result = await client.call_tool("solve_math_problem", problem)
            assert result.structured_content["result"] == 7

        with anyio.CancelScope() as scope:

            async def stop(*_):
                scope.cancel()

            endless = {"steps": 1000}
            await client.call_tool("demo_progress", endless, progress_callback=stop)
        assert scope.cancelled_caught

        # One more slow call, so that the cancellation is sent before the client closes.
        await client.call_tool("demo_progress", {"steps": 2})


anyio.run(main)
