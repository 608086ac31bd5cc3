"""AWS signature version 2, which guests' tools use for the CloudFormation routes."""

from __future__ import annotations

import base64
import hmac
from collections.abc import Mapping
from urllib.parse import quote

DIGESTS = {"HmacSHA256": "sha256", "HmacSHA1": "sha1"}


def canonical_query(query: Mapping[str, str]) -> str:
    return "&".join(f"{quote(key, safe='')}={quote(query[key], safe='')}" for key in sorted(query))


def signature_v2(secret: str, method: str, host: str, path: str, query: Mapping[str, str]) -> str:
    """The path is not quoted, and the query has a `SignatureMethod` but no `Signature`."""
    text = "\n".join([method, host, path, canonical_query(query)])
    digest = hmac.digest(secret.encode(), text.encode(), DIGESTS[query["SignatureMethod"]])
    return base64.b64encode(digest).decode()
