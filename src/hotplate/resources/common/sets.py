"""Sets that an object has beside its fields, and to which others may add too."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Collection, Iterable

from hotplate.sdk import Drift

Write = Callable[[str], Awaitable[object]]


async def reconcile(
    held: Collection[str], wanted: Collection[str], ours: Iterable[str], add: Write, remove: Write
) -> None:
    """Add what is missing, and then remove what is `ours` and no longer wanted."""
    for item in dict.fromkeys(wanted):
        if item not in held:
            await add(item)
    for item in dict.fromkeys(ours):
        if item in held and item not in wanted:
            await remove(item)


def drift(name: str, held: Collection[str], wanted: Collection[str]) -> list[Drift]:
    found = [item for item in wanted if item in held]
    return [Drift(name, found)] if len(found) < len(wanted) else []
