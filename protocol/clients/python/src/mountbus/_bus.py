import asyncio
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import suppress
from typing import Any, Self

from ._calls import Calls
from ._dial import Folder, dial
from ._host import Host, Mounted
from ._link import Link
from ._stream import Stream, Subscription
from ._turn import Turn
from .protocol import Attachment, Card, Decision


class Bus:
    """A connection to mountbus. It reconnects by itself until it is closed."""

    def __init__(self, link: Link) -> None:
        self._link, self._host = link, Host(link)
        self._running: asyncio.Task[None] | None = None
        self.call: Calls = link.call
        """Calls an op. It is never sent twice: without a connection, it fails with `disconnected`."""

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Self:
        self._running = self._running or asyncio.create_task(self._link.run(self._host))
        try:
            await self._link.when_online()
        except asyncio.CancelledError:
            await self.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def is_online(self) -> bool:
        return self._link.is_online

    async def when_online(self) -> None:
        """Returns once it is connected, and raises if it never will be."""
        await self._link.when_online()

    async def stream(
        self, to: str, op: str, payload: object = None, *, deadline: float | None = None
    ) -> Stream:
        """Calls an op that answers with a stream."""
        return await Stream(self._link, {"to": to, "op": op, "payload": payload})._open(deadline)

    async def subscribe(self, to: str, *, on_gap: Callable[[], object] | None = None) -> Stream:
        """A mount's events from now on, across reconnects, until it is cancelled.

        `on_gap` is called when it is back after a break, in which events may have been missed.
        """
        await self.when_online()
        return await Subscription(self._link, to, on_gap)._open()

    async def prompt(
        self,
        text: str,
        *,
        target: str | None = None,
        session_id: str | None = None,
        model: str | None = None,
        project: str | None = None,
        attachments: Sequence[Attachment] = (),
        snapshot_tree: object = None,
        ephemeral: bool = False,
    ) -> Turn:
        """Starts a turn, and returns once the prompt is on disk. It runs once, whatever happens to the connection."""
        prompt = {
            "text": text,
            "target": target,
            "sessionId": session_id,
            "model": model,
            "project": project,
            "attachments": attachments,
            "snapshotTree": snapshot_tree,
            "ephemeral": ephemeral,
        }
        return await Turn(self._link)._start("$prompt", prompt)

    async def resume(
        self, *, turn_id: str | None = None, session_id: str | None = None, after: int = 0
    ) -> Turn:
        """Follows a turn that has started already: by its id, or a session's latest."""
        turn = {"turnId": turn_id, "sessionId": session_id, "after": after}
        return await Turn(self._link, after)._start("$resume", turn)

    async def answer(self, card: Card, decision: Decision, edited: object = None) -> None:
        """Settles a card. `edited` is the arguments to run with, in place of the card's."""
        await self.when_online()
        answer = {"approvalId": card["approvalId"], "decision": decision, "arguments": edited}
        await self._link.call("system.approvals", "answer", answer)

    async def mount(self, at: str, actor: object) -> Mounted:
        """Mounts an object that has `op` methods, or replaces one. It comes back after each reconnect."""
        return await self._host.mount(at, actor)

    async def serve_forever(self) -> None:
        """Returns when it is closed, and raises when its token is refused."""
        if self._running:
            await asyncio.wait([self._running])
            if not self._running.cancelled():
                await self.when_online()

    async def close(self) -> None:
        """Cancels its calls and takes its mounts away. Its turns run on."""
        if self._running:
            self._running.cancel()
            await asyncio.wait([self._running])
        await self._host.finish()


def connect(
    url: str | None = None, *, token: str | None = None, home: Folder | None = None, wait: bool = False
) -> Bus:
    """Use it with `async with`, or await it.

    Without a `url`, it finds the server that owns the `home`: by default `$MOUNTBUS_HOME`, or else the platform's
    folder. Without a `token`, it takes the owner's from there. With `wait`, it waits for a server that is not there yet.
    """
    return Bus(Link(lambda: dial(url, token, home), wait))


def serve(
    actors: Mapping[str, object],
    url: str | None = None,
    *,
    token: str | None = None,
    home: Folder | None = None,
    wait: bool = False,
) -> None:
    """Connects, mounts each actor, and answers calls until Ctrl+C."""

    async def run() -> None:
        async with connect(url, token=token, home=home, wait=wait) as bus:
            for at, actor in actors.items():
                await bus.mount(at, actor)
            await bus.serve_forever()

    with suppress(KeyboardInterrupt):
        asyncio.run(run())
