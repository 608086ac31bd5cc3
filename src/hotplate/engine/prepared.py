"""Outlines that a request has compiled, kept for the moment until its job starts."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hotplate.engine.outline import Outline

_KEPT_S = 5  # Another process may take the job.


class Prepared:
    """An outline depends on nothing but its revision and its pseudo parameters."""

    def __init__(self) -> None:
        self._outlines: dict[tuple[Any, ...], Outline] = {}

    def offer(self, revision_id: str, pseudo: Mapping[str, Any], outline: Outline) -> None:
        self._outlines[revision_id, *pseudo.values()] = outline
        asyncio.get_running_loop().call_later(_KEPT_S, self.take, revision_id, pseudo)

    def take(self, revision_id: str, pseudo: Mapping[str, Any]) -> Outline | None:
        return self._outlines.pop((revision_id, *pseudo.values()), None)
