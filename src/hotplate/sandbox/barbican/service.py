"""What Barbican's collections share."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from http import HTTPStatus
from urllib.parse import urlencode

from hotplate.sandbox import checks
from hotplate.sandbox.inventing import existing, id_for
from hotplate.sandbox.store import Doc, Table, public
from hotplate.sandbox.web import Answer, Call, Fault, Service
from hotplate.sandbox.world import World

SECRETS = Table("secret", ("name", "project_id"))
CONTAINERS = Table("secret_container", ("_secret_ids", "name", "project_id"))
ORDERS = Table("order", ("project_id",))

_NOUNS = {SECRETS: "secret", CONTAINERS: "container", ORDERS: "order"}


def _error_body(fault: Fault) -> Doc:
    title = HTTPStatus(fault.status).phrase
    return {"code": fault.status, "title": title, "description": fault.message}


SERVICE = Service("/key-manager", _error_body)


@SERVICE.route("GET", "", anonymous=True)
def _versions(call: Call) -> Answer:
    links = [{"rel": "self", "href": f"{call.origin}/key-manager/v1/"}]
    return 300, {"versions": {"values": [{"id": "v1", "status": "stable", "links": links}]}}


def reference(call: Call, table: Table, id_: str) -> str:
    return f"{call.origin}/key-manager/v1/{_NOUNS[table]}s/{id_}"


def id_of(url: str) -> str:
    return url.rstrip("/").rpartition("/")[2]


def new_record(world: World, project_id: str, user_id: str) -> Doc:
    times = dict.fromkeys(("created", "updated"), world.stamp(""))
    owner = {"project_id": project_id, "creator_id": user_id}
    return {"id": world.new_id(), "status": "ACTIVE", **times, **owner}


def callers_record(call: Call) -> Doc:
    return new_record(call.world, call.account.project_id, call.account.user_id)


def view(call: Call, table: Table, doc: Doc) -> Doc:
    shown = {key: value for key, value in public(doc).items() if key not in ("id", "project_id")}
    return shown | {f"{_NOUNS[table]}_ref": reference(call, table, doc["id"])}


def is_live(call: Call, doc: Doc) -> bool:
    expiration = doc.get("expiration")
    return not expiration or expiration > call.world.stamp("")


def require(call: Call, table: Table, id_: str) -> Doc:
    """Not even an administrator reaches another project's."""
    doc, noun = call.store.get(table, id_), _NOUNS[table].title()
    is_own = doc is not None and doc["project_id"] == call.account.project_id
    if doc is None or not is_live(call, doc) or (table is ORDERS and not is_own):
        raise Fault(404, f"{noun} not found.")
    if not is_own:
        advice = "please review your user/project privileges"
        raise Fault(403, f"{noun} retrieval attempt not allowed - {advice}")
    return doc


def own(call: Call, table: Table, name_pattern: str | None = None) -> Iterable[Doc]:
    """The pattern is SQL's, in which `%` and `_` are wild."""
    wild = re.sub("%+", ".*", re.escape(name_pattern or "%")).replace("_", ".")
    is_named = re.compile(wild, re.IGNORECASE | re.DOTALL).fullmatch
    found = call.store.scan(table, ("project_id", [call.account.project_id]))
    return (doc for doc in found if is_live(call, doc) and is_named(doc.get("name") or ""))


def page(call: Call, key: str, docs: Iterable[Doc], show: Callable[[Doc], Doc]) -> Answer:
    def number(name: str, default: int) -> int:
        text = call.param(name) or ""
        return int(text) if re.fullmatch("[0-9]{1,9}", text) else default

    everything, start, size = list(docs), number("offset", 0), min(number("limit", 10) or 1, 100)
    body = {key: [show(doc) for doc in everything[start : start + size]], "total": len(everything)}
    if start + size < len(everything):
        query = urlencode(call.query | {"limit": size, "offset": start + size}, doseq=True)
        body["next"] = f"{call.origin}{call.path}?{query}"
    return 200, body


def invalid(schema: str, reason: str, field: str) -> Fault:
    start = f"Provided object does not match schema '{schema}'"
    return Fault(400, f"{start}: {reason}. Invalid property: '{field}'")


def checked(schema: str, fields: dict[str, checks.Check], value: Doc, *required: str) -> Doc:
    """Barbican ignores fields that it does not know."""
    for name in required:
        if name not in value:
            raise invalid(schema, f"{name!r} is a required property", name)
    for name in fields.keys() & value.keys():
        try:
            fields[name](value[name])
        except checks.Invalid as error:
            raise invalid(schema, error.reason, name) from None
    return value


def expiration_of(call: Call, schema: str, text: str | None) -> str | None:
    """Return it in UTC."""
    if not (text and text.strip()):
        return None
    try:
        moment = datetime.fromisoformat(text.strip())
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise invalid(schema, "Invalid date for 'expiration'", "expiration") from None
    if moment.timestamp() <= call.world.now:
        raise invalid(schema, "'expiration' is before current time", "expiration")
    return moment.strftime("%Y-%m-%dT%H:%M:%S")


def serve_consumers(table: Table, show: Callable[[Call, Doc], Doc], *fields: str) -> None:
    """Other services tell Barbican what they use. That holds no deletion back."""
    path = f"/v1/{_NOUNS[table]}s/*/consumers"

    def change(call: Call, id_: str) -> Answer:
        doc = require(call, table, id_)
        given = checked("Consumer", dict.fromkeys(fields, checks.text()), call.json(), *fields)
        consumer = {name: given[name] for name in fields}
        if call.method == "DELETE" and consumer not in doc["_consumers"]:
            raise Fault(404, "Consumer not found.")
        others = [one for one in doc["_consumers"] if one != consumer]
        doc["_consumers"] = [*others, consumer] if call.method == "POST" else others
        return 200, show(call, call.store.put(table, doc))

    def listing(call: Call, id_: str) -> Answer:
        return page(call, "consumers", require(call, table, id_)["_consumers"], dict)

    for method, handler in (("POST", change), ("DELETE", change), ("GET", listing)):
        SERVICE.route(method, path)(handler)


def to_invent(call: Call, table: Table, name: str) -> str:
    """Return the id of the object that a template means by a name or a reference, or a new one."""
    wanted = id_of(name) if checks.is_uuid(id_of(name)) else name
    found = existing(call, table, wanted, lambda doc: doc["project_id"] == call.account.project_id)
    return found or id_for(call, wanted)
