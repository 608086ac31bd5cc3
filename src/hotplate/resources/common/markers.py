"""Ids for the objects that Hotplate keeps itself."""

from __future__ import annotations

import uuid

from hotplate.sdk import Context


def marker_as_uuid(context: Context) -> str:
    """It is the same each time that one attempt's create is run."""
    return str(uuid.UUID(context.marker.removeprefix("hotplate-")))
