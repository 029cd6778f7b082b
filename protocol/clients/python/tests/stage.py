import asyncio
import inspect
import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

import mountbus

TARGET = Path(os.environ.get("CARGO_TARGET_DIR") or Path(__file__).parents[4] / "target")


async def until(probe: Callable[[], object]) -> None:
    while not (await result if inspect.isawaitable(result := probe()) else result):  # noqa: ASYNC110
        await asyncio.sleep(0.02)


async def is_mounted(bus: mountbus.Bus, mount: str) -> bool:
    with suppress(mountbus.BusError):
        return bool(await bus.call(mount, "$ping"))
    return False


class Server:
    def __init__(self, home: Path) -> None:
        self.home = home

    async def start(self) -> None:
        """Each time on another port, and with another token."""
        self._process = await asyncio.create_subprocess_exec(
            *(TARGET / "debug/mountbus", "serve", "--listen", "127.0.0.1:0", "--home", self.home),
            env={
                "HOME": str(self.home),
                "MOUNTBUS_PICKER__KEYCHAIN": "false",
                "MOUNTBUS_PICKER__FIND_OLLAMA": "false",
            },
            stdout=asyncio.subprocess.DEVNULL,
        )
        await until((self.home / "server.json").exists)
        found = mountbus.find_server(self.home)
        self.url, self.token = found["url"], found["token"]

    async def kill(self) -> None:
        self._process.kill()
        await self._process.wait()
        (self.home / "server.json").unlink()


class Listener:
    async def __aenter__(self) -> Self:
        self._writers: list[asyncio.StreamWriter] = []
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_: object) -> None:
        self._server.close()
        self._hang_up()

    def _hang_up(self) -> None:
        while self._writers:
            self._writers.pop().transport.abort()

    async def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        raise NotImplementedError


class Reply:
    """One completion in progress."""

    def __init__(self, writer: asyncio.StreamWriter) -> None:
        self._writer = writer
        writer.write(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n")

    def say(self, text: str) -> Self:
        return self._event({"choices": [{"delta": {"content": text}}]})

    def call(self, name: str, **arguments: object) -> Self:
        call = {"index": 0, "id": "a", "function": {"name": name, "arguments": json.dumps(arguments)}}
        return self._event({"choices": [{"delta": {"tool_calls": [call]}}]})

    def finish(self) -> None:
        self._event({"choices": [{"delta": {}, "finish_reason": "stop"}]})._writer.close()

    def fail(self, message: str) -> None:
        self._event({"error": {"message": message}})._writer.close()

    def _event(self, data: object) -> Self:
        self._writer.write(f"data: {json.dumps(data)}\n\n".encode())
        return self


class Provider(Listener):
    """A Chat Completions server whose replies the test writes."""

    def __init__(self) -> None:
        self.replies: asyncio.Queue[Reply] = asyncio.Queue()

    async def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._writers.append(writer)
        length = re.search(rb"content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))
        assert length
        await reader.readexactly(int(length[1]))
        self.replies.put_nowait(Reply(writer))


class Relay(Listener):
    """Stands between a client and the server, to break their connection."""

    def __init__(self, upstream: str) -> None:
        self._upstream = urlsplit(upstream)
        self._is_cut = False
        self.is_deaf = False

    def cut(self) -> None:
        self._is_cut = True
        self._hang_up()

    def mend(self) -> None:
        self._is_cut = self.is_deaf = False

    async def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if self._is_cut:
            return writer.close()
        answers, requests = await asyncio.open_connection(self._upstream.hostname, self._upstream.port)
        self._writers += [writer, requests]
        await asyncio.gather(self._pump(reader, requests, False), self._pump(answers, writer, True))

    async def _pump(self, source: asyncio.StreamReader, sink: asyncio.StreamWriter, is_answers: bool) -> None:
        with suppress(ConnectionError):
            while chunk := await source.read(1 << 16):
                if not (is_answers and self.is_deaf):
                    sink.write(chunk)
        sink.close()
