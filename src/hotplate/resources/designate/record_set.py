"""Record sets, and the single records of old templates."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from http import HTTPStatus
from typing import Any, ClassVar, TypeVar

from hotplate.resources.common import adoption
from hotplate.resources.designate import base
from hotplate.resources.designate.base import DesignateObject, Fields
from hotplate.sdk import (
    Claim,
    CloudError,
    Drift,
    Holder,
    Invalid,
    Length,
    OneOf,
    Properties,
    Range,
    ResourceError,
    prop,
)

_TYPES = (
    *("A", "AAAA", "CAA", "CERT", "CNAME", "MX", "NAPTR"),
    *("NS", "PTR", "SOA", "SPF", "SRV", "SSHFP", "TXT"),
)
_WITH_PRIORITY = ("MX", "SRV")


class _SetProperties(Properties):
    name: str | None = prop(
        "The name. One with no final dot is within the zone, and none at all is the zone's own.",
        Length(max=255),
    )
    type: str = prop("The type of record.", OneOf(_TYPES))
    ttl: int | None = base.ttl_prop(
        "For how many seconds it may be cached. By default, the zone's."
    )
    description: str | None = base.description_prop()

    @property
    def zone_id(self) -> str:
        raise NotImplementedError

    def check(self) -> Iterator[Invalid]:
        if self.type == "SOA":
            yield Invalid("Designate keeps the SOA record itself.", ("type",))


class RecordSetProperties(_SetProperties):
    zone: str = prop("The zone that it is in.", names="designate.zone")
    records: list[str] = prop("The records' data, as in a zone file.", update=True)

    @property
    def zone_id(self) -> str:
        return self.zone


class RecordProperties(_SetProperties):
    domain: str = prop("The zone that it is in.", names="designate.zone")
    data: str = prop("The record's data, without its priority.", update=True)
    priority: int | None = prop("For MX and SRV. Others ignore it.", Range(0, 65535), update=True)

    @property
    def zone_id(self) -> str:
        return self.domain


P = TypeVar("P", bound=_SetProperties)


class _Set(DesignateObject[P]):
    kind = "designate.recordset"
    listed_as = "recordsets"
    not_fields = frozenset({"name", "zone", "domain", "data", "priority"})
    unset: ClassVar[Mapping[str, Any]] = {"description": "", "ttl": None}

    @classmethod
    def claims(cls, props: P) -> Iterable[Claim]:
        """The first label is all that the relative and the full spelling share.

        Sets of several types may have one name, unless one is a CNAME, so Designate decides.
        """
        label = (props.name or "@").lower().partition(".")[0]
        yield Claim("designate.name", f"{label} in zone {props.zone_id}", shareable=True)

    def path(self) -> list[str]:
        return ["zones", self.props.zone_id, "recordsets"]

    async def prepare(self) -> None:
        self.context.memo["name"] = await self._full_name()

    async def post(self, fields: Fields) -> str:
        return await super().post(fields | {"name": self.context.memo["name"]})

    async def find(self) -> str | None:
        try:
            return await super().find()
        except CloudError as error:
            if error.status == HTTPStatus.NOT_FOUND:  # Its zone has gone.
                return None
            raise

    async def read(self) -> Fields | None:
        if self.props.zone_id:
            return await super().read()
        # Of an external one, only its own id is known.
        listed = await self.api.list("recordsets", key="recordsets")
        return next((one for one in listed if one["id"] == self.id), None)

    async def delete(self) -> None:
        try:
            await super().delete()
        except CloudError as error:
            if "deleting zone" not in error.message:  # Then it goes with the zone.
                raise

    async def take_on(self, body: Fields) -> None:
        adoption.require_same(self.id, "type", body["type"], self.props.type)
        wanted = await self._full_name()
        adoption.require_same(self.id, "name", body["name"].lower(), wanted.lower())

    async def holders(self, *, deleting: bool) -> list[Holder]:
        if deleting or self.context.physical_id:
            return []
        name, own = await self._full_name(), self.props.type
        return [
            Holder("record set", one["id"], f"the name {name}", one["type"])
            for one in await self.matching({"name": name})
            if one["type"] == own or "CNAME" in (one["type"], own)
        ]

    async def _full_name(self) -> str:
        name = self.props.name or "@"
        if name.endswith("."):
            return name
        zone = await self.api.get_or_none("zones", self.props.zone_id)
        if zone is None:
            raise ResourceError(f"The zone {self.props.zone_id} does not exist.")
        return str(zone["name"]) if name == "@" else f"{name}.{zone['name']}"


class RecordSet(_Set[RecordSetProperties]):
    """The DNS records of one name and type."""

    name = "OS::Designate::RecordSet"
    properties = RecordSetProperties


class Record(_Set[RecordProperties]):
    """A record set with one record. OS::Designate::RecordSet has taken its place."""

    name = "OS::Designate::Record"
    support = "HIDDEN"
    properties = RecordProperties

    def fields(self, props: RecordProperties) -> Fields:
        has_priority = props.type in _WITH_PRIORITY and props.priority is not None
        record = f"{props.priority} {props.data}" if has_priority else props.data
        return super().fields(props) | {"records": [record]}

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        drifts = await super().drift(body)
        if body["records"] != self.fields(self.props)["records"]:
            drifts.append(Drift("data", ", ".join(body["records"])))
        return drifts
