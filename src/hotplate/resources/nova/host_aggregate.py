"""Host aggregates. They have no description, so the name carries the marker."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from hotplate.resources.common import adoption, metadata, sets
from hotplate.sdk import Change, Claim, Drift, Properties, RestObject, prop

_ZONED_HOST = "nova.zoned_host"


class HostAggregateProperties(Properties):
    name: str = prop("The name.", update=True)
    availability_zone: str | None = prop(
        "The zone that its hosts are in. Nova cannot take that away, so removing it replaces the "
        "aggregate.",
        update=True,
    )
    hosts: list[str] | None = prop(
        "The compute hosts. Those that others add are left alone.", names="nova.host", update=True
    )
    metadata: dict[str, Any] = prop(
        "Keys and values for the scheduler. Those that others set are left alone.",
        default={},
        update=True,
    )


class HostAggregate(RestObject[HostAggregateProperties]):
    """A group of compute hosts, by which the scheduler places servers."""

    name = "OS::Nova::HostAggregate"
    service = "nova"
    properties = HostAggregateProperties
    collection = "os-aggregates"
    envelope = "aggregate"
    listed_as = "aggregates"
    marker_field = "name"
    can_filter = False
    not_fields = frozenset({"hosts", "metadata"})
    advice = "Nova does not change the zone of a host that has servers. Move those away first."

    @classmethod
    def replaced_by(
        cls, name: str, old: HostAggregateProperties, new: HostAggregateProperties
    ) -> bool:
        is_zone = name == "availability_zone"
        return is_zone and bool(old.availability_zone) and not new.availability_zone

    @classmethod
    def claims(cls, props: HostAggregateProperties) -> Iterable[Claim]:
        yield Claim("nova.aggregate_name", props.name)
        for host in (props.hosts or ()) if props.availability_zone else ():
            yield Claim(_ZONED_HOST, host, shareable=True)  # Among the aggregates of one zone.

    @classmethod
    def detaches(cls, props: HostAggregateProperties, claim: Claim) -> str | None:
        return "hosts" if claim.kind == _ZONED_HOST else None

    @classmethod
    def unsettled_by_deleting(cls, props: HostAggregateProperties) -> Iterable[str]:
        return ["hosts"]

    def fields(self, props: HostAggregateProperties) -> dict[str, Any]:
        return {key: value for key, value in super().fields(props).items() if value}

    async def finish(self) -> None:
        await super().finish()  # A name that is taken must show before any host is moved.
        await self._fill(())

    async def update(self, change: Change[HostAggregateProperties]) -> None:
        await super().update(change)
        await self._fill(change.earlier)

    async def release(self, claim: Claim) -> None:
        if claim.key in (await self.read() or {}).get("hosts", ()):
            await self._move("remove_host", claim.key)

    async def delete(self) -> None:
        for host in (await self.read() or {}).get("hosts", ()):
            await self._move("remove_host", host)
        await super().delete()

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        drifts = await super().drift(body)
        found = metadata.as_found(body["metadata"], self.props.metadata)
        drifts += [Drift("metadata", found)] if found != self.props.metadata else []
        return drifts + sets.drift("hosts", body["hosts"], self.props.hosts or ())

    async def take_on(self, body: dict[str, Any]) -> None:
        adoption.require_same(self.id, "name", body["name"], self.props.name)

    async def _fill(self, earlier: Sequence[HostAggregateProperties]) -> None:
        current = await self.current()
        to_set, to_remove = metadata.differences(
            current["metadata"], self.props.metadata, [props.metadata for props in earlier]
        )
        if changes := to_set | dict.fromkeys(to_remove):
            await self._act("set_metadata", {"metadata": changes})
        await sets.reconcile(
            current["hosts"],
            self.props.hosts or (),
            [host for props in earlier for host in props.hosts or ()],
            partial(self._move, "add_host"),
            partial(self._move, "remove_host"),
        )

    async def _move(self, action: str, host: str) -> None:
        await self._act(action, {"host": host})

    async def _act(self, action: str, details: Mapping[str, Any]) -> None:
        await self.api.post(self.collection, self.id, "action", body={action: details})
