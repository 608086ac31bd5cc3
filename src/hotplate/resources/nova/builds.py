"""Polling many servers that are being built with one listing between them.

The listing only says which are still building. Any other is read by itself, as each is now and
then, so a listing that lags or ignores its filter decides nothing.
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
_TRUSTED_S = 120  # How long after it was read by itself a server is left to the listings.


class Builds:
    """Those in one region that one login knows of."""

    def __init__(self) -> None:
        self._building: dict[str, float] = {}  # When each was last seen to be, oldest first.
        self._listed: dict[str, Body] = {}
        self._listed_at = -math.inf
        self._listing = asyncio.Lock()

    def expect(self, server_id: str, now: float) -> None:
        self._building[server_id] = now

    async def observe(self, server: ServerHandle) -> Observation:
        building, now = self._building, server.context.now
        while building and building[oldest := next(iter(building))] < now() - _TRUSTED_S:
            del building[oldest]
        is_in_crowd = server.id in building and len(building) >= _CROWD
        if is_in_crowd and (listed := await self._in_next_listing(server)):
            return classify(listed)
        body = await server.read()
        building.pop(server.id, None)
        if body and body["status"] == "BUILD":
            self.expect(server.id, now())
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
