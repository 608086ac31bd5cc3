"""All that a resource type can ask of the engine."""

from __future__ import annotations

import random
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any, Protocol

from hotplate.claims import Claim
from hotplate.cloud.client import Cloud
from hotplate.sdk.observation import Observation


class Configs(Protocol):
    """The project's software configs, which Hotplate keeps itself. Each is a JSON document."""

    async def put(self, config_id: str, config: Mapping[str, Any]) -> None: ...

    async def get(self, config_id: str) -> Mapping[str, Any] | None: ...

    async def delete(self, config_id: str) -> None: ...


class Context(Protocol):
    @property
    def cloud(self) -> Cloud: ...

    @property
    def configs(self) -> Configs: ...

    @property
    def random(self) -> random.Random:
        """The only source of randomness. Outside simulations it is fit for secrets."""

    @property
    def physical_id(self) -> str | None:
        """None until `create` or `find` has returned."""

    @property
    def marker(self) -> str:
        """Unique to one attempt at creating: "hotplate-" and 32 hexadecimal digits."""

    @property
    def operation(self) -> int:
        """Tells the stack's operations apart. One that is resumed keeps its number."""

    @property
    def default_name(self) -> str:
        """For an object that the user did not name: unique, stable, at most 63 characters."""

    @property
    def memo(self) -> dict[str, Any]:
        """JSON data that is stored, encrypted, with the instance after each step and on `save`."""

    def now(self) -> float: ...

    async def save(self) -> None:
        """Make the memo durable."""

    def note(self, text: str) -> None:
        """Tell the user something, as an event."""

    async def until(self, what: str, probe: Callable[[], Awaitable[Observation]]) -> Observation:
        """Poll until the probe says ready. Gone, failed and the deadline raise.

        `what` completes "waiting for …", and is shown while the wait lasts.
        """

    async def sleep(self, seconds: float, what: str) -> None: ...

    async def once(
        self,
        what: str,
        *,
        done: Callable[[], Awaitable[bool]],
        send: Callable[[], Awaitable[object]],
    ) -> None:
        """Make a write that must not be repeated, such as a resize, unless `done` sees its effect.

        The intent is stored first, under `what` (such as "the resize to 2"). If the step is run
        again with the outcome unknown, the write is given the settle time to show before it is
        sent anew.
        """

    async def look_up(self, kind: str, name: str) -> str:
        """Return the id for a name that no `prop(names=…)` can declare."""

    async def signals(self) -> Sequence[Any]:
        """Return the bodies in this instance's inbox, oldest first."""

    def exclusively(self, key: str) -> AbstractAsyncContextManager[Any]:
        """Take turns with the tree's other instances that work on one thing, such as a server."""

    def helpers(self) -> Mapping[str, str]:
        """Return the ids of its current helpers, by key."""

    def manages(self, physical_id: str) -> bool:
        """Whether the stack made this object, and is not about to leave it in the cloud."""

    def is_recorded(self, physical_id: str) -> bool:
        """Whether another instance in the tree stands for this object."""

    def holders_of(self, claim: Claim) -> list[str]:
        """Return the physical ids of the tree's other instances that hold this claim."""

    def stack_needs(self, physical_id: str) -> bool:
        """Whether the stack must one day delete this object, or wants it for another resource."""

    def stack_keeps(self, physical_id: str) -> bool:
        """Whether this object must outlive this instance: it is still wanted, or retained."""
