"""A prompt and its reply, followed across lost connections."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from typing import Self

from ._error import BusError, raise_if_broken
from ._link import FIRST_RETRY_SECONDS, Frame, Link
from .protocol import Activity, Ending

AGENTS = "system.agents"
# The server joins a repeated prompt to the first for ten minutes. Later, it would run again.
REPEAT_WITHIN_SECONDS = 9 * 60


class Turn:
    """Read its activity with `async for`, or just await `text()`. It runs on if you leave; `cancel` stops it."""

    session_id: str
    turn_id: str

    def __init__(self, link: Link, after: int = 0) -> None:
        self._link, self._seq = link, after
        self._texts: list[str] = []
        self._ending: Ending | None = None

    def __aiter__(self) -> AsyncIterator[Activity]:
        return self

    async def __anext__(self) -> Activity:
        if self._ending:
            raise StopAsyncIteration
        frame = await self._next_frame()
        self._seq = frame["seq"]
        activity: Activity = frame["payload"]
        if activity["kind"] == "token":
            self._texts.append(activity["text"])
        elif activity["kind"] == "done":
            self._ending = activity
        return activity

    async def text(self) -> str:
        """The whole reply, once it has ended. It raises if the turn failed or was interrupted."""
        while not self._ending:
            await anext(self)
        raise_if_broken(self._ending)
        return "".join(self._texts)

    async def cancel(self) -> None:
        """Stops the reply, and keeps the text so far."""
        await self._link.when_online()
        await self._link.call(AGENTS, "$cancel", {"turnId": self.turn_id})

    async def _start(self, op: str, payload: Mapping[str, object]) -> Self:
        request = {"id": self._link.new_id(), "to": AGENTS, "op": op, "payload": payload}
        # In a cluster, only the node that took a session's first prompt would know it for a repeat.
        starts_session = op == "$prompt" and not payload.get("sessionId")
        search = {"to": AGENTS, "op": "$resume", "payload": {"requestId": request["id"]}}
        opening: Frame = request
        await self._link.when_online()
        first_sent = time.time()
        while time.time() - first_sent < REPEAT_WITHIN_SECONDS:
            try:
                self._exchange = self._link.open(opening)
                ack = (await self._exchange.next())["payload"]
            except BusError as error:
                if error.code == "disconnected":
                    opening = search if starts_session else request
                elif opening is request:
                    raise
                elif error.code == "no_such_turn":
                    opening = request
                else:
                    message = f"It is unknown whether the prompt arrived: {error}"
                    raise BusError(message, "disconnected") from None
                await self._link.when_online()
            else:
                self.session_id, self.turn_id = ack["sessionId"], ack["turnId"]
                return self
        raise BusError(
            "The connection was lost for too long to tell whether the prompt arrived.", "disconnected"
        )

    async def _next_frame(self) -> Frame:
        while True:
            try:
                if (frame := await self._exchange.next())["op"] == "$activity":
                    return frame
            except BusError as error:
                if not (error.retryable or error.code == "disconnected"):
                    raise
                await asyncio.sleep(FIRST_RETRY_SECONDS)
                await self._link.when_online()
                rest = {"turnId": self.turn_id, "after": self._seq}
                self._exchange = self._link.open({"to": AGENTS, "op": "$resume", "payload": rest})
