"""What a function is written against.

A function gets its evaluated argument, which it must not change. It checks what it can, and gives
UNKNOWN if it needs a part that is not known yet.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from hotplate.template.budget import Budget
from hotplate.template.data import kind_of
from hotplate.values import UNKNOWN, Unknown, Value


class Misuse(Exception):
    """A function cannot work with its argument. The message never holds data."""

    def __init__(
        self,
        message: str,
        *path: str | int,
        culprit: object = None,
        choices: Iterable[str] = (),
        fatal: bool = False,
        kind: str = "",
    ) -> None:
        self.message = message
        self.path = path  # To the wrong part of the argument.
        self.culprit = culprit  # Shown in the place of "{}", unless it may be secret.
        self.choices = choices
        self.fatal = fatal  # Refuses the template even in an output, as in Heat.
        self.kind = kind  # Of its problem.


@dataclass(frozen=True, slots=True)
class Facade:
    """What `resource_facade` shows a nested stack of the resource that it stands for."""

    metadata: Value
    update_policy: Value
    deletion_policy: str | Unknown


class Context(Protocol):
    """All that a function can read besides its argument."""

    @property
    def parameters(self) -> Collection[str]: ...

    @property
    def resource_names(self) -> Collection[str]: ...

    @property
    def mappings(self) -> Any: ...

    @property
    def facade(self) -> Facade | None: ...

    @property
    def availability_zones(self) -> list[str] | Unknown: ...

    @property
    def budget(self) -> Budget: ...

    def reveal(self, value: Value) -> Any:
        """Return the data, and make the result secret if the value is."""

    def spend(self, size: int) -> None:
        """Ask before building something of this size, and now and then in a long loop."""

    def measure(self, data: Any) -> int:
        """Ask before walking data, whose shared parts can make it far larger than its memory."""

    def parameter(self, name: str) -> Any: ...

    def file(self, reference: str) -> Any: ...

    def has_resource(self, name: str) -> bool: ...

    def reference(self, resource: str) -> Any: ...

    def attribute(self, resource: str, name: Any, path: Sequence[Any] = ()) -> Any: ...

    def attributes(self, resource: str) -> Any: ...

    def condition(self, name: str) -> Any: ...


@dataclass(frozen=True, slots=True)
class Function:
    """A function, and the shape in which its argument must be written."""

    apply: Callable[[Any, Context], Any]
    usage: str
    items: tuple[int, int | None] | None = None  # A list with this many items, at least and most.
    keys: Sequence[str] = ()  # A map with these keys,
    optional_keys: Sequence[str] = ()  # and perhaps these,
    other_keys: bool = False  # and others, which are ignored.
    # Which mistakes in an output refuse the template, and which only fail the output, as in Heat.
    strict_keys: Sequence[str] = ()  # A wrong value that is written out here refuses it.
    counted_late: bool = False  # A wrong number of items does not.
    names_resource: bool = False  # Its first item does, and so must be known before any run.
    takes_written_name: bool = False  # No function may give its argument.
    is_timed: bool = True  # False for one that only fetches, perhaps through other functions.


def expect(data: Any, kinds: type | tuple[type, ...], what: str, *path: str | int) -> None:
    if data is not UNKNOWN and not isinstance(data, kinds):
        *others, last = dict.fromkeys(
            kind_of(kind()) for kind in (kinds if isinstance(kinds, tuple) else (kinds,))
        )
        wanted = f"{', '.join(others)} or {last}" if others else last
        raise Misuse(f"{what} must be {wanted}, not {kind_of(data)}", *path)


def known_items(data: Any) -> list[tuple[int, Any]]:
    """Enumerate a list that may itself be unknown."""
    return list(enumerate(data)) if isinstance(data, list) else []


def has_unknown(items: Iterable[Any]) -> bool:
    return any(item is UNKNOWN for item in items)
