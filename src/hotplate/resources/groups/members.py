"""What all groups share: a member's definition, and attributes that span the members."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from hotplate.sdk import Attribute, Child, Invalid, Properties, ResourceError, prop, select

MOST_MEMBERS = 10_000
_MOST_CHARACTERS = 256 * 2**20  # In all the members' definitions together.
_ITEM_SIZE = 64  # A copy of an item takes far more memory than its text.

REFS = Attribute("What get_resource gives for each member, in their order.", "list")
REFS_MAP = Attribute("What get_resource gives for each member, by its name.", "map")
BY_NAME = Attribute(
    "Followed by an attribute's name: its value by each member's name.", "map", needs_path=True
)


class Definition(Properties):
    type: str = prop("The members' resource type, or a template's file name.")
    properties: dict[str, Any] | None = prop("The properties of each member.")
    metadata: dict[str, Any] | None = prop("The metadata of each member.")


def partly_known(props: Properties, name: str) -> dict[str, Any]:
    """Return a map with placeholders for its unknown parts. All unknown, it ends the question."""
    data = props.plain().get(name, {})
    return data if isinstance(data, dict) else getattr(props, name)


def known_count(props: Properties, *names: str) -> int:
    """Return the greatest of these properties, or 1 while none is known."""
    return max((n for n in map(props.plain().get, names) if isinstance(n, int)), default=1)


def room_for(props: Properties, definition: str) -> int:
    """Return how many members there may be. Each gets a copy of this property's value."""
    return min(MOST_MEMBERS, _MOST_CHARACTERS // (1 + _size(props.plain().get(definition))))


def _size(data: Any) -> int:
    if isinstance(data, dict):
        return sum(map(len, data)) + _size(list(data.values()))
    if isinstance(data, list):
        return _ITEM_SIZE * len(data) + sum(map(_size, data))
    return len(data) if isinstance(data, str) else 0


def too_many(name: str, count: int, room: int) -> Iterator[Invalid]:
    if count > room:
        why = "" if room == MOST_MEMBERS else " with a definition of this size"
        yield Invalid(f"A group can have at most {room} members{why}.", (name,))


def refs(child: Child, path: Sequence[Any]) -> Any:
    names = select(list(child.resources), path[:1])
    if names is None:
        return None
    if path:  # The others may not exist yet.
        return select(child.reference(names), path[1:])
    return [child.reference(name) for name in names]


def refs_map(child: Child, path: Sequence[Any]) -> Any:
    if not path:
        return {name: child.reference(name) for name in child.resources}
    name = str(path[0])
    return select(child.reference(name), path[1:]) if name in child.resources else None


def by_name(child: Child, attribute: str, path: Sequence[Any]) -> dict[str, Any]:
    """Return each member's value of the attribute that the path starts with."""
    if not path:
        raise ResourceError(f"{attribute!r} must be followed by a member's attribute.")
    return {name: child.attribute(name, str(path[0]), path[1:]) for name in child.resources}
