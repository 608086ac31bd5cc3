"""What links and redirects call this server."""

from __future__ import annotations

import re

from fastapi import Request

from hotplate.service.settings import Settings

_AUTHORITY = re.compile(r"([a-zA-Z0-9_.-]+|\[[0-9a-fA-F:.]+\])(:[0-9]{1,5})?")


def root_url(request: Request) -> str:
    """Return the public URL, with no slash at its end.

    A wildcard address leads nowhere, so there it is whatever this client called the server.
    """
    settings: Settings = request.app.state.server.settings
    if settings.root_url:
        return settings.root_url
    authority = request.headers.get("host", "")
    if not _AUTHORITY.fullmatch(authority):
        host, port = request.scope["server"]
        authority = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    return f"http://{authority}"
