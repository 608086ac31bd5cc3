"""Secrets."""

from __future__ import annotations

import base64
from typing import Any
from urllib.parse import unquote_plus

from hotplate.sandbox import checks
from hotplate.sandbox.barbican import service
from hotplate.sandbox.barbican.service import CONTAINERS, SECRETS, SERVICE, invalid
from hotplate.sandbox.inventing import invents
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Answer, Call, Fault
from hotplate.sandbox.world import World

TEXT, BINARY = "text/plain", "application/octet-stream"

_LARGEST_PAYLOAD = 20_000


def _bit_length(value: Any) -> Any:
    if not isinstance(value, int):
        raise checks.Invalid(f"{value!r} is not of type 'integer'")
    return checks.integer(1, 32767)(value)


LABELS: dict[str, checks.Check] = {
    "name": checks.optional(checks.text()),
    "algorithm": checks.text(),
    "mode": checks.text(),
    "bit_length": _bit_length,
    "expiration": checks.text(),
    "secret_type": checks.one_of(
        "symmetric", "passphrase", "private", "public", "certificate", "opaque"
    ),
    "payload_content_type": checks.optional(checks.one_of(TEXT, BINARY, "application/pkcs8")),
}


def labels_of(call: Call, schema: str, given: Doc) -> Doc:
    service.checked(schema, LABELS, given)
    return {
        "name": given["name"].strip() if given.get("name") is not None else None,
        "expiration": service.expiration_of(call, schema, given.get("expiration")),
    }


def add_secret(world: World, record: Doc, labels: Doc, payload: bytes | None) -> Doc:
    secret = record | {key: labels.get(key) for key in LABELS if key != "payload_content_type"}
    secret |= {"secret_type": secret["secret_type"] or "opaque", "_consumers": []}
    if payload is not None:
        secret["content_types"] = {"default": labels.get("payload_content_type") or BINARY}
        secret["_payload"] = base64.b64encode(payload).decode()
    return world.store.put(SECRETS, secret)


def _payload_of(given: Doc) -> bytes | None:
    kind, encoding = given.get("payload_content_type"), given.get("payload_content_encoding")
    if "payload" not in given:
        if "payload_content_type" in given:
            reason = "payload must be provided when payload_content_type is specified"
            raise invalid("Secret", reason, "payload")
        return None
    text = service.checked("Secret", {"payload": checks.text(2**31)}, given)["payload"]
    if kind is None:
        reason = "If 'payload' is supplied, 'payload_content_type' must also be supplied."
        raise invalid("Secret", reason, "payload_content_type")
    if encoding != (None if kind == TEXT else "base64"):
        reason = "payload_content_encoding is not one of those of the content type"
        raise invalid("Secret", reason, "payload_content_encoding")
    if len(text.encode()) > _LARGEST_PAYLOAD:
        raise Fault(413, "Secret creation issue seen - Provided information too large to process.")
    if not text.strip():
        raise invalid("Secret", "If 'payload' specified, must be non empty", "payload")
    try:
        return base64.b64decode(text) if encoding else bytes(text.strip().encode())
    except ValueError:
        raise invalid("Secret", "Invalid payload for payload_content_encoding", "payload") from None


def _view(call: Call, secret: Doc) -> Doc:
    return service.view(call, SECRETS, secret)


@SERVICE.route("POST", "/v1/secrets")
def _create(call: Call) -> Answer:
    given = call.json()
    labels = given | labels_of(call, "Secret", given)
    secret = add_secret(call.world, service.callers_record(call), labels, _payload_of(given))
    return 201, {"secret_ref": service.reference(call, SECRETS, secret["id"])}


@SERVICE.route("GET", "/v1/secrets")
def _list(call: Call) -> Answer:
    found = service.own(call, SECRETS, unquote_plus(call.param("name") or ""))
    return service.page(call, "secrets", found, lambda secret: _view(call, secret))


@SERVICE.route("GET", "/v1/secrets/*")
def _show(call: Call, id_: str) -> Answer:
    return 200, _view(call, service.require(call, SECRETS, id_))


@SERVICE.route("GET", "/v1/secrets/*/payload")
def _payload(call: Call, id_: str) -> Answer:
    secret, accepted = service.require(call, SECRETS, id_), call.headers.get("accept") or BINARY
    if "_payload" not in secret:
        raise Fault(404, "Not Found. Sorry but your secret has no payload.")
    if accepted not in (TEXT, BINARY, "*/*"):
        raise Fault(406, "Secret payload retrieval issue seen - Wrong payload content-type.")
    call.reply_headers["content-type"] = accepted.replace("*/*", secret["content_types"]["default"])
    return 200, base64.b64decode(secret["_payload"])


@SERVICE.route("DELETE", "/v1/secrets/*")
def _delete(call: Call, id_: str) -> Answer:
    call.store.delete(SECRETS, service.require(call, SECRETS, id_)["id"])
    for container in call.store.find(CONTAINERS, "_secret_ids", id_):
        place = container["_secret_ids"].index(id_)
        del container["_secret_ids"][place], container["_secret_names"][place]
        call.store.put(CONTAINERS, container)
    return 204, None


service.serve_consumers(SECRETS, _view, "service", "resource_type", "resource_id")


@invents("barbican.secret")
def _invent(call: Call, name: str) -> str:
    id_ = service.to_invent(call, SECRETS, name)
    if not call.store.get(SECRETS, id_):
        labels = {"name": name, "payload_content_type": TEXT}
        add_secret(call.world, service.callers_record(call) | {"id": id_}, labels, b"invented")
    return service.reference(call, SECRETS, id_)
