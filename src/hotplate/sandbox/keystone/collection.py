"""Creating, reading, changing and deleting, which is alike for most of Keystone's objects."""

from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar

from hotplate.sandbox import checks
from hotplate.sandbox.inventing import id_for, invents
from hotplate.sandbox.keystone.service import DOMAINS, SERVICE, allow, collection, found, view
from hotplate.sandbox.store import Doc, Table
from hotplate.sandbox.web import Answer, Call, Fault
from hotplate.sandbox.world import World

Checks = Mapping[str, checks.Check]

TEXT = checks.optional(checks.text(65535))
NAME = checks.text(least=1, pattern=r".*\S.*")
SHORT_NAME = checks.text(64, least=1, pattern=r".*\S.*")
FLAG = checks.one_of(True, False)


class Collection:
    """Keystone keeps whatever else it is given beside the `fields`."""

    table: ClassVar[Table]
    fields: ClassVar[Checks]
    required: ClassVar[tuple[str, ...]] = ("name",)
    defaults: ClassVar[Doc] = {}
    fixed: ClassVar[tuple[str, ...]] = ("id", "domain_id")
    filters: ClassVar[tuple[str, ...]] = ("name", "domain_id")
    has_unique_name: ClassVar[bool] = True

    def check(self, world: World, doc: Doc) -> None:
        """Refuse, or complete, what is about to be stored."""

    def before_delete(self, world: World, doc: Doc) -> None:
        """Refuse, or delete what goes with it."""

    def add(self, world: World, **fields: object) -> Doc:
        return self._save(
            world, {**self.defaults, **fields, "id": fields.get("id") or world.new_hex()}
        )

    def remove(self, world: World, doc: Doc) -> None:
        self.before_delete(world, doc)
        world.store.delete(self.table, doc["id"])

    def named(self, world: World, name: str, domain_id: str | None) -> Doc | None:
        docs = world.store.find(self.table, "_folded_name", name.lower())
        return next((doc for doc in docs if doc.get("domain_id") == domain_id), None)

    def is_listed(self, call: Call, doc: Doc) -> bool:
        asked = {key: value for key in self.filters if (value := call.param(key))}
        return all(str(doc.get(key)).lower() == value.lower() for key, value in asked.items())

    def invent(self, call: Call, name: str) -> str:
        fields: Doc = {"id": id_for(call, name), "name": name}
        if "domain_id" in self.fields and name.endswith("}") and "{" in name[1:]:
            fields["name"], _, domain = name[:-1].rpartition("{")
            fields["domain_id"] = _COLLECTIONS[DOMAINS].invent(call, domain)
        domain_id = (self.defaults | fields).get("domain_id")
        doc = call.store.get(self.table, name) or self.named(call.world, fields["name"], domain_id)
        return str((doc or self.add(call.world, **fields))["id"])

    def serve(self) -> None:
        _COLLECTIONS[self.table] = self
        path = f"/v3/{self.table.kind}s"
        SERVICE.route("POST", path)(self._create)
        SERVICE.route("GET", path)(self._list)
        SERVICE.route("GET", f"{path}/*")(self._show)
        SERVICE.route("PATCH", f"{path}/*")(self._update)
        SERVICE.route("DELETE", f"{path}/*")(self._delete)

    def serve_and_invent(self) -> None:
        self.serve()
        invents(f"keystone.{self.table.kind}")(self.invent)

    def _create(self, call: Call) -> Answer:
        allow(call, f"create_{self.table.kind}")
        asked = self._asked(call, *self.required)
        chosen = asked.pop("id", None) if "id" in self.fields else None
        if chosen and call.store.get(self.table, chosen):
            raise self._conflict(f"Duplicate ID, {chosen}")
        return 201, self._answer(call, self.add(call.world, **asked | {"id": chosen}))

    def _list(self, call: Call) -> Answer:
        kind = self.table.kind
        allow(call, f"list_{kind}s")
        docs = [doc for doc in call.store.scan(self.table) if self.is_listed(call, doc)]
        return collection(call, f"{kind}s", [view(call, self.table, doc) for doc in docs])

    def _show(self, call: Call, id_: str) -> Answer:
        own = (call.account.user_id, call.account.project_id, "default")
        allow(call, f"get_{self.table.kind}", id_ in own or self.table.kind == "region")
        return 200, self._answer(call, found(call, self.table, id_))

    def _update(self, call: Call, id_: str) -> Answer:
        allow(call, f"update_{self.table.kind}")
        doc, asked = found(call, self.table, id_), self._asked(call)
        for key in self.fixed:
            if asked.get(key, doc.get(key)) != doc.get(key):
                raise Fault(400, f"Cannot change {key.replace('_', ' ').title()[:-1]}D")
        return 200, self._answer(call, self._save(call.world, doc | asked))

    def _delete(self, call: Call, id_: str) -> Answer:
        allow(call, f"delete_{self.table.kind}")
        self.remove(call.world, found(call, self.table, id_))
        return 204, None

    def _asked(self, call: Call, *required: str) -> Doc:
        kind = self.table.kind
        shape = checks.record({kind: checks.record(self.fields, *required, extra=True)}, kind)
        asked: Doc = checks.checked(shape, call.json())[kind]
        return {key: value for key, value in asked.items() if not key.startswith("_")}

    def _save(self, world: World, doc: Doc) -> Doc:
        domain_id = doc.get("domain_id") if "domain_id" in self.fields else None
        if domain_id and not world.store.get(DOMAINS, domain_id):
            raise Fault(404, f"Could not find domain: {domain_id}.")
        self.check(world, doc)
        if name := doc.get("name"):
            doc["_folded_name"] = str(name).lower()
            rival = self.has_unique_name and self.named(world, name, domain_id)
            if rival and rival["id"] != doc["id"]:
                raise self._conflict(f"Duplicate entry found with name {name}")
        return world.store.put(self.table, doc)

    def _conflict(self, why: str) -> Fault:
        return Fault(409, f"Conflict occurred attempting to store {self.table.kind} - {why}.")

    def _answer(self, call: Call, doc: Doc) -> Doc:
        return {self.table.kind: view(call, self.table, doc)}


_COLLECTIONS: dict[Table, Collection] = {}
