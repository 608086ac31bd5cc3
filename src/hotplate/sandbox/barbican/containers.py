"""Containers."""

from __future__ import annotations

from typing import Any

from hotplate.sandbox import checks
from hotplate.sandbox.barbican import service
from hotplate.sandbox.barbican.service import CONTAINERS, SECRETS, SERVICE, invalid
from hotplate.sandbox.inventing import invents
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Answer, Call, Fault
from hotplate.sandbox.world import World

# The names that each type needs, and those that it also allows.
_NAMES = {
    "rsa": ({"public_key", "private_key"}, {"private_key_passphrase"}),
    "certificate": ({"certificate"}, {"private_key", "private_key_passphrase", "intermediates"}),
}
_NAME = checks.optional(checks.text())
_ENTRY = checks.record(
    {"name": _NAME, "secret_ref": checks.text(least=1)}, "secret_ref", extra=True
)
_FIELDS = {
    "name": _NAME,
    "type": checks.one_of("generic", *_NAMES),
    "secret_refs": checks.list_of(_ENTRY),
}


def add_container(world: World, record: Doc, name: str | None, kind: str, secrets: Doc) -> Doc:
    """`secrets` has ids by name."""
    held = {"_secret_names": [*secrets], "_secret_ids": [*secrets.values()], "_consumers": []}
    return world.store.put(CONTAINERS, record | {"name": name, "type": kind} | held)


def _view(call: Call, container: Doc) -> Doc:
    pairs = zip(container["_secret_names"], container["_secret_ids"], strict=True)
    held = [{"name": n, "secret_ref": service.reference(call, SECRETS, id_)} for n, id_ in pairs]
    shown = service.view(call, CONTAINERS, container)
    return shown | {"secret_refs": held, "consumers": container["_consumers"]}


def _secrets_of(call: Call, kind: str, entries: list[Doc]) -> Doc:
    secrets: dict[Any, str] = {one.get("name"): service.id_of(one["secret_ref"]) for one in entries}
    if len(secrets) < len(entries):
        raise invalid("Container", "Duplicate reference names are not allowed", "secret_refs")
    if len(set(secrets.values())) < len(entries):
        raise invalid("Container", "Duplicate secret ids are not allowed", "secret_refs")
    # Any host will do, because one sandbox is reached under several.
    if not all("://" in one["secret_ref"] for one in entries):
        raise Fault(400, "Provided field value is not supported")
    if kind in _NAMES and secrets:
        needed, optional = _NAMES[kind]
        if secrets.keys() - needed - optional:
            reason = f"only {sorted(needed | optional)} reference names are allowed"
            raise invalid("Container", reason, "secret_refs")
        if needed - secrets.keys():
            reason = f"The minimum required reference names are {sorted(needed)}"
            raise invalid("Container", reason, "secret_refs")
    for name, id_ in secrets.items():
        try:
            service.require(call, SECRETS, id_)
        except Fault:
            raise Fault(404, f"Secret provided for '{name}' doesn't exist.") from None
    return secrets


@SERVICE.route("POST", "/v1/containers")
def _create(call: Call) -> Answer:
    given = service.checked("Container", _FIELDS, call.json(), "type")
    secrets = _secrets_of(call, given["type"], given.get("secret_refs", []))
    made = add_container(
        call.world, service.callers_record(call), given.get("name"), given["type"], secrets
    )
    return 201, {"container_ref": service.reference(call, CONTAINERS, made["id"])}


@SERVICE.route("GET", "/v1/containers")
def _list(call: Call) -> Answer:
    found = service.own(call, CONTAINERS, call.param("name"))
    return service.page(call, "containers", found, lambda container: _view(call, container))


@SERVICE.route("GET", "/v1/containers/*")
def _show(call: Call, id_: str) -> Answer:
    return 200, _view(call, service.require(call, CONTAINERS, id_))


@SERVICE.route("DELETE", "/v1/containers/*")
def _delete(call: Call, id_: str) -> Answer:
    call.store.delete(CONTAINERS, service.require(call, CONTAINERS, id_)["id"])
    return 204, None


service.serve_consumers(CONTAINERS, _view, "name", "URL")


@invents("barbican.container")
def _invent(call: Call, name: str) -> str:
    id_ = service.to_invent(call, CONTAINERS, name)
    if not call.store.get(CONTAINERS, id_):
        add_container(
            call.world, service.callers_record(call) | {"id": id_}, name, "certificate", {}
        )
    return service.reference(call, CONTAINERS, id_)
