"""Taking one step on many instances, each as soon as those that it waits for have taken it."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from hotplate.engine.failures import Failure
from hotplate.engine.pace import Pace, unhurried
from hotplate.planning.order import opening
from hotplate.records import Instance

T = TypeVar("T")
Step = Callable[[Instance], Awaitable[None]]


async def side_by_side(steps: Iterable[Awaitable[T]]) -> list[T]:
    """Return their results, or raise the first one's error once all have ended."""
    results = []
    for outcome in await asyncio.gather(*steps, return_exceptions=True):
        if isinstance(outcome, BaseException):
            raise outcome
        results.append(outcome)
    return results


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
    steps = {instance.id: (step, instance) for instance in instances}
    if open_nest:
        steps |= {opening(nest): (open_nest, nest) for nest in instances if nest.is_nest}
    new_future = asyncio.get_running_loop().create_future
    passed: dict[str, asyncio.Future[bool]] = {one: new_future() for one in {**steps, **waits_for}}

    async def passes(turn: str) -> bool:
        if earlier := [passed[other] for other in waits_for.get(turn, ()) if other in passed]:
            await asyncio.wait(earlier)
            if not all(one.result() for one in earlier):
                return False
        try:
            if turn in steps:
                await pace.turn()
                await steps[turn][0](steps[turn][1])
        except Failure as failure:
            failures.append(failure)
            return goes_on
        return True

    async def take_turn(turn: str) -> None:
        has_passed = False
        try:
            has_passed = await passes(turn)
        finally:
            passed[turn].set_result(has_passed)

    async with asyncio.TaskGroup() as group:
        async for turn in unhurried(passed):
            group.create_task(take_turn(turn))
    return failures
