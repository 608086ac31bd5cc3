"""The cloud that a server works in: one transport for everybody, and the account of --cloud."""

from __future__ import annotations

import asyncio
import contextlib
import functools
import logging
from collections.abc import AsyncIterator, Callable

from hotplate.cloud.client import Cloud
from hotplate.cloud.errors import CloudError
from hotplate.cloud.identity import Account, Token, TokenSource
from hotplate.cloud.transport import Borrowed, Request, Response, Transport
from hotplate.engine.run import Runtime
from hotplate.problems import BadInput, HotplateError
from hotplate.service.clouds import SANDBOX, SANDBOX_ACCOUNTS
from hotplate.service.home import Home

_log = logging.getLogger(__name__)

_NewClient = Callable[[Transport, TokenSource, Token], Cloud]


class Site:
    def __init__(
        self, name: str, account: Account, transport: Transport, new_client: _NewClient
    ) -> None:
        self.name, self.account = name, account
        self.keystone_url = account.auth_url.rstrip("/").removesuffix("/v3")
        self._transport, self._new_client = transport, new_client
        self._own: Cloud | None = None
        self._logging_in: asyncio.Task[Token] | None = None

    async def own(self) -> Cloud:
        """Return the client of the server's own account. Closing it does nothing."""
        if self._own is None:
            token = await self.log_in()
            self._own = self._own or self.client(self, token)
        return self._own

    def client(
        self, tokens: TokenSource, token: Token, on_close: Callable[[], None] | None = None
    ) -> Cloud:
        return self._new_client(Borrowed(self._transport, on_close), tokens, token)

    async def send_unsigned(self, request: Request) -> Response:
        """Send it once, with no token. A client would repeat a refused login, and lock the user."""
        return await self._transport.send(request)

    async def log_in(self) -> Token:
        # Whoever asks meanwhile shares the attempt, rather than queueing up for a time-out each.
        if self._logging_in is None or self._logging_in.done():
            self._logging_in = asyncio.create_task(self.account.log_in())
        try:
            return await asyncio.shield(self._logging_in)
        except CloudError as error:
            # Without its status, which the call that needed the token would take for its own.
            raise CloudError(str(error), transient=error.transient) from error

    def check_name(self, name: str | None) -> None:
        if name not in (None, self.name):
            raise BadInput(f"This server works in one cloud, and it is not {name!r}.")

    async def close(self) -> None:
        if self._logging_in:
            self._logging_in.cancel()
        await self._transport.close()


@contextlib.asynccontextmanager
async def open_site(
    runtime: Runtime, home: Home, name: str, *, sandbox_account: str
) -> AsyncIterator[Site]:
    """Bad settings are refused, but the cloud need not be up."""
    if name in SANDBOX_ACCOUNTS:
        site = _sandbox(runtime, home, sandbox_account if name == SANDBOX else "admin")
    else:
        site = _real(runtime, name)
    first_login = asyncio.create_task(_warn_unless_reachable(site))
    try:
        yield site
    finally:
        first_login.cancel()
        await site.close()


async def _warn_unless_reachable(site: Site) -> None:
    try:
        await site.own()
    except HotplateError as error:
        _log.warning("%s. The server will try again when it needs to.", str(error).rstrip("."))


# Each side is slow to import, and a server needs at most one.
def _sandbox(runtime: Runtime, home: Home, account: str) -> Site:
    from hotplate.service import sandbox

    transport = sandbox.in_home(runtime, home)
    tokens = sandbox.SandboxTokens(transport, account)
    return Site(SANDBOX, tokens, transport, functools.partial(sandbox.client, runtime))


def _real(runtime: Runtime, name: str) -> Site:
    from hotplate.cloud.http import HttpTransport
    from hotplate.cloud.keystone import KeystoneTokens

    account = KeystoneTokens(name, region="")
    return Site(name, account, HttpTransport(account.tls(), account.call_timeout_s), runtime.client)
