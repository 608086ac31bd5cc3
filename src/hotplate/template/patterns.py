"""Regular expressions that users write. They run in a helper, because one can take hours."""

from __future__ import annotations

from typing import Any

from hotplate.limits import DEFAULTS
from hotplate.template import helpers
from hotplate.template.budget import Budget
from hotplate.template.data import OverLimit


class Pattern:
    """Each error completes the sentence "The pattern …"."""

    def __init__(self, text: str, budget: Budget | None = None) -> None:
        """Raises ValueError unless it is in the syntax of `re`, which is what Heat takes."""
        self._text, self._budget = text, budget or Budget(DEFAULTS)
        try:
            answer = self._ask(None)
        except TimeoutError as error:
            raise ValueError(str(error)) from None
        if "unparsed" in answer:
            raise ValueError(f"is not a regular expression: {answer['unparsed']}")

    def match(self, text: str) -> tuple[int, int] | None:
        """Return the span that `re.match` finds. Raises TimeoutError past any limit."""
        end = self._ask(text)["end"]
        return None if end is None else (0, end)

    def _ask(self, text: str | None) -> dict[str, Any]:
        limits, task = self._budget.limits, {"pattern": self._text, "text": text}
        try:
            return helpers.ask(task, self._budget, limits.pattern_ms / 1000)
        except TimeoutError:
            raise TimeoutError(f"takes longer to match than {limits.told('pattern_ms')}") from None
        except OverLimit as error:
            raise TimeoutError(f"cannot be matched: {error}") from None
