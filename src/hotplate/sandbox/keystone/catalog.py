"""Regions, services and endpoints. They are kept, but a token's catalog is the sandbox's own."""

from __future__ import annotations

from typing import ClassVar

from hotplate.sandbox import checks
from hotplate.sandbox.inventing import id_for
from hotplate.sandbox.keystone.collection import FLAG, NAME, TEXT, Checks, Collection
from hotplate.sandbox.store import Doc, Table
from hotplate.sandbox.web import Call, Fault
from hotplate.sandbox.world import OTHER_REGION, REGION, World

REGIONS = Table("region", ("parent_region_id",), everywhere=True)
SERVICES = Table("service", ("_folded_name",), everywhere=True)
ENDPOINTS = Table("endpoint", ("service_id", "region_id"), everywhere=True)

_OWN_REGIONS = (REGION, OTHER_REGION)
_ID = checks.optional(checks.text())


class _Regions(Collection):
    table = REGIONS
    fields: ClassVar[Checks] = {"id": _ID, "description": TEXT, "parent_region_id": _ID}
    required = ()
    defaults: ClassVar[Doc] = {"description": "", "parent_region_id": None}
    filters = ("parent_region_id",)
    has_unique_name = False

    def is_listed(self, call: Call, doc: Doc) -> bool:
        if unknown := sorted(call.query.keys() - self.filters):
            raise Fault(400, f"Additional properties are not allowed ({unknown[0]!r})")
        return super().is_listed(call, doc)

    def invent(self, call: Call, name: str) -> str:
        return str((call.store.get(REGIONS, name) or self.add(call.world, id=name))["id"])

    def check(self, world: World, doc: Doc) -> None:
        above = doc["parent_region_id"]
        while above:
            if above == doc["id"]:
                raise Fault(400, "The parent region would create a circular region hierarchy.")
            parent = world.store.get(REGIONS, above)
            if parent is None:
                raise Fault(404, f"Could not find region: {above}.")
            above = parent["parent_region_id"]

    def before_delete(self, world: World, doc: Doc) -> None:
        if doc["id"] in _OWN_REGIONS or world.store.has(ENDPOINTS, "region_id", doc["id"]):
            raise Fault(403, f"Unable to delete region {doc['id']}: it has associated endpoints.")
        for child in world.store.find(REGIONS, "parent_region_id", doc["id"]):
            self.remove(world, child)


class _Services(Collection):
    table = SERVICES
    fields: ClassVar[Checks] = {"type": NAME, "name": NAME, "enabled": FLAG}
    required = ("type",)
    defaults: ClassVar[Doc] = {"name": "", "enabled": True}
    filters = ("name", "type")
    has_unique_name = False

    def invent(self, call: Call, name: str) -> str:
        doc = call.store.get(SERVICES, name) or self.named(call.world, name, None)
        return str((doc or self.add(call.world, id=id_for(call, name), name=name, type=name))["id"])

    def before_delete(self, world: World, doc: Doc) -> None:
        for endpoint in world.store.find(ENDPOINTS, "service_id", doc["id"]):
            world.store.delete(ENDPOINTS, endpoint["id"])


class _Endpoints(Collection):
    table = ENDPOINTS
    fields: ClassVar[Checks] = {
        "service_id": checks.text(),
        "region_id": _ID,
        "interface": checks.one_of("public", "internal", "admin"),
        "url": checks.text(225, pattern="[a-zA-Z0-9+.-]+:.+"),
        "enabled": FLAG,
    }
    required = ("service_id", "interface", "url")
    defaults: ClassVar[Doc] = {"region_id": None, "enabled": True}
    filters = ("service_id", "region_id", "interface")
    has_unique_name = False

    def check(self, world: World, doc: Doc) -> None:
        for table in (SERVICES, REGIONS):
            key = f"{table.kind}_id"
            if doc[key] is not None and not world.store.get(table, doc[key]):
                raise Fault(400, f"Expecting to find endpoint {key} in {table.kind} table.")
        doc["region"] = doc["region_id"]


_REGIONS_API = _Regions()
_REGIONS_API.serve_and_invent()
_Services().serve_and_invent()
_Endpoints().serve()


def add_regions(world: World) -> None:
    for name in _OWN_REGIONS:
        _REGIONS_API.add(world, id=name)
