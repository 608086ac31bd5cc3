"""Having Keystone check a request that a user has signed with EC2 credentials."""

from __future__ import annotations

import hashlib
from http import HTTPStatus
from typing import Any

from hotplate.cloud.client import Cloud
from hotplate.cloud.errors import CloudError
from hotplate.service.signatures import SignedRequest

_NOT_THEIRS = (HTTPStatus.BAD_REQUEST, HTTPStatus.UNAUTHORIZED, HTTPStatus.NOT_FOUND)


async def token_for(service_account: Cloud, signed: SignedRequest) -> str | None:
    """Return a token of the signer's, or None. Any error means that nobody knows."""
    proof = _proof_v4(signed) if signed.v4 else _proof_v2(signed)
    if proof is None:
        return None
    credentials = {
        "access": signed.key,
        "host": signed.headers.get("host", ""),
        "verb": signed.method,
        "path": signed.path,
        "body_hash": hashlib.sha256(signed.body).hexdigest(),
        **proof,
    }
    try:
        answer = await service_account.keystone.exchange(
            "POST", "ec2tokens", body={"ec2Credentials": credentials}
        )
    except CloudError as error:
        if error.status in _NOT_THEIRS:
            return None
        raise
    return answer.headers["x-subject-token"]


def _proof_v2(signed: SignedRequest) -> dict[str, Any] | None:
    """Keystone also takes version 0, which signs few parameters, and signatures with no date."""
    parameters = signed.parameters
    signature = parameters.pop("Signature", "")
    if not (
        signature and parameters.get("SignatureVersion") == "2" and parameters.get("Timestamp")
    ):
        return None
    return {"signature": signature, "params": parameters, "headers": {}}


def _proof_v4(signed: SignedRequest) -> dict[str, Any] | None:
    """Keystone leaves a POST's query out of the signature, and lets parameters outrank headers."""
    assert signed.v4
    has_other_claims = signed.query.keys() & {"SignatureVersion", "Timestamp"}
    is_unsigned = signed.method == "POST" and signed.query
    if has_other_claims or is_unsigned or "x-amz-date" not in signed.headers:
        return None
    needed = {"authorization", "x-amz-date", *signed.v4["headers"].split(";")}
    headers = {name.title(): text for name, text in signed.headers.items() if name in needed}
    return {"signature": signed.v4["signature"], "params": dict(signed.query), "headers": headers}
