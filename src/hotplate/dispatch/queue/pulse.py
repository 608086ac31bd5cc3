"""Heartbeats for a worker whose event loop is busy.

Procrastinate sends them from the loop. A step on a huge stack can hold that for longer than a
takeover takes, and the stack would then go from worker to worker for ever.
"""

from __future__ import annotations

import asyncio
import contextlib
import threading
import time
from collections.abc import Iterator
from functools import partial

from hotplate.store import subjects
from hotplate.store.errors import StoreError
from hotplate.store.postgres import jobs
from hotplate.store.postgres.connection import PostgresConnection

_HUNG_AFTER_S = 120


class Pulse:
    def __init__(self, connection: PostgresConnection) -> None:
        self._connection = connection
        self._loop_seen_at = self._beaten_at = time.monotonic()
        self.worker_id: int | None = None

    def note_beat(self) -> None:
        """While the loop's own beats arrive, the thread spares the database."""
        self._beaten_at = time.monotonic()

    @contextlib.contextmanager
    def kept_up(self) -> Iterator[None]:
        loop, stopping = asyncio.get_running_loop(), threading.Event()
        threading.Thread(
            target=self._beat, args=(loop, stopping), name="pulse", daemon=True
        ).start()
        try:
            yield
        finally:
            stopping.set()

    def _beat(self, loop: asyncio.AbstractEventLoop, stopping: threading.Event) -> None:
        beat_s = self._connection.patience.beat_s
        while not stopping.wait(beat_s):
            with contextlib.suppress(RuntimeError):  # The loop may have just closed.
                loop.call_soon_threadsafe(self._note_loop)
            worker_id, now = self.worker_id, time.monotonic()
            is_late = now - self._beaten_at > 1.5 * beat_s
            if worker_id and is_late and now - self._loop_seen_at < _HUNG_AFTER_S:
                with contextlib.suppress(StoreError):
                    beat = partial(jobs.beat_if_late, worker_id=worker_id, late_s=2 * beat_s)
                    self._connection.commit([beat], subjects.process(worker_id))

    def _note_loop(self) -> None:
        self._loop_seen_at = time.monotonic()
