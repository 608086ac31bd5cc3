"""Limits on the performance of volumes, and the volume types that have them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from hotplate.resources.cinder import volume_type
from hotplate.resources.common import metadata, sets
from hotplate.resources.common.settings import Additions
from hotplate.sdk import (
    Change,
    Claim,
    Cloud,
    Drift,
    Holder,
    Invalid,
    Link,
    Properties,
    RestObject,
    prop,
)

_MARKER_KEY = "hotplate_marker"
_DEFAULTS = {"consumer": "back-end"}


async def _associated(cloud: Cloud, specs_id: str) -> list[dict[str, Any]]:
    found = await cloud.cinder.get_or_none("qos-specs", specs_id, "associations")
    return found["qos_associations"] if found else []


class QoSSpecsProperties(Properties):
    name: str | None = prop("The name. Without one, a unique name is made up.")
    specs: dict[str, Any] = prop(
        "The limits, such as `total_iops_sec`, and the `consumer` that enforces them. Keys that "
        "others set are left alone.",
        update=True,
    )

    def check(self) -> Iterator[Invalid]:
        if "name" in self.specs:
            yield Invalid("Cinder would take the key name for its name.", ("specs", "name"))


class QoSSpecs(RestObject[QoSSpecsProperties]):
    """Limits on the performance of volumes. An OS::Cinder::QoSAssociation applies them."""

    name = "OS::Cinder::QoSSpecs"
    service = "cinder"
    kind = "cinder.qos_specs"
    properties = QoSSpecsProperties
    collection = "qos-specs"
    envelope = listed_as = "qos_specs"

    @classmethod
    def claims(cls, props: QoSSpecsProperties) -> Iterable[Claim]:
        return [Claim("cinder.qos_name", props.name)] if props.name else []

    async def create(self) -> str:
        own = {"name": self.props.name or self.context.default_name}
        return await self.post(
            metadata.as_text(self.props.specs) | own | {_MARKER_KEY: self.context.marker}
        )

    async def find(self) -> str | None:
        listed = await self.api.list(self.collection, key=self.listed_as)
        ours = (one for one in listed if one["specs"].get(_MARKER_KEY) == self.context.marker)
        return next((one["id"] for one in ours), None)

    async def finish(self) -> None:
        if _MARKER_KEY in (await self.current())["specs"]:
            await self._remove([_MARKER_KEY])

    async def update(self, change: Change[QoSSpecsProperties]) -> None:
        to_set, to_remove = metadata.differences(
            _specs(await self.current()), self.props.specs, [old.specs for old in change.earlier]
        )
        # The consumer is a field of its own, and cannot be deleted.
        if to_set := {key: _DEFAULTS[key] for key in to_remove if key in _DEFAULTS} | to_set:
            await self.put(to_set)
        if to_remove := [key for key in to_remove if key not in _DEFAULTS]:
            await self._remove(to_remove)

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        found = metadata.as_found(_specs(body), self.props.specs)
        return [Drift("specs", found)] if found != self.props.specs else []

    async def holders(self, *, deleting: bool) -> list[Holder]:
        if not (deleting and self.context.physical_id):
            return []
        types = await _associated(self.cloud, self.id)
        return [Holder("volume type", one["id"], "these limits", one["name"]) for one in types]

    async def _remove(self, keys: list[str]) -> None:
        await self.api.put(self.collection, self.id, "delete_keys", body={"keys": keys})


def _specs(body: Mapping[str, Any]) -> dict[str, str]:
    return {**body["specs"], "consumer": body["consumer"]}


class QoSAssociationProperties(Properties):
    qos_specs: str = prop("The limits to apply.", names="cinder.qos_specs")
    volume_types: list[str] = prop(
        "The volume types to apply them to.", names="cinder.vtype", update=True
    )


class QoSAssociation(Additions[QoSAssociationProperties]):
    """Applies QoS specs to volume types. A type that had them before keeps them afterwards."""

    name = "OS::Cinder::QoSAssociation"
    service = "cinder"
    properties = QoSAssociationProperties
    listed_in = "volume_types"
    claim_kind = "cinder.qos_of_volume_type"
    link_kinds = frozenset({volume_type.SETTINGS})

    @classmethod
    def items(cls, props: QoSAssociationProperties) -> list[str]:
        return props.volume_types

    @classmethod
    def offers(cls, props: QoSAssociationProperties) -> Iterable[Link]:
        return [volume_type.settings_of(one) for one in props.volume_types]

    async def held(self) -> list[str]:
        return [one["id"] for one in await _associated(self.cloud, self.props.qos_specs)]

    # Cinder takes both of these writes as GET.

    async def add(self, item: str) -> None:
        path = ("qos-specs", self.props.qos_specs, "associate")
        await self.cloud.cinder.get(*path, query={"vol_type_id": item})

    async def remove(self, item: str) -> None:
        await self.context.save()  # A GET is not fenced as other writes are, but this is.
        path = ("qos-specs", self.props.qos_specs, "disassociate")
        await self.cloud.cinder.get_or_none(*path, query={"vol_type_id": item})

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        return sets.drift("volume_types", await self.held(), self.props.volume_types)
