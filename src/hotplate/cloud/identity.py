"""Who we are in a cloud, and where its services are."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol


@dataclass(frozen=True, slots=True)
class Token:
    value: str = field(repr=False)
    expires_at: float | None
    project_id: str
    project_name: str
    user_id: str
    region: str
    identity_urls: frozenset[str]  # Every address of the cloud's Keystone.
    endpoints: Mapping[str, str]  # By service type, in this region.
    elsewhere: Mapping[str, Mapping[str, str]]  # The endpoints of each other region.


class TokenSource(Protocol):
    async def log_in(self) -> Token:
        """Return a fresh token, or raise `CloudError`."""


class Account(TokenSource, Protocol):
    """Configured credentials, which also say which region and endpoints to use."""

    @property
    def auth_url(self) -> str: ...

    @property
    def is_delegated(self) -> bool:
        """Whether it is an application credential or a trust, and so cannot use a trust."""

    def token_from(self, value: str, description: Mapping[str, Any]) -> Token:
        """Read what this account's Keystone says of anybody's project-scoped token."""
