"""Waiting for a balancer to take a write.

Octavia takes one write at a time for a balancer and all its parts, and none while it is in ERROR.
The stack's own resources queue here. Other writers show only in its status, and in refusals.
"""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from hotplate.sdk import CloudError, Context, Observation, ResourceError, Service

Fields = dict[str, Any]

PENDING = ("PENDING_CREATE", "PENDING_UPDATE", "PENDING_DELETE")
_LEFT = "left inside"
_DOOMED_IN = "doomed in"


@dataclass(frozen=True, slots=True)
class Place:
    """An object that others are parts of."""

    envelope: str  # "loadbalancer", "listener", "pool" or "l7policy".
    id: str

    @property
    def path(self) -> tuple[str, ...]:
        plural = "l7policies" if self.envelope == "l7policy" else f"{self.envelope}s"
        return "lbaas", plural, self.id

    async def read(self, octavia: Service) -> Fields:
        document = await octavia.get_or_none(*self.path)
        if document is None or document[self.envelope]["provisioning_status"] == "DELETED":
            raise Missing(f"The {self} does not exist.")
        return dict(document[self.envelope])

    async def balancer(self, octavia: Service) -> Place:
        if self.envelope == "loadbalancer":
            return self
        body = await self.read(octavia)
        if self.envelope == "l7policy":
            return await Place("listener", body["listener_id"]).balancer(octavia)
        return Place("loadbalancer", body["loadbalancers"][0]["id"])

    def __str__(self) -> str:
        nouns = {"loadbalancer": "load balancer", "l7policy": "L7 policy"}
        return f"{nouns.get(self.envelope, self.envelope)} {self.id}"


class Missing(ResourceError):
    """What the object is, or is part of, has been deleted."""


class Frozen(ResourceError):
    def __init__(self, place: Place, status: str) -> None:
        super().__init__(
            f"The {place} has the status {status}, so Octavia lets nothing in it change. "
            "Have it repaired, or replace or delete it."
        )
        self.place = place


@contextlib.asynccontextmanager
async def turn(context: Context, places: Sequence[Place]) -> AsyncIterator[None]:
    """Hold the stack's turn at a balancer, which is the first place, once all of them are idle."""
    async with context.exclusively(f"a write to {places[0].id}"):
        await _until_idle(context, places)
        with repeated_if_busy():
            for place in places:
                await _clear_leftovers(context, place, places)
            yield


async def await_head_of_queue(context: Context, places: Sequence[Place]) -> None:
    """Do most of a create's waiting before its intent is stored.

    One that is stopped after that may have been sent, and so is looked for during the settle time.
    """
    async with context.exclusively(f"the queue for {places[0].id}"), turn(context, places):
        pass


def note_doomed(context: Context) -> None:
    """A handover deletes an object before `stack_keeps` can tell its parts that it will go."""
    context.memo[_DOOMED_IN] = context.operation


async def leave_inside(context: Context, frozen: Place, path: Sequence[str], parent: Place) -> bool:
    """Leave a part to be deleted with the broken object around it, if the stack will delete that.

    Should it be repaired and stay after all, the stack's next write to it deletes the part.
    """
    owner = context.peer(frozen.id)
    if owner is None or not context.manages(frozen.id):
        return False
    memo = owner.context.memo
    if context.stack_keeps(frozen.id) and memo.get(_DOOMED_IN) != context.operation:
        return False
    leftover = {"path": list(path), "parent": [parent.envelope, parent.id]}
    if leftover not in memo.setdefault(_LEFT, []):
        memo[_LEFT].append(leftover)
        await owner.context.save()
        context.note(f"It can only be deleted with the {frozen}, which is broken.")
    return True


async def _clear_leftovers(context: Context, place: Place, places: Sequence[Place]) -> None:
    owner, octavia = context.peer(place.id), context.cloud.service("octavia")
    while owner and (left := owner.context.memo.get(_LEFT)):
        # One whose own parent is broken goes with that.
        with contextlib.suppress(Missing, Frozen):
            await _until_idle(context, [Place(*left[0]["parent"])])
            await octavia.delete(*left[0]["path"])
        await _until_idle(context, places)
        del left[0]
        await owner.context.save()


async def _until_idle(context: Context, places: Sequence[Place]) -> None:
    octavia = context.cloud.service("octavia")

    async def probe() -> Observation:
        for place in places:
            status = (await place.read(octavia))["provisioning_status"]
            if status in PENDING:
                return Observation.pending(f"the {place} has the status {status}")
            if status != "ACTIVE":
                raise Frozen(place, status)
        return Observation.ready()

    await context.until(f"the {places[0]} to take a change", probe)


@contextlib.contextmanager
def repeated_if_busy() -> Iterator[None]:
    """Have the step run again if somebody else's write came first. Ours has then done nothing."""
    try:
        yield
    except CloudError as error:
        is_busy = "is immutable" in error.message or error.message.startswith("Invalid state")
        error.transient |= error.status == HTTPStatus.CONFLICT and is_busy
        raise
