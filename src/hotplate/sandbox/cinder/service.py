"""Cinder's endpoint: microversions, the version document, and what its listings share."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable

from hotplate.sandbox.store import Doc, Table, Where
from hotplate.sandbox.web import (
    Answer,
    Call,
    Fault,
    Service,
    listing,
    named_error,
    negotiate,
    parse_time,
)
from hotplate.sandbox.world import ZONE, World

_PAGE = 1000
_NOT_FILTERS = {"limit", "marker", "sort", "sort_key", "sort_dir", "all_tenants", "with_count"}
_COMPARISONS = {
    "gt": operator.gt,
    "gte": operator.ge,
    "eq": operator.eq,
    "neq": operator.ne,
    "lt": operator.lt,
    "lte": operator.le,
}


def _prepare(call: Call, path: str) -> str:
    negotiate(call, "volume", "3.0", call.world.settings.volume_version)
    return re.sub("^/v3/[0-9a-f]{32}(?=/|$)", "/v3", path)


SERVICE = Service("/volume", named_error, _prepare)


def links(call: Call, path: str) -> list[Doc]:
    tail = f"{call.account.project_id}/{path}"
    return [
        {"rel": "self", "href": f"{call.origin}/volume/v3/{tail}"},
        {"rel": "bookmark", "href": f"{call.origin}/volume/{tail}"},
    ]


def since(call: Call, minor: int, /, **fields: object) -> Doc:
    """Return the fields of a reply if the request's microversion has them."""
    return fields if call.version >= (3, minor) else {}


def needs_admin(call: Call, rule: str) -> None:
    if not call.account.admin:
        raise Fault(403, f"Policy doesn't allow volume_extension:{rule} to be performed.")


def new_row(call: Call, asked: Doc) -> Doc:
    """Return what volumes, snapshots and backups all start with."""
    return {
        "id": call.world.new_id(),
        "project_id": call.account.project_id,
        "user_id": call.account.user_id,
        "name": asked.get("name", asked.get("display_name")),
        "description": asked.get("description", asked.get("display_description")),
        "metadata": asked.get("metadata") or {},
        "status": "creating",
        "created_at": call.world.stamp(".000000"),
        "updated_at": None,
    }


def save(world: World, table: Table, doc: Doc, **changes: object) -> Doc:
    doc.update(changes, updated_at=world.stamp(".000000"))
    return world.store.put(table, doc)


def require(call: Call, table: Table, id_: str) -> Doc:
    doc = call.store.get(table, id_)
    if doc is None or not call.owns(doc):
        raise Fault(404, f"{table.kind.title()} {id_} could not be found.")
    return doc


def list_rows(
    call: Call, table: Table, known: set[str], view: Callable[[Call, Doc], Doc], brief: set[str]
) -> Answer:
    """Answer a listing. Without `/detail`, only the `brief` fields of each view are shown."""
    filters = {name: call.query[name][-1] for name in call.query if name not in _NOT_FILTERS}
    if (unknown := sorted(filters.keys() - known)) and call.version >= (3, 31):
        raise Fault(400, f"Invalid filters {','.join(unknown)} are found in query options.")
    tests = [_test(name, value) for name, value in filters.items() if name in known]
    if not (call.account.admin and call.flag("all_tenants")):
        tests.append(lambda doc: doc["project_id"] == call.account.project_id)
    marker = call.param("marker")
    after = call.store.position(table, require(call, table, marker)["id"]) if marker else None
    found = call.store.scan(table, _narrowest(call, table, filters), after=after, newest_first=True)
    docs, next_url = call.page((doc for doc in found if all(test(doc) for test in tests)), _PAGE)
    views = [view(call, doc) for doc in docs]
    if not call.path.rstrip("/").endswith("/detail"):
        views = [{name: item[name] for name in item if name in brief} for item in views]
    return listing(f"{table.kind}s", views, next_url)


def _narrowest(call: Call, table: Table, filters: dict[str, str]) -> Where | None:
    if "metadata" in filters and "metadata" in table.indexed:
        for key, value in _metadata_filter(filters["metadata"]).items():
            return "metadata", [f"{key}={value}"]
    for name in ("name", "volume_id"):
        if name in filters and name in table.indexed:
            return name, [filters[name]]
    return None if call.account.admin else ("project_id", [call.account.project_id])


def _metadata_filter(text: str) -> Doc:
    try:
        wanted = ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        wanted = None
    if not isinstance(wanted, dict):
        raise Fault(400, f"Invalid metadata filter: {text}")
    return wanted


def _test(name: str, wanted: str) -> Callable[[Doc], bool]:
    if name == "metadata":
        pairs = _metadata_filter(wanted).items()
        return lambda doc: pairs <= doc["metadata"].items()
    if name in ("created_at", "updated_at"):
        bounds = []
        for word, _, moment in (part.partition(":") for part in wanted.split(",")):
            if word not in _COMPARISONS:
                raise Fault(400, f"Invalid time comparison operator: {word}")
            bounds.append((_COMPARISONS[word], parse_time(moment)))
        return lambda doc: bool(doc[name]) and all(f(parse_time(doc[name]), t) for f, t in bounds)
    if name == "bootable":
        return lambda doc: str(doc[name]).lower() == wanted.lower()
    return lambda doc: doc[name] is not None and str(doc[name]) == wanted


@SERVICE.route("GET", "", anonymous=True)
@SERVICE.route("GET", "/v3", anonymous=True)
def _versions(call: Call) -> Answer:
    media_type = "application/vnd.openstack.volume+json;version=3"
    version = {
        "id": "v3.0",
        "status": "CURRENT",
        "version": call.world.settings.volume_version,
        "min_version": "3.0",
        "updated": "2023-08-31T00:00:00Z",
        "links": [{"rel": "self", "href": f"{call.origin}/volume/v3/"}],
        "media-types": [{"base": "application/json", "type": media_type}],
    }
    return 200 if "/v3" in call.path else 300, {"versions": [version]}


@SERVICE.route("GET", "/v3/os-availability-zone")
def _zones(call: Call) -> Answer:
    return 200, {"availabilityZoneInfo": [{"zoneName": ZONE, "zoneState": {"available": True}}]}
