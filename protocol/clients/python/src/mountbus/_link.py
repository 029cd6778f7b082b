"""One WebSocket that comes back by itself, and the requests that are open on it."""

import asyncio
import itertools
import json
import logging
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, Protocol, TypeAlias

from pydantic_core import to_json
from websockets.asyncio.client import ClientConnection
from websockets.exceptions import ConnectionClosed

from ._error import BusError, unreachable

MAX_FRAME_BYTES = 16 << 20
FLUSH_SECONDS = 5
FIRST_RETRY_SECONDS = 0.2
SLOWEST_RETRY_SECONDS = 3.0

Frame: TypeAlias = dict[str, Any]

logger = logging.getLogger("mountbus")


class Callee(Protocol):
    def connected(self) -> None: ...
    def disconnected(self) -> None: ...
    def receive(self, request: Frame) -> None: ...


class Exchange:
    """The answers to one request."""

    def __init__(self, link: "Link", request: Frame, max_backlog: int) -> None:
        self._link, self._request, self._max_backlog = link, request, max_backlog
        self._answers: asyncio.Queue[Frame | BusError | None] = asyncio.Queue()

    async def next(self) -> Frame:
        """An `$error` is raised, each time. After `cancel`, it is a `done`."""
        answer = await self._answers.get()
        if isinstance(answer, BusError):
            self._answers.put_nowait(answer)
            raise answer
        return answer or {"op": "$activity", "payload": {"kind": "done", "reason": "cancelled"}}

    def cancel(self, why: BusError | None = None) -> None:
        """Tells the server, unless the request has ended."""
        if self._link.exchanges.pop(self._request["id"], None):
            self._answers.put_nowait(why)
            cancel = {
                "to": self._request["to"],
                "op": "$cancel",
                "payload": {"requestId": self._request["id"]},
            }
            self._link.send({"id": self._link.new_id(), **cancel})

    def fail(self, error: BusError) -> None:
        del self._link.exchanges[self._request["id"]]
        self._answers.put_nowait(error)

    def receive(self, frame: Frame) -> None:
        if frame["op"] == "$error":
            return self.fail(BusError.of(frame["payload"]))
        if 0 < self._max_backlog <= self._answers.qsize():
            return self.cancel(BusError(f"{self._max_backlog} items were left unread.", "overloaded"))
        if frame["op"] == "$reply" or (frame["op"] == "$activity" and frame["payload"]["kind"] == "done"):
            del self._link.exchanges[frame["id"]]
        self._answers.put_nowait(frame)


class Link:
    def __init__(self, dial: Callable[[], Awaitable[ClientConnection]], wait: bool) -> None:
        self.exchanges: dict[str, Exchange] = {}
        self.ending: Exception | None = None
        """Why it has ended for good."""
        self._dial, self._is_patient = dial, wait
        self._outbox: asyncio.Queue[bytes] | None = None
        self._online_or_ended = asyncio.Event()
        # Unlike any other client's, because the server joins a prompt to one with the same id and payload.
        self._id_prefix, self._counter = secrets.token_urlsafe(16), itertools.count()

    @property
    def is_online(self) -> bool:
        return self._outbox is not None

    async def when_online(self) -> None:
        while not self.is_online:
            if self.ending:
                raise self.ending
            await self._online_or_ended.wait()

    def new_id(self) -> str:
        return f"{self._id_prefix}-{next(self._counter)}"

    def send(self, frame: Frame) -> int:
        """Gives the frame's size. Without a connection it fails: nothing waits for the next one."""
        if self._outbox is None:
            raise self.ending or unreachable("The server cannot be reached.")
        text = to_json(frame, inf_nan_mode="null")
        if len(text) > MAX_FRAME_BYTES:
            raise BusError("That is larger than 16 MiB. Send less.", "too_large")
        self._outbox.put_nowait(text)
        return len(text)

    def open(self, request: Frame, deadline: float | None = None, max_backlog: int = 0) -> Exchange:
        request = {"id": self.new_id(), **request}
        if deadline is not None:
            request["deadlineMs"] = round(deadline * 1000)
        self.send(request)
        exchange = self.exchanges[request["id"]] = Exchange(self, request, max_backlog)
        return exchange

    async def call(self, to: str, op: str, payload: object = None, *, deadline: float | None = None) -> Any:
        exchange = self.open({"to": to, "op": op, "payload": payload}, deadline)
        try:
            answer = await exchange.next()
        finally:
            exchange.cancel()
        if answer["op"] != "$reply":
            raise BusError(f"`{op}` is a stream. Use stream().", "no_such_op")
        return answer["payload"]

    async def run(self, callee: Callee) -> None:
        """Keeps it connected until this is cancelled, or there is no hope."""
        try:
            while True:
                socket = await self._connect()
                self._is_patient = True
                await self._converse(socket, callee)
                logger.warning("The connection to mountbus was lost. Reconnecting.")
                await asyncio.sleep(FIRST_RETRY_SECONDS)
        except Exception as error:  # noqa: BLE001 (whoever waits on the link raises it)
            self.ending = error
        finally:
            self.ending = self.ending or BusError("The connection has been closed.", "cancelled")
            self._online_or_ended.set()

    async def _connect(self) -> ClientConnection:
        seconds = FIRST_RETRY_SECONDS
        while True:
            try:
                return await self._dial()
            except BusError as error:
                if not (self._is_patient and error.retryable):
                    raise
            await asyncio.sleep(seconds)
            seconds = min(seconds * 2, SLOWEST_RETRY_SECONDS)

    async def _converse(self, socket: ClientConnection, callee: Callee) -> None:
        outbox = self._outbox = asyncio.Queue()
        writing = asyncio.create_task(_write(socket, outbox))
        self._online_or_ended.set()
        callee.connected()
        try:
            with suppress(ConnectionClosed):
                async for text in socket:
                    frame = json.loads(text)
                    if "to" in frame:
                        callee.receive(frame)
                    elif exchange := self.exchanges.get(frame["id"]):
                        exchange.receive(frame)
        finally:
            outbox.put_nowait(b"")
            self._outbox = None
            self._online_or_ended.clear()
            for exchange in list(self.exchanges.values()):
                exchange.fail(BusError("The connection was lost before the answer came.", "disconnected"))
            callee.disconnected()
            await asyncio.wait([writing], timeout=FLUSH_SECONDS)
            writing.cancel()
            await socket.close()


async def _write(socket: ClientConnection, outbox: asyncio.Queue[bytes]) -> None:
    with suppress(ConnectionClosed):
        while frame := await outbox.get():
            await socket.send(frame, text=True)
