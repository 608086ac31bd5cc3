"""Getting a step through the cloud's transient errors and passing states."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from typing import Any, TypeVar

from hotplate.clock import backoff
from hotplate.engine.run import Run
from hotplate.records import Instance
from hotplate.sdk import CloudError, Observation, ResourceType, State

T = TypeVar("T")

CLOUD_TO_ACCEPT = "the cloud to accept a call"
_FIRST_RETRY_S, _SLOWEST_RETRY_S = 0.5, 15.0


async def persist(
    run: Run,
    instance: Instance | None,
    step: Callable[[], Awaitable[T]],
    *,
    through_conflicts: bool = False,
) -> T:
    """Run a repeatable step until it gets through. The operation's deadline bounds this."""
    delays = backoff(run.runtime.rng, _FIRST_RETRY_S, _SLOWEST_RETRY_S)
    patience_s = run.limits.conflict_s if through_conflicts else 0
    while True:
        try:
            result = await step()
        except CloudError as error:
            delay_s = next(delays)
            if run.is_preview:
                raise  # It has no deadline, and somebody is waiting for it.
            if error.status == HTTPStatus.CONFLICT and patience_s > 0:
                patience_s -= delay_s
            elif not error.transient:
                raise
            if instance:
                run.books.set_wait(instance, CLOUD_TO_ACCEPT, str(error))
            await asyncio.sleep(delay_s)
        else:
            if instance:
                run.books.set_wait(instance, None)
            return result


async def at_rest(resource: ResourceType[Any]) -> Observation:
    """Observe an object once nothing is under way, however that has ended."""

    async def probe() -> Observation:
        found = await resource.observe()
        return found if found.state is State.PENDING else Observation.ready({"found": found})

    found: Observation = (await resource.context.until("it to come to rest", probe)).body["found"]
    return found
