"""The catalog: regions, services and their endpoints."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from hotplate.resources.keystone import base
from hotplate.resources.keystone.base import KeystoneObject
from hotplate.sdk import Claim, Holder, OneOf, Properties, prop


class RegionProperties(Properties):
    id: str | None = prop("The id, which is also its name. Without one, Keystone chooses.")
    description: str | None = prop("A description.", update=True)
    parent_region: str | None = prop(
        "The region that it is part of.", names="keystone.region", update=True
    )
    enabled: bool = prop(
        "A flag for clients. Keystone keeps it, and does not act on it.", default=True, update=True
    )


class Region(KeystoneObject[RegionProperties]):
    """A region of the catalog. It is deleted only when it has no endpoints or other regions."""

    name = "OS::Keystone::Region"
    kind = "keystone.region"
    properties = RegionProperties
    collection = listed_as = "regions"
    envelope = "region"
    filters = ()
    renamed: ClassVar[Mapping[str, str]] = {"parent_region": "parent_region_id"}
    unset: ClassVar[Mapping[str, Any]] = {"description": "", "parent_region_id": None}

    @classmethod
    def claims(cls, props: RegionProperties) -> Iterable[Claim]:
        return [Claim("keystone.region", props.id)] if props.id else []

    async def contents(self) -> list[Holder]:
        regions = await self.within("regions", "parent_region_id")
        return regions + await self.within("endpoints", "region_id")


class ServiceProperties(Properties):
    type: str = prop("The type by which clients find it, such as `compute`.", update=True)
    name: str | None = base.name_prop()
    description: str | None = prop("A description.", update=True)
    enabled: bool = prop("Whether it is in the catalog.", default=True, update=True)


class Service(KeystoneObject[ServiceProperties]):
    """A service of the catalog. It is deleted only when it has no endpoints."""

    name = "OS::Keystone::Service"
    kind = "keystone.service"
    properties = ServiceProperties
    collection = listed_as = "services"
    envelope = "service"
    has_unique_name = False
    filters = ("type",)

    async def contents(self) -> list[Holder]:
        return await self.within("endpoints", "service_id")


class EndpointProperties(Properties):
    service: str = prop("The service.", names="keystone.service", update=True)
    interface: str = prop("Whom it is for.", OneOf(["public", "internal", "admin"]), update=True)
    url: str = prop("The URL.", update=True)
    region: str | None = prop("The region.", names="keystone.region", update=True)
    name: str | None = base.name_prop()
    enabled: bool = prop("Whether it is in the catalog.", default=True, update=True)


class Endpoint(KeystoneObject[EndpointProperties]):
    """A URL of a service in the catalog."""

    name = "OS::Keystone::Endpoint"
    properties = EndpointProperties
    collection = listed_as = "endpoints"
    envelope = "endpoint"
    marker_field = "name"
    has_unique_name = False
    filters = ("service_id",)
    renamed: ClassVar[Mapping[str, str]] = {"service": "service_id", "region": "region_id"}
    unset: ClassVar[Mapping[str, Any]] = {"region_id": None}
