"""Internal. What is wrong with a user's input, and where."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

_LONGEST_WORD = 200  # To suggest another for. Comparing takes time with the square of it.


@dataclass(frozen=True, slots=True)
class Position:
    """A place in a user's file. Lines and columns count from 1."""

    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"

    @property
    def brief(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True, slots=True)
class Problem:
    message: str
    position: Position | None = None
    suggestion: str | None = None  # The word that the user probably meant.
    severity: Literal["error", "warning"] = "error"
    source_line: str | None = None
    kind: str = ""  # Heat's name for this sort of mistake, which the API gives as the error's type.

    def __str__(self) -> str:
        place = f"{self.position}: " if self.position else ""
        hint = f" Did you mean {self.suggestion!r}?" if self.suggestion else ""
        return f"{place}{self.message}{hint}"


class HotplateError(Exception):
    """A failure whose message tells the user all that there is to know: no traceback is shown."""

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self)!r})"

    def __reduce__(self) -> tuple[object, ...]:
        """For process pools. The default would call `__init__` with the wrong arguments."""
        return _unpickled, (type(self), self.args), self.__dict__


def _unpickled(kind: type[HotplateError], args: tuple[object, ...]) -> HotplateError:
    return kind.__new__(kind, *args)


class BadInput(HotplateError):
    """A request that was refused before anything changed."""

    def __init__(self, problems: str | Iterable[Problem]) -> None:
        self.problems = [Problem(problems)] if isinstance(problems, str) else list(problems)
        super().__init__()

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class NotFound(BadInput):
    def __init__(self, what: str, name: str, problem: Problem | None = None) -> None:
        super().__init__([problem or Problem(f"There is no {what} {name!r}.")])
        self.what, self.name = what, name


class NameTaken(BadInput):
    def __init__(self, name: str) -> None:
        super().__init__(f"A stack named {name!r} exists already.")
        self.name = name


class Busy(BadInput):
    """A request that can be made again when the running operation has ended."""


class WrongState(BadInput):
    """A request that makes no sense for a stack or resource as it now is."""


class NotSupported(BadInput):
    """A request for something that Hotplate, or a resource type, cannot do."""


class Protected(BadInput):
    """A request that would delete or replace what a user has protected."""


class Forbidden(BadInput):
    """A request that this caller may not make."""


def closest(word: object, choices: Iterable[str]) -> str | None:
    """Return the choice that the word is probably a misspelling of."""
    if len(str(word)) > _LONGEST_WORD:
        return None
    by_lowercase = {choice.lower(): choice for choice in choices}
    matches = difflib.get_close_matches(str(word).lower(), by_lowercase, n=1, cutoff=0.7)
    return by_lowercase[matches[0]] if matches else None


def some_of(names: Sequence[str], most: int = 5) -> str:
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {more} more" if more > 0 else "")
