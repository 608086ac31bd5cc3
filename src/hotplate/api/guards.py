"""Keeping web pages away from a server that asks for no token.

Any page that its user opens can send requests to a loopback address, and can read the answers
too if it points a name of its own there (DNS rebinding).
"""

from __future__ import annotations

import ipaddress
from urllib.parse import urlsplit

from fastapi import Request

from hotplate.problems import Forbidden
from hotplate.service.settings import Settings, is_loopback

_Origin = tuple[str, str, int]
_USUAL_PORTS = {"http": 80, "https": 443}


async def refuse_foreign(request: Request) -> None:
    if request.app.state.server.settings.auth != "none":
        return
    if not is_for_our_host(request):
        raise Forbidden(
            "With --auth none this server does not answer to the host name "
            f"{request.headers.get('host')!r}. Use its address, or have its operator put that name "
            "in --public-url."
        )
    if not is_from_our_origin(request):
        raise Forbidden("With --auth none this server refuses requests from other web origins.")


def is_for_our_host(request: Request) -> bool:
    called, public = _our_origins(request)
    return called is not None and _is_our_host(called[1], request.app.state.server.settings, public)


def is_from_our_origin(request: Request) -> bool:
    headers, ours = request.headers, set(filter(None, _our_origins(request)))
    has_other_origin = "origin" in headers and _origin(headers["origin"]) not in ours
    # Browsers send no Origin with a plain GET, but they do say where it comes from.
    return not has_other_origin and headers.get("sec-fetch-site") not in ("cross-site", "same-site")


def _our_origins(request: Request) -> tuple[_Origin | None, _Origin | None]:
    """Return what the request calls the server, and what its operator does."""
    public_url = request.app.state.server.settings.public_url
    return _origin(f"http://{request.headers.get('host', '')}"), _origin(public_url or "")


def _is_our_host(host: str, settings: Settings, public: _Origin | None) -> bool:
    if is_loopback(host) or host == settings.host.lower() or (public and host == public[1]):
        return True
    return not settings.is_loopback and _is_address(host)  # An address cannot be rebound.


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def _origin(url: str) -> _Origin | None:
    try:
        parts = urlsplit(url)
        port = parts.port or _USUAL_PORTS.get(parts.scheme)
    except ValueError:
        return None
    if not (parts.hostname and port) or "@" in parts.netloc:
        return None
    return parts.scheme, parts.hostname, port
