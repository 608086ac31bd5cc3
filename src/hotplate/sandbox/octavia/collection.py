"""What Octavia's collections share: fields, ownership, and one write at a time for a balancer."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from http import HTTPStatus
from typing import ClassVar

from hotplate.sandbox import checks
from hotplate.sandbox.octavia.tables import BALANCERS
from hotplate.sandbox.store import Doc, Table, Where, public
from hotplate.sandbox.web import Answer, Call, Fault, Service, keystone_error, listing
from hotplate.sandbox.world import World, step

PORT = checks.integer(1, 65535)
TEXT = checks.optional(checks.text())
ID = checks.optional(checks.uuid)

_CHANGE_S = 0.1
_COMMON = {"admin_state_up": checks.boolean, "tags": checks.list_of(checks.text())}
_NOT_FILTERS = {"fields", "limit", "marker", "sort", "sort_key", "sort_dir", "page_reverse"}
_COLLECTIONS: dict[str, Collection] = {}


def _error_body(fault: Fault) -> Doc:
    if fault.status == HTTPStatus.UNAUTHORIZED:
        return keystone_error(fault)
    side = "Server" if fault.status >= HTTPStatus.INTERNAL_SERVER_ERROR else "Client"
    return {"faultcode": side, "faultstring": fault.message, "debuginfo": None}


SERVICE = Service("/load-balancer", _error_body, lambda _, path: path.replace("/v2.0/", "/v2/", 1))


def invalid(reason: str) -> Fault:
    return Fault(400, f"Validation failure: {reason}")


def not_an_option(value: object, option: str) -> Fault:
    return Fault(400, f"{value} is not a valid option for {option}")


def references(docs: list[Doc]) -> list[Doc]:
    return [{"id": id_} for id_ in dict.fromkeys(doc["id"] for doc in docs)]


class Collection:
    """One kind of object. A subclass declares its fields, and fills in the `on_` hooks."""

    table: ClassVar[Table]
    path: ClassVar[str]
    """A `*` in it stands for the parent's id."""
    singular: ClassVar[str]
    title: ClassVar[str]
    fixed: ClassVar[Mapping[str, checks.Check]]
    changeable: ClassVar[Mapping[str, checks.Check]]
    required: ClassVar[tuple[str, ...]]
    defaults: ClassVar[Doc]
    parent: ClassVar[tuple[Collection, str] | None] = None
    """What must be ACTIVE besides the balancer, and the field that names it."""
    create_s: ClassVar[float] = _CHANGE_S

    def __init__(self) -> None:
        _COLLECTIONS[self.table.kind] = self
        self.plural = self.path.rpartition("/")[2]
        every = f"/v2/lbaas/{self.path}"
        SERVICE.route("GET", every)(self._list)
        SERVICE.route("POST", every)(self._post)
        SERVICE.route("GET", f"{every}/*")(self._show)
        SERVICE.route("PUT", f"{every}/*")(self._put)
        SERVICE.route("DELETE", f"{every}/*")(self._delete)

    def balancer_of(self, call: Call, doc: Doc) -> str:
        """Return the id of the balancer that a new object is to be part of."""
        assert self.parent
        collection, field = self.parent
        return str(collection.require(call, doc[field])["_balancer"])

    def on_create(self, call: Call, doc: Doc) -> None:
        """Refuse or complete a new object, before it is stored."""

    def on_write(self, call: Call, doc: Doc, given: Doc) -> None:
        """Refuse or complete a new or changed object, before it is stored."""

    def on_delete(self, call: Call, doc: Doc) -> None:
        """Refuse a deletion."""

    def on_gone(self, world: World, doc: Doc) -> None:
        """Remove what goes with it."""

    def extras(self, call: Call, doc: Doc) -> Doc:
        """Return the fields that are worked out when the object is read."""
        return {}

    def require(self, call: Call, id_: str) -> Doc:
        doc = call.store.get(self.table, id_)
        if doc is None:
            raise Fault(404, f"{self.title} {id_} not found.")
        if not call.owns(doc):
            raise Fault(403, "Policy does not allow this request to be performed.")
        return doc

    def view(self, call: Call, doc: Doc) -> Doc:
        status = doc["provisioning_status"]
        is_up = doc["admin_state_up"] and status != "PENDING_CREATE"
        shown = {"operating_status": "ONLINE" if is_up else "OFFLINE", **self.extras(call, doc)}
        balancer = call.store.require(BALANCERS, doc["_balancer"])
        if status == "ACTIVE" and doc["id"] in balancer.get("_busy", ()):
            shown["provisioning_status"] = "PENDING_UPDATE"
        return public(doc) | {"tenant_id": doc["project_id"]} | shown

    def add(self, call: Call, given: Doc, **fixed: object) -> Doc:
        """Store an object that is ready at once."""
        doc: Doc = {"id": call.world.new_id(), "admin_state_up": True, "tags": []}
        doc |= copy.deepcopy(self.defaults) | {k: v for k, v in given.items() if v is not None}
        doc |= {"created_at": call.world.stamp(""), "updated_at": None}
        doc |= {"provisioning_status": "ACTIVE", **fixed}
        doc["_balancer"] = self.balancer_of(call, doc)
        if self.table is not BALANCERS:
            doc["project_id"] = call.store.require(BALANCERS, doc["_balancer"])["project_id"]
            self._demand_idle(call, doc, "PENDING_CREATE")
        self.on_create(call, doc)
        self.on_write(call, doc, given)
        return call.store.put(self.table, doc)

    def remove(self, world: World, doc: Doc) -> None:
        world.store.delete(self.table, doc["id"])
        self.on_gone(world, doc)

    def _demand_idle(self, call: Call, doc: Doc, status: str) -> None:
        balancer = call.store.require(BALANCERS, doc["_balancer"])
        found = balancer["provisioning_status"]
        if self.table is BALANCERS:
            if found != "ACTIVE" and (found, status) != ("ERROR", "PENDING_DELETE"):
                raise Fault(409, f"Invalid state {found} of loadbalancer resource {doc['id']}")
            return
        around = [("Load Balancer", balancer)]
        if self.parent:
            collection, field = self.parent
            around.insert(0, (collection.title, collection.require(call, doc[field])))
        for title, one in around:
            if one["provisioning_status"] != "ACTIVE":
                raise Fault(409, f"{title} {one['id']} is immutable and cannot be updated.")

    def _begin(self, call: Call, doc: Doc, status: str, seconds: float = _CHANGE_S) -> None:
        if self.table is not BALANCERS:
            balancer = call.store.require(BALANCERS, doc["_balancer"])
            busy = [doc[self.parent[1]]] if self.parent else []
            call.store.put(
                BALANCERS, balancer | {"provisioning_status": "PENDING_UPDATE", "_busy": busy}
            )
        doc["provisioning_status"] = status
        call.store.put(self.table, doc)
        fails = call.world.settings.failing
        call.world.later(seconds, _end_balancer_change, self.table.kind, doc["id"], fails)

    def _accept(self, call: Call, fields: Mapping[str, checks.Check], *required: str) -> Doc:
        return checks.body(call, self.singular, {**_COMMON, **fields}, *required)

    def _within(self, call: Call, parent_ids: tuple[str, ...]) -> dict[str, str]:
        if not (parent_ids and self.parent):
            return {}
        collection, field = self.parent
        return {field: collection.require(call, parent_ids[0])["id"]}

    def _addressed(self, call: Call, ids: tuple[str, ...]) -> Doc:
        within, doc = self._within(call, ids[:-1]), self.require(call, ids[-1])
        if not within.items() <= doc.items():
            raise Fault(404, f"{self.title} {ids[-1]} not found.")
        return doc

    def _post(self, call: Call, *ids: str) -> Answer:
        fields = {"project_id": checks.text(36), **self.fixed, **self.changeable}
        doc = self.add(call, self._accept(call, fields, *self.required), **self._within(call, ids))
        self._begin(call, doc, "PENDING_CREATE", self.create_s)
        return 201, {self.singular: self.view(call, doc)}

    def _show(self, call: Call, *ids: str) -> Answer:
        return 200, {self.singular: self.view(call, self._addressed(call, ids))}

    def _put(self, call: Call, *ids: str) -> Answer:
        old, given = self._addressed(call, ids), self._accept(call, self.changeable)
        self._demand_idle(call, old, "PENDING_UPDATE")
        reset = {key: self.defaults.get(key) for key, value in given.items() if value is None}
        doc = old | given | reset | {"updated_at": call.world.stamp("")}
        self.on_write(call, doc, given)
        self._begin(call, doc, "PENDING_UPDATE")
        return 200, {self.singular: self.view(call, doc)}

    def _delete(self, call: Call, *ids: str) -> Answer:
        doc = self._addressed(call, ids)
        self.on_delete(call, doc)
        self._demand_idle(call, doc, "PENDING_DELETE")
        self._begin(call, doc, "PENDING_DELETE")
        return 204, None

    def _list(self, call: Call, *ids: str) -> Answer:
        filters = {name: call.param(name) for name in call.query if name not in _NOT_FILTERS}
        filters |= self._within(call, ids)
        for spelling in filters.keys() & {"load_balancer_id", "loadbalancer_id"}:
            filters["_balancer"] = filters.pop(spelling)
        if not call.account.admin:
            filters.setdefault("project_id", call.account.project_id)
            if not call.owns(filters):
                raise Fault(403, "Policy does not allow this request to be performed.")
        indexed = [name for name in ("id", *self.table.indexed) if name in filters]
        where: Where | None = (indexed[0], [filters[indexed[0]] or ""]) if indexed else None
        marker = call.param("marker")
        after = call.store.position(self.table, marker) if marker else 0
        if after is None:
            raise Fault(400, f"Supplied pagination marker '{marker}' is not valid.")
        docs = call.store.scan(self.table, where, after=after)
        wanted = (doc for doc in docs if all(_has(doc, *pair) for pair in filters.items()))
        items, next_url = call.page(wanted, 1000)
        return listing(self.plural, [self.view(call, doc) for doc in items], next_url)


def _has(doc: Doc, name: str, wanted: str | None) -> bool:
    if name not in doc:
        raise Fault(400, "One or more arguments are either duplicate or invalid")
    return wanted in (doc[name] if name == "tags" else [str(doc[name])])


@step
def _end_balancer_change(world: World, kind: str, id_: str, fails: bool) -> None:
    collection = _COLLECTIONS[kind]
    doc = world.store.require(collection.table, id_)
    if collection.table is not BALANCERS:
        balancer = world.store.require(BALANCERS, doc["_balancer"])
        world.store.put(BALANCERS, balancer | {"provisioning_status": "ACTIVE", "_busy": []})
    if doc["provisioning_status"] == "PENDING_DELETE":
        collection.remove(world, doc)
    else:
        ended = {"provisioning_status": "ERROR" if fails else "ACTIVE"}
        world.store.put(collection.table, doc | ended)
