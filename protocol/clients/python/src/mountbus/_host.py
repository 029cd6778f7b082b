"""This process's own actors: keeps them mounted, and answers the server's calls to them."""

import asyncio
import itertools
from collections.abc import Callable, Coroutine
from contextlib import aclosing
from typing import Any, TypeAlias

from pydantic_core import to_jsonable_python

from ._actor import SNAPSHOT, Call, declare, handlers_of
from ._error import BusError
from ._link import Frame, Link, logger
from ._runner import Runner

REMOUNT_SECONDS = 1
# A program that was only just stopped may still hold the mount. One that holds it longer is alive.
FIRST_MOUNT_ATTEMPTS = 3
# A stream waits for its reader after this many items, or this many bytes.
PACE_ITEMS, PACE_BYTES = 256, 1 << 20
CLOSING_SECONDS = 30

Answer: TypeAlias = Callable[[str, object], int]


class Mounted:
    def __init__(self, host: "Host", mount: str, actor: object) -> None:
        self.mount = mount
        self._host, self._runner = host, Runner()
        self._handlers = handlers_of(actor)
        self._declaration = declare(actor, self._handlers)
        self._subscribers: dict[Answer, str] = {}
        self._loop = asyncio.get_running_loop()

    def publish(self, event: object, user: str | None = None) -> None:
        """Sends an event to the mount's subscribers; with `user`, to that user's alone. It works on any thread."""
        self._loop.call_soon_threadsafe(
            self._send, {"kind": "item", "value": to_jsonable_python(event)}, user
        )

    async def unmount(self) -> None:
        if self._host.mounts.get(self.mount) is not self:
            return
        del self._host.mounts[self.mount]
        try:
            await self._host.link.call(self.mount, "$unmount")
        except BusError:
            if self._host.link.is_online:
                raise

    def _send(self, item: object, to: str | None) -> None:
        for answer, user in self._subscribers.items():
            if to in (None, user):
                answer("$activity", item)

    async def _answer(self, request: Frame, call: Call, answer: Answer) -> object:
        name = request["op"]
        if name == "$subscribe":
            answer("$ack", None)
            self._subscribers[answer] = call.caller["user"]
            try:
                await self._loop.create_future()
            finally:
                del self._subscribers[answer]
        if not (handler := self._handlers.get(name)):
            if name == SNAPSHOT:
                return answer("$reply", {})
            raise BusError(f"{self.mount} has no op `{name}`", "no_such_op")
        arguments = handler.arguments(None if name == SNAPSHOT else request["payload"], call)
        if not handler.is_stream:
            reply = await self._runner.reply(handler, arguments, call)
            return answer("$reply", {"state": reply} if name == SNAPSHOT else reply)

        answer("$ack", None)
        count = size = 0
        async with aclosing(self._runner.items(handler, arguments, call)) as items:
            async for value in items:
                if call.cancelled:
                    break
                count, size = count + 1, size + answer("$activity", {"kind": "item", "value": value})
                if count >= PACE_ITEMS or size >= PACE_BYTES:
                    await self._host.link.call(self.mount, "$drained", {"requestId": request["id"]})
                    count = size = 0
        return answer("$activity", {"kind": "done", "reason": "cancelled" if call.cancelled else "complete"})


class Host:
    def __init__(self, link: Link) -> None:
        self.link = link
        self.mounts: dict[str, Mounted] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._remounts: list[asyncio.Task[None]] = []
        self._cancels: dict[object, Callable[[], None]] = {}
        """Of one socket. The next one's ids start again, so nothing may be answered across the two."""

    async def mount(self, at: str, actor: object) -> Mounted:
        mount = at.strip().lower().replace("/", ".").removeprefix(".").removesuffix(".")
        mounted = Mounted(self, mount, actor)
        await self.link.when_online()
        if replaced := self.mounts.get(mount):
            mounted._subscribers = replaced._subscribers
        self.mounts[mount] = mounted
        try:
            await self._offer(mounted, FIRST_MOUNT_ATTEMPTS)
        except BusError:
            del self.mounts[mount]
            if replaced:
                self.mounts[mount] = replaced
            raise
        return mounted

    def connected(self) -> None:
        self._remounts = [self._spawn(self._remount(mounted)) for mounted in self.mounts.values()]

    def disconnected(self) -> None:
        for remount in self._remounts:
            remount.cancel()
        cancels, self._cancels = self._cancels, {}
        for cancel in cancels.values():
            cancel()

    async def finish(self) -> None:
        """Waits for the writes that have started."""
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=CLOSING_SECONDS)

    def receive(self, request: Frame) -> None:
        if request["op"] == "$cancel":
            self._cancels.get(request["payload"]["requestId"], lambda: None)()
        elif request["op"] == "$ping":
            self.link.send({"id": request["id"], "op": "$reply", "payload": {"status": "ok"}})
        elif mounted := self.mounts.get(request["to"]):
            self._serve(mounted, request)
        else:
            gone = {"code": "no_such_mount", "message": f"{request['to']} has been unmounted"}
            self.link.send({"id": request["id"], "op": "$error", "payload": gone})

    def _serve(self, mounted: Mounted, request: Frame) -> None:
        call, cancels = Call(request["caller"], mounted), self._cancels

        def answer(op: str, payload: object) -> int:
            return (
                self.link.send({"id": request["id"], "op": op, "payload": payload})
                if cancels is self._cancels
                else 0
            )

        async def run() -> None:
            try:
                await mounted._answer(request, call, answer)
            except Exception as error:
                if not isinstance(error, BusError):
                    logger.exception("%s %s failed", mounted.mount, request["op"])
                answer("$error", _describe(error))

        def cancel() -> None:
            call.cancelled = True
            handler = mounted._handlers.get(request["op"])
            if not handler or handler.is_stream or handler.options["effect"] == "read":
                task.cancel()

        task = self._spawn(run())
        cancels[request["id"]] = cancel
        task.add_done_callback(lambda _: cancels.pop(request["id"], None))

    async def _offer(self, mounted: Mounted, attempts: int | None) -> None:
        for attempt in itertools.count(1):
            try:
                await self.link.call(mounted.mount, "$mount", mounted._declaration)
                return
            except BusError as error:
                if not error.retryable or attempt == attempts:
                    raise
            await asyncio.sleep(REMOUNT_SECONDS)
            if self.mounts.get(mounted.mount) is not mounted:
                return

    async def _remount(self, mounted: Mounted) -> None:
        try:
            await self._offer(mounted, None)
        except BusError as error:
            logger.error("%s cannot be mounted again: %s", mounted.mount, error)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task


def _describe(error: Exception) -> dict[str, object]:
    if isinstance(error, BusError) and error.code != "disconnected":
        return {"code": error.code, "message": _sendable(str(error)), "retryable": error.retryable}
    return {"code": "failed", "message": _sendable(f"{type(error).__name__}: {error}")}


def _sendable(message: str) -> str:
    return message[:4096].encode(errors="replace").decode()
