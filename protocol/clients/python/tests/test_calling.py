import asyncio
from pathlib import Path
from typing import assert_type

import pytest
from stage import Provider, Relay, Server, until

import mountbus
from mountbus import Bus, BusError, Turn, protocol


def words(start: int, end: int) -> str:
    return "".join(f"t{number}🙂" for number in range(start, end))


async def hears(turn: Turn, text: str) -> None:
    heard = ""
    async for activity in turn:
        if activity["kind"] == "token" and len(heard := heard + activity["text"]) >= len(text):
            break
    assert heard == text


async def test_a_call_gives_its_reply_or_an_error_that_says_what_to_do(bus: Bus) -> None:
    assert await bus.call("system.config", "get", {"key": "default_model"}) == "test/small"
    page = assert_type(await bus.call("system.session_state", "list", {"limit": 5}), protocol.SessionPage)
    assert page["sessions"] == []
    with pytest.raises(BusError) as unknown:
        await bus.call("system.confg", "get")
    assert (unknown.value.code, unknown.value.nearest[0]) == ("no_such_mount", "system.config")
    with pytest.raises(BusError, match="16 MiB"):
        await bus.call("system.config", "get", {"key": "é" * (9 << 20)})
    with pytest.raises(BusError, match="Use stream"):
        await bus.call("system.config", "$subscribe")
    with pytest.raises(BusError, match="Use call"):
        await bus.stream("system.config", "list")
    await bus.close()
    with pytest.raises(BusError, match="has been closed"):
        await bus.call("system.config", "list")


async def test_a_failure_to_connect_names_its_cause(server: Server, monkeypatch: pytest.MonkeyPatch) -> None:
    empty = server.home / "empty"
    with pytest.raises(BusError, match=r"No server is announced in .*empty.*mountbus serve"):
        await mountbus.connect(home=empty)
    with pytest.raises(BusError, match="refused the token"):
        await mountbus.connect(server.url, token="wrong")
    with pytest.raises(BusError, match="refused the token"):
        await mountbus.connect(home=server.home, token="wrong")

    waiting = asyncio.ensure_future(mountbus.connect(home=empty, wait=True))
    await asyncio.sleep(0.05)
    Path.symlink_to(empty, server.home)
    await (await waiting).close()

    monkeypatch.setenv("MOUNTBUS_HOME", str(server.home))
    assert mountbus.find_server()["url"] == server.url


async def test_a_revoked_token_ends_the_connection_for_good(bus: Bus, server: Server) -> None:
    created = await bus.call("system.tokens", "create", {"user": "guest", "mounts": ["*"], "effect": "read"})
    async with mountbus.connect(server.url, token=created["token"]) as guest:
        await bus.call("system.tokens", "revoke", {"tokenId": created["tokenId"]})
        with pytest.raises(BusError, match="refused the token"):
            await guest.serve_forever()


async def test_a_turn_is_read_continued_and_cancelled(bus: Bus, provider: Provider) -> None:
    first = await bus.prompt("One")
    (await provider.replies.get()).say("Hello").finish()
    assert [activity async for activity in first][-1] == {"kind": "done", "reason": "complete"}
    assert await first.text() == await (await bus.resume(session_id=first.session_id)).text() == "Hello"

    second = await bus.prompt("Two", session_id=first.session_id)
    (await provider.replies.get()).say("So far")
    await hears(second, "So far")
    await second.cancel()
    assert (second.session_id, await second.text()) == (first.session_id, "So far")

    third = await bus.prompt("Three")
    (await provider.replies.get()).say("Well").fail("boom")
    with pytest.raises(BusError, match="boom"):
        await third.text()


async def test_a_turn_crosses_lost_connections_whole(frail: Bus, relay: Relay, provider: Provider) -> None:
    turn = await frail.prompt("Count")
    reply = await provider.replies.get()
    for start in (0, 20, 40):
        reply.say(words(start, start + 10))
        await hears(turn, words(start, start + 10))
        relay.cut()
        reply.say(words(start + 10, start + 20))
        relay.mend()
        await hears(turn, words(start + 10, start + 20))
    relay.cut()
    reply.say(words(60, 70)).finish()
    relay.mend()
    assert await turn.text() == words(0, 70)


async def test_a_prompt_whose_ack_is_lost_runs_once(frail: Bus, relay: Relay, provider: Provider) -> None:
    relay.is_deaf = True
    turn = asyncio.create_task(frail.prompt("Only once"))
    call = asyncio.create_task(frail.call("system.config", "list"))
    (await provider.replies.get()).say("Once").finish()
    relay.cut()
    with pytest.raises(BusError) as lost:
        await call
    assert (lost.value.code, lost.value.retryable) == ("disconnected", False)
    relay.mend()
    assert await (await turn).text() == "Once"
    assert provider.replies.empty()


async def test_a_prompt_that_never_arrived_is_sent_again(
    frail: Bus, relay: Relay, provider: Provider
) -> None:
    relay.cut()
    turn = asyncio.create_task(frail.prompt("Lost on the way"))
    relay.mend()
    (await provider.replies.get()).say("Here").finish()
    assert await (await turn).text() == "Here"


async def test_after_a_crash_a_turn_is_interrupted_and_a_subscription_goes_on(
    bus: Bus, server: Server, provider: Provider
) -> None:
    is_back = asyncio.Event()
    changes = await bus.subscribe("system.config", on_gap=is_back.set)

    async def read() -> list[object]:
        seen = []
        async for change in changes:
            seen.append(change)
            changes.cancel()
        return seen

    reading = asyncio.create_task(read())
    turn = await bus.prompt("Count")
    await provider.replies.get()
    await server.kill()
    await server.start()
    with pytest.raises(BusError, match="interrupted"):
        await turn.text()
    await until(is_back.is_set)
    await bus.call("system.config", "set", {"key": "default_model", "value": "test/large"})
    assert await reading == [{"keys": ["default_model"]}]
