"""Orders. They are filled a moment later, as by a worker, with keys that are only random bytes."""

from __future__ import annotations

import base64
import json

from hotplate.sandbox import checks
from hotplate.sandbox.barbican import service
from hotplate.sandbox.barbican.containers import add_container
from hotplate.sandbox.barbican.secrets import add_secret, labels_of
from hotplate.sandbox.barbican.service import CONTAINERS, ORDERS, SECRETS, SERVICE, invalid
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Answer, Call, Fault
from hotplate.sandbox.world import World, step

_FILLING_S = 1

# The algorithms and lengths of the simple crypto plug-in.
_SUPPORTED = {
    "key": (
        ("aes", "des", "3des", "hmacsha1", "hmacsha256", "hmacsha384", "hmacsha512"),
        (64, 128, 192, 256),
    ),
    "asymmetric": (("rsa", "dsa"), (1024, 2048, 4096)),
}
_FIELDS = {"type": checks.one_of(*_SUPPORTED), "meta": checks.record({}, extra=True)}


@SERVICE.route("POST", "/v1/orders")
def _create(call: Call) -> Answer:
    given = service.checked("Order", _FIELDS, call.json(), *_FIELDS)
    meta = given["meta"] | labels_of(call, "Secret' within 'Order", given["meta"])
    for name in ("algorithm", "bit_length"):
        if not meta.get(name):
            raise invalid("Order", f"{name!r} is required field for this type of order", "meta")
    if meta["bit_length"] % 8:
        raise Fault(400, "Provided field value is not supported")
    order = service.callers_record(call) | {
        "status": "PENDING",
        "type": given["type"],
        "meta": meta,
    }
    call.world.later(_FILLING_S, fill_order, call.store.put(ORDERS, order)["id"])
    return 202, {"order_ref": service.reference(call, ORDERS, order["id"])}


@step
def fill_order(world: World, order_id: str) -> None:
    order = world.store.get(ORDERS, order_id)
    if order is None:
        return
    meta, (algorithms, lengths) = order["meta"], _SUPPORTED[order["type"]]
    halves = 2 if str(meta.get("mode")).lower() == "xts" else 1
    if meta["algorithm"].lower() in algorithms and meta["bit_length"] / halves in lengths:
        outcome = {"status": "ACTIVE", **_generate(world, order)}
    else:
        reason = "Process TypeOrder issue seen - Requested algorithm is not supported."
        outcome = {"status": "ERROR", "error_status_code": "400", "error_reason": reason}
    world.store.put(ORDERS, order | outcome | {"updated": world.stamp("")})


def _generate(world: World, order: Doc) -> Doc:
    meta = order["meta"]

    def record() -> Doc:
        return service.new_record(world, order["project_id"], order["creator_id"])

    def secret(kind: str, payload: bytes) -> str:
        return str(add_secret(world, record(), meta | {"secret_type": kind}, payload)["id"])

    def pem(label: str) -> bytes:
        text = base64.b64encode(world.rng.randbytes(48)).decode()
        return f"-----BEGIN {label}-----\n{text}\n-----END {label}-----\n".encode()

    if order["type"] == "key":
        return {"_secret_id": secret("symmetric", world.rng.randbytes(meta["bit_length"] // 8))}
    passphrase = str(meta.get("passphrase") or "")
    secrets = {
        "private_key": secret("private", pem("ENCRYPTED " * bool(passphrase) + "PRIVATE KEY")),
        "public_key": secret("public", pem("PUBLIC KEY")),
    }
    if passphrase:
        secrets["private_key_passphrase"] = secret("passphrase", passphrase.encode())
    container = add_container(world, record(), meta["name"], meta["algorithm"].lower(), secrets)
    return {"_container_id": container["id"]}


def _view(call: Call, order: Doc) -> Doc:
    shown = service.view(call, ORDERS, order)
    for noun, table in (("secret", SECRETS), ("container", CONTAINERS)):
        if id_ := order.get(f"_{noun}_id"):
            shown[f"{noun}_ref"] = service.reference(call, table, id_)
    return shown


@SERVICE.route("GET", "/v1/orders")
def _list(call: Call) -> Answer:
    wanted = json.dumps(call.param("meta")) if call.param("meta") else ""
    found = (order for order in service.own(call, ORDERS) if wanted in json.dumps(order["meta"]))
    return service.page(call, "orders", found, lambda order: _view(call, order))


@SERVICE.route("GET", "/v1/orders/*")
def _show(call: Call, id_: str) -> Answer:
    return 200, _view(call, service.require(call, ORDERS, id_))


@SERVICE.route("DELETE", "/v1/orders/*")
def _delete(call: Call, id_: str) -> Answer:
    """What it generated stays."""
    call.store.delete(ORDERS, service.require(call, ORDERS, id_)["id"])
    return 204, None
