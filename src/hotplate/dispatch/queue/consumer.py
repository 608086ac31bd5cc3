"""Taking jobs from the queue, for as long as the process lives and through outages."""

from __future__ import annotations

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from typing import Any

import procrastinate
import psycopg
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Job, Status
from procrastinate.manager import JobManager

from hotplate.dispatch.queue.keeper import Keeper
from hotplate.dispatch.queue.pulse import Pulse
from hotplate.store.database import Database
from hotplate.store.errors import StoreError
from hotplate.store.postgres import jobs, listening
from hotplate.store.postgres.connection import PostgresConnection

_log = logging.getLogger(__name__)

_MOST_JOBS = 10_000  # Most of a job is waiting.
_FETCH_EVERY_S = 0.5  # A job that waits behind another gets no notification when that one ends.
_POOL_SIZE = 2
_POOL_TIMEOUT_S = 5
_RESTART_AFTER_S = 0.5
_CANCEL_AGAIN_AFTER_S = 0.2
# A worker that is forgotten loses its jobs at once, and after an outage all look dead.
_FORGET_WORKERS_AFTER_S = 3600


class Consumer:
    def __init__(
        self,
        database: Database,
        connection: PostgresConnection,
        run: Callable[[str], Awaitable[None]],
        *,
        only: str | None = None,
        on_takeover: Callable[[], None] = lambda: None,
    ) -> None:
        """`run` gets the id of a root that has work, which is `only` that one if it is given."""
        self._database, self._connection, self._run, self._only = database, connection, run, only
        self._keeper = Keeper(database, connection.patience, only, on_takeover)
        self._pulse = Pulse(connection)

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        news = listening.relay(self._connection.address, self._database.news)
        tasks = [asyncio.create_task(one) for one in (self._work(), self._keeper.run(), news)]
        try:
            with self._pulse.kept_up():
                yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    async def _work(self) -> None:
        """Procrastinate's worker stops at the first statement that fails."""
        this, complaint = asyncio.current_task(), None
        while this and not this.cancelling():  # An error on the way out hides the cancellation.
            try:
                # Its pool would back off for longer and longer, so wait for the database here.
                await self._database.read(lambda tx: None)
                complaint = None
                with self._connection.address.clear_errors():
                    await self._work_until_stopped()
            except StoreError as error:
                if complaint != (complaint := str(error)):
                    _log.error("Cannot take jobs, and will keep trying: %s", error)
            except Exception:
                _log.exception("The worker failed, and will start again")
            if not this.cancelling():
                await asyncio.sleep(_RESTART_AFTER_S)

    async def _work_until_stopped(self) -> None:
        connector = procrastinate.PsycopgConnector(
            conninfo=self._connection.address.conninfo,
            configure=_commit_each_statement,
            min_size=_POOL_SIZE,
            timeout=_POOL_TIMEOUT_S,
        )
        app = procrastinate.App(connector=connector)
        if self._only:
            app.worker_defaults["queues"] = [self._only]
        app.job_manager = _Manager(connector, self._keeper, self._pulse)
        app.task(name=jobs.TASK)(self._job)
        try:
            await _until_cancelled(_open(app))
            await app.run_worker_async(
                concurrency=_MOST_JOBS,
                delete_jobs="always",
                fetch_job_polling_interval=_FETCH_EVERY_S,
                update_heartbeat_interval=self._connection.patience.beat_s,
                stalled_worker_timeout=_FORGET_WORKERS_AFTER_S,
                shutdown_graceful_timeout=0,
                install_signal_handlers=False,
            )
        finally:
            self._pulse.worker_id = None
            await app.close_async()

    async def _job(self, root_id: str) -> None:
        # The keeper finds a root that an error has left without a job.
        with contextlib.suppress(StoreError):
            try:
                # As a write, it comes after the request that found this job waiting already.
                if await self._database.write(root_id, lambda tx: jobs.has_work(tx, root_id)):
                    await self._run(root_id)
            except asyncio.CancelledError:
                await self._database.write(root_id, lambda tx: jobs.enqueue_if_due(tx, root_id))
                raise


class _Manager(JobManager):
    def __init__(
        self, connector: procrastinate.PsycopgConnector, keeper: Keeper, pulse: Pulse
    ) -> None:
        super().__init__(connector)
        self._keeper, self._pulse = keeper, pulse

    async def register_worker(self) -> int:
        self._pulse.worker_id = worker_id = await super().register_worker()
        return worker_id

    async def update_heartbeat(self, worker_id: int) -> None:
        await super().update_heartbeat(worker_id)
        self._pulse.note_beat()

    async def listen_for_jobs(self, **options: Any) -> None:
        await _until_cancelled(super().listen_for_jobs(**options))

    async def finish_job(self, job: Job, status: Status, delete_job: bool) -> None:
        try:
            await super().finish_job(job, status, delete_job)
        except ConnectorException:
            # Either it was taken over, or it still stands under a live worker and blocks its root.
            self._keeper.disown(jobs.Taken(job.id or 0, job.queue))


async def _open(app: procrastinate.App) -> None:
    await app.open_async()


async def _until_cancelled(work: Coroutine[Any, Any, None]) -> None:
    """For work that uses `wait_for`, which on Python 3.11 drops a cancellation that meets data."""
    task = asyncio.create_task(work)
    try:
        await asyncio.shield(task)
    finally:
        while task.cancel():
            await asyncio.wait([task], timeout=_CANCEL_AGAIN_AFTER_S)


def _is_no_outage(record: logging.LogRecord) -> bool:
    """`Consumer` reports an outage itself. In the log, a traceback stands for a bug."""
    error = record.exc_info[1] if record.exc_info else None
    is_echo = getattr(record, "action", None) == "side_task_failed"
    return not is_echo and not isinstance(error, ConnectorException)


for _name in ("procrastinate.utils", "procrastinate.worker", "procrastinate.worker.worker"):
    logging.getLogger(_name).addFilter(_is_no_outage)


async def _commit_each_statement(connection: psycopg.AsyncConnection[object]) -> None:
    """So a process that freezes holds no lock on a job's row."""
    await connection.set_autocommit(True)
