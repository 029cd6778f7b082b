"""A real server in a home of its own, and two connections to it."""

from collections.abc import AsyncIterator
from pathlib import Path

import pytest
from stage import Provider, Relay, Server

import mountbus


@pytest.fixture
async def provider() -> AsyncIterator[Provider]:
    async with Provider() as provider:
        yield provider


@pytest.fixture
async def server(tmp_path: Path, provider: Provider) -> AsyncIterator[Server]:
    config = f'default_model = "test/small"\nproviders.test.base_url = "{provider.url}/v1"\n'
    (tmp_path / "config.toml").write_text(config)
    server = Server(tmp_path)
    await server.start()
    yield server
    await server.kill()


@pytest.fixture
async def bus(server: Server) -> AsyncIterator[mountbus.Bus]:
    async with mountbus.connect(home=server.home) as bus:
        yield bus


@pytest.fixture
async def relay(server: Server) -> AsyncIterator[Relay]:
    async with Relay(server.url) as relay:
        yield relay


@pytest.fixture
async def frail(server: Server, relay: Relay) -> AsyncIterator[mountbus.Bus]:
    """It goes through the relay, which a test can cut."""
    async with mountbus.connect(relay.url, token=server.token) as bus:
        yield bus
