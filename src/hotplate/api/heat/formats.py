"""The small parts that Heat's documents share."""

from __future__ import annotations

import functools
from http import HTTPStatus
from urllib.parse import quote

from fastapi import Response

from hotplate.api.bodies import reply
from hotplate.clock import utc_text
from hotplate.records import Action
from hotplate.values import MASK


def time_text(seconds: float | None) -> str | None:
    return None if seconds is None else _second_text(int(seconds))


@functools.lru_cache(maxsize=1024)
def _second_text(second: int) -> str:
    return utc_text(second)


@functools.lru_cache(maxsize=1024)
def segment(name: str) -> str:
    return quote(name, safe="")


def link(rel: str, href: str) -> dict[str, str]:
    return {"href": href, "rel": rel}


def parent_resource(stack_path: str) -> dict[str, str]:
    return {"parent_resource": stack_path.rpartition("/")[2]} if stack_path else {}


def resource_reason(action: Action, reason: str) -> str:
    return reason or ("" if action is Action.INIT else "state changed")


def metadata_map(metadata: object) -> object:
    """Clients take metadata for a map, so it stays one when it is absent or masked whole."""
    return {MASK: MASK} if metadata == MASK else metadata or {}


def accepted() -> Response:
    document = {"code": "202 Accepted", "title": "Accepted", "message": "The work has begun."}
    return reply(document, HTTPStatus.ACCEPTED)
