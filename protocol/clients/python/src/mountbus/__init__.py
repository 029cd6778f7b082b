"""Call a mountbus server, chat through it, and mount Python objects on it."""

from . import protocol
from ._actor import Call, Caller, op, snapshot
from ._bus import Bus, connect, serve
from ._dial import Announcement, find_server
from ._error import BusError
from ._host import Mounted
from ._stream import Stream
from ._turn import Turn

__all__ = [
    "Announcement",
    "Bus",
    "BusError",
    "Call",
    "Caller",
    "Mounted",
    "Stream",
    "Turn",
    "connect",
    "find_server",
    "op",
    "protocol",
    "serve",
    "snapshot",
]
