import asyncio
import itertools
import threading
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from datetime import date

import pytest
from stage import Provider, Relay, Server, is_mounted, until

import mountbus
from mountbus import Bus, BusError, Call, op, snapshot


@dataclass
class Booking:
    day: date
    guests: int


class Diary:
    """Takes bookings."""

    def __init__(self) -> None:
        self.bookings: list[Booking] = []

    @property
    def costly(self) -> None:
        raise AssertionError("mounting must not run a property")

    @snapshot
    def state(self) -> list[Booking]:
        return self.bookings

    @op("write")
    def book(self, day: date, guests: int = 2) -> Booking:
        """Books a table."""
        self.bookings.append(Booking(day, guests))
        return self.bookings[-1]

    @op("read", name="caller.get")
    async def who(self, call: Call) -> str:
        return call.caller["user"]


async def test_ops_are_declared_checked_and_answered(bus: Bus, frail: Bus, server: Server) -> None:
    diary = await frail.mount(" /Py/Diary ", Diary())
    about = await bus.call("py.diary", "$introspect")
    assert (diary.mount, about["componentClass"], about["description"]) == (
        "py.diary",
        "Diary",
        "Takes bookings.",
    )
    [book] = [each for each in about["ops"] if each["name"] == "book"]
    schema = book["inputSchema"]
    assert (book["description"], book["effect"]) == ("Books a table.", "write")
    assert isinstance(schema, dict) and (list(schema["properties"]), schema["required"]) == (
        ["day", "guests"],
        ["day"],
    )

    booked = {"day": "2030-01-02", "guests": 2}
    assert await bus.call("py.diary", "book", {"day": date(2030, 1, 2)}) == booked
    for payload, complaint in [({"day": "soon"}, "day: "), (None, "day: "), ([1], "must be an object")]:
        with pytest.raises(BusError, match=complaint) as refused:
            await bus.call("py.diary", "book", payload)
        assert refused.value.code == "bad_payload"
    assert (await bus.call("py.diary", "$snapshot"))["snapshotTree"]["state"] == [booked]

    created = await bus.call(
        "system.tokens", "create", {"user": "guest", "mounts": ["py.*"], "effect": "read"}
    )
    async with mountbus.connect(server.url, token=created["token"]) as guest:
        assert await guest.call("py.diary", "caller.get") == "guest"
    with pytest.raises(BusError) as taken:
        await bus.mount("py.diary", Diary())
    assert taken.value.code == "already_mounted"
    await diary.unmount()
    assert not await is_mounted(bus, "py.diary")


async def test_a_card_is_answered_with_edited_arguments(bus: Bus, provider: Provider) -> None:
    diary = Diary()
    await bus.mount("diary", diary)
    turn = await bus.prompt("Book it", target="diary")
    (await provider.replies.get()).call("diary__book", day="2030-01-02").finish()
    async for activity in turn:
        if activity["kind"] == "approval":
            await bus.answer(activity, "once", {"day": "2030-01-03"})
            (await provider.replies.get()).say("Booked").finish()
    assert (await turn.text(), diary.bookings) == ("Booked", [Booking(date(2030, 1, 3), 2)])


class Faulty:
    @op("read")
    def raises(self) -> None:
        raise ValueError("out of tea \ud83d")

    @op("read")
    async def refuses(self) -> None:
        raise BusError("later", "busy", retryable=True)

    @op("read")
    async def opaque(self) -> object:
        return threading.Lock()

    @op("read")
    def huge(self) -> str:
        return "x" * (17 << 20)


async def test_whatever_an_op_raises_or_returns_its_caller_gets_an_answer(bus: Bus) -> None:
    await bus.mount("faulty", Faulty())
    for name, code, message in [
        ("raises", "failed", "ValueError: out of tea"),
        ("refuses", "busy", "later"),
        ("opaque", "failed", "serialize"),
        ("huge", "too_large", "16 MiB"),
    ]:
        with pytest.raises(BusError, match=message) as failure:
            await bus.call("faulty", name)
        assert failure.value.code == code
    with pytest.raises(TypeError, match="needs its effect"):
        op(print)  # type: ignore[arg-type]


class Numbers:
    stops = 0

    @op("read")
    def blocking(self, end: int | None = None, fails: bool = False) -> Iterator[int]:
        try:
            yield from itertools.islice(itertools.count(), end)
            if fails:
                raise BusError("ran dry")
        finally:
            self.stops += 1

    @op("read")
    async def awaiting(self, end: int | None = None, fails: bool = False) -> AsyncIterator[int]:
        for number in self.blocking(end, fails):
            yield number


@pytest.mark.parametrize("name", ["blocking", "awaiting"])
async def test_a_stream_arrives_whole_fails_and_stops_with_its_reader(
    bus: Bus, frail: Bus, name: str
) -> None:
    numbers = Numbers()
    await frail.mount("numbers", numbers)
    assert [each async for each in await bus.stream("numbers", name, {"end": 1000})] == list(range(1000))
    with pytest.raises(BusError, match="ran dry"):
        [each async for each in await bus.stream("numbers", name, {"end": 3, "fails": True})]
    async for number in await bus.stream("numbers", name):
        if number == 10:
            break
    await until(lambda: numbers.stops == 3)


class Slow:
    def __init__(self) -> None:
        self.seen: list[str] = []
        self.go_on = threading.Event()

    @op("write")
    def write(self, call: Call) -> None:
        self.seen.append("started")
        self.call = call
        self.go_on.wait()
        self.seen.append("finished")

    @op("read")
    async def read(self) -> None:
        self.seen.append("reading")
        try:
            await asyncio.Event().wait()
        finally:
            self.seen.append("dropped")


async def test_cancelling_drops_a_read_and_only_signals_a_write(bus: Bus, frail: Bus) -> None:
    slow = Slow()
    await frail.mount("slow", slow)
    calls = [asyncio.create_task(bus.call("slow", "write")) for _ in range(2)]
    await until(lambda: slow.seen)
    # The write blocks its thread, and not the link.
    calls.append(asyncio.create_task(bus.call("slow", "read")))
    await until(lambda: "reading" in slow.seen)
    for call in calls:
        call.cancel()
    await until(lambda: "dropped" in slow.seen and slow.call.cancelled)
    await frail.call("system.agents", "$ping")
    slow.go_on.set()
    await frail.close()
    assert slow.seen == ["started", "reading", "dropped", "finished"]


async def test_events_reach_their_users_and_go_on_when_the_mount_is_back(
    bus: Bus, frail: Bus, relay: Relay
) -> None:
    bell, is_back = await frail.mount("bell", Diary()), asyncio.Event()
    events = aiter(await bus.subscribe("bell", on_gap=is_back.set))
    bell.publish("for the guest", "guest")
    await asyncio.to_thread(bell.publish, "for all")
    assert await anext(events) == "for all"

    relay.cut()
    following = asyncio.ensure_future(anext(events))
    await until(lambda: not frail.is_online)
    bell.publish("for nobody")
    relay.mend()
    await is_back.wait()
    bell.publish("again")
    assert await following == "again"

    bell.publish("last words")
    await frail.close()
    assert await anext(events) == "last words"
