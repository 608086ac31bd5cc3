"""Seeing to it that every unfinished root has a job, under a worker that is alive."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass

from hotplate.dispatch.runner import ASK_AGAIN_S
from hotplate.store.database import Database
from hotplate.store.errors import StoreError
from hotplate.store.postgres import jobs
from hotplate.store.postgres.patience import Patience

_log = logging.getLogger(__name__)

_FIRST_DELAY_S = 1.0


@dataclass(frozen=True, slots=True)
class _Asked:
    at: float
    delay_s: float  # Before it is asked for again.


class Keeper:
    """Every worker has one. They need not agree: whatever one does, a second finds done."""

    def __init__(
        self,
        database: Database,
        patience: Patience,
        only: str | None,
        on_takeover: Callable[[], None],
    ) -> None:
        self._database, self._patience = database, patience
        self._only, self._on_takeover = only, on_takeover
        self._looks_stalled: dict[jobs.Taken, int] = {}  # How many in a row.
        self._disowned: set[jobs.Taken] = set()
        self._asked: dict[str, _Asked] = {}

    def disown(self, job: jobs.Taken) -> None:
        """Have a job removed that has ended here, without the queue's hearing of it."""
        self._disowned.add(job)

    async def run(self) -> None:
        while True:
            try:
                await self._look()
            except Exception as error:
                self._looks_stalled = {}  # In an outage, the living cannot report either.
                if not isinstance(error, StoreError):
                    _log.exception("Cannot look for stalled jobs")
            await asyncio.sleep(self._patience.beat_s)

    async def _look(self) -> None:
        silence_s, only = self._patience.silence_s, self._only
        stalled, jobless = await self._database.read(
            lambda tx: (jobs.stalled(tx, silence_s, only), jobs.unfinished_without_jobs(tx, only))
        )
        self._looks_stalled = {job: self._looks_stalled.get(job, 0) + 1 for job in stalled}
        lost = [job for job, looks in self._looks_stalled.items() if looks >= self._patience.looks]
        steps = [*map(self._take_over, lost), *map(self._remove, self._disowned)]
        steps += map(self._enqueue, self._due(jobless))
        for outcome in await asyncio.gather(*steps, return_exceptions=True):
            if isinstance(outcome, Exception):
                raise outcome

    async def _take_over(self, job: jobs.Taken) -> None:
        if await self._database.write(job.root_id, lambda tx: jobs.replace(tx, job)):
            _log.warning(
                "Its worker has gone silent, so the stack goes to another",
                extra={"stack_id": job.root_id},
            )
            self._on_takeover()

    async def _remove(self, job: jobs.Taken) -> None:
        await self._database.write(job.root_id, lambda tx: jobs.replace(tx, job))
        self._disowned.discard(job)

    async def _enqueue(self, root_id: str) -> None:
        await self._database.write(root_id, lambda tx: jobs.enqueue_if_due(tx, root_id))

    def _due(self, jobless: list[str]) -> list[str]:
        """Ask ever less often for a root whose jobs keep being dropped, for want of credentials."""
        if self._only:
            return jobless  # This command has them, and only has to get to the job first.
        now, due = time.monotonic(), []
        self._asked = {
            key: one for key, one in self._asked.items() if now - one.at < 2 * ASK_AGAIN_S
        }
        for root_id in jobless:
            last = self._asked.get(root_id)
            if last is None or now - last.at >= last.delay_s:
                delay_s = min(2 * last.delay_s, ASK_AGAIN_S) if last else _FIRST_DELAY_S
                self._asked[root_id] = _Asked(now, delay_s)
                due.append(root_id)
        return due
