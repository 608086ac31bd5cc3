"""Who may use a server, and whose credentials its cloud calls are made with."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator

from hotplate.dispatch.locks import Locks
from hotplate.engine.run import Runtime
from hotplate.problems import BadInput
from hotplate.service.auth.callers import Authenticator
from hotplate.service.auth.shared_token import SharedToken
from hotplate.service.auth.site import open_site
from hotplate.service.auth.team import Team
from hotplate.service.auth.tenancy import Tenancy
from hotplate.service.home import Home
from hotplate.service.settings import Settings

__all__ = ["Authenticator", "open_authenticator"]


@contextlib.asynccontextmanager
async def open_authenticator(
    settings: Settings, runtime: Runtime, home: Home, locks: Locks
) -> AsyncIterator[Authenticator]:
    async with contextlib.AsyncExitStack() as closing:
        site = None
        if settings.cloud is not None:
            account = "admin" if settings.auth == "keystone" else "demo"
            opening = open_site(runtime, home, settings.cloud, sandbox_account=account)
            site = await closing.enter_async_context(opening)
        if settings.auth == "none":
            yield Team(site, None)
        elif settings.auth == "token":
            yield Team(site, await SharedToken.of(settings.token, home, runtime.database))
        elif site is None or site.account.is_delegated:
            raise BadInput(
                "With --auth keystone, --cloud must name a service account that has a password. "
                "An application credential or a trust cannot use the trusts that users give it."
            )
        else:
            tenancy = Tenancy(runtime, site, locks)
            async with tenancy.reaping():
                yield tenancy
