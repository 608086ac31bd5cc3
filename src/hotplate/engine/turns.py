"""Taking one step on many instances, each as soon as those that it waits for have taken it."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence

from hotplate.engine.failures import Failure
from hotplate.records import Instance


async def in_turn(
    instances: Sequence[Instance],
    waits_for: Mapping[str, Sequence[str]],
    step: Callable[[Instance], Awaitable[None]],
) -> list[Failure]:
    """Return the failures. Each holds back only the instances that wait for it, by id."""
    failures: list[Failure] = []
    turns: dict[str, asyncio.Task[bool]] = {}

    async def take_turn(instance: Instance) -> bool:
        if earlier := [turns[other] for other in waits_for.get(instance.id, ())]:
            await asyncio.wait(earlier)
            if not all(map(_succeeded, earlier)):
                return False
        try:
            await step(instance)
        except Failure as failure:
            failures.append(failure)
            return False
        return True

    async with asyncio.TaskGroup() as group:
        for instance in instances:
            turns[instance.id] = group.create_task(take_turn(instance))
    return failures


def _succeeded(turn: asyncio.Task[bool]) -> bool:
    return not turn.cancelled() and turn.exception() is None and turn.result()
