"""Zones."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any, ClassVar

from hotplate.resources.common import adoption
from hotplate.resources.designate import base
from hotplate.resources.designate.base import DesignateObject, Fields
from hotplate.sdk import (
    Attribute,
    Claim,
    Holder,
    Invalid,
    Length,
    Observation,
    OneOf,
    Properties,
    prop,
)

_PATIENCE_WITH_SUBZONES_S = 300


class ZoneProperties(Properties):
    name: str = prop("The domain, with its final dot.", Length(max=255))
    type: str = prop(
        "Whether its records are kept here, or copied from `primaries`.",
        OneOf(("PRIMARY", "SECONDARY")),
        default="PRIMARY",
    )
    email: str | None = prop("The contact for a primary zone.", update=True)
    ttl: int | None = base.ttl_prop("For how many seconds a primary zone's records may be cached.")
    primaries: list[str] | None = prop(
        "The servers to copy a secondary zone from.", update=True, old_spellings=["masters"]
    )
    description: str | None = base.description_prop()
    attributes: dict[str, Any] | None = prop("Hints for the choice of a pool of name servers.")

    def check(self) -> Iterator[Invalid]:
        is_primary = self.type == "PRIMARY"
        needed, others = ("email", ["primaries"]) if is_primary else ("primaries", ["email", "ttl"])
        if not getattr(self, needed):
            yield Invalid(f"A {self.type.lower()} zone needs {needed}.")
        for name in others:
            if getattr(self, name):
                yield Invalid(f"A {self.type.lower()} zone takes no {name}.", (name,))
        if not self.name.endswith("."):
            yield Invalid("The name of a zone must end with a dot.", ("name",))


class Zone(DesignateObject[ZoneProperties]):
    """A DNS zone."""

    name = "OS::Designate::Zone"
    kind = "designate.zone"
    properties = ZoneProperties
    attributes: ClassVar[Mapping[str, Attribute]] = {
        "serial": Attribute("The serial number, which rises with each change.", "integer"),
    }
    moving_attributes = ("serial",)
    holds_data = True  # Others may have put records in it.
    collection = listed_as = "zones"
    update_method = "PATCH"
    renamed: ClassVar[Mapping[str, str]] = {"primaries": "masters"}
    unset: ClassVar[Mapping[str, Any]] = {"description": "", "ttl": 3600}

    @classmethod
    def claims(cls, props: ZoneProperties) -> Iterable[Claim]:
        yield Claim("designate.zone_name", props.name.lower())

    @classmethod
    def lost_with(cls, props: ZoneProperties, spoken_for: Container[str]) -> str | None:
        return "any records that others have put in it" if props.type == "PRIMARY" else None

    def fields(self, props: ZoneProperties) -> Fields:
        return {key: value for key, value in super().fields(props).items() if value}

    def expected(self, body: Mapping[str, Any]) -> Fields:
        """Designate fills in a secondary zone's email."""
        given = super().expected(body)
        return {name: value for name, value in given.items() if value or name == "description"}

    def shows(self, key: str, written: Any, shown: Any) -> bool:
        if key == "masters":  # The usual port is left out.
            written, shown = ([one.removesuffix(":53") for one in x] for x in (written, shown))
        return super().shows(key, written, shown)

    async def delete(self) -> None:
        """Designate keeps a zone that has another below it, so the stack's own go first."""
        context = self.context
        give_up_at = context.now() + _PATIENCE_WITH_SUBZONES_S

        async def probe() -> Observation:
            for one in await self.holders(deleting=True):
                is_going = context.manages(one.id) and not context.stack_keeps(one.id)
                if is_going and context.now() < give_up_at:
                    return Observation.pending(f"{one.name} still exists")
            return Observation.ready()

        await context.until("the zones below it to be gone", probe)
        await super().delete()

    async def take_on(self, body: Fields) -> None:
        adoption.require_same(self.id, "name", body["name"].lower(), self.props.name.lower())

    async def holders(self, *, deleting: bool) -> list[Holder]:
        name = self.props.name.lower()
        pattern, holds = (f"*.{name}", "a name within it") if deleting else (name, "the name")
        return [
            Holder("DNS zone", one["id"], holds, one["name"])
            for one in await self.api.list("zones", key="zones", query={"name": pattern})
            if one["id"] != self.context.physical_id and fnmatchcase(one["name"].lower(), pattern)
        ]


class Domain(Zone):
    """An older name of OS::Designate::Zone."""

    name = "OS::Designate::Domain"
    support = "HIDDEN"
