"""The Python client's side of `benches/run clients`."""

import asyncio
import json
import sys
import time
from collections.abc import Awaitable, Callable

import mountbus

work, *given = sys.argv[1:]


class Echo:
    @mountbus.op("read")
    async def echo(self, text: str) -> str:
        return text


async def asks(bus: mountbus.Bus) -> str:
    key = {"key": "default_model"}
    return "".join(
        [await bus.call("system.config", "get", key) for _ in range(int(given[1]))]
    )


async def turn(bus: mountbus.Bus) -> str:
    return await (await bus.prompt(given[0])).text()


async def report(clients: int, run: Callable[[mountbus.Bus], Awaitable[str]]) -> None:
    buses = [await mountbus.connect() for _ in range(clients)]
    began = time.perf_counter()
    texts = await asyncio.gather(*map(run, buses))
    print(
        json.dumps({"ms": (time.perf_counter() - began) * 1e3, "text": "".join(texts)})
    )
    await asyncio.gather(*(bus.close() for bus in buses))


if work == "asks":
    asyncio.run(report(int(given[0]), asks))
elif work == "turn":
    asyncio.run(report(1, turn))
else:
    mountbus.serve({given[0]: Echo()})
