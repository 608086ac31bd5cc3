"""Calls to Barbican, which knows each object by a URL: its reference.

Only the id at the end of a reference is used. Following one could send the token anywhere.
"""

from __future__ import annotations

import base64
import re
from http import HTTPStatus
from typing import Any

from hotplate.sdk import CloudError, Holder, Service

Fields = dict[str, Any]

_LARGEST_PAGE = 100


def id_of(reference: str) -> str:
    return reference.rstrip("/").rpartition("/")[2]


async def read(barbican: Service, collection: str, reference: str) -> Fields | None:
    found: Fields | None = await barbican.get_or_none(collection, id_of(reference))
    return found


async def listing(barbican: Service, *path: str, **query: str) -> list[Fields]:
    return await barbican.list(*path, key=path[-1], query={"limit": _LARGEST_PAGE, **query})


async def named(barbican: Service, collection: str, name: str | None) -> list[Fields]:
    """The filter is an SQL pattern that is unquoted twice, so `_` stands in for all but letters."""
    pattern = {"name": re.sub(r"[^a-zA-Z0-9-]", "_", name)} if name else {}
    return [one for one in await listing(barbican, collection, **pattern) if one["name"] == name]


def secrets_in(container: Fields) -> dict[str, str]:
    return {one["name"]: one["secret_ref"] for one in container.get("secret_refs") or ()}


async def payload(barbican: Service, reference: str) -> bytes | None:
    """Return None if the secret has none, or is gone."""
    path, accept = ("secrets", id_of(reference), "payload"), {"Accept": "application/octet-stream"}
    try:
        return bytes((await barbican.transfer("GET", *path, headers=accept)).document)
    except CloudError as error:
        if error.status != HTTPStatus.NOT_FOUND:
            raise
        return None


async def payload_text(barbican: Service, reference: str) -> str | None:
    """Templates have no bytes, so what is not text comes in Base64."""
    data = await payload(barbican, reference)
    if data is None:
        return None
    try:
        return data.decode()
    except UnicodeDecodeError:
        return base64.b64encode(data).decode()


async def consumers(barbican: Service, reference: str) -> list[Holder]:
    """Return what has told Barbican that it needs a secret, as an encrypted image does."""
    try:
        found = await listing(barbican, "secrets", id_of(reference), "consumers")
    except CloudError as error:
        if error.status != HTTPStatus.NOT_FOUND:  # It is gone, or Barbican is too old to know.
            raise
        return []
    return [Holder(one["resource_type"], one["resource_id"], "the secret") for one in found]


def in_words(holders: list[Holder]) -> str:
    return ", ".join(f"the {one.kind} {one.id}" for one in holders)
