"""L7 policies, and keeping them in the order that their positions give."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from hotplate.resources.common import adoption
from hotplate.resources.octavia import base
from hotplate.resources.octavia.base import Part
from hotplate.resources.octavia.turns import Fields, Place
from hotplate.sdk import Attribute, Change, Claim, Drift, Invalid, OneOf, Properties, Range, prop

_TARGETS = {"redirect_pool": "REDIRECT_TO_POOL", "redirect_url": "REDIRECT_TO_URL"}
_OUTCOME = {"action", "redirect_pool_id", "redirect_url"}


class PolicyProperties(Properties):
    name: str | None = base.name_prop()
    description: str | None = base.description_prop(default=None)
    admin_state_up: bool = base.admin_state_prop()
    listener: str = prop("The listener whose requests it looks at.", names="octavia.listener")
    action: str = prop(
        "What happens to a request that matches all its rules.",
        OneOf(("REJECT", *_TARGETS.values())),
        update=True,
    )
    redirect_pool: str | None = prop(
        "The pool, for REDIRECT_TO_POOL.", names="octavia.pool", update=True
    )
    redirect_url: str | None = prop("The URL, for REDIRECT_TO_URL.", update=True)
    position: float | None = prop(
        "Its place among the listener's policies. Without one, it is added last.",
        Range(1),
        update=True,
    )

    def check(self) -> Iterator[Invalid]:
        for name, action in _TARGETS.items():
            if (self.action == action) != bool(self.given(name) and getattr(self, name)):
                yield Invalid(f"{action} needs {name}, and no other action takes it.", ("action",))
        if self.position and self.position % 1:
            yield Invalid("The value must be a whole number.", ("position",))


class L7Policy(Part[PolicyProperties]):
    """Rejects or diverts the HTTP requests to a listener that match its rules."""

    name = "OS::Octavia::L7Policy"
    kind = "octavia.l7policy"
    properties = PolicyProperties
    attributes: ClassVar[Mapping[str, Attribute]] = {
        "rules": Attribute("Its rules, each as a map with an `id`.", "list"),
    }
    moving_attributes = ("rules",)
    collection, envelope, listed_as = "lbaas/l7policies", "l7policy", "l7policies"
    renamed: ClassVar[Mapping[str, str]] = {
        "listener": "listener_id",
        "redirect_pool": "redirect_pool_id",
    }
    not_fields = frozenset({"position"})
    unset: ClassVar[Mapping[str, Any]] = {
        "description": "",
        "redirect_pool_id": None,
        "redirect_url": None,
    }

    @classmethod
    def detaches(cls, props: PolicyProperties, claim: Claim) -> str | None:
        is_its_pool = (claim.kind, claim.key) == ("octavia.pool", props.redirect_pool)
        return "redirect_pool" if is_its_pool else None

    def parent(self) -> Place:
        return Place("listener", self.props.listener)

    async def release(self, claim: Claim) -> None:
        """Octavia keeps a pool that is redirected to. Other pools must not get its requests."""
        if (await self.read() or {}).get("redirect_pool_id") == claim.key:
            await self.put({"action": "REJECT"})
            await self.until_ready()

    async def finish(self) -> None:
        await super().finish()
        if self.props.position:
            await self._take_position()

    async def update(self, change: Change[PolicyProperties]) -> None:
        await super().update(change)
        if "position" in change:
            await self._take_position()

    async def apply(self, fields: Fields, current: Fields) -> None:
        if fields.keys() & _OUTCOME:  # Octavia checks the action against this request alone.
            outcome = {k: v for k, v in self.fields(self.props).items() if k in _OUTCOME}
            fields = {k: v for k, v in fields.items() if k not in _OUTCOME} | outcome
        await self.put(fields)

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        drifts = await super().drift(body)
        if self.props.position:
            first, last = await self._room(self.props.position)
            if not first <= body["position"] <= last:
                drifts.append(Drift("position", body["position"]))
        return drifts

    async def _take_position(self) -> None:
        """Octavia closes all gaps at once, so that its order would be that of arrival."""
        async with self.context.exclusively(f"the order of policies on {self.props.listener}"):
            wanted = self.context.memo["position"] = self.props.position
            if wanted:
                first, last = await self._room(wanted)
                position = min(max(int(wanted), first), last)
                if position != (await self.current())["position"]:
                    await self.put({"position": position})
                    await self.until_ready()

    async def _room(self, wanted: float) -> tuple[int, int]:
        """Return the first and last place that keep it in order with the stack's other policies."""
        listed = await self.matching({"listener_id": self.props.listener})
        others = sorted(
            (one for one in listed if one["id"] != self.id), key=lambda x: x["position"]
        )
        first, last = 1, len(others) + 1
        for place, other in enumerate(others, 1):
            peer = self.context.peer(other["id"])
            # Its properties are the old ones until its update has ended.
            theirs = peer and peer.context.memo.get("position", peer.props.position)
            if theirs and theirs < wanted:
                first = place + 1
            elif theirs and theirs > wanted:
                last = min(last, place)
        return first, last

    async def take_on(self, body: Fields) -> None:
        adoption.require_same(self.id, "listener", body["listener_id"], self.props.listener)
