"""What commands and servers do with the queue."""

from __future__ import annotations

import contextlib
import logging
from collections.abc import AsyncIterator, Callable, Collection

from hotplate.cloud.client import Cloud
from hotplate.dispatch.queue.consumer import Consumer
from hotplate.dispatch.runner import Activity, CloudFor, Outcome, Runner
from hotplate.engine import job
from hotplate.engine.run import Runtime
from hotplate.problems import BadInput
from hotplate.records import Operation, Status
from hotplate.store import queries
from hotplate.store.postgres import jobs
from hotplate.store.postgres.connection import PostgresConnection

_log = logging.getLogger(__name__)

_LOOK_EVERY_S = 0.5
_LOOKS_TO_BE_SURE = 3  # That a job is another's: this process may have only just taken it.


class QueueDispatch:
    def __init__(self, runtime: Runtime, connection: PostgresConnection) -> None:
        self._runtime, self._connection = runtime, connection

    def wake(self, root_id: str) -> None:
        """The request's own transaction has enqueued a job."""

    async def attended(self, root_ids: Collection[str]) -> set[str]:
        silence_s = self._connection.patience.silence_s
        return await self._runtime.database.read(lambda tx: jobs.attended(tx, root_ids, silence_s))

    async def see_through(
        self, operation: Operation, cloud: Cloud | None, on_watching: Callable[[], None]
    ) -> Operation:
        database, root_id = self._runtime.database, operation.root_id
        with database.news.listener(root_id) as listener:
            own = _OwnJobs(self._runtime, cloud, listener.wake)
            async with Consumer(database, self._connection, own.run, only=root_id).running():
                looks_on = 0
                while True:
                    latest, is_taken = await database.read(
                        lambda tx: (
                            queries.operation(tx, root_id, operation.generation),
                            jobs.is_taken(tx, root_id),
                        )
                    )
                    if own.failure:
                        raise own.failure
                    if latest.status is not Status.IN_PROGRESS and not own.is_running:
                        return latest
                    looks_on = looks_on + 1 if is_taken and not own.is_running else 0
                    if looks_on == _LOOKS_TO_BE_SURE:
                        on_watching()
                    await listener.nap(_LOOK_EVERY_S)


class _OwnJobs:
    """The jobs that a command gets to before any server does."""

    def __init__(self, runtime: Runtime, cloud: Cloud | None, on_end: Callable[[], None]) -> None:
        self._runtime, self._cloud, self._on_end = runtime, cloud, on_end
        self.is_running = False
        self.failure: Exception | None = None

    async def run(self, root_id: str) -> None:
        self.is_running = True
        try:
            await self._run_or_give_up(root_id)
        except Exception as error:
            self.failure = error
        finally:
            self.is_running = False
            self._on_end()

    async def _run_or_give_up(self, root_id: str) -> None:
        try:
            await job.run_job(self._runtime, root_id, self._cloud)
        except BadInput as error:  # What the store cannot hold, it never will.
            root, operation = await job.take(self._runtime, root_id)
            if operation.status is Status.IN_PROGRESS:
                await job.give_up(self._runtime, root, operation, str(error))


class QueueWorker(QueueDispatch):
    def __init__(
        self, runtime: Runtime, connection: PostgresConnection, cloud_for: CloudFor
    ) -> None:
        super().__init__(runtime, connection)
        self.activity = Activity()
        self._runner = Runner(runtime, cloud_for, self.activity)

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        consumer = Consumer(
            self._runtime.database,
            self._connection,
            self._serve,
            on_takeover=lambda: self.activity.on_takeover(),
        )
        async with consumer.running():
            yield

    async def _serve(self, root_id: str) -> None:
        with self._runner.job(root_id):
            while (outcome := await self._runner.run_next(root_id, _has_lock)) is Outcome.RAN:
                pass
            if outcome is Outcome.NOT_OURS:
                root = await self._runtime.database.read(lambda tx: queries.root(tx, root_id))
                _log.warning(
                    "The stack waits for a process that has credentials for %s.",
                    root.binding,
                    extra={"stack_id": root_id},
                )


def _has_lock() -> contextlib.nullcontext[bool]:
    return contextlib.nullcontext(True)
