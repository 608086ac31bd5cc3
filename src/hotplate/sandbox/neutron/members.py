"""Objects that exist only within another, and have no owner, revision or tags of their own."""

from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar

from hotplate.sandbox.neutron.collection import (
    REQUIRED,
    SERVICE,
    Collection,
    Field,
    check_value,
    content_of,
    not_specified,
    refuse_unknown,
)
from hotplate.sandbox.store import Doc, Table, public
from hotplate.sandbox.web import Answer, Call, Fault


class Members:
    table: ClassVar[Table]
    missing: ClassVar[tuple[str, str]]
    """The type and the message of its 404."""

    def __init__(self, parents: Collection, singular: str, fields: Mapping[str, Field]) -> None:
        self._parents, self.singular, self._fields = parents, singular, fields
        path = f"/v2.0/{parents.path}/*/{singular}s"
        SERVICE.route("GET", path)(self._list)
        SERVICE.route("POST", path)(self._post)
        SERVICE.route("GET", f"{path}/*")(self._show)
        SERVICE.route("PUT", f"{path}/*")(self._put)
        SERVICE.route("DELETE", f"{path}/*")(self._delete)

    def settle(self, call: Call, parent: Doc, doc: Doc) -> None:
        """Refuse or complete a new or changed one, before it is stored."""

    def remove(self, call: Call, doc: Doc) -> None:
        call.store.delete(self.table, doc["id"])

    def view(self, doc: Doc) -> Doc:
        return public(doc)

    def _parent(self, call: Call, parent_id: str, verb: str) -> Doc:
        rule = f"{verb}_{self._parents.singular}_{self.singular}"
        return self._parents.require_own(call, parent_id, rule)

    def _all(self, call: Call, parent_id: str) -> list[Doc]:
        found = call.store.find(self.table, "_parent", self._parents.require(call, parent_id)["id"])
        return [doc for doc in found if doc["_singular"] == self.singular]

    def _one(self, call: Call, parent_id: str, id_: str) -> Doc:
        for doc in self._all(call, parent_id):
            if doc["id"] == id_:
                return doc
        raise Fault(404, self.missing[1].format(id_), self.missing[0])

    def _store(self, call: Call, parent: Doc, doc: Doc) -> Doc:
        body = refuse_unknown(content_of(call, self.singular), self._fields)
        doc |= {name: check_value(name, self._fields[name].check, body[name]) for name in body}
        for name in self._fields:
            if doc[name] is REQUIRED:
                raise not_specified(name)
        self.settle(call, parent, doc)
        return {self.singular: self.view(call.store.put(self.table, doc))}

    def _list(self, call: Call, parent_id: str) -> Answer:
        views = [self.view(doc) for doc in self._all(call, parent_id)]
        for name in call.query.keys() & {"id", *self._fields}:
            views = [view for view in views if str(view[name]) in call.query[name]]
        return 200, {f"{self.singular}s": views}

    def _post(self, call: Call, parent_id: str) -> Answer:
        parent = self._parent(call, parent_id, "create")
        doc = {name: field.default for name, field in self._fields.items()}
        doc |= {"id": call.world.new_id(), "_parent": parent_id, "_singular": self.singular}
        return 201, self._store(call, parent, doc)

    def _show(self, call: Call, parent_id: str, id_: str) -> Answer:
        return 200, {self.singular: self.view(self._one(call, parent_id, id_))}

    def _put(self, call: Call, parent_id: str, id_: str) -> Answer:
        parent = self._parent(call, parent_id, "update")
        return 200, self._store(call, parent, self._one(call, parent_id, id_))

    def _delete(self, call: Call, parent_id: str, id_: str) -> Answer:
        self._parent(call, parent_id, "delete")
        self.remove(call, self._one(call, parent_id, id_))
        return 204, None
