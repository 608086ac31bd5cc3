"""The page and its files. They hold nothing of any stack, and so need no session."""

from __future__ import annotations

import functools
import hashlib
from collections.abc import Iterator
from http import HTTPStatus
from importlib.resources import files
from importlib.resources.abc import Traversable

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

router = APIRouter(prefix="/ui")

_STATIC = files("hotplate.api.console") / "static"
_MEDIA_TYPES = {"js": "text/javascript", "css": "text/css", "svg": "image/svg+xml"}


@router.get("")
async def enter() -> Response:
    return RedirectResponse("ui/")


@router.get("/")
@router.get("/new")
@router.get("/stacks/{name}/{stack_id}")
@router.get("/stacks/{name}/{stack_id}/update")
async def show_page(request: Request) -> Response:
    """Its links are relative, so it works under any prefix that a proxy strips."""
    depth = request.scope["path"].count("/") - len(("", "ui"))
    return HTMLResponse((_STATIC / "page.html").read_text().replace("{root}", "./" + "../" * depth))


@router.get("/static/{name:path}")
async def show_file(request: Request, name: str) -> Response:
    if name not in _files():
        raise HTTPException(HTTPStatus.NOT_FOUND)
    content = _files()[name].read_bytes()
    headers = {"ETag": f'"{hashlib.sha256(content).hexdigest()[:32]}"', "Cache-Control": "no-cache"}
    if headers["ETag"] in request.headers.get("if-none-match", ""):
        return Response(None, HTTPStatus.NOT_MODIFIED, headers)
    media_type = _MEDIA_TYPES.get(name.rpartition(".")[2], "text/plain")
    return Response(content, headers=headers, media_type=media_type)


@functools.cache
def _files() -> dict[str, Traversable]:
    """A URL only ever picks from this table, and never becomes a path."""
    return dict(_walk(_STATIC, ""))


def _walk(folder: Traversable, prefix: str) -> Iterator[tuple[str, Traversable]]:
    for entry in folder.iterdir():
        if entry.is_dir():
            yield from _walk(entry, f"{prefix}{entry.name}/")
        else:
            yield prefix + entry.name, entry
