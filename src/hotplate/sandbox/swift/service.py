"""Swift's paths and metadata, and who may do what."""

from __future__ import annotations

import hmac
from dataclasses import dataclass
from urllib.parse import unquote

from hotplate.sandbox import keystone
from hotplate.sandbox.store import Doc, Table
from hotplate.sandbox.web import Call, Fault, Service, keystone_error
from hotplate.sandbox.world import STATE

CONTAINERS = Table("swift_container", ("account",))
OBJECTS = Table("swift_object", ("container",))

_PREFIX = "/object-store"
_LONGEST_KEY, _LONGEST_VALUE, _MOST_KEYS = 128, 256, 90
_DIGESTS = {40: "sha1", 64: "sha256", 128: "sha512"}


@dataclass(frozen=True, slots=True)
class Place:
    account: str
    container: str
    name: str

    @classmethod
    def of(cls, call: Call) -> Place:
        """An escaped slash counts as a plain one."""
        steps = unquote(call.path).removeprefix(f"{_PREFIX}/v1/").split("/", 2)
        return cls(*[*steps, "", ""][:3])

    @property
    def container_id(self) -> str:
        return f"{self.account}/{self.container}"


def _level(call: Call, path: str) -> str:
    if not path.startswith("/v1/"):
        return path
    place = Place.of(call)
    return "/object" if place.name else "/container" if place.container else "/account"


SERVICE = Service(_PREFIX, keystone_error, _level)


def not_found() -> Fault:
    return Fault(404, "The resource could not be found.")


def account_of(call: Call, place: Place) -> Doc:
    """It is kept with the state, because every project has one without making it."""
    key = f"swift account {place.account}"
    return call.store.get(STATE, key) or {"id": key, "headers": {}}


def container_of(call: Call, place: Place) -> Doc:
    container = call.store.get(CONTAINERS, place.container_id)
    if container is None:
        raise not_found()
    return container


def admit(call: Call) -> Place:
    """Let the project's users do anything, and others what a TempURL or `.r:*` allows."""
    place = Place.of(call)
    container = call.store.get(CONTAINERS, place.container_id) or {"headers": {}}
    readers = container["headers"].get("x-container-read", "").split(",")
    is_public = place.name and call.method in ("GET", "HEAD") and ".r:*" in readers
    if place.name and call.param("temp_url_sig") is not None:
        _check_signature(call, place, container["headers"] | account_of(call, place)["headers"])
    elif not is_public and place.account != f"AUTH_{keystone.authenticate(call).project_id}":
        raise Fault(403, "Access was denied to this resource.")
    return place


def _check_signature(call: Call, place: Place, headers: dict[str, str]) -> None:
    given, expires = call.param("temp_url_sig") or "", call.param("temp_url_expires") or ""
    keys = [key for name, key in headers.items() if name.removesuffix("-2").endswith("-url-key")]
    methods = ("HEAD", "GET", "PUT", "POST") if call.method == "HEAD" else (call.method,)
    texts = [f"{method}\n{expires}\n/v1/{place.container_id}/{place.name}" for method in methods]
    digest = _DIGESTS.get(len(given), "sha256")
    valid = [hmac.new(k.encode(), t.encode(), digest).hexdigest() for k in keys for t in texts]
    is_in_time = expires.isdecimal() and float(expires) > call.world.now
    if not (is_in_time and given in valid):
        raise Fault(401, "401 Unauthorized: Temp URL invalid")


def changes(call: Call, level: str, *settings: str) -> dict[str, str]:
    """Return the metadata and settings that a request gives. An empty value removes one."""
    prefix, found = f"x-{level}-meta-", {}
    for name, value in call.headers.items():
        plain = name.replace("x-remove-", "x-", 1) if name.startswith("x-remove-") else name
        if "_" not in name and (plain.startswith(prefix) or plain in settings):
            found[plain] = value.strip() if plain == name else ""
    metadata = {name: value for name, value in found.items() if name.startswith(prefix)}
    for name, value in metadata.items():
        if name == prefix:
            raise Fault(400, "Metadata name cannot be empty")
        if len(name) - len(prefix) > _LONGEST_KEY:
            raise Fault(400, f"Metadata name too long: {name}")
        if len(value.encode()) > _LONGEST_VALUE:
            raise Fault(400, f"Metadata value longer than {_LONGEST_VALUE}: {name}")
    if len(metadata) > _MOST_KEYS:
        raise Fault(400, f"Too many metadata items; max {_MOST_KEYS}")
    return found


def changed(doc: Doc, headers: dict[str, str]) -> Doc:
    merged = doc["headers"] | headers
    return doc | {"headers": {name: value for name, value in merged.items() if value}}
