"""Nova's endpoint: microversions, links and the version documents."""

from __future__ import annotations

import re

from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Answer, Call, Fault, Service, named_error, negotiate

PAGE = 1000


def _prepare(call: Call, path: str) -> str:
    call.reply_headers["x-compute-request-id"] = call.reply_headers["x-openstack-request-id"]
    legacy = call.headers.get("x-openstack-nova-api-version")
    version = negotiate(call, "compute", "2.1", call.world.settings.compute_version, legacy)
    call.reply_headers["x-openstack-nova-api-version"] = version
    return re.sub("^/v2.1/[0-9a-f]{32}(?=/)", "/v2.1", path)


SERVICE = Service("/compute", named_error, _prepare)


def links(call: Call, path: str) -> list[Doc]:
    return [{"rel": "self", "href": f"{call.origin}/compute/v2.1/{path}"}, *bookmark(call, path)]


def bookmark(call: Call, path: str) -> list[Doc]:
    return [{"rel": "bookmark", "href": f"{call.origin}/compute/{path}"}]


def since(call: Call, minor: int, /, **fields: object) -> Doc:
    """Return the fields of a reply if the request's microversion has them."""
    return fields if call.version >= (2, minor) else {}


def needs_version(call: Call, minor: int) -> None:
    if call.version < (2, minor):
        raise Fault(404, "The resource could not be found.")


def needs_admin(call: Call, rule: str) -> None:
    if not call.account.admin:
        raise Fault(403, f"Policy doesn't allow os_compute_api:{rule} to be performed.")


def refuse_unknown_params(call: Call, minor: int, *known: str) -> None:
    """Refuse other query parameters from this microversion on. Earlier ones ignore them."""
    unknown = sorted(call.query.keys() - known)
    if unknown and call.version >= (2, minor):
        raise Fault(400, f"Additional properties are not allowed ({unknown[0]!r} was unexpected)")


def _version(call: Call) -> Doc:
    media_type = "application/vnd.openstack.compute+json;version=2.1"
    return {
        "id": "v2.1",
        "status": "CURRENT",
        "version": call.world.settings.compute_version,
        "min_version": "2.1",
        "updated": "2013-07-23T11:33:21Z",
        "links": [{"rel": "self", "href": f"{call.origin}/compute/v2.1/"}],
        "media-types": [{"base": "application/json", "type": media_type}],
    }


@SERVICE.route("GET", "", anonymous=True)
def _versions(call: Call) -> Answer:
    return 200, {"versions": [_version(call)]}


@SERVICE.route("GET", "/v2.1", anonymous=True)
def _show_version(call: Call) -> Answer:
    return 200, {"version": _version(call)}
