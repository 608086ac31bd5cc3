"""Sharing one process between stacks: a huge one starts its steps a few at a time.

Ten thousand that began in one turn of the event loop would keep it, and then the store, from all
other stacks and requests for seconds.
"""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from typing import TypeVar

T = TypeVar("T")

STEPS_AT_ONCE = 16
MANY = 500  # Even a quick look at each of more than these would hold the loop for too long.


async def unhurried(items: Iterable[T]) -> AsyncIterator[T]:
    """Let all else have a turn now and then."""
    for number, item in enumerate(items, 1):
        yield item
        if number % MANY == 0:
            await asyncio.sleep(0)


class Pace:
    def __init__(self, catch_up: Callable[[], Awaitable[None]]) -> None:
        self._catch_up = catch_up
        self._round: asyncio.Task[None] | None = None  # The last, which may still have places.
        self._places = STEPS_AT_ONCE

    async def turn(self) -> None:
        """Wait to start a step. It holds nothing, so steps that go on to wait delay no other."""
        if not self._places:
            self._round = asyncio.create_task(self._follow(self._round))
            self._places = STEPS_AT_ONCE
        self._places -= 1
        if self._round and not self._round.done():
            await asyncio.shield(self._round)

    async def _follow(self, earlier: asyncio.Task[None] | None) -> None:
        if earlier:
            await earlier
        await asyncio.sleep(0)
        await self._catch_up()
