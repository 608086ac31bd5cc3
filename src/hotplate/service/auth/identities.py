"""Asking Keystone whose a token is, and remembering the answer for a moment."""

from __future__ import annotations

import asyncio
import hashlib
import re
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from http import HTTPStatus
from typing import Any

from hotplate.clock import Clock
from hotplate.cloud.errors import CloudError
from hotplate.service.auth.callers import Right
from hotplate.service.auth.site import Site

_REMEMBER_S = 10
_MOST_REMEMBERED = 1000
_PATIENCE_S = 20
_FIT_FOR_A_HEADER = re.compile(r"[!-~]{1,8000}")
_RIGHTS = {"reader": Right.READ, "member": Right.WRITE, "admin": Right.ADMINISTER}


@dataclass(frozen=True, slots=True, kw_only=True)
class Identity:
    """What Keystone says of a valid token."""

    user_id: str
    user_name: str
    project_id: str | None  # None: it is unscoped, or scoped to a domain or the system.
    role_ids: frozenset[str]
    right: Right
    expires_at: float
    is_delegated: bool  # From an application credential or a trust, so it can make no trust.
    access_rules: Sequence[Mapping[str, str]] | None  # None: it is not limited by any.
    description: Mapping[str, Any] = field(repr=False)

    @classmethod
    def read(cls, description: Mapping[str, Any]) -> Identity:
        roles = description.get("roles", ())
        rights = (_RIGHTS.get(role["name"].lower(), Right.NOTHING) for role in roles)
        return cls(
            user_id=description["user"]["id"],
            user_name=description["user"]["name"],
            project_id=description.get("project", {}).get("id"),
            role_ids=frozenset(role["id"] for role in roles),
            right=max(rights, default=Right.NOTHING),
            expires_at=datetime.fromisoformat(description["expires_at"]).timestamp(),
            is_delegated="application_credential" in description or "OS-TRUST:trust" in description,
            access_rules=description.get("application_credential", {}).get("access_rules"),
            description=description,
        )


class Identities:
    def __init__(self, site: Site, clock: Clock) -> None:
        self._site, self._clock = site, clock
        self._recent: OrderedDict[bytes, tuple[float, Identity]] = OrderedDict()

    async def of(self, token: str, *, afresh: bool) -> Identity | None:
        """Return None for a token that is not valid. Any error means that nobody knows."""
        if not _FIT_FOR_A_HEADER.fullmatch(token):
            return None
        key, asked_at = hashlib.sha256(token.encode()).digest(), self._clock()
        if not afresh and key in self._recent:
            since, known = self._recent[key]
            if since <= asked_at < min(since + _REMEMBER_S, known.expires_at):
                return known
        identity = await self._ask(token)
        self._recent.pop(key, None)
        if identity:
            self._recent[key] = asked_at, identity
            if len(self._recent) > _MOST_REMEMBERED:
                self._recent.popitem(last=False)
        return identity

    async def _ask(self, token: str) -> Identity | None:
        # Keystone vouches for a token with access rules only to those who promise to enforce them.
        headers = {"X-Subject-Token": token, "OpenStack-Identity-Access-Rules": "1.0"}
        try:
            async with asyncio.timeout(_PATIENCE_S):
                keystone = (await self._site.own()).keystone
                answer = await keystone.exchange("GET", "auth", "tokens", headers=headers)
        except TimeoutError:
            message = f"no answer in {_PATIENCE_S} s"
            raise CloudError(message, service="Keystone", transient=True) from None
        except CloudError as error:
            if error.status == HTTPStatus.NOT_FOUND:
                return None
            raise
        return Identity.read(answer.document["token"])
