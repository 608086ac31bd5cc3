"""A software config where its id stands for its text."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any


def config_text(stored: Mapping[str, Any]) -> str:
    """One that is data, as a StructuredConfig is, is written as JSON."""
    content = stored.get("config") or ""
    return content if isinstance(content, str) else json.dumps(content)
