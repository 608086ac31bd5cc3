"""Which indexes a resource group skips. That is kept in its memo, and so outlasts revisions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from hotplate.resources.groups.members import MOST_MEMBERS
from hotplate.sdk import Existing, ResourceError, Situation


def removed(memo: Mapping[str, Any]) -> list[str]:
    return list(memo.get("removed", ()))


def note_removals(
    memo: dict[str, Any], entries: Sequence[str], situation: Situation, *, forgets: bool
) -> None:
    """Skip the members that the entries name. If it `forgets`, skip no others."""
    asked = [forgets, list(entries)]
    if arrived := {name for name, one in situation.existing.items() if one.has_arrived}:
        memo["removed"] = [name for name in removed(memo) if name not in arrived - set(entries)]
    if memo.get("removals_asked") == asked:
        return
    # Once a member is gone, nothing else can tell what its reference stood for.
    meanings: dict[str, str] = memo.setdefault("removed_references", {})
    by_reference = _by_reference(situation.existing)
    named = set()
    for entry in entries:
        if entry not in situation.existing and entry in by_reference:
            meanings[entry] = by_reference[entry]
        if entry in meanings or _is_index(entry):
            named.add(meanings.get(entry, entry))
    # Bringing an index back would push a member in use off the end.
    if situation.is_rollback or not forgets or "removals_asked" not in memo:
        named.update(removed(memo))
    memo.update(removals_asked=asked, removed=sorted(named, key=int))


def adopt_removals(memo: dict[str, Any], data: Mapping[str, Any]) -> None:
    """Heat's abandon data shows the removed indexes only as gaps."""
    present = {name for name in map(str, data.get("members", ())) if _is_index(name)}
    end = max(map(int, present), default=0)
    if end > MOST_MEMBERS + len(present):
        raise ResourceError(f"A member's index is {end}, which is too high to adopt.")
    listed = data.get("removed")
    skipped = map(str, [*range(end), *(listed if isinstance(listed, list) else ())])
    memo["removed"] = sorted(set(filter(_is_index, skipped)) - present, key=int)


def _by_reference(existing: Mapping[str, Existing]) -> dict[str, str]:
    return {
        reference: name
        for name, one in existing.items()
        for reference in (one.physical_id, one.reference)
        if reference
    }


def _is_index(entry: str) -> bool:
    return len(entry) < 10 and entry.isdecimal() and str(int(entry)) == entry
