"""The jobs that run stacks, as rows of Procrastinate's queue.

A root has at most one that runs and one that waits. Its id is also its jobs' queue, so that a
command can work on one stack alone.
"""

from __future__ import annotations

import contextlib
from collections.abc import Collection
from dataclasses import dataclass

import procrastinate
from procrastinate.exceptions import AlreadyEnqueued
from sqlalchemy import text

from hotplate.records import Status
from hotplate.store.connection import Transaction
from hotplate.store.postgres.schema import driver_of

TASK = "run_stack"

# Never opened: each job is deferred on the connection of the transaction that needs it.
_DEFERRER = procrastinate.App(connector=procrastinate.SyncPsycopgConnector())

_IS_WAITING = text("SELECT FROM procrastinate_jobs WHERE queueing_lock = :key AND status = 'todo'")
_IS_TAKEN = text("SELECT FROM procrastinate_jobs WHERE lock = :key AND status = 'doing'")
_HAS_WORK = text("SELECT FROM operations WHERE root_id = :key AND status = :status")
_REMOVE = text("DELETE FROM procrastinate_jobs WHERE id = :id")
_WITHOUT_JOBS = text("""
    SELECT root_id FROM operations WHERE status = :status AND root_id = coalesce(:only, root_id)
        AND root_id NOT IN (SELECT lock FROM procrastinate_jobs WHERE status IN ('todo', 'doing'))
    ORDER BY requested_at
""")
_STALLED = text("""
    SELECT id, lock FROM procrastinate_jobs
    WHERE status = 'doing' AND lock = coalesce(:only, lock) AND NOT EXISTS (
        SELECT FROM procrastinate_workers AS worker
        WHERE worker.id = worker_id AND last_heartbeat > now() - make_interval(secs => :silence))
""")
_BEAT_IF_LATE = text("""
    UPDATE procrastinate_workers SET last_heartbeat = now()
    WHERE id = :id AND last_heartbeat < now() - make_interval(secs => :late)
""")
_ATTENDED = text("""
    WITH live AS (
        SELECT id FROM procrastinate_workers
        WHERE last_heartbeat > now() - make_interval(secs => :silence))
    SELECT lock FROM procrastinate_jobs AS job WHERE lock = ANY(:roots) AND CASE status
        WHEN 'doing' THEN worker_id IN (SELECT id FROM live)
        WHEN 'todo' THEN EXISTS (SELECT FROM live) AND NOT EXISTS (
            SELECT FROM procrastinate_jobs WHERE lock = job.lock AND status = 'doing')
        END
""")


@dataclass(frozen=True, slots=True)
class Taken:
    """A job that a worker has begun."""

    id: int
    root_id: str


def enqueue(tx: Transaction, root_id: str) -> None:
    """The caller has the root's lock, which a job that was waiting already takes first of all."""
    if tx.connection.execute(_IS_WAITING, {"key": root_id}).rowcount:
        return  # Found out here, because a clash is an error in the database's log.
    driver = driver_of(tx.connection)
    job = _DEFERRER.configure_task(
        TASK, queue=root_id, lock=root_id, queueing_lock=root_id, connection=driver
    )
    with contextlib.suppress(AlreadyEnqueued), driver.transaction():
        job.defer(root_id=root_id)


def has_work(tx: Transaction, root_id: str) -> bool:
    values = {"key": root_id, "status": Status.IN_PROGRESS}
    return bool(tx.connection.execute(_HAS_WORK, values).rowcount)


def enqueue_if_due(tx: Transaction, root_id: str) -> None:
    if has_work(tx, root_id):
        enqueue(tx, root_id)


def replace(tx: Transaction, job: Taken) -> bool:
    """Return False if it has gone already.

    It is not retried, because its worker may yet wake, and would then finish its successor's job.
    """
    if is_removed := bool(tx.connection.execute(_REMOVE, {"id": job.id}).rowcount):
        enqueue_if_due(tx, job.root_id)
    return is_removed


def is_taken(tx: Transaction, root_id: str) -> bool:
    return bool(tx.connection.execute(_IS_TAKEN, {"key": root_id}).rowcount)


def stalled(tx: Transaction, silence_s: float, only: str | None) -> list[Taken]:
    found = tx.connection.execute(_STALLED, {"silence": silence_s, "only": only})
    return [Taken(*row) for row in found]


def unfinished_without_jobs(tx: Transaction, only: str | None) -> list[str]:
    return list(tx.connection.scalars(_WITHOUT_JOBS, {"status": Status.IN_PROGRESS, "only": only}))


def beat_if_late(tx: Transaction, worker_id: int, late_s: float) -> None:
    tx.connection.execute(_BEAT_IF_LATE, {"id": worker_id, "late": late_s})


def attended(tx: Transaction, root_ids: Collection[str], silence_s: float) -> set[str]:
    """Return the roots that a live worker is running, or is free to take."""
    values = {"roots": list(root_ids), "silence": silence_s}
    return set(tx.connection.scalars(_ATTENDED, values))
