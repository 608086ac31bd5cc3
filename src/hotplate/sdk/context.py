"""All that a resource type can ask of the engine."""

from __future__ import annotations

import random
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING, Any, Protocol

from hotplate.claims import Claim
from hotplate.cloud.client import Cloud
from hotplate.sdk.deployments import Deployments
from hotplate.sdk.guests import Credential, Received, Signal
from hotplate.sdk.observation import Observation

if TYPE_CHECKING:
    from hotplate.sdk.resource import ResourceType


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
    def deployments(self) -> Deployments: ...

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
    def stack_id(self) -> str:
        """The id of its own stack, which may be a nested one."""

    @property
    def name(self) -> str:
        """The resource's, within its own stack."""

    @property
    def metadata(self) -> Mapping[str, Any]:
        """The template's `metadata` for it, as last applied."""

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

    async def until_guests(
        self, what: str, probe: Callable[[], Awaitable[Observation]]
    ) -> Observation:
        """Like `until`, but cut short by a failure elsewhere: those guests may never be started."""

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

    @property
    def is_reachable(self) -> bool:
        """Whether guests can call the process that runs this step."""

    def credential(self) -> Credential:
        """Return what a guest needs to call back. It works once the instance's record is stored.

        Ask first in `prepare` or `create`: that fixes its URL, so that it never changes.
        """

    def renew_credential(self) -> None:
        """Change its secrets. The new ones work, and the old stop, once the memo is saved."""

    async def signals(self, after: int = 0) -> Sequence[Received]:
        """Return this instance's inbox, oldest first: all of it, or what came after a number."""

    async def receive(self, signal: Signal) -> None:
        """Put a signal that the type has fetched into this instance's inbox, durably."""

    async def discard_signals(self, numbers: Collection[int] | None = None) -> None:
        """Take signals out of the inbox for good. By default, all."""

    def peer(self, reference: str) -> ResourceType[Any] | None:
        """Return a resource that has been made: of the tree by id, or of this stack by name."""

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

    def objects_of_type(self, name: str) -> list[str]:
        """The physical ids of the whole stack's objects of a type, wanted or not."""

    def stack_needs(self, physical_id: str) -> bool:
        """Whether the stack must one day delete this object, or wants it for another resource."""

    def stack_keeps(self, physical_id: str) -> bool:
        """Whether this object must outlive this instance: it is still wanted, or retained."""
