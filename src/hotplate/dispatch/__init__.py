"""Internal. Who runs which stack: file locks settle it on SQLite, and a queue on PostgreSQL."""

from __future__ import annotations

from collections.abc import Callable, Collection
from contextlib import AbstractAsyncContextManager
from typing import Protocol

from hotplate.cloud.client import Cloud
from hotplate.dispatch.runner import Activity
from hotplate.records import Operation


class Dispatch(Protocol):
    def wake(self, root_id: str) -> None:
        """Hear that this process has committed a request."""

    async def attended(self, root_ids: Collection[str]) -> set[str]:
        """Return those of the roots that some process is running, or is about to."""

    async def see_through(
        self, operation: Operation, cloud: Cloud | None, on_watching: Callable[[], None]
    ) -> Operation:
        """Run an operation, or watch another process run it and take over if that one dies."""


class Worker(Dispatch, Protocol):
    """A server's dispatch."""

    activity: Activity

    def running(self) -> AbstractAsyncContextManager[None]:
        """Meanwhile run every unfinished stack that there are credentials for, unasked.

        On the way out, writes under way get their grace, and the rest is left to be resumed.
        """
