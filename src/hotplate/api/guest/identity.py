"""As much of Keystone's API as a guest needs to log in, and to find Heat's in the catalog."""

from __future__ import annotations

from http import HTTPStatus
from typing import Any

from fastapi import APIRouter, Request, Response

from hotplate.api.bodies import read_object, reply
from hotplate.api.errors import bad_request
from hotplate.api.guest.calls import MOST_FORM_BYTES, guests_of
from hotplate.api.heat.formats import link, time_text
from hotplate.sdk import Credential

router = APIRouter(prefix="/identity")

_DOMAIN = {"id": "default", "name": "Default"}
_LOG_IN_AGAIN_S = 3600  # Clients need a time. The token itself lasts as long as its resource.


@router.get("")
@router.get("/")
async def list_versions(request: Request) -> Response:
    return reply({"versions": {"values": [_version(request)]}}, HTTPStatus.MULTIPLE_CHOICES)


@router.get("/v3")
@router.get("/v3/")
async def show_version(request: Request) -> Response:
    return reply({"version": _version(request)})


@router.post("/v3/auth/tokens")
async def log_in(request: Request) -> Response:
    guests, body = guests_of(request), await read_object(request, MOST_FORM_BYTES)
    try:
        user = body["auth"]["identity"]["password"]["user"]
        key, secret = user.get("id") or user["name"], user["password"]
    except (KeyError, TypeError, AttributeError):
        raise bad_request("A guest logs in with a user's id and a password.") from None
    credential = (await guests.by_login(str(key), str(secret))).credential
    token = _token(credential, guests.runtime.clock())
    return reply({"token": token}, HTTPStatus.CREATED, {"X-Subject-Token": credential.token})


def _version(request: Request) -> dict[str, Any]:
    root = guests_of(request).runtime.public_url or str(request.base_url).rstrip("/")
    return {"id": "v3.0", "status": "stable", "links": [link("self", f"{root}/identity/v3/")]}


def _token(credential: Credential, now: float) -> dict[str, Any]:
    region = {"region": credential.region, "region_id": credential.region}
    services = {"orchestration": credential.heat_url, "identity": credential.auth_url}
    return {
        "methods": ["password"],
        "issued_at": time_text(now),
        "expires_at": time_text(now + _LOG_IN_AGAIN_S),
        "user": {"id": credential.key, "name": credential.key, "domain": _DOMAIN},
        "project": {"id": credential.project_id, "name": credential.project_id, "domain": _DOMAIN},
        "roles": [],
        "catalog": [
            {
                "type": kind,
                "name": kind,
                "endpoints": [
                    {"interface": interface, "url": url, **region}
                    for interface in ("public", "internal", "admin")
                ],
            }
            for kind, url in services.items()
        ],
    }
