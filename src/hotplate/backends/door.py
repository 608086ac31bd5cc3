"""Where a local command listens for guests while it runs."""

from __future__ import annotations

import contextlib
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from hotplate.problems import BadInput

if TYPE_CHECKING:
    from hotplate.service.stacks import Stacks

_ADDRESS = re.compile(r"(?:\[(?P<v6>[0-9a-fA-F:.]+)\]|(?P<host>[\w.-]+)):(?P<port>[0-9]{1,5})")
_PORTS = range(1, 65536)
_ADVICE = "Behind a proxy or NAT, add --listen HOST:PORT. If `hotplate serve` is there, use --url."


@dataclass(frozen=True, slots=True)
class Door:
    url: str
    host: str
    port: int

    @classmethod
    def chosen(cls, public_url: str | None, listen: str | None) -> Door | None:
        if public_url is None:
            if listen is not None:
                raise BadInput("--listen needs --public-url, which is what guests are told.")
            return None
        from hotplate.service.settings import ROOT_URL_FORM, is_root_url

        if not is_root_url(public_url):
            raise BadInput(f"--public-url must be {ROOT_URL_FORM}.")
        url, parts = public_url.rstrip("/"), urlsplit(public_url.rstrip("/"))
        if listen is not None:
            address = _ADDRESS.fullmatch(listen)
            if address is None or int(address["port"]) not in _PORTS:
                raise BadInput("--listen must be HOST:PORT, such as 127.0.0.1:8004.")
            return cls(url, address["v6"] or address["host"], int(address["port"]))
        if parts.scheme != "http" or parts.path:
            raise BadInput(
                "Hotplate speaks plain HTTP at the root, so this --public-url must be a proxy's. "
                "Add --listen HOST:PORT, with the address to which it forwards."
            )
        return cls(url, parts.hostname or "", parts.port or 80)

    @contextlib.asynccontextmanager
    async def opened(self, stacks: Stacks, cloud_name: str | None) -> AsyncIterator[None]:
        """Only guests' routes are served."""
        from hotplate.api.guest import create_guest_app
        from hotplate.api.listening import answering, listening
        from hotplate.service.guests import Guests
        from hotplate.service.metadata import as_caller

        guests = Guests(stacks.runtime, stacks.dispatch.wake, as_caller(stacks, cloud_name))
        with listening(self.host, self.port, _ADVICE) as listener:
            async with answering(create_guest_app(guests), listener):
                yield
