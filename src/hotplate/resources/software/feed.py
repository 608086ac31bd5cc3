"""The object in Swift that a POLL_TEMP_URL guest polls: a copy of its server's metadata.

The server notes the object's place in its memo, and every deployment to it rewrites the object.
Each server has its own, so that a replacement's guest never sees what is meant for the old one.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from hotplate.resources.software import polling
from hotplate.resources.software.polling import FEED, Polling
from hotplate.resources.software.target import SERVER_TYPES
from hotplate.resources.swift.storage import Headers, Storage
from hotplate.sdk import Change, CloudError, Context, ResourceError

Place = dict[str, Any]

_FORMER = "former feeds"
_OWNER = "x-object-meta-hotplate-server"
_TWO_POLLS_S = 60  # os-collect-config's default interval is 30 seconds.


class Feed:
    def __init__(
        self, context: Context, server_id: str, place: Place, metadata: Mapping[str, Any]
    ) -> None:
        self._context, self._server_id = context, server_id
        self._place, self._metadata = place, metadata

    @classmethod
    async def of(cls, context: Context, server_id: str) -> Feed | None:
        """Return that of a server of any of the project's stacks, if it has one."""
        if context.manages(server_id) and (peer := context.peer(server_id)):
            memo, metadata = peer.context.memo, peer.context.metadata
        elif found := await context.deployments.server(server_id, SERVER_TYPES):
            memo, metadata = found
        else:
            return None
        return cls(context, server_id, memo[FEED], metadata) if FEED in memo else None

    @property
    def _storage(self) -> Storage:
        try:
            cloud = self._context.cloud.in_region(self._place["region"])
        except ResourceError as error:
            raise ResourceError(f"Server {self._server_id} polls Swift. {error}") from None
        return Storage(cloud, self._place["container"])

    async def headers(self) -> Headers | None:
        return await self._storage.headers(self._place["object"])

    def owns(self, headers: Headers | None) -> bool:
        usual = self._server_id if self._place.get("is_adopted") else None
        return headers is not None and headers.get(_OWNER, usual) == self._server_id

    async def refresh(self) -> None:
        """Bring it up to date. Another process may do so too, hence the look after each write."""
        async with self._context.exclusively(f"feed of {self._server_id}"):
            written = None
            while (document := await self._document()) != written:
                await self._write(written := document)

    async def remove(self) -> None:
        async with self._context.exclusively(f"feed of {self._server_id}"):
            if self.owns(await self.headers()):
                await self._storage.delete(self._place["object"])

    async def _document(self) -> bytes:
        deployments = await self._context.deployments.configs_for(self._server_id)
        own = {"os-collect-config": self._place["settings"], "deployments": deployments}
        return json.dumps({**self._metadata, **own}, sort_keys=True).encode()

    async def _write(self, document: bytes) -> None:
        found = await self.headers()
        if found is not None and not self.owns(found):
            raise _taken(self._place)
        digest = hashlib.md5(document, usedforsecurity=False).hexdigest()
        if found is not None and found.get("etag", "").strip('"') == digest:
            return
        headers = {"Content-Type": "application/json", _OWNER: self._server_id}
        try:
            await self._storage.write(self._place["object"], document, headers)
        except CloudError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            raise ResourceError(
                f"The Swift container {self._place['container']!r}, which the guest of server "
                f"{self._server_id} polls, is gone."
            ) from None


async def prepare(context: Context, props: Polling) -> None:
    """Choose the object and sign its URL, which goes into the user data."""
    if props.polls_swift and FEED not in context.memo:
        place = await _place(context, props, context.default_name)
        feed = Feed(context, context.physical_id or "", place, {})
        if (found := await feed.headers()) is not None and not feed.owns(found):
            raise _taken(place)
        context.memo[FEED] = place


async def publish(context: Context) -> None:
    """Make the object that `prepare` chose."""
    if FEED in context.memo:
        feed = _own(context, context.memo[FEED])

        async def is_there() -> bool:
            return feed.owns(await feed.headers())

        what = f"the object {context.memo[FEED]['object']}"
        await context.once(what, done=is_there, send=feed.refresh)


async def move(context: Context, props: Polling, change: Change[Any]) -> None:
    """Follow a change of transport or place. An old object first tells the guest where to go."""
    if "software_config_transport" not in change and "deployment_swift_data" not in change:
        return
    memo, known = context.memo, _places(context)
    memo.pop(FEED, None)
    memo[_FORMER] = [place for place in known if not _fits(place, props)]
    if kept := [place for place in known if _fits(place, props)]:
        memo[FEED] = kept[0]
    await prepare(context, props)
    await publish(context)
    for place in memo[_FORMER]:
        feed = _own(context, place | {"settings": polling.settings(context, props)})
        if feed.owns(await feed.headers()):
            await feed.refresh()
            await context.sleep(_TWO_POLLS_S, "its guest to read where to poll from now on")
            await feed.remove()
        else:
            context.note("Its guest's object is gone. Configure it anew from os_collect_config.")
    del memo[_FORMER]


async def remove(context: Context) -> None:
    for place in _places(context):
        await _own(context, place).remove()


def export(context: Context) -> dict[str, str]:
    return {"swift_object": context.memo[FEED]["object"]} if FEED in context.memo else {}


async def adopt(context: Context, props: Polling, data: Mapping[str, Any]) -> None:
    """Its guest goes on polling the same object, which another engine has not marked."""
    if props.polls_swift:
        place = await _place(context, props, str(data.get("swift_object") or context.default_name))
        context.memo[FEED] = place | {"is_adopted": True}


async def _place(context: Context, props: Polling, made_up: str) -> Place:
    data = props.deployment_swift_data
    storage, name = Storage(context.cloud, str(data.container)), data.object or made_up
    if ".r:" in (await storage.headers() or {}).get("x-container-read", ""):
        raise ResourceError(
            f"The Swift container {storage.name!r} can be read without a token, and deployments "
            "hold secrets. Name a private one in deployment_swift_data."
        )
    request = {"metadata_url": await storage.temp_url("GET", name)}
    return {
        "region": context.cloud.token.region,
        "container": storage.name,
        "object": name,
        "is_named": data.object is not None,
        "settings": polling.settings_for(props, "request", request),
    }


def _places(context: Context) -> list[Place]:
    return [*context.memo.get(_FORMER, ()), *filter(None, [context.memo.get(FEED)])]


def _fits(place: Place, props: Polling) -> bool:
    data, name = props.deployment_swift_data, place["object"] if place["is_named"] else None
    return props.polls_swift and (data.container, data.object) == (place["container"], name)


def _own(context: Context, place: Place) -> Feed:
    return Feed(context, context.physical_id or "", place, context.metadata)


def _taken(place: Place) -> ResourceError:
    return ResourceError(
        f"The Swift container {place['container']!r} has an object {place['object']!r} that this "
        "server did not make. Delete it, or name another in deployment_swift_data."
    )
