"""Changing a group a few members at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice

from hotplate.sdk import Context, Existing, Member, Members, Properties, Range, Situation, prop


class Batching(Properties):
    max_batch_size: int = prop("The most members that change at once.", Range(1), default=1)
    pause_time: float = prop("Seconds to wait between batches.", Range(0), default=0)


class Rolling(Batching):
    min_in_service: int = prop(
        "The fewest members that must be untouched at any time. Spare ones are made if need be.",
        Range(0),
        default=0,
    )


def is_being_created(context: Context, situation: Situation) -> bool:
    """Whether this operation found the group empty. It stays so when the operation is resumed."""
    if not any(one.was_ready for one in situation.existing.values()):
        context.memo["first_filled_in"] = context.operation
    return context.memo.get("first_filled_in") == context.operation


def in_batches(names: Sequence[str], size: int) -> list[Sequence[str]]:
    return [names[start : start + size] for start in range(0, len(names), size)]


def rolling(
    policy: Rolling,
    member: Callable[[str], Member],
    names: Sequence[str],
    *,
    turns: Iterable[str],
    existing: Mapping[str, Existing],
    spare_names: Iterable[str],
) -> Members:
    """Have the members in use change in batches: failed ones first, then in the order of `turns`.

    New members come before all those, and the ones that are leaving serve until the end.
    """
    serving = {name for name, one in existing.items() if one.was_ready and not one.is_failed}
    in_use = [name for name in turns if name in existing and existing[name].was_ready]
    in_use.sort(key=lambda name: name in serving)
    floor = min(policy.min_in_service, len(names))
    taken = serving.union(names)
    untouched = len(taken) - min(policy.max_batch_size, len(in_use))
    spares = islice((n for n in spare_names if n not in taken), max(floor - untouched, 0))
    return Members(
        members=[member(name) for name in names],
        batches=in_batches(in_use, policy.max_batch_size),
        pause_s=policy.pause_time,
        spares=[member(name) for name in spares],
    )
