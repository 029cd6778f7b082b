"""Finding a server, and opening a socket to it."""

import asyncio
import json
import os
from pathlib import Path
from typing import TypeAlias, TypedDict
from urllib.parse import urlsplit

from platformdirs import user_data_path
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import InvalidHandshake, InvalidStatus

from ._error import BusError, unreachable

HEARTBEAT_SECONDS = 10

Folder: TypeAlias = str | os.PathLike[str]


class Announcement(TypedDict):
    url: str
    token: str
    pid: int


def find_server(home: Folder | None = None) -> Announcement:
    """What the owner of a home last announced. It may have been killed since."""
    folder = Path(home or os.environ.get("MOUNTBUS_HOME") or user_data_path("mountbus"))
    try:
        announcement: Announcement = json.loads((folder / "server.json").read_bytes())
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else "not JSON"
        message = f"No server is announced in {folder} (server.json: {cause}). Start `mountbus serve`."
        raise unreachable(message) from None
    return announcement


async def dial(url: str | None, token: str | None, home: Folder | None) -> ClientConnection:
    if url:
        return await _open(url, token)
    # A server has a new token, and perhaps a new port, each time that it starts.
    found = await asyncio.to_thread(find_server, home)
    try:
        return await _open(found["url"], token or found["token"])
    except BusError as error:
        raise error if token else unreachable(str(error)) from None


async def _open(url: str, token: str | None) -> ClientConnection:
    server = urlsplit(url)
    scheme = server.scheme.replace("http", "ws")
    try:
        return await connect(
            f"{scheme}://{server.netloc}{server.path.rstrip('/')}/ws",
            additional_headers={"Authorization": f"Bearer {token.strip()}"} if token else {},
            proxy=None if server.hostname in ("localhost", "127.0.0.1", "::1") else True,
            compression=None,
            max_size=None,
            ping_interval=HEARTBEAT_SECONDS,
        )
    except InvalidStatus as error:
        if error.response.status_code != 401:
            raise unreachable(f"{server.netloc} answered {error.response.status_code}.") from None
        what = "the token" if token else "a connection without a token"
        raise BusError(f"{server.netloc} refused {what}.", "unauthorized") from None
    except (OSError, InvalidHandshake) as error:
        raise unreachable(f"{server.netloc} cannot be reached: {error}.") from None
