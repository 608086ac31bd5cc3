"""Who makes a request, and what they may do."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Protocol

from hotplate.cloud.client import Cloud
from hotplate.problems import HotplateError
from hotplate.records import Root, Tenant
from hotplate.service.access import Access
from hotplate.service.signatures import SignedRequest


class Right(enum.IntEnum):
    """Each includes those before it."""

    NOTHING = 0
    READ = 1
    WRITE = 2
    ADMINISTER = 3


@dataclass(frozen=True, slots=True)
class Knock:
    """What a request says of itself, none of it checked yet."""

    token: str | None = field(repr=False)
    project_id: str | None  # The URL's, if it has one.
    method: str
    path: str
    needs: Right
    signed: SignedRequest | None = None  # With EC2 credentials, in place of a token.


@dataclass(frozen=True, slots=True)
class Caller:
    tenant: Tenant
    access: Access
    right: Right


class Unauthenticated(HotplateError):
    """The request has no valid token."""

    def __init__(self, message: str, challenge: str) -> None:
        super().__init__(message)
        self.challenge = challenge  # For WWW-Authenticate.


class Unavailable(HotplateError):
    """The server cannot act for callers just now, through no fault of theirs."""


class Authenticator(Protocol):
    @property
    def advice(self) -> Sequence[str]:
        """What the operator should be told when the server starts."""

    def admit(self, knock: Knock) -> AbstractAsyncContextManager[Caller]:
        """Enter for the length of a request. Raises Unauthenticated, Forbidden or Unavailable."""

    async def cloud_for(self, root: Root) -> Cloud | None:
        """Return what a stack's operation runs on, to be closed after it. None: not ours."""
