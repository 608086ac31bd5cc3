"""Regular expressions that users write. Under `re`, one could hold a whole server for hours."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Any

from hotplate.template import limits

_BOUNDS: dict[str, Any] = {"concurrent": True, "timeout": limits.PATTERN_SECONDS}


class Pattern:
    """Its methods are those of `re.Pattern`, but raise TimeoutError."""

    def __init__(self, text: str, flags: int = 0) -> None:
        """Raises ValueError unless it is in the syntax of `re`, which is what Heat takes."""
        import regex  # Slow to import, and rarely needed.

        try:
            re.compile(text, flags)
            self._compiled = regex.compile(text, flags)
        except (re.error, regex.error, RecursionError, OverflowError) as error:
            raise ValueError(f"is not a regular expression: {error}") from None

    def match(self, text: str) -> Any:
        return self._compiled.match(text, **_BOUNDS)

    def search(self, text: str) -> Any:
        return self._compiled.search(text, **_BOUNDS)

    def finditer(self, text: str) -> Iterator[Any]:
        return iter(list(self._compiled.finditer(text, **_BOUNDS)))

    def split(self, text: str, most: int) -> list[Any]:
        return self._compiled.split(text, most, **_BOUNDS)

    def sub(self, replacement: str | Callable[[Any], str], text: str, most: int) -> str:
        return self._compiled.sub(replacement, text, most, **_BOUNDS)
