"""The seam between the cloud client and whatever carries its HTTP."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True, slots=True)
class Request:
    method: str
    url: str
    headers: Mapping[str, str]
    body: bytes | None = None

    @property
    def is_write(self) -> bool:
        return self.method not in ("GET", "HEAD")


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    headers: Mapping[str, str]  # Names are in lower case.
    body: bytes


class NoResponse(Exception):
    """The exchange broke off. Unless `sent` is false, the request may still take effect."""

    def __init__(self, reason: str, *, sent: bool) -> None:
        super().__init__(reason)
        self.sent = sent


class Transport(Protocol):
    async def send(self, request: Request) -> Response: ...

    async def close(self) -> None: ...


class Borrowed:
    """A share in a transport. Closing it leaves the transport open for the others."""

    def __init__(self, transport: Transport, on_close: Callable[[], None] | None = None) -> None:
        self._transport, self._on_close = transport, on_close

    async def send(self, request: Request) -> Response:
        return await self._transport.send(request)

    async def close(self) -> None:
        if self._on_close:
            self._on_close()
