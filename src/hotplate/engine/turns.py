"""Taking one step on many instances, each as soon as those that it waits for have taken it."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence

from hotplate.engine.failures import Failure
from hotplate.engine.pace import Pace
from hotplate.plan.order import opening
from hotplate.records import Instance

Step = Callable[[Instance], Awaitable[None]]


async def in_turn(
    pace: Pace,
    instances: Sequence[Instance],
    waits_for: Mapping[str, Sequence[str]],
    step: Step,
    open_nest: Step | None = None,
    *,
    goes_on: bool = False,
) -> list[Failure]:
    """Return the failures. Each holds back the turns that wait for it, unless it `goes_on`.

    A turn that is neither an instance's id nor, with `open_nest`, its opening only passes time on.
    """
    failures: list[Failure] = []
    turns: dict[str, asyncio.Task[bool]] = {}
    steps = {instance.id: (step, instance) for instance in instances}
    if open_nest:
        steps |= {opening(nest): (open_nest, nest) for nest in instances if nest.is_nest}

    async def take_turn(turn: str) -> bool:
        if earlier := [turns[other] for other in waits_for.get(turn, ()) if other in turns]:
            await asyncio.wait(earlier)
            if not all(map(_succeeded, earlier)):
                return False
        try:
            if turn in steps:
                await pace.turn()
                await steps[turn][0](steps[turn][1])
        except Failure as failure:
            failures.append(failure)
            return goes_on
        return True

    async with asyncio.TaskGroup() as group:
        for turn in {**steps, **waits_for}:
            turns[turn] = group.create_task(take_turn(turn))
    return failures


def _succeeded(turn: asyncio.Task[bool]) -> bool:
    return not turn.cancelled() and turn.exception() is None and turn.result()
