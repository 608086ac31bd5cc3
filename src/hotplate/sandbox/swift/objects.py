"""Objects. Each is a list of versions, oldest first, and without versioning has only one."""

from __future__ import annotations

import base64
import hashlib
import re
from dataclasses import replace

from hotplate.sandbox.store import Doc
from hotplate.sandbox.swift.service import (
    CONTAINERS,
    OBJECTS,
    SERVICE,
    Place,
    admit,
    changes,
    container_of,
    not_found,
)
from hotplate.sandbox.web import Answer, Call, Fault

VERSIONS_ENABLED, VERSIONS_LOCATION = "x-versions-enabled", "x-versions-location"
TOMBSTONE = "application/x-deleted;swift_versions_deleted=1"

_UNVERSIONED = "null"
_TICK_S = 1e-5


@SERVICE.route("PUT", "/object", anonymous=True)
def _put(call: Call) -> Answer:
    place = admit(call)
    settings, current = container_of(call, place)["headers"], _current(call, place)
    if current and call.headers.get("if-none-match") == "*":
        raise Fault(412, "A precondition for this request was not met.")
    if current and VERSIONS_LOCATION in settings:
        archive = _archive(place, settings)
        if call.store.get(CONTAINERS, archive.container_id) is None:
            raise Fault(412, "A precondition for this request was not met.")
        _save(call, replace(archive, name=archive.name + current["stamp"]), [current])
    kind = call.headers.get("content-type", "application/octet-stream")
    _add(call, place, call.raw_body, changes(call, "object") | {"content-type": kind})
    return 201, None


@SERVICE.route("GET", "/object", anonymous=True)
@SERVICE.route("HEAD", "/object", anonymous=True)
def _get(call: Call) -> Answer:
    place, version_id = admit(call), call.param("version-id")
    chosen = [one for one in _versions(call, place) if one["id"] == version_id]
    version = next(iter(chosen), None) if version_id else _current(call, place)
    if version is None:
        raise not_found()
    status, data = 200, base64.b64decode(version["data"])
    if span := re.fullmatch(r"bytes=(\d{1,18})-(\d{1,18})", call.headers.get("range", "")):
        status, data = 206, data[int(span[1]) : int(span[2]) + 1]
        if not data:
            raise Fault(416, "The Range requested is not available.")
    call.reply_headers |= version["headers"]
    call.reply_headers |= {"x-timestamp": version["stamp"], "content-length": str(len(data))}
    return status, data if call.method == "GET" else None


@SERVICE.route("DELETE", "/object", anonymous=True)
def _delete(call: Call) -> Answer:
    place, version_id = admit(call), call.param("version-id")
    settings, versions = container_of(call, place)["headers"], _versions(call, place)
    if not version_id and settings.get(VERSIONS_ENABLED) == "True":
        _add(call, place, b"", {"content-type": TOMBSTONE})
        return 204, None
    left = [one for one in versions if one["id"] != (version_id or _UNVERSIONED)]
    if len(left) == len(versions):
        raise not_found()
    if VERSIONS_LOCATION in settings:  # The version before it comes back.
        archive = _archive(place, settings)
        stored = call.store.find(OBJECTS, "container", archive.container_id)
        if earlier := [one for one in stored if one["name"].startswith(archive.name)]:
            left = earlier[-1]["versions"]
            call.store.delete(OBJECTS, earlier[-1]["id"])
    _save(call, place, left)
    return 204, None


def _add(call: Call, place: Place, data: bytes, headers: dict[str, str]) -> None:
    versions = _versions(call, place)
    moment = max([call.world.now, *(float(one["stamp"]) + _TICK_S for one in versions[-1:])])
    stamp = f"{moment:016.5f}"
    is_versioned = container_of(call, place)["headers"].get(VERSIONS_ENABLED) == "True"
    new = {
        "id": stamp if is_versioned else _UNVERSIONED,
        "stamp": stamp,
        "bytes": len(data),
        "data": base64.b64encode(data).decode(),
        "headers": headers | {"etag": hashlib.md5(data, usedforsecurity=False).hexdigest()},
    }
    _save(call, place, [*(one for one in versions if one["id"] != new["id"]), new])


def _archive(place: Place, settings: dict[str, str]) -> Place:
    """Return where older versions go, with the start of their names."""
    return Place(place.account, settings[VERSIONS_LOCATION], f"{len(place.name):03x}{place.name}/")


def _versions(call: Call, place: Place) -> list[Doc]:
    stored = call.store.get(OBJECTS, f"{place.container_id}/{place.name}")
    return list(stored["versions"]) if stored else []


def _current(call: Call, place: Place) -> Doc | None:
    versions = _versions(call, place)
    return (
        versions[-1] if versions and versions[-1]["headers"]["content-type"] != TOMBSTONE else None
    )


def _save(call: Call, place: Place, versions: list[Doc]) -> None:
    key = f"{place.container_id}/{place.name}"
    if versions:
        stored = {"id": key, "container": place.container_id, "name": place.name}
        call.store.put(OBJECTS, stored | {"versions": versions})
    else:
        call.store.delete(OBJECTS, key)
