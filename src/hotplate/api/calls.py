"""What every route starts from: who calls, and the stacks that they can reach.

A route says which right it needs by taking a `Reading`, a `Writing` or an `Administering`.
"""

from __future__ import annotations

import contextlib
import logging
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from http import HTTPStatus
from typing import Annotated
from urllib.parse import quote

from fastapi import Depends, Request

from hotplate.api.addresses import root_url
from hotplate.api.errors import ApiError
from hotplate.lazy import lazy
from hotplate.problems import Problem
from hotplate.records import Tenant
from hotplate.service.auth.callers import Knock, Right, Unauthenticated, Unavailable
from hotplate.service.server import Server
from hotplate.service.stacks import Stacks

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Call:
    server: Server
    tenant: Tenant
    stacks: Stacks
    is_admin: bool
    project_id: str  # The URL's, or the tenant's where the URL names none.
    root_url: str

    @lazy
    def url(self) -> str:
        return f"{self.root_url}/v1/{quote(self.project_id, safe='')}"


@contextlib.asynccontextmanager
async def admitted(request: Request, knock: Knock) -> AsyncIterator[Call]:
    server: Server = request.app.state.server
    async with http_errors(), server.authenticator.admit(knock) as caller:
        tenant = request.state.tenant = caller.tenant
        yield Call(
            server=server,
            tenant=tenant,
            stacks=Stacks(server.runtime, server.dispatch, caller.access, _note, tenant),
            is_admin=caller.right is Right.ADMINISTER,
            project_id=knock.project_id or tenant.project_id,
            root_url=root_url(request),
        )


def _needing(right: Right) -> Callable[[Request], AsyncIterator[Call]]:
    async def call(request: Request) -> AsyncIterator[Call]:
        knock = Knock(
            token=request.headers.get("x-auth-token"),
            project_id=request.path_params.get("tenant_id"),
            method=request.method,
            path=request.scope["path"],
            needs=right,
        )
        async with admitted(request, knock) as admission:
            yield admission

    return call


@contextlib.asynccontextmanager
async def http_errors() -> AsyncIterator[None]:
    try:
        yield
    except Unauthenticated as error:
        challenge = {"WWW-Authenticate": error.challenge}
        raise ApiError(
            HTTPStatus.UNAUTHORIZED, "HTTPUnauthorized", str(error), headers=challenge
        ) from None
    except Unavailable as error:
        status, later = HTTPStatus.SERVICE_UNAVAILABLE, {"Retry-After": "5"}
        raise ApiError(status, "HTTPServiceUnavailable", str(error), headers=later) from None


def _note(warning: Problem | str) -> None:
    """Heat's replies have no place for warnings."""
    _log.debug("%s", warning)


Reading = Annotated[Call, Depends(_needing(Right.READ))]
Writing = Annotated[Call, Depends(_needing(Right.WRITE))]
Administering = Annotated[Call, Depends(_needing(Right.ADMINISTER))]
