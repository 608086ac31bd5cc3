"""Volume types."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from hotplate.resources.common import adoption, metadata, sets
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

SETTINGS = "cinder.type_settings"


def settings_of(volume_type: str) -> Link:
    """A volume takes its type's encryption and QoS when it is made or attached."""
    return Link(SETTINGS, volume_type)


async def volumes_of(cloud: Cloud, type_id: str | None) -> list[Holder]:
    found = await cloud.cinder.get_or_none("types", type_id) if type_id else None
    if not found:
        return []
    names = (type_id, found["volume_type"]["name"])  # Which one is shown depends on the version.
    volumes = await cloud.cinder.list("volumes", "detail", key="volumes", query={"all_tenants": 1})
    return [
        Holder("volume", one["id"], "the volume type", one["name"] or "")
        for one in volumes
        if one["volume_type"] in names
    ]


class VolumeTypeProperties(Properties):
    name: str = prop("The name.", update=True)
    description: str | None = prop("A description.", update=True)
    is_public: bool = prop("Whether every project may use it.", default=True, update=True)
    projects: list[str] = prop(
        "The projects that may use it if it is not public.",
        names="keystone.project",
        default=[],
        update=True,
    )
    metadata: dict[str, Any] | None = prop(
        "The extra specs, by which Cinder chooses and sets up storage. Those that others set are "
        "left alone.",
        update=True,
    )

    def check(self) -> Iterator[Invalid]:
        if self.is_public and self.projects:
            yield Invalid("projects needs is_public to be false.", ("projects",))


class VolumeType(RestObject[VolumeTypeProperties]):
    """A class of storage that volumes can ask for. It cannot be deleted while any has it."""

    name = "OS::Cinder::VolumeType"
    service = "cinder"
    kind = "cinder.vtype"
    properties = VolumeTypeProperties
    collection = "types"
    envelope = "volume_type"
    listed_as = "volume_types"
    not_fields = frozenset({"projects", "metadata"})

    @classmethod
    def claims(cls, props: VolumeTypeProperties) -> Iterable[Claim]:
        return [Claim("cinder.volume_type_name", props.name)]

    async def create(self) -> str:
        return await self.post(
            {
                "name": self.props.name,
                "description": self.context.marker,
                "os-volume-type-access:is_public": self.props.is_public,
                "extra_specs": metadata.as_text(self.props.metadata or {}),
            }
        )

    async def find(self) -> str | None:
        listed = await self.api.list("types", key=self.listed_as, query={"is_public": "None"})
        ours = (one for one in listed if one["description"] == self.context.marker)
        return next((one["id"] for one in ours), None)

    async def finish(self) -> None:
        await self._set_access(())
        await super().finish()

    async def update(self, change: Change[VolumeTypeProperties]) -> None:
        # Cinder keeps the access list of a type that becomes public, but lets nobody change it.
        await self._set_access(change.earlier)
        await super().update(change)
        if not self.props.is_public:
            await self._set_access(change.earlier)
        to_set, to_remove = metadata.differences(
            (await self.current())["extra_specs"],
            self.props.metadata or {},
            [props.metadata or {} for props in change.earlier],
        )
        if to_set:
            await self.api.post("types", self.id, "extra_specs", body={"extra_specs": to_set})
        for key in to_remove:
            # Cinder takes one .json at the end for a format, and would remove another key.
            in_path = f"{key}.json" if key.endswith(".json") else key
            await self.api.delete("types", self.id, "extra_specs", in_path)

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        drifts, wanted = await super().drift(body), self.props.metadata or {}
        if (found := metadata.as_found(body["extra_specs"], wanted)) != wanted:
            drifts.append(Drift("metadata", found))
        held = await self._access()
        return drifts + ([] if held is None else sets.drift("projects", held, self.props.projects))

    async def holders(self, *, deleting: bool) -> list[Holder]:
        return await volumes_of(self.cloud, self.context.physical_id) if deleting else []

    async def take_on(self, body: dict[str, Any]) -> None:
        adoption.require_same(self.id, "name", body["name"], self.props.name)

    async def _access(self) -> list[str] | None:
        """Return None while it is public."""
        found = await self.api.get_or_none("types", self.id, "os-volume-type-access")
        return None if found is None else [one["project_id"] for one in found["volume_type_access"]]

    async def _set_access(self, earlier: Sequence[VolumeTypeProperties]) -> None:
        if (held := await self._access()) is not None:
            await sets.reconcile(
                held,
                self.props.projects,
                [project for props in earlier for project in props.projects],
                partial(self._act, "addProjectAccess"),
                partial(self._act, "removeProjectAccess"),
            )

    async def _act(self, action: str, project: str) -> None:
        await self.api.post("types", self.id, "action", body={action: {"project": project}})
