"""Accounts and containers. Listings are always JSON."""

from __future__ import annotations

from datetime import UTC, datetime

from hotplate.sandbox.store import Doc
from hotplate.sandbox.swift.objects import TOMBSTONE, VERSIONS_ENABLED, VERSIONS_LOCATION
from hotplate.sandbox.swift.service import (
    CONTAINERS,
    OBJECTS,
    SERVICE,
    account_of,
    admit,
    changed,
    changes,
    container_of,
)
from hotplate.sandbox.web import Answer, Call, Fault
from hotplate.sandbox.world import STATE

_READ, _WRITE = "x-container-read", "x-container-write"
_LONGEST_NAME = 256
_PAGE = 10_000


@SERVICE.route("GET", "/account", anonymous=True)
@SERVICE.route("HEAD", "/account", anonymous=True)
def _show_account(call: Call) -> Answer:
    place = admit(call)
    found = call.store.find(CONTAINERS, "account", place.account)
    call.reply_headers |= account_of(call, place)["headers"]
    call.reply_headers["x-account-container-count"] = str(len(found))
    return _listing(call, [{"name": name} for name in sorted(one["name"] for one in found)])


@SERVICE.route("POST", "/account", anonymous=True)
def _change_account(call: Call) -> Answer:
    call.store.put(STATE, changed(account_of(call, admit(call)), changes(call, "account")))
    return 204, None


@SERVICE.route("PUT", "/container", anonymous=True)
def _make(call: Call) -> Answer:
    place = admit(call)
    if (length := len(place.container.encode())) > _LONGEST_NAME:
        raise Fault(400, f"Container name length of {length} longer than {_LONGEST_NAME}")
    found = call.store.get(CONTAINERS, place.container_id)
    new = {"id": place.container_id, "account": place.account, "name": place.container}
    _save(call, found or new | {"headers": {}})
    return (202, b"<html><h1>Accepted</h1></html>") if found else (201, None)


@SERVICE.route("POST", "/container", anonymous=True)
def _change(call: Call) -> Answer:
    _save(call, container_of(call, admit(call)))
    return 204, None


def _save(call: Call, container: Doc) -> None:
    given = changes(call, "container", _READ, _WRITE, VERSIONS_ENABLED, VERSIONS_LOCATION)
    for name in given.keys() & {_READ, _WRITE}:
        entries = filter(None, map(str.strip, given[name].split(",")))
        given[name] = ",".join(_acl_entry(name, entry) for entry in entries)
    if VERSIONS_ENABLED in given:
        if VERSIONS_LOCATION in container["headers"]:
            raise Fault(400, "Cannot enable object versioning with legacy versioned writes.")
        given[VERSIONS_ENABLED] = str(given[VERSIONS_ENABLED].lower() == "true")
    call.store.put(CONTAINERS, changed(container, given))


def _acl_entry(header: str, entry: str) -> str:
    kind, colon, host = map(str.strip, entry.partition(":"))
    if not (colon and kind.startswith(".")):
        return entry
    if kind not in (".r", ".ref", ".referer", ".referrer"):
        raise Fault(400, f"Unknown designator {kind!r} in ACL: {entry!r}")
    if header == _WRITE:
        raise Fault(400, f"Referrers not allowed in write ACL: {entry!r}")
    sign, host = "-" * host.startswith("-"), host.removeprefix("-").strip()
    host = host if host == "*" else host.removeprefix("*").strip()
    if host in ("", "."):
        raise Fault(400, f"No host/domain value after referrer designation in ACL: {entry!r}")
    return f".r:{sign}{host}"


@SERVICE.route("GET", "/container", anonymous=True)
@SERVICE.route("HEAD", "/container", anonymous=True)
def _show(call: Call) -> Answer:
    container = container_of(call, admit(call))
    objects = sorted(
        call.store.find(OBJECTS, "container", container["id"]), key=lambda o: o["name"]
    )
    latest = [_entry(one, one["versions"][-1]) for one in objects]
    listed = [entry for entry in latest if entry["content_type"] != TOMBSTONE]
    call.reply_headers |= container["headers"] | {
        "x-container-object-count": str(len(listed)),
        "x-container-bytes-used": str(sum(v["bytes"] for one in objects for v in one["versions"])),
    }
    if "versions" in call.query:
        listed = [
            _entry(one, version) | {"version_id": version["id"]}
            for one in objects
            for version in reversed(one["versions"])
        ]
    return _listing(call, listed)


def _entry(stored: Doc, version: Doc) -> Doc:
    moment = datetime.fromtimestamp(float(version["stamp"]), UTC)
    return {
        "name": stored["name"],
        "bytes": version["bytes"],
        "hash": version["headers"]["etag"],
        "content_type": version["headers"]["content-type"],
        "last_modified": moment.strftime("%Y-%m-%dT%H:%M:%S.%f"),
    }


def _listing(call: Call, entries: list[Doc]) -> Answer:
    if call.method == "HEAD":
        return 204, None
    marker, version = call.param("marker") or "", call.param("version_marker") or ""
    prefix, limit = call.param("prefix") or "", call.param("limit") or ""
    wanted = [
        one
        for one in entries
        if one["name"].startswith(prefix)
        and (
            one["name"] > marker or (one["name"] == marker and one.get("version_id", "") < version)
        )
    ]
    return 200, wanted[: int(limit) if limit.isdecimal() else _PAGE]


@SERVICE.route("DELETE", "/container", anonymous=True)
def _delete(call: Call) -> Answer:
    container = container_of(call, admit(call))
    if call.store.has(OBJECTS, "container", container["id"]):
        raise Fault(409, "There was a conflict when trying to complete your request.")
    call.store.delete(CONTAINERS, container["id"])
    return 204, None
