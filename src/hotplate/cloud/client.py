"""The client that resource types use: one `Service` for each API of one logged-in project."""

from __future__ import annotations

import asyncio
import copy
import dataclasses
import random
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from functools import partial
from http import HTTPStatus

from hotplate.clock import Clock, backoff
from hotplate.cloud.apis import api_named
from hotplate.cloud.errors import CloudError
from hotplate.cloud.identity import Token, TokenSource
from hotplate.cloud.service import Service
from hotplate.cloud.transport import Request, Response, Transport

Invent = Callable[["Cloud", str, str], Awaitable[str | None]]
"""Makes up the missing object of a kind and name, and returns its id. Only a sandbox can."""

before_each_write: ContextVar[Callable[[], Awaitable[None]] | None] = ContextVar(
    "before_each_write", default=None
)
"""Called for a task's writes after all queueing and logging in. It stops one by raising."""

_RENEWALS = 7  # For one call.
_RENEW_TOKEN_EARLY_S = 60


class NoSuchRegion(CloudError):
    """It has no status: this is not the 404 that says an object is gone."""

    def __init__(self, region: str, known: list[str]) -> None:
        super().__init__(
            f"The cloud's catalog has no region {region!r}. It has: {', '.join(known) or 'none'}."
        )
        self.region = region


class _Login:
    """A token that is renewed as needed, and is shared by the clients of all regions."""

    def __init__(self, tokens: TokenSource, token: Token) -> None:
        self._tokens, self.token = tokens, token
        self._logging_in = asyncio.Lock()

    async def renew(self, stale: Token) -> Token:
        async with self._logging_in:
            if self.token is stale:
                fresh = await self._tokens.log_in()
                if fresh.project_id != stale.project_id:
                    raise CloudError("the credentials now lead to another project")
                self.token = fresh
        return self.token


class Cloud:
    def __init__(
        self,
        transport: Transport,
        tokens: TokenSource,
        token: Token,
        *,
        clock: Clock,
        rng: random.Random,
        calls_per_service: int,
        invent: Invent | None = None,
    ) -> None:
        self._transport, self._login, self._clock = transport, _Login(tokens, token), clock
        self._rng, self._calls_per_service, self._invent = rng, calls_per_service, invent
        self._regions: dict[str, Cloud] = {}
        self._serve(token.region)

    def _serve(self, region: str) -> None:
        self._region = region
        self._regions[region] = self
        self._services: dict[str, Service] = {}
        self.invent = partial(self._invent, self) if self._invent else None
        self.nova = self.service("nova")
        self.neutron = self.service("neutron")
        self.cinder = self.service("cinder")
        self.glance = self.service("glance")
        self.keystone = self.service("keystone")

    @property
    def token(self) -> Token:
        """The present token, with this region's endpoints."""
        return _for_region(self._login.token, self._region)

    def in_region(self, name: str | None) -> Cloud:
        """Return the same project in a region, or with no name this one. Raises `NoSuchRegion`.

        All regions share the login and the connections, so closing one closes them all.
        """
        name = name or self._region
        if name not in self._regions:
            _for_region(self._login.token, name)
            copy.copy(self)._serve(name)
        return self._regions[name]

    @property
    def project_id(self) -> str:
        return self.token.project_id

    @property
    def user_id(self) -> str:
        return self.token.user_id

    def service(self, name: str) -> Service:
        """Return a service by a name such as "octavia", or any other by its type in the catalog."""
        if name not in self._services:
            api = api_named(name)
            self._services[name] = Service(
                api, lambda: self.token, self._send, self._rng, self._calls_per_service
            )
        return self._services[name]

    def offers(self, name: str) -> bool:
        return api_named(name).service_type in self.token.endpoints

    async def close(self) -> None:
        await self._transport.close()

    async def _send(self, request: Request) -> Response:
        token = self._login.token
        if token.expires_at and token.expires_at - self._clock() < _RENEW_TOKEN_EARLY_S:
            token = await self._login.renew(token)
        delays = backoff(self._rng, 0.25, 1)
        for renewals in range(_RENEWALS):
            response = await self._send_signed(request, token)
            if response.status != HTTPStatus.UNAUTHORIZED:
                return response
            if renewals:  # A revocation also covers the tokens that are issued in its second.
                await asyncio.sleep(next(delays))
            token = await self._login.renew(token)
        return await self._send_signed(request, token)

    async def _send_signed(self, request: Request, token: Token) -> Response:
        if request.is_write and (check := before_each_write.get()):
            await check()
        return await self._transport.send(_signed(request, token))


def _for_region(token: Token, region: str) -> Token:
    if region == token.region:
        return token
    if region not in token.elsewhere:
        raise NoSuchRegion(region, sorted(filter(None, [token.region, *token.elsewhere])))
    others = {token.region: token.endpoints, **token.elsewhere}
    return dataclasses.replace(token, region=region, endpoints=others.pop(region), elsewhere=others)


def _signed(request: Request, token: Token) -> Request:
    headers = {**request.headers, "X-Auth-Token": token.value}
    return Request(request.method, request.url, headers, request.body)
