"""Runs one actor's methods: the `async` ones side by side on the loop, and the others in order on a thread.

A method that blocked the loop would silence the link, and the server would drop every mount on it.
"""

import asyncio
from collections.abc import AsyncGenerator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from typing import Any

from pydantic_core import to_jsonable_python

from ._actor import Call, Handler
from ._error import BusError

END = object()


class Runner:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "mountbus")

    async def reply(self, handler: Handler, arguments: dict[str, Any], call: Call) -> Any:
        if handler.is_async:
            return await handler.method(**arguments)
        return await self._on_thread(lambda: handler.method(**arguments), call)

    async def items(self, handler: Handler, arguments: dict[str, Any], call: Call) -> AsyncGenerator[Any]:
        generator = handler.method(**arguments)
        if handler.is_async:
            async with aclosing(generator):
                async for item in generator:
                    yield item
            return
        try:
            while (item := await self._on_thread(lambda: next(generator, END), call)) is not END:
                yield item
        finally:
            self._thread.submit(generator.close)

    async def _on_thread(self, work: Callable[[], object], call: Call) -> Any:
        def run() -> object:
            if call.cancelled:
                raise BusError("it was cancelled before it started", "cancelled")
            result = work()
            # Copied here, before the next method can change it.
            return result if result is END else to_jsonable_python(result)

        return await asyncio.get_running_loop().run_in_executor(self._thread, run)
