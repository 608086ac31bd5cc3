"""Reaching the sandbox through the same client as a real cloud, without a socket."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Callable, Mapping
from datetime import datetime
from http import HTTPStatus
from typing import Any

from hotplate.cloud.client import Cloud
from hotplate.cloud.errors import CloudError
from hotplate.cloud.identity import Token, TokenSource
from hotplate.cloud.transport import NoResponse, Request, Response, Transport
from hotplate.engine.run import Runtime
from hotplate.sandbox import Sandbox
from hotplate.service.home import Home
from hotplate.service.sandbox_guests import SandboxGuests
from hotplate.store.errors import StoreError

_JSON = {"Content-Type": "application/json"}


class SandboxTransport:
    def __init__(self, sandbox: Sandbox, on_close: Callable[[], None] = lambda: None) -> None:
        self._sandbox, self._on_close = sandbox, on_close

    async def send(self, request: Request) -> Response:
        await asyncio.sleep(0)  # As with a real call, other tasks get their turn.
        reply = self._sandbox.handle(request.method, request.url, request.headers, request.body)
        return Response(reply.status, reply.headers, reply.body)

    async def close(self) -> None:
        self._on_close()


class InhabitedTransport(SandboxTransport):
    """While it is open, the sandbox's servers act as guests of this process's store."""

    def __init__(
        self, runtime: Runtime, sandbox: Sandbox, on_close: Callable[[], None] = lambda: None
    ) -> None:
        super().__init__(sandbox, on_close)
        self._playing = asyncio.create_task(SandboxGuests(runtime, sandbox).play())

    async def close(self) -> None:
        self._playing.cancel()
        try:
            await asyncio.wait([self._playing])
            if not self._playing.cancelled():
                self._playing.result()
        finally:
            await super().close()


def in_home(runtime: Runtime, home: Home) -> Transport:
    """Trouble with its file stops a job as the store's does, and is no resource's failure."""
    home.prepare()
    box = Sandbox(home.sandbox, now=runtime.clock, unusable=StoreError)
    return InhabitedTransport(runtime, box, box.close)


class SandboxTokens:
    auth_url = Sandbox.AUTH_URL
    is_delegated = False

    def __init__(self, transport: Transport, account: str) -> None:
        self._transport, self._account = transport, account

    async def log_in(self) -> Token:
        named = {"name": self._account, "domain": {"id": "default"}}
        user = {**named, "password": Sandbox.PASSWORD}
        identity = {"methods": ["password"], "password": {"user": user}}
        body = json.dumps({"auth": {"identity": identity, "scope": {"project": named}}}).encode()
        try:
            response = await self._transport.send(
                Request("POST", f"{Sandbox.AUTH_URL}/auth/tokens", _JSON, body)
            )
        except NoResponse as error:
            raise CloudError(f"no answer: {error}", service="Keystone", transient=True) from error
        if response.status != HTTPStatus.CREATED:
            raise CloudError.from_response("Keystone", "GET", response)
        description = json.loads(response.body)["token"]
        return self.token_from(response.headers["x-subject-token"], description)

    def token_from(self, value: str, description: Mapping[str, Any]) -> Token:
        regions: dict[str, dict[str, str]] = {}
        for service in description["catalog"]:
            for endpoint in service["endpoints"]:
                if endpoint["interface"] == "public":
                    regions.setdefault(endpoint["region"], {})[service["type"]] = endpoint["url"]
        first = next(iter(regions))
        return Token(
            value=value,
            expires_at=datetime.fromisoformat(description["expires_at"]).timestamp(),
            project_id=description["project"]["id"],
            project_name=description["project"]["name"],
            user_id=description["user"]["id"],
            region=first,
            identity_urls=frozenset([Sandbox.AUTH_URL]),
            endpoints=regions.pop(first),
            elsewhere=regions,
        )


async def connect(runtime: Runtime, transport: Transport, account: str = "demo") -> Cloud:
    tokens = SandboxTokens(transport, account)
    return client(runtime, transport, tokens, await tokens.log_in())


def client(runtime: Runtime, transport: Transport, tokens: TokenSource, token: Token) -> Cloud:
    async def invent(cloud: Cloud, kind: str, name: str) -> str | None:
        url = cloud.token.endpoints["network"].removesuffix("/network") + "/sandbox/invent"
        headers = {**_JSON, "X-Auth-Token": cloud.token.value}
        body = json.dumps({"kind": kind, "name": name}).encode()
        response = await transport.send(Request("POST", url, headers, body))
        return json.loads(response.body)["id"] if response.status == HTTPStatus.CREATED else None

    return runtime.client(transport, tokens, token, invent)
