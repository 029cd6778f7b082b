"""Answers that come piece by piece: an op's stream, and a mount's events."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Any, Self

from ._error import BusError, raise_if_broken
from ._link import FIRST_RETRY_SECONDS, SLOWEST_RETRY_SECONDS, Frame, Link

# A socket cannot be slowed for one stream, so a reader that falls this far behind loses its stream.
MAX_BACKLOG = 65_536


class Stream:
    """Read it with `async for`. Leaving the loop cancels it, and a failure is raised from the loop."""

    ack: Any

    def __init__(self, link: Link, request: Frame) -> None:
        self._link, self._request = link, request
        self._ended = asyncio.Event()

    def cancel(self) -> None:
        """Ends the loop, once it has read what has arrived."""
        self._ended.set()
        self._exchange.cancel()

    async def __aiter__(self) -> AsyncIterator[Any]:
        if self._ended.is_set():
            return
        try:
            while (activity := await self._next())["kind"] != "done":
                yield activity["value"] if activity["kind"] == "item" else activity
            raise_if_broken(activity)
        finally:
            self.cancel()

    async def _next(self) -> Any:
        return (await self._exchange.next())["payload"]

    async def _open(self, deadline: float | None = None) -> Self:
        self._exchange = self._link.open(self._request, deadline, MAX_BACKLOG)
        try:
            first = await self._exchange.next()
        except asyncio.CancelledError:
            self._exchange.cancel()
            raise
        if first["op"] == "$reply":
            raise BusError(f"`{self._request['op']}` is no stream. Use call().", "no_such_op")
        self.ack = first["payload"]
        return self


class Subscription(Stream):
    """A stream that is opened again whenever it breaks."""

    def __init__(self, link: Link, to: str, on_gap: Callable[[], object] | None) -> None:
        super().__init__(link, {"to": to, "op": "$subscribe"})
        self._on_gap = on_gap

    async def _next(self) -> Any:
        while True:
            with suppress(BusError):
                if (activity := await super()._next())["kind"] != "done":
                    return activity
            if not await self._reopen():
                return {"kind": "done", "reason": "cancelled"}
            if self._on_gap:
                self._on_gap()

    async def _reopen(self) -> bool:
        seconds = FIRST_RETRY_SECONDS
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._ended.wait(), seconds)
                return False
            try:
                await self._open()
                return not self._ended.is_set()
            except BusError as error:
                # After a restart, another process's mount takes a moment to come back.
                if not (error.retryable or error.code in ("disconnected", "no_such_mount")):
                    raise
            seconds = min(seconds * 2, SLOWEST_RETRY_SECONDS)
