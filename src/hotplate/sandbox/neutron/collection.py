"""What all of Neutron's collections share: fields, policy, filters, paging, revisions and tags."""

from __future__ import annotations

import copy
import sys
from collections.abc import Container, Mapping
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, ClassVar

from hotplate.sandbox import checks
from hotplate.sandbox.neutron.tables import QUOTAS, RBAC_POLICIES
from hotplate.sandbox.store import Doc, Table, Where, public
from hotplate.sandbox.web import Answer, Call, Fault, Service, keystone_error, listing
from hotplate.sandbox.world import World

REQUIRED: Any = object()
UNSET: Any = object()
"""The default of a field whose value the collection works out."""

_NOT_FILTERS = {"fields", "limit", "marker", "sort_key", "sort_dir", "page_reverse", "verbose"}
_TAG_FILTERS = {"tags", "tags-any", "not-tags", "not-tags-any"}
_READ_ONLY = ("id", "tags", "created_at", "updated_at", "revision_number")
_TAG = checks.text(least=1)


def _error_body(fault: Fault) -> Doc:
    if fault.status == HTTPStatus.UNAUTHORIZED:
        return keystone_error(fault)
    kind = fault.kind or "HTTP" + HTTPStatus(fault.status).phrase.replace(" ", "")
    return {"NeutronError": {"type": kind, "message": fault.message, "detail": ""}}


SERVICE = Service("/network", _error_body, lambda call, path: path.removesuffix(".json"))


@dataclass(frozen=True, slots=True)
class Field:
    check: checks.Check
    default: Any = UNSET
    post: bool = True
    put: bool = True
    admin: bool = False
    """Only an administrator may set it to anything but its default."""
    hidden: bool = False
    """Only an administrator sees it."""


NAME = Field(checks.text(), "")
ADMIN_STATE = Field(checks.boolean, True)
QOS_POLICY = Field(checks.optional(checks.uuid), None)
_DESCRIBED = {"description": Field(checks.text(), "")}
_OWNED = {
    "project_id": Field(checks.text(), put=False),
    "tenant_id": Field(checks.text(), put=False),
}


def listed(check: checks.Check, *, unique: bool = True) -> checks.Check:
    """A list, for which null stands for an empty one."""
    check_list = checks.list_of(check, unique=unique)
    return lambda value: [] if value is None else check_list(value)


def invalid(reason: str) -> Fault:
    return Fault(400, f"Invalid input for operation: {reason}.", "InvalidInput")


def bad_request(resource: str, reason: str) -> Fault:
    return Fault(400, f"Bad {resource} request: {reason}.", "BadRequest")


def forbidden(*rules: str) -> Fault:
    rule = " and ".join(f"rule:{rule}" for rule in rules)
    rule = f"({rule})" if len(rules) > 1 else rule
    return Fault(403, f"{rule} is disallowed by policy", "PolicyNotAuthorized")


def check_value(name: str, check: checks.Check, value: Any) -> Any:
    try:
        return check(value)
    except checks.Invalid as error:
        raise Fault(400, f"Invalid input for {name}. Reason: {error.reason}.") from None


def not_specified(name: str) -> Fault:
    return Fault(400, f"Failed to parse request. Required attribute '{name}' not specified")


def content_of(call: Call, singular: str) -> Any:
    body = call.json()
    if singular not in body:
        raise Fault(400, f"Unable to find '{singular}' in request body")
    return body[singular]


def refuse_unknown(body: Any, known: Container[str]) -> Doc:
    if not isinstance(body, dict):
        raise Fault(400, "Body contains invalid data")
    if unknown := [name for name in body if name not in known]:
        raise Fault(400, f"Unrecognized attribute(s) '{', '.join(unknown)}'")
    return body


def count_of(call: Call, table: Table, project_id: str) -> int:
    seen = call.store.scan(table, ("_audience", [project_id, "*"]))
    return sum(doc["project_id"] == project_id for doc in seen)


def is_shared(call: Call, doc: Doc) -> bool:
    """Say whether it is shared with the caller, by its own flag or by an RBAC policy."""
    targets = doc.get("_grants", {}).get("access_as_shared", ())
    return bool(doc.get("shared")) or "*" in targets or call.account.project_id in targets


def revise(world: World, table: Table, doc: Doc) -> Doc:
    """Store a changed object."""
    doc.update(revision_number=doc["revision_number"] + 1, updated_at=world.stamp())
    return world.store.put(table, doc)


class Collection:
    """One kind of object. A subclass declares its fields, and fills in the `on_` hooks."""

    table: ClassVar[Table]
    path: ClassVar[str]
    missing: ClassVar[tuple[str, str]]
    """The type and the message of its 404."""
    fields: ClassVar[Mapping[str, Field]]
    computed: ClassVar[tuple[str, ...]] = ()
    admin_only: ClassVar[bool] = False
    taggable: ClassVar[bool] = True
    standard: ClassVar[bool] = True
    """Whether it has a description, and shows its times and revision."""

    def __init__(self) -> None:
        self.singular = self.table.kind
        self.plural = self.path.rpartition("/")[2].replace("-", "_")
        self._fields = {**(_DESCRIBED if self.standard else {}), **_OWNED, **self.fields}
        self._known = {*self._fields, *self.computed, *_READ_ONLY}
        self._hidden = {name for name, field in self._fields.items() if field.hidden}
        one = f"/v2.0/{self.path}/*"
        SERVICE.route("GET", f"/v2.0/{self.path}")(self._list)
        SERVICE.route("POST", f"/v2.0/{self.path}")(self._post)
        SERVICE.route("GET", one)(self._show)
        SERVICE.route("PUT", one)(self._put)
        SERVICE.route("DELETE", one)(self._delete)
        if self.taggable:
            for method in ("GET", "PUT", "DELETE"):
                SERVICE.route(method, f"{one}/tags")(self._tags)
                SERVICE.route(method, f"{one}/tags/*")(self._tag)

    def on_create(self, call: Call, doc: Doc, given: Doc) -> None:
        """Refuse or complete a new object, before it is stored."""

    def on_update(self, call: Call, doc: Doc, old: Doc, given: Doc) -> None:
        """Refuse or complete a change that has been merged into `doc`, before it is stored."""

    def on_delete(self, call: Call, doc: Doc) -> None:
        """Refuse a deletion, or remove what goes with it."""

    def on_list(self, call: Call) -> None:
        """Prepare for a listing."""

    def audience(self, call: Call, doc: Doc) -> list[str]:
        granted = (one for targets in doc.get("_grants", {}).values() for one in targets)
        return ["*"] if doc.get("shared") else [doc["project_id"], *granted]

    def extras(self, call: Call, doc: Doc) -> Doc:
        """Return the fields that are worked out when the object is read."""
        return {}

    def matches(self, view: Doc, name: str, wanted: list[str]) -> bool:
        value = view.get(name)
        if isinstance(value, bool):
            return value in [check_value(name, checks.boolean, item) for item in wanted]
        if isinstance(value, list):
            return any(item in value for item in wanted)
        return value is not None and str(value) in wanted

    def visible(self, call: Call, doc: Doc) -> bool:
        audience = doc["_audience"]
        return call.account.admin or "*" in audience or call.account.project_id in audience

    def find(self, call: Call, id_: str | None) -> Doc | None:
        doc = call.store.get(self.table, id_)
        return doc if doc and self.visible(call, doc) else None

    def require(self, call: Call, id_: str) -> Doc:
        doc = self.find(call, id_)
        if doc is None:
            raise Fault(404, self.missing[1].format(id_), self.missing[0])
        return doc

    def require_own(self, call: Call, id_: str, rule: str) -> Doc:
        doc = self.require(call, id_)
        if not call.owns(doc) or (self.admin_only and not call.account.admin):
            raise forbidden(rule)
        return doc

    def view(self, call: Call, doc: Doc) -> Doc:
        view = public(doc) | self.extras(call, doc)
        if "_grants" in doc:
            view["shared"] = is_shared(call, doc)
        if not self.standard:
            del view["created_at"], view["updated_at"], view["revision_number"]
        if call.account.admin:
            return view
        return {name: value for name, value in view.items() if name not in self._hidden}

    def create(self, call: Call, body: Doc, **fixed: object) -> Doc:
        given = self._accept(call, body, "create")
        project_id = given.get("project_id", given.get("tenant_id", call.account.project_id))
        if not call.owns({"project_id": project_id}):
            raise Fault(
                400,
                "Specifying 'project_id' or 'tenant_id' other than the authenticated project in "
                "request requires admin or advsvc privileges",
            )
        if self.admin_only and not call.account.admin:
            raise forbidden(f"create_{self.singular}")
        self._check_quota(call, str(project_id))
        doc: Doc = {"id": call.world.new_id()}
        for name, field in self._fields.items():
            if field.default is REQUIRED and name not in given:
                raise not_specified(name)
            if field.default is not UNSET:
                doc[name] = copy.copy(field.default) if name not in given else None
        now = call.world.stamp()
        doc |= given | {"project_id": project_id, "tenant_id": project_id}
        doc |= {"created_at": now, "updated_at": now, "revision_number": 1, **fixed}
        if self.taggable:
            doc["tags"] = []
        self.on_create(call, doc, given)
        return call.store.put(self.table, doc | {"_audience": self.audience(call, doc)})

    def update(self, call: Call, old: Doc, body: Doc) -> Doc:
        given = self._accept(call, body, "update")
        doc = copy.deepcopy(old) | given
        self.on_update(call, doc, old, given)
        doc["_audience"] = self.audience(call, doc)
        return doc if doc == old else revise(call.world, self.table, doc)

    def delete(self, call: Call, doc: Doc) -> None:
        self.on_delete(call, doc)
        call.store.delete(self.table, doc["id"])
        for policy in call.store.find(RBAC_POLICIES, "object_id", doc["id"]):
            call.store.delete(RBAC_POLICIES, policy["id"])

    def _check_quota(self, call: Call, project_id: str) -> None:
        limit = (call.store.get(QUOTAS, project_id) or {}).get("limits", {}).get(self.singular, -1)
        if limit >= 0 and count_of(call, self.table, project_id) >= limit:
            raise Fault(409, f"Quota exceeded for resources: ['{self.singular}'].", "OverQuota")

    def _accept(self, call: Call, body: Any, verb: str) -> Doc:
        given = {}
        for name, value in refuse_unknown(body, self._known).items():
            field = self._fields.get(name)
            if verb == "create" and not (field and field.post):
                raise Fault(400, f"Attribute '{name}' not allowed in POST")
            if not field or (verb == "update" and not field.put):
                raise Fault(400, f"Cannot update read-only attribute {name}")
            given[name] = check_value(name, field.check, value)
            harmless = verb == "create" and given[name] == field.default
            if field.admin and not (harmless or call.account.admin):
                raise forbidden(f"{verb}_{self.singular}", f"{verb}_{self.singular}:{name}")
        return given

    def _content(self, call: Call) -> Any:
        return content_of(call, self.singular)

    def _post(self, call: Call) -> Answer:
        if isinstance(bulk := call.json().get(self.plural), list):
            return 201, {self.plural: [self.view(call, self.create(call, x)) for x in bulk]}
        return 201, {self.singular: self.view(call, self.create(call, self._content(call)))}

    def _show(self, call: Call, id_: str) -> Answer:
        return 200, {self.singular: _chosen(call, self.view(call, self.require(call, id_)))}

    def _put(self, call: Call, id_: str) -> Answer:
        doc = self.require_own(call, id_, f"update_{self.singular}")
        self._check_revision(call, doc)
        return 200, {self.singular: self.view(call, self.update(call, doc, self._content(call)))}

    def _delete(self, call: Call, id_: str) -> Answer:
        doc = self.require_own(call, id_, f"delete_{self.singular}")
        self._check_revision(call, doc)
        self.delete(call, doc)
        return 204, None

    def _check_revision(self, call: Call, doc: Doc) -> None:
        name, _, wanted = call.headers.get("if-match", "").partition("=")
        if name == "revision_number" and wanted != str(doc["revision_number"]):
            raise Fault(
                412,
                f"Constrained to {wanted}, but current revision is {doc['revision_number']}",
                "RevisionNumberConstraintFailed",
            )

    def _list(self, call: Call) -> Answer:
        filters = {name: call.query[name] for name in call.query if name not in _NOT_FILTERS}
        if unknown := sorted(filters.keys() - self._known - _TAG_FILTERS):
            raise Fault(400, f"{unknown} is invalid attribute for filtering")
        self.on_list(call)
        marker = call.param("marker") if call.param("limit") else None
        after = call.store.position(self.table, self.require(call, marker)["id"]) if marker else 0
        docs = call.store.scan(self.table, self.narrowest(call), after=after)
        views = (self.view(call, doc) for doc in docs if self.visible(call, doc))
        wanted = (view for view in views if all(self._passes(view, *x) for x in filters.items()))
        items, next_url = call.page(wanted, sys.maxsize)
        return listing(self.plural, [_chosen(call, item) for item in items], next_url)

    def narrowest(self, call: Call) -> Where | None:
        """Choose the index that serves a listing best."""
        for name in ("id", *self.table.indexed):
            if name in call.query:
                values = call.query[name]
                return name, values[0].split(",")[:1] if name == "tags" else values
        return None if call.account.admin else ("_audience", [call.account.project_id, "*"])

    def _passes(self, view: Doc, name: str, wanted: list[str]) -> bool:
        if name not in _TAG_FILTERS:
            return self.matches(view, name, wanted)
        present = [tag in view.get("tags", ()) for tag in ",".join(wanted).split(",")]
        return (any(present) if name.endswith("-any") else all(present)) != name.startswith("not-")

    def _tagged(self, call: Call, id_: str) -> Doc:
        if call.method == "GET":
            return self.require(call, id_)
        return self.require_own(call, id_, f"update_{self.singular}_tags")

    def _tags(self, call: Call, id_: str) -> Answer:
        doc = self._tagged(call, id_)
        if call.method == "DELETE":
            revise(call.world, self.table, doc | {"tags": []})
            return 204, None
        if call.method == "PUT":
            tags = check_value("tags", checks.list_of(_TAG, unique=True), call.json().get("tags"))
            doc = revise(call.world, self.table, doc | {"tags": sorted(tags)})
        return 200, {"tags": doc["tags"]}

    def _tag(self, call: Call, id_: str, tag: str) -> Answer:
        doc = self._tagged(call, id_)
        if call.method == "PUT":
            tags = {*doc["tags"], check_value("tag", _TAG, tag)}
            revise(call.world, self.table, doc | {"tags": sorted(tags)})
            return 201, None
        if tag not in doc["tags"]:
            raise Fault(404, f"Tag {tag} could not be found.", "TagNotFound")
        if call.method == "DELETE":
            doc["tags"].remove(tag)
            revise(call.world, self.table, doc)
        return 204, None


def _chosen(call: Call, view: Doc) -> Doc:
    fields = call.query.get("fields")
    return {name: value for name, value in view.items() if name in fields} if fields else view
