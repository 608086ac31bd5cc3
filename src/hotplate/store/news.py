"""Hearing of a commit at once. News can be lost, so whoever waits for it also polls."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Iterable, Iterator


class Listener:
    def __init__(self, followers: dict[str, dict[Listener, None]]) -> None:
        self._followers = followers
        self._topics: list[str] = []
        self._heard = asyncio.get_running_loop().create_future()

    def follow(self, topic: str) -> None:
        """Do this before reading what the topic is about, so that nothing falls in between."""
        if topic not in self._topics:
            self._topics.append(topic)
            self._followers.setdefault(topic, {})[self] = None

    async def nap(self, seconds: float, *, or_until: asyncio.Future[None] | None = None) -> None:
        """Sleep, unless there has been news since the last nap or there is some meanwhile."""
        ends = [self._heard, or_until] if or_until else [self._heard]
        await asyncio.wait(ends, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        if self._heard.done():
            self._heard = asyncio.get_running_loop().create_future()

    def wake(self) -> None:
        if not self._heard.done():
            self._heard.set_result(None)

    def leave(self) -> None:
        for topic in self._topics:
            del self._followers[topic][self]
            if not self._followers[topic]:
                del self._followers[topic]


class News:
    def __init__(self) -> None:
        self._followers: dict[str, dict[Listener, None]] = {}  # Ordered, for the simulator.

    @contextlib.contextmanager
    def listener(self, *topics: str) -> Iterator[Listener]:
        with contextlib.ExitStack() as leaving:
            listener = Listener(self._followers)
            leaving.callback(listener.leave)
            for topic in topics:
                listener.follow(topic)
            yield listener

    def tell(self, topics: Iterable[str]) -> None:
        for topic in sorted(topics):
            for listener in self._followers.get(topic, ()):
                listener.wake()

    def tell_everyone(self) -> None:
        self.tell(self._followers)
