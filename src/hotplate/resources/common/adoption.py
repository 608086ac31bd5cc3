"""Checking adopt data. It is a user's, and an object that is taken on will one day be deleted."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from hotplate.sdk import ResourceError

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def require_uuid(physical_id: str) -> str:
    """Services read other text as something else: `servers/detail` is a listing."""
    if not _UUID.fullmatch(physical_id):
        raise ResourceError(f"Its resource_id must be a UUID in lower case, not {physical_id!r}.")
    return physical_id


def require_owner(physical_id: str, owner: str | None, project_id: str) -> None:
    """What is public or shared can be seen, but the stack could never delete it."""
    if owner and owner != project_id:
        raise ResourceError(
            f"{physical_id} belongs to another project. To use it, give it as external_id."
        )


def require_same(physical_id: str, what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise ResourceError(
            f"{physical_id} is not what the template describes: its {what} is {found}, "
            f"not {wanted}."
        )


def text(data: Mapping[str, Any], key: str) -> str:
    value = data.get(key)
    if not value or not isinstance(value, str):
        raise ResourceError(f"Its resource_data needs {key}, as text.")
    return value
