"""Requests, replies, refusals and routing, as all the services use them."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http import HTTPStatus
from itertools import islice
from typing import Any
from urllib.parse import unquote, urlencode

from hotplate.sandbox.store import Doc, Store
from hotplate.sandbox.world import World

Version = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    headers: dict[str, str]
    """With names in lower case."""
    body: bytes


class Fault(Exception):
    """A refusal. Whatever the request had changed is undone."""

    def __init__(self, status: int, message: str, kind: str | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.message = message
        self.kind = kind  # Neutron's name for the error.


@dataclass(frozen=True, slots=True)
class Account:
    project_id: str = ""
    user_id: str = ""
    admin: bool = False


@dataclass(slots=True)
class Call:
    """A request. One service calls on another with a `Call` that has no HTTP parts."""

    world: World
    account: Account = Account()
    method: str = ""
    origin: str = ""
    path: str = ""
    query: dict[str, list[str]] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    raw_body: bytes = b""
    version: Version = (0, 0)
    reply_headers: dict[str, str] = field(default_factory=dict)

    @property
    def store(self) -> Store:
        return self.world.store

    def owns(self, doc: Doc) -> bool:
        return self.account.admin or doc["project_id"] == self.account.project_id

    def param(self, name: str) -> str | None:
        return self.query[name][-1] if name in self.query else None

    def flag(self, name: str) -> bool:
        return (self.param(name) or "").lower() in ("1", "true", "yes", "on")

    def json(self) -> Doc:
        try:
            body = json.loads(self.raw_body)
            json.dumps(body, ensure_ascii=False, allow_nan=False).encode()  # No half characters.
        except (ValueError, RecursionError):
            raise Fault(400, "Malformed request body", "MalformedRequestBody") from None
        if not isinstance(body, dict):
            raise Fault(400, "Malformed request body", "MalformedRequestBody")
        return body

    def page(self, docs: Iterable[Doc], most: int) -> tuple[list[Doc], str | None]:
        """Take as many as `limit` allows. A full page comes with the address of the next."""
        limit = self.param("limit") or "0"
        if not re.fullmatch("[0-9]{1,10}", limit):
            raise Fault(400, f"Limit must be an integer 0 or greater and not '{limit}'")
        size = min(int(limit) or most, most)
        items = list(islice(docs, size))
        if len(items) < size:
            return items, None
        query = urlencode(self.query | {"marker": [items[-1]["id"]]}, doseq=True)
        return items, f"{self.origin}{self.path}?{query}"


Answer = tuple[int, Any]
"""A status, and a body: JSON data, bytes or None."""
Handler = Callable[..., Answer]


@dataclass(slots=True)
class Service:
    prefix: str
    error_body: Callable[[Fault], Doc]
    prepare: Callable[[Call, str], str] = lambda call, path: path
    """Sees each request first, and returns the path to route by."""
    _routes: list[tuple[str, re.Pattern[str], Handler, bool]] = field(default_factory=list)

    def route(
        self, method: str, template: str, *, anonymous: bool = False
    ) -> Callable[[Handler], Handler]:
        """Serve a path. Each `*` in it stands for a segment, which is passed to the handler."""
        pattern = re.compile(re.escape(template).replace(r"\*", "([^/]+)"))

        def add(handler: Handler) -> Handler:
            self._routes.append((method, pattern, handler, anonymous))
            return handler

        return add

    def answer(self, call: Call, authenticate: Callable[[Call], Account]) -> Answer:
        path = self.prepare(call, call.path.removeprefix(self.prefix).rstrip("/"))
        for method, pattern, handler, anonymous in self._routes:
            if method == call.method and (match := pattern.fullmatch(path)):
                if not anonymous:
                    call.account = authenticate(call)
                return handler(call, *map(unquote, match.groups()))
        authenticate(call)
        if any(pattern.fullmatch(path) for _, pattern, _, _ in self._routes):
            raise Fault(405, f"The sandbox does not simulate {call.method} on this resource.")
        raise Fault(404, "The resource could not be found.", "HTTPNotFound")


def listing(key: str, items: list[Doc], next_url: str | None) -> Answer:
    links = {f"{key}_links": [{"rel": "next", "href": next_url}]} if next_url else {}
    return 200, {key: items, **links}


def keystone_error(fault: Fault) -> Doc:
    title = HTTPStatus(fault.status).phrase
    return {"error": {"code": fault.status, "title": title, "message": fault.message}}


_FAULT_NAMES = {
    400: "badRequest",
    403: "forbidden",
    404: "itemNotFound",
    405: "badMethod",
    409: "conflictingRequest",
    413: "overLimit",
}


def named_error(fault: Fault) -> Doc:
    """The error body of Nova and Cinder."""
    if fault.status == HTTPStatus.UNAUTHORIZED:
        return keystone_error(fault)
    name = _FAULT_NAMES.get(fault.status, "computeFault")
    return {name: {"code": fault.status, "message": fault.message}}


def parse_version(text: str) -> Version | None:
    match = re.fullmatch(r"([1-9][0-9]{0,5})\.(0|[1-9][0-9]{0,5})", text)
    return (int(match[1]), int(match[2])) if match else None


def negotiate(call: Call, service: str, oldest: str, newest: str, legacy: str | None = None) -> str:
    """Settle the microversion of a request."""
    asked = legacy or oldest
    for item in call.headers.get("openstack-api-version", "").split(","):
        name, _, value = item.strip().partition(" ")
        if name.lower() == service:
            asked = value.strip()
    asked = newest if asked == "latest" else asked
    version, low, high = parse_version(asked), parse_version(oldest), parse_version(newest)
    if version is None:
        raise Fault(
            400,
            f"API Version String {asked} is of invalid format. "
            "Must be of format MajorNum.MinorNum.",
        )
    if not (low and high and low <= version <= high):
        raise Fault(
            406,
            f"Version {asked} is not supported by the API. "
            f"Minimum is {oldest} and maximum is {newest}.",
        )
    call.version = version
    call.reply_headers["openstack-api-version"] = f"{service} {asked}"
    return asked


def parse_time(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise Fault(400, f"Invalid time: {text}") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
