"""Calling one API: paths, microversions, paging, retries and errors."""

from __future__ import annotations

import asyncio
import json
import random
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qs, quote, urlencode, urlsplit

from hotplate.clock import backoff
from hotplate.cloud.apis import Api
from hotplate.cloud.errors import CloudError
from hotplate.cloud.identity import Token
from hotplate.cloud.transport import NoResponse, Request, Response

Query = Mapping[str, str | int | Sequence[str]]

_READ_TRIES = 3
_LISTING_TRIES = 5
_WRITE_GRACE_S = 5
_BREAKS_A_HEADER = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


@dataclass(frozen=True, slots=True)
class Answer:
    document: Any
    headers: Mapping[str, str]  # Names are in lower case.
    status: int


class Service:
    """One API. Paths are given as segments, which are quoted, so a name can never change the path.

    Reads are retried a few times here. Writes are sent once: only their caller knows whether
    repeating them is safe.
    """

    def __init__(
        self,
        api: Api,
        token: Callable[[], Token],
        send: Callable[[Request], Awaitable[Response]],
        rng: random.Random,
        most_calls: int,
    ) -> None:
        self._api, self._token, self._send, self._rng = api, token, send, rng
        self._calls = asyncio.Semaphore(most_calls)
        self._negotiating = asyncio.Lock()
        self._microversion: str | None = None
        self._extensions: set[str] = set()

    async def get(self, *path: str, query: Query | None = None, version: str | None = None) -> Any:
        return await self.request("GET", *path, query=query, version=version)

    async def get_or_none(self, *path: str, query: Query | None = None) -> Any:
        return await _none_if_missing(self.get(*path, query=query))

    async def post(self, *path: str, body: Any, version: str | None = None) -> Any:
        return await self.request("POST", *path, body=body, version=version)

    async def put(self, *path: str, body: Any, version: str | None = None) -> Any:
        return await self.request("PUT", *path, body=body, version=version)

    async def patch(self, *path: str, body: Any) -> Any:
        return await self.request("PATCH", *path, body=body)

    async def delete(self, *path: str, query: Query | None = None) -> None:
        """Delete something. It is no error if it is gone already."""
        await _none_if_missing(self.request("DELETE", *path, query=query))

    async def list(self, *path: str, key: str | None, query: Query | None = None) -> list[Any]:
        """Return the items under `key` from every page. With no key, the answer is a bare list."""
        if key is None:
            return list(await self.get(*path, query=query) or ())
        items: list[Any] = []
        marker: dict[str, str] = {}
        restarts = 0
        while True:
            try:
                page = await self.get(*path, query={**(query or {}), **marker})
            except CloudError as error:
                # Neutron and Cinder answer 404 when the object at the page break was deleted.
                restarts += 1
                if error.status != HTTPStatus.NOT_FOUND or not marker or restarts > _LISTING_TRIES:
                    raise
                items, marker = [], {}
                continue
            items += page[key]
            previous, marker = marker, _next_marker(page, key)
            if not marker or marker == previous or not page[key]:
                return items

    async def has_extension(self, alias: str) -> bool:
        """Ask Neutron. An extension that has been seen once is taken to stay."""
        if alias not in self._extensions:
            listed = await self.list("extensions", key="extensions")
            self._extensions.update(one["alias"] for one in listed)
        return alias in self._extensions

    async def supports(self, microversion: str) -> bool:
        """Say whether requests to this cloud are made at this microversion or a later one."""
        return _numbers(await self._negotiated() or "0.0") >= _numbers(microversion)

    async def request(
        self,
        method: str,
        *path: str,
        body: Any = None,
        query: Query | None = None,
        version: str | None = None,
    ) -> Any:
        answer = await self.exchange(method, *path, body=body, query=query, version=version)
        return answer.document

    async def exchange(
        self,
        method: str,
        *path: str,
        body: Any = None,
        query: Query | None = None,
        version: str | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Answer:
        """Make a request in which headers matter too."""
        url, headers = (
            self.url(*path, query=query),
            {"Accept": "application/json", **(headers or {})},
        )
        if microversion := version or await self._negotiated():
            headers["OpenStack-API-Version"] = f"{self._api.microversion_name} {microversion}"
        if body is None:
            return await self._call(Request(method, url, headers))
        headers.setdefault("Content-Type", "application/json")
        return await self._call(Request(method, url, headers, json.dumps(body).encode()))

    async def transfer(
        self,
        method: str,
        *path: str,
        data: bytes | None = None,
        query: Query | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Answer:
        """Make a request that is not JSON either way. The answer's document is its bytes."""
        request = Request(method, self.url(*path, query=query), dict(headers or {}), data)
        return await self._call(request, is_json=False)

    def url(self, *path: str, query: Query | None = None) -> str:
        url = "/".join([self._endpoint(), *map(_segment, path)])
        return f"{url}?{urlencode(query, doseq=True, quote_via=quote)}" if query else url

    async def _call(self, request: Request, *, is_json: bool = True) -> Answer:
        delays = backoff(self._rng, 0.3, 2)
        for _ in range(0 if request.is_write else _READ_TRIES - 1):
            try:
                return await self._call_once(request, is_json)
            except CloudError as error:
                if not error.transient:
                    raise
            await asyncio.sleep(next(delays))
        return await self._call_once(request, is_json)

    async def _call_once(self, request: Request, is_json: bool) -> Answer:
        title, writes = self._api.title, request.is_write
        if any(_BREAKS_A_HEADER.search(name + value) for name, value in request.headers.items()):
            raise CloudError("a header cannot hold a line break or a control character")
        try:
            async with self._calls:
                exchange = self._send(request)
                response = await (_with_grace(exchange) if writes else exchange)
        except NoResponse as error:
            raise CloudError(
                f"no answer from {urlsplit(request.url).netloc}: {error}",
                service=title,
                transient=True,
                may_have_happened=writes and error.sent,
            ) from error
        # Version documents come with 300; any other redirect means a broken catalog.
        if response.status > HTTPStatus.MULTIPLE_CHOICES:
            raise CloudError.from_response(title, request.method, response)
        document = self._document(response, writes=writes) if is_json else response.body
        return Answer(document, response.headers, response.status)

    def _document(self, response: Response, *, writes: bool) -> Any:
        title = self._api.title
        if not response.body.strip():
            return None
        try:
            return json.loads(response.body)
        except ValueError:
            if writes and "json" not in response.headers.get("content-type", ""):
                return None  # Some accepted actions are answered with a line of text.
            raise CloudError(
                "the answer is not JSON", service=title, transient=True, may_have_happened=writes
            ) from None

    def _endpoint(self) -> str:
        url = self._token().endpoints.get(self._api.service_type)
        if url is None:
            raise CloudError(f"this cloud has no {self._api.title} ({self._api.service_type})")
        # Octavia is also listed under its older spelling, /v2.0.
        root = re.sub(rf"{re.escape(self._api.path)}(\.0)?$", "", url.rstrip("/"))
        return root + self._api.path if self._api.path else url.rstrip("/")

    async def _negotiated(self) -> str | None:
        if self._api.microversion is None or self._microversion:
            return self._microversion
        async with self._negotiating:
            if self._microversion is None:
                root = re.sub(r"(/v\d+(\.\d+)?)/[^/]+$", r"\1", self._endpoint()) + "/"
                answer = await self._call(Request("GET", root, {"Accept": "application/json"}))
                document = answer.document
                versions = document.get("versions") or [document["version"]]
                offered = [version["version"] for version in versions if version.get("version")]
                if not offered:
                    raise CloudError(f"{self._api.title} at {root} offers no microversions")
                newest = max(offered, key=_numbers)
                self._microversion = min(newest, self._api.microversion, key=_numbers)
        return self._microversion


async def _with_grace(exchange: Awaitable[Response]) -> Response:
    """Let a write that is under way outlast a cancellation for a moment, to learn its outcome.

    If the reply comes in time it is returned, and the cancellation strikes at the caller's next
    `await` instead. That is long enough to note a new object's id.
    """
    call = asyncio.ensure_future(exchange)
    try:
        await asyncio.wait([call])
    except asyncio.CancelledError:
        await asyncio.wait([call], timeout=_WRITE_GRACE_S)
        caller = asyncio.current_task()
        if not call.done() or caller is None:
            raise
        caller.uncancel()
        caller.cancel()
    finally:
        call.cancel()
    return call.result()


async def _none_if_missing(call: Awaitable[Any]) -> Any:
    try:
        return await call
    except CloudError as error:
        if error.status == HTTPStatus.NOT_FOUND:
            return None
        raise


def _segment(text: str) -> str:
    if text in ("", ".", ".."):
        raise CloudError(f"{text!r} is not a valid name or id")
    return quote(text, safe="")


def _numbers(microversion: str) -> tuple[int, ...]:
    return tuple(map(int, microversion.split(".")))


def _next_marker(page: Mapping[str, Any], key: str) -> dict[str, str]:
    # Only the place is taken from the link: behind a proxy its host is often wrong.
    links = [link["href"] for link in page.get(f"{key}_links", ()) if link.get("rel") == "next"]
    link: str = links[0] if links else page.get("next") or page.get("links", {}).get("next") or ""
    query = parse_qs(urlsplit(link).query)
    return {name: query[name][0] for name in ("marker", "offset") if name in query}
