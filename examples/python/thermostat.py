"""Mounts a thermostat on the server that is running. Then try:

mountbus send --mount office.thermostat "How warm is it meant to be?"
"""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated

import mountbus
from pydantic import Field


class Thermostat:
    """The office's thermostat, in degrees Celsius."""

    degrees = 18.0
    target = 20.0

    @mountbus.snapshot
    def state(self) -> dict[str, float]:
        return {"degrees": self.degrees, "target": self.target}

    @mountbus.op("write")
    def set(
        self, to: Annotated[float, Field(ge=5, le=30)], call: mountbus.Call
    ) -> dict[str, float]:
        """Sets the target temperature."""
        self.target = to
        call.publish({"target": to, "by": call.caller["user"]})
        return {"target": to}

    @mountbus.op("read")
    async def watch(self) -> AsyncIterator[float]:
        """The temperature, once a second, until it has reached the target."""
        while self.degrees != self.target:
            yield self.degrees
            await asyncio.sleep(1)


async def main() -> None:
    thermostat = Thermostat()
    async with mountbus.connect() as bus:
        await bus.mount("office.thermostat", thermostat)
        while True:
            await asyncio.sleep(1)
            thermostat.degrees += max(
                -0.1, min(0.1, thermostat.target - thermostat.degrees)
            )


asyncio.run(main())
