"""Keystone's trusts, by which a user lets a service account act as them in one project."""

from __future__ import annotations

from collections.abc import Iterable
from http import HTTPStatus

from hotplate.cloud.client import Cloud
from hotplate.cloud.errors import CloudError
from hotplate.cloud.identity import Account, Token

_TRUSTS = ("OS-TRUST", "trusts")
_MARKER = "hotplate_marker"  # Keystone keeps fields that it does not know, and lists them.


class TrustRefused(CloudError):
    """Keystone will not honour a trust. It has no status: a 404 here is about no resource."""


async def create(trustor: Cloud, trustee_id: str, role_ids: Iterable[str], marker: str) -> str:
    trust = {
        "trustor_user_id": trustor.user_id,
        "trustee_user_id": trustee_id,
        "project_id": trustor.project_id,
        "impersonation": True,
        "roles": [{"id": role_id} for role_id in sorted(role_ids)],
        _MARKER: marker,
    }
    made = await trustor.keystone.post(*_TRUSTS, body={"trust": trust})
    return str(made["trust"]["id"])


async def find(trustee: Cloud, marker: str) -> str | None:
    page = await trustee.keystone.get(*_TRUSTS, query={"trustee_user_id": trustee.user_id})
    found = next((one["id"] for one in page["trusts"] if one.get(_MARKER) == marker), None)
    if found is None and (page.get("truncated") or page.get("links", {}).get("next")):
        raise CloudError("its list_limit cuts the list of trusts short", service="Keystone")
    return found


async def exists(trustee: Cloud, trust_id: str) -> bool:
    return await trustee.keystone.get_or_none(*_TRUSTS, trust_id) is not None


async def delete(cloud: Cloud, trust_id: str) -> None:
    """Only the trustor, which includes the trust's own tokens, or an administrator may."""
    await cloud.keystone.delete(*_TRUSTS, trust_id)


async def log_in(trustee: Cloud, account: Account, trust_id: str) -> Token:
    """Return a token of the trustor's."""
    try:
        # This also renews the trustee's token, so that a refusal below is about the trust.
        if not await exists(trustee, trust_id):
            raise TrustRefused("the trust has been deleted")
        auth = {
            "identity": {"methods": ["token"], "token": {"id": trustee.token.value}},
            "scope": {"OS-TRUST:trust": {"id": trust_id}},
        }
        answer = await trustee.keystone.exchange("POST", "auth", "tokens", body={"auth": auth})
    except CloudError as error:
        if error.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
            raise TrustRefused(str(error)) from error
        raise
    return account.token_from(answer.headers["x-subject-token"], answer.document["token"])
