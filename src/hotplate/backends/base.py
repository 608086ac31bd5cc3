"""What commands are written against, so that each works the same here and on a server."""

from __future__ import annotations

import asyncio
import contextlib
import math
import os
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from hotplate.problems import BadInput, Problem
from hotplate.service.documents import (
    Accepted,
    Diagnosis,
    DriftReport,
    EventList,
    Graph,
    History,
    LeftoverList,
    OperationDocument,
    PlanDocument,
    SavedPlan,
    StackDocument,
    StackList,
    TypeList,
    Verdict,
)

if TYPE_CHECKING:
    from hotplate.backends.door import Door
    from hotplate.template import Sources

Notify = Callable[[Problem | str], None]

_LONGEST_REST_S = 10


class Consent(Protocol):
    is_given: bool  # In advance, to whatever the plan has.

    def review(self, plan: PlanDocument) -> None:
        """Refuse by raising. A request that meets others is planned again, and so comes again."""


@dataclass(frozen=True, slots=True)
class Ask:
    """What every request for a change comes with."""

    consent: Consent
    timeout_minutes: float

    def __post_init__(self) -> None:
        if not (isinstance(self.timeout_minutes, int | float) and 0 < self.timeout_s < math.inf):
            raise BadInput("The timeout must be a number of minutes above 0.")

    @property
    def timeout_s(self) -> float:
        return self.timeout_minutes * 60


class Reference(Protocol):
    async def validate(self, sources: Sources) -> Verdict: ...

    async def types(self) -> TypeList: ...

    async def type_named(self, name: str) -> dict[str, Any]: ...


class Backend(Protocol):
    """A stack is given by its name or its id."""

    @property
    def poll_s(self) -> float:
        """How often it is fair to ask for news."""

    async def stacks(self) -> StackList: ...

    async def stack(
        self, name: str, *, or_deleted: bool = False, brief: bool = False
    ) -> StackDocument:
        """A `brief` one may lack its resources."""

    async def events(self, name: str, after: int = 0) -> EventList: ...

    async def operation(self, name: str, number: int) -> OperationDocument: ...

    async def history(self, name: str) -> History: ...

    async def graph(self, name: str) -> Graph: ...

    async def why(self, name: str) -> Diagnosis: ...

    async def drift(self, name: str) -> DriftReport: ...

    async def leftovers(self) -> LeftoverList: ...

    async def plan(self, name: str, sources: Sources) -> SavedPlan: ...

    async def up(
        self, name: str, wanted: Sources | SavedPlan, ask: Ask, *, rollback: bool
    ) -> Accepted:
        """Ask for a stack to be created or updated."""

    async def down(self, name: str, ask: Ask, *, force: bool) -> Accepted: ...

    async def rollback(self, name: str, revision: int | None, ask: Ask) -> Accepted: ...

    async def fix(self, name: str, ask: Ask) -> Accepted: ...

    async def move(self, name: str, old_path: str, new_path: str) -> None: ...

    async def protect(self, name: str, path: str, *, on: bool) -> None: ...

    async def resume(self, name: str) -> Accepted:
        """Return the stack's latest operation, ready to be seen through if it has not ended."""

    async def see_through(self, operation: OperationDocument) -> None:
        """Return when an operation that was accepted above has ended."""

    async def signal(self, name: str, path: str, data: Any) -> None: ...


async def rest_after(look_started: float, least_s: float) -> None:
    """A large stack is slow to read, and showing it must not crowd out running it."""
    fair_s = min(4 * (time.monotonic() - look_started), _LONGEST_REST_S)
    await asyncio.sleep(max(least_s, fair_s))


@dataclass(frozen=True, slots=True)
class Target:
    """A server, or else this machine's home. Each side is slow to import, so only one is."""

    url: str | None
    cloud_name: str | None = None
    door: Door | None = None

    @classmethod
    def chosen(
        cls, url: str | None, cloud_name: str | None = None, door: Door | None = None
    ) -> Target:
        origin = "--url" if url else "HOTPLATE_URL"
        url = url or os.environ.get("HOTPLATE_URL")
        if not url:
            return cls(None, cloud_name, door)
        from hotplate.service.settings import ROOT_URL_FORM, is_root_url

        if not is_root_url(url):
            raise BadInput(f"{origin} must be {ROOT_URL_FORM}.")
        if cloud_name is not None:
            raise BadInput(
                f"--cloud cannot go with {origin}: a server deploys to its own cloud. "
                "To choose the credentials for a server that wants Keystone's, set OS_CLOUD."
            )
        if door is not None:
            raise BadInput(f"--public-url cannot go with {origin}: guests call the server itself.")
        return cls(url.rstrip("/"))

    @contextlib.asynccontextmanager
    async def backend(self, notify: Notify) -> AsyncIterator[Backend]:
        if self.url:
            from hotplate.backends.remote import open_remote

            async with open_remote(self.url, os.environ, notify) as remote:
                yield remote
        else:
            from hotplate.backends.local import LocalBackend
            from hotplate.service.local import open_stacks

            door = self.door
            async with (
                open_stacks(os.environ, notify, door.url if door else None) as stacks,
                door.opened(stacks, self.cloud_name) if door else contextlib.nullcontext(),
            ):
                yield LocalBackend(stacks, self.cloud_name)

    @contextlib.asynccontextmanager
    async def reference(self, notify: Notify) -> AsyncIterator[Reference]:
        if self.url:
            from hotplate.backends.remote import open_remote

            async with open_remote(self.url, os.environ, notify) as remote:
                yield remote
        else:
            from hotplate.engine.catalog import Catalog
            from hotplate.service.reference import CatalogReference

            yield CatalogReference(Catalog.installed(os.environ), notify)
