"""What a server does with a stack once it is its turn: log in, and run the operation."""

from __future__ import annotations

import asyncio
import contextlib
import enum
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass

from hotplate.clock import backoff
from hotplate.cloud.client import Cloud
from hotplate.cloud.errors import CloudError
from hotplate.engine import job
from hotplate.engine.run import Runtime
from hotplate.problems import HotplateError
from hotplate.records import Operation, Root, Status, status_of
from hotplate.store import queries
from hotplate.store.errors import Fenced, StoreError

_log = logging.getLogger(__name__)

ASK_AGAIN_S = 30.0  # About a stack that this server's credentials were not for.

_FIRST_RETRY_S, _SLOWEST_RETRY_S = 0.5, 10.0

CloudFor = Callable[[Root], Awaitable[Cloud | None]]
"""Logs in for one operation on a stack that has a cloud. None: the stack is not this server's."""


class Outcome(enum.Enum):
    RAN = enum.auto()
    NOTHING_LEFT = enum.auto()
    LOCKED_OUT = enum.auto()
    NOT_OURS = enum.auto()


@dataclass(slots=True)
class Activity:
    """What a server's engine is doing, for its metrics."""

    jobs: int = 0
    on_ended: Callable[[Operation], None] = lambda operation: None
    on_takeover: Callable[[], None] = lambda: None


class Runner:
    def __init__(self, runtime: Runtime, cloud_for: CloudFor, activity: Activity) -> None:
        self._runtime, self._cloud_for, self._activity = runtime, cloud_for, activity

    @contextlib.contextmanager
    def job(self, root_id: str) -> Iterator[None]:
        """Count a job, and log what stops it. Its operation stays in progress, to be resumed."""
        self._activity.jobs += 1
        try:
            yield
        except Fenced:
            _log.warning("Another process has taken the stack over", extra={"stack_id": root_id})
        except (StoreError, OSError) as error:
            _log.error("The job stopped, and will resume: %s", error, extra={"stack_id": root_id})
        except Exception:
            _log.exception("The job stopped, and will resume", extra={"stack_id": root_id})
        finally:
            self._activity.jobs -= 1

    async def run_next(
        self, root_id: str, try_lock: Callable[[], AbstractContextManager[bool]]
    ) -> Outcome:
        """Run the operation that is in progress. Between attempts to log in, others may."""
        runtime, started = self._runtime, self._runtime.clock()
        delays = backoff(runtime.rng, _FIRST_RETRY_S, _SLOWEST_RETRY_S)
        while True:
            root, operation = await runtime.database.peek(
                lambda tx: (queries.root(tx, root_id), queries.latest_operation(tx, root_id))
            )
            if operation.status is not Status.IN_PROGRESS:
                return Outcome.NOTHING_LEFT
            with try_lock() as locked:
                if not locked:
                    return Outcome.LOCKED_OUT
                try:
                    return await self._run(root, operation)
                except CloudError as error:
                    if not error.transient or runtime.clock() - started > operation.timeout_s:
                        return await self._give_up(root, str(error))
                    _log.warning("Cannot log in yet: %s", error, extra={"stack_id": root_id})
                except StoreError:
                    raise
                except HotplateError as error:
                    return await self._give_up(root, str(error))
                except Exception as error:
                    # A bug would only strike again, and the stack must not stay in progress.
                    _log.exception("The engine failed", extra={"stack_id": root_id})
                    return await self._give_up(root, f"Unexpected {type(error).__name__}.")
            await asyncio.sleep(next(delays))

    async def _run(self, seen: Root, operation: Operation) -> Outcome:
        cloud = None
        if seen.binding and not operation.cancelled:  # Ending a cancelled one needs no cloud.
            cloud = await self._cloud_for(seen)
        try:
            if not operation.cancelled and not job.can_run(seen, cloud):
                return Outcome.NOT_OURS
            root, operation = await job.take(self._runtime, seen.id)
            # A newer request may have brought other credentials.
            if root.generation == seen.generation and operation.status is Status.IN_PROGRESS:
                _log.info("Running an operation", extra=_facts(root, operation))
                self._report(root, await job.run_operation(self._runtime, root, operation, cloud))
        finally:
            if cloud:
                await cloud.close()
        return Outcome.RAN

    async def _give_up(self, seen: Root, cause: str) -> Outcome:
        root, operation = await job.take(self._runtime, seen.id)
        if root.generation == seen.generation and operation.status is Status.IN_PROGRESS:
            self._report(root, await job.give_up(self._runtime, root, operation, cause))
        return Outcome.RAN

    def _report(self, root: Root, ended: Operation | None) -> None:
        if ended:
            _log.info("An operation has ended", extra=_facts(root, ended))
            self._activity.on_ended(ended)


def _facts(root: Root, operation: Operation) -> dict[str, str]:
    return {
        "stack_id": root.id,
        "stack_name": root.name,
        "project_id": root.project_id,
        "stack_status": status_of(operation),
    }
