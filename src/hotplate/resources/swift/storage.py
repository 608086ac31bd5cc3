"""Calls on one container and its objects."""

from __future__ import annotations

import asyncio
import hmac
import json
from collections.abc import AsyncIterator, Awaitable, Mapping
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, TypeVar
from urllib.parse import unquote, urlsplit

from hotplate.sdk import Cloud, CloudError, ResourceError

T = TypeVar("T")
Headers = Mapping[str, str]

KEY_HEADER = "x-container-meta-temp-url-key"
VERSIONS_ENABLED, VERSIONS_LOCATION = "x-versions-enabled", "x-versions-location"
MOST_BYTES = 1 << 20

_PAGE = 1000
_LAST_MOMENT = 2**31 - 1  # Nothing renews a guest's URL.
_NEWEST = {"X-Newest": "true"}  # Otherwise any replica answers, however stale.


@dataclass(frozen=True, slots=True)
class Version:
    """What one PUT left of an object."""

    stamp: str  # Later ones are greater.
    data: bytes  # Cut off one byte beyond `MOST_BYTES`.

    def document(self) -> Any:
        """Return it as JSON data, or None if it is blank. Raises `ResourceError`."""
        if len(self.data) > MOST_BYTES:
            raise ResourceError(f"It has more than {MOST_BYTES >> 20} MiB.")
        try:
            document = json.loads(self.data) if self.data.strip() else None
            json.dumps(document, ensure_ascii=False, allow_nan=False).encode()  # It gets stored.
        except (ValueError, RecursionError):
            raise ResourceError("It is not valid JSON.") from None
        return document


class Storage:
    def __init__(self, cloud: Cloud, container: str) -> None:
        self.swift, self.name = cloud.service("swift"), container

    async def headers(self, name: str | None = None) -> Headers | None:
        """Return those of the container, or of one of its objects. None if it does not exist."""
        head = self.swift.transfer("HEAD", *self._path(name), headers=_NEWEST)
        answer = await _unless(HTTPStatus.NOT_FOUND, head)
        return answer.headers if answer else None

    async def account_headers(self) -> Headers:
        answer = await _unless(HTTPStatus.NOT_FOUND, self.swift.transfer("HEAD", headers=_NEWEST))
        return answer.headers if answer else {}

    async def make(self, headers: Headers) -> bool:
        """Return False if it was there already. The headers are set even then."""
        answer = await self.swift.transfer("PUT", self.name, headers=headers)
        return answer.status == HTTPStatus.CREATED

    async def change(self, headers: Headers) -> None:
        await self.swift.transfer("POST", self.name, headers=as_changes(headers))

    async def remove(self) -> None:
        await self.swift.delete(self.name)

    async def empty(self, headers: Headers) -> None:
        """Delete every object, with all its versions."""
        if VERSIONS_LOCATION in headers or "x-history-location" in headers:
            # Otherwise each delete would move an object out of, or into, the archive.
            await self.change({VERSIONS_LOCATION: ""})
        async for page in self._pages(versions=VERSIONS_ENABLED in headers):
            deletes = (self.delete(one["name"], one.get("version_id")) for one in page)
            for outcome in await asyncio.gather(*deletes, return_exceptions=True):
                if isinstance(outcome, BaseException):
                    raise outcome

    async def some_names(self, most: int) -> list[str]:
        listed = await self.swift.get_or_none(self.name, query={"format": "json", "limit": most})
        return [one["name"] for one in listed or ()]

    async def write(self, name: str, data: bytes, headers: Headers) -> None:
        await self.swift.transfer("PUT", *self._path(name), data=data, headers=headers)

    async def delete(self, name: str, version_id: str | None = None) -> None:
        await self.swift.delete(*self._path(name), query=_version(version_id))

    async def read(self, name: str, version_id: str | None = None) -> Version | None:
        path, query = self._path(name), _version(version_id)
        headers = {**_NEWEST, "Range": f"bytes=0-{MOST_BYTES}"}
        get = self.swift.transfer("GET", *path, query=query, headers=headers)
        try:
            answer = await _unless(HTTPStatus.NOT_FOUND, get)
        except CloudError as error:
            if error.status != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                raise
            # It is empty, unless it has been written again since.
            answer = await self.swift.transfer("HEAD", *path, query=query, headers=_NEWEST)
            if answer.headers["content-length"] != "0":
                return None
        return Version(answer.headers["x-timestamp"], answer.document) if answer else None

    async def history(self, name: str, known: set[str]) -> AsyncIterator[Version]:
        """Yield an object's versions, oldest first, but for those whose stamps are known."""
        # It is read first, because Swift puts a version away before it takes the next.
        newest = await self.read(name)
        if newest is None:
            return
        archive, places = f"{len(name):03x}{name}/", dict[str, tuple[str, str | None]]()
        async for page in self._pages(versions=True):
            for one in page:
                if one["name"].startswith(archive):
                    places[one["name"].removeprefix(archive)] = one["name"], None
                elif one["name"] == name and one.get("version_id", "null") != "null":
                    places[one["version_id"]] = name, one["version_id"]
        for stamp in sorted(places.keys() - known):
            if stamp < newest.stamp and (found := await self.read(*places[stamp])):
                yield Version(stamp, found.data)
        if newest.stamp not in known:
            yield newest

    async def temp_url(self, method: str, name: str) -> str:
        """Sign a URL with a key that is there already. A container's reaches less than another."""
        own = await self.headers()
        if own is None:
            raise ResourceError(f"The Swift container {self.name!r} does not exist.")
        key = _key_in(own, KEY_HEADER) or _key_in(
            await self.account_headers(), "x-account-meta-temp-url-key"
        )
        if key is None:
            raise ResourceError(
                f"Neither the Swift container {self.name!r} nor its account has a TempURL key. "
                "Set Temp-URL-Key in the container's metadata."
            )
        root = urlsplit(self.swift.url()).path
        url = self.swift.url(*self._path(name))
        # Swift does not see what a proxy puts before its version.
        path = unquote(urlsplit(url).path[max(root.rfind("/v1/"), 0) :])
        signed = f"{method}\n{_LAST_MOMENT}\n{path}".encode()
        signature = hmac.new(key.encode(), signed, "sha256").hexdigest()
        return f"{url}?temp_url_sig={signature}&temp_url_expires={_LAST_MOMENT}"

    async def _pages(self, *, versions: bool) -> AsyncIterator[list[Any]]:
        query: dict[str, str | int] = {"format": "json", "limit": _PAGE}
        if versions:
            query["versions"] = "true"
        while page := await self.swift.get_or_none(self.name, query=query):
            yield page
            if len(page) < _PAGE:
                return
            query["marker"] = page[-1]["name"]
            if "version_id" in page[-1]:
                query["version_marker"] = page[-1]["version_id"]

    def _path(self, name: str | None) -> list[str]:
        steps = [self.name] if name is None else [self.name, *name.split("/")]
        # Such steps are tidied away on the road. Swift reads an escaped slash as a plain one.
        return ["/".join(steps)] if {"", ".", ".."}.intersection(steps) else steps


def as_changes(headers: Headers) -> dict[str, str]:
    """An empty value removes a header. Not every proxy passes one on, so it is spelled out."""
    return {
        name if value else f"x-remove-{name.removeprefix('x-')}": value or "yes"
        for name, value in headers.items()
    }


def _key_in(headers: Headers, name: str) -> str | None:
    return headers.get(name) or headers.get(f"{name}-2")


def _version(version_id: str | None) -> dict[str, str] | None:
    return {"version-id": version_id} if version_id else None


async def _unless(status: HTTPStatus, call: Awaitable[T]) -> T | None:
    try:
        return await call
    except CloudError as error:
        if error.status == status:
            return None
        raise
