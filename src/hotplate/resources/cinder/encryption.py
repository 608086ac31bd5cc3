"""The encryption of a volume type. A type has at most one, and it has no field for a marker."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from hotplate.resources.cinder import volume_type
from hotplate.resources.common import adoption
from hotplate.sdk import (
    Change,
    Claim,
    Drift,
    Holder,
    Link,
    Observation,
    OneOf,
    Properties,
    ResourceError,
    ResourceType,
    prop,
)

_FIELDS = ("provider", "control_location", "cipher", "key_size")


class EncryptionProperties(Properties):
    volume_type: str = prop("The volume type to encrypt.", names="cinder.vtype")
    provider: str = prop("The format of encryption, such as `luks`.", update=True)
    control_location: str = prop(
        "Whether Nova (front-end) or Cinder (back-end) does the encrypting.",
        OneOf(["front-end", "back-end"]),
        default="front-end",
        update=True,
    )
    cipher: str | None = prop(
        "The algorithm and its mode.", OneOf(["aes-xts-plain64", "aes-cbc-essiv"]), update=True
    )
    key_size: int | None = prop("The length of the key in bits.", update=True)


class EncryptedVolumeType(ResourceType[EncryptionProperties]):
    """Has the volumes of a type encrypted. Its id is the volume type's. Cinder allows no change
    while the type has volumes.
    """

    name = "OS::Cinder::EncryptedVolumeType"
    service = "cinder"
    properties = EncryptionProperties
    marked = False
    borrows_id = True
    link_kinds = frozenset({volume_type.SETTINGS})

    @classmethod
    def offers(cls, props: EncryptionProperties) -> Iterable[Link]:
        return [volume_type.settings_of(props.volume_type)]

    @classmethod
    def claims(cls, props: EncryptionProperties) -> Iterable[Claim]:
        return [Claim("cinder.encryption", f"of volume type {props.volume_type}")]

    async def prepare(self) -> None:
        if await self._read(self.props.volume_type):
            raise ResourceError(f"Volume type {self.props.volume_type} is encrypted already.")

    async def create(self) -> str:
        given = {key: value for key, value in self._fields().items() if value is not None}
        type_id = self.props.volume_type
        made = await self.cloud.cinder.post(
            "types", type_id, "encryption", body={"encryption": given}
        )
        self.context.memo["encryption_id"] = made["encryption"]["encryption_id"]
        return type_id

    async def find(self) -> str | None:
        found = await self._read(self.props.volume_type)
        if not found or await self.drift(found):
            return None
        self.context.memo["encryption_id"] = found["encryption_id"]
        return self.props.volume_type

    async def observe(self) -> Observation:
        found = await self._read(self.id)
        if found and self.context.memo.get("encryption_id") in (None, found["encryption_id"]):
            return Observation.ready(found)
        return Observation.gone()

    async def update(self, change: Change[EncryptionProperties]) -> None:
        if await self.drift(await self.body()):
            body = {"encryption": self._fields()}
            await self.cloud.cinder.put("types", self.id, "encryption", "provider", body=body)

    async def delete(self) -> None:
        if (await self.observe()).body:  # One that somebody has made since is not ours.
            await self.cloud.cinder.delete("types", self.id, "encryption", "provider")

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        return [Drift(key, body[key]) for key, due in self._fields().items() if body[key] != due]

    async def holders(self, *, deleting: bool) -> list[Holder]:
        return await volume_type.volumes_of(self.cloud, self.props.volume_type)

    async def adopt(self, data: Mapping[str, Any]) -> str:
        adoption.require_same(self.id, "volume type", self.id, self.props.volume_type)
        self.context.memo["encryption_id"] = (await self._read(self.id)).get("encryption_id")
        return self.id

    def _fields(self) -> dict[str, Any]:
        return {key: getattr(self.props, key) for key in _FIELDS}

    async def _read(self, type_id: str) -> dict[str, Any]:
        return await self.cloud.cinder.get_or_none("types", type_id, "encryption") or {}
