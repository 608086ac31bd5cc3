"""Polling many servers that are being built with one listing between them.

The listing only says which are still building. Any other is read by itself, so a listing that
lags or ignores its filter decides nothing.
"""

from __future__ import annotations

import asyncio
import contextlib
import math
from weakref import WeakKeyDictionary

from hotplate.resources.nova.server_state import Body, ServerHandle, classify
from hotplate.sdk import Cloud, CloudError, Observation

_CROWD = 12  # For fewer, a listing costs Nova about as much, and its news is older.
_BETWEEN_LISTINGS_S = 1.0


class Builds:
    """Those in one region that one login knows of."""

    def __init__(self) -> None:
        self._building: set[str] = set()
        self._listed: dict[str, Body] = {}
        self._listed_at = -math.inf
        self._listing = asyncio.Lock()

    def expect(self, server_id: str) -> None:
        self._building.add(server_id)

    async def observe(self, server: ServerHandle) -> Observation:
        is_in_crowd = server.id in self._building and len(self._building) >= _CROWD
        body = (is_in_crowd and await self._in_next_listing(server)) or await server.read()
        if body and body["status"] == "BUILD":
            self._building.add(server.id)
        else:
            self._building.discard(server.id)
        return classify(body)

    async def _in_next_listing(self, server: ServerHandle) -> Body | None:
        now = server.context.now
        asked_at = now()
        async with self._listing:
            if not asked_at <= self._listed_at <= now():  # The clock may have been set back.
                since_s = abs(now() - self._listed_at)
                await asyncio.sleep(max(0, _BETWEEN_LISTINGS_S - since_s))
                began_at, found = now(), []
                with contextlib.suppress(CloudError):
                    query = {"status": "BUILD"}
                    found = await server.nova.list("servers", "detail", key="servers", query=query)
                self._listed = {one["id"]: one for one in found if one["status"] == "BUILD"}
                self._listed_at = began_at
        return self._listed.get(server.id)


_BY_CLOUD: WeakKeyDictionary[Cloud, Builds] = WeakKeyDictionary()


def builds_in(cloud: Cloud) -> Builds:
    if cloud not in _BY_CLOUD:
        _BY_CLOUD[cloud] = Builds()
    return _BY_CLOUD[cloud]
