"""HTTP to a server: the token that it wants, its refusals, and waiting out its restarts."""

from __future__ import annotations

import asyncio
import contextlib
import json
import time
from collections.abc import Mapping
from http import HTTPStatus
from typing import NotRequired, TypeVar

from typing_extensions import TypedDict

from hotplate.backends.base import Notify
from hotplate.cloud.http import HttpTransport
from hotplate.cloud.transport import NoResponse, Request, Response
from hotplate.problems import BadInput, HotplateError
from hotplate.service.conformance import conforming
from hotplate.service.documents import API_PREFIX, About, ProblemDocument, problem_from
from hotplate.service.settings import whole_number_in

T = TypeVar("T")

_CALL_TIMEOUT_S = 300  # Before it accepts a large stack, a server looks up much in the cloud.
_RECONNECT_S = 60
_RETRY_PAUSE_S = 0.5
_AWAY = (HTTPStatus.BAD_GATEWAY, HTTPStatus.SERVICE_UNAVAILABLE, HTTPStatus.GATEWAY_TIMEOUT)
_NOT_ADMITTED = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)


class _Fault(TypedDict):
    message: str


class _Refusal(TypedDict):
    error: _Fault
    problems: NotRequired[list[ProblemDocument]]


class Connection:
    def __init__(self, url: str, environ: Mapping[str, str], notify: Notify) -> None:
        self._url, self._environ, self._notify = url, environ, notify
        self._reconnect_s = whole_number_in(environ, "HOTPLATE_RECONNECT_SECONDS", _RECONNECT_S)
        self._transport = HttpTransport(True, _CALL_TIMEOUT_S)
        self._auth, self._token = "none", ""
        self._lost_at: float | None = None

    async def aclose(self) -> None:
        await self._transport.close()

    async def greet(self) -> None:
        """Make sure that it is Hotplate, before any token or template is sent to it."""
        try:
            response = await self._send("GET", "")
        except NoResponse as error:
            raise HotplateError(f"Cannot reach the server at {self._url}: {error}") from None
        about = _parsed(response, About)
        if about is None and response.status in (HTTPStatus.FORBIDDEN, *_AWAY):
            raise self._refusal(response)
        if about is None:
            raise HotplateError(
                f"{self._url} is not a Hotplate server: {API_PREFIX} answers HTTP "
                f"{response.status}. Give the root URL of `hotplate serve`."
            )
        self._auth = about["auth"]
        self._token = await self._new_token()

    async def get(self, path: str, shape: type[T]) -> T:
        """A read is repeated while the server is away, because operations outlive a restart."""
        while True:
            try:
                response = await self._send("GET", path)
            except NoResponse as error:
                await self._wait_for_server(str(error))
                continue
            if response.status not in _AWAY:
                break
            await self._wait_for_server(_cause(response))
        if self._lost_at is not None:
            self._lost_at = None
            self._notify("The server is back.")
        return self._document(response, shape)

    async def post(self, path: str, body: object, shape: type[T]) -> T:
        try:
            response = await self._send("POST", path, json.dumps(body).encode())
        except NoResponse as error:
            outcome = "It may have taken the request" if error.sent else "Nothing was changed"
            raise HotplateError(
                f"No answer from the server at {self._url}: {error}. {outcome}."
            ) from None
        return self._document(response, shape)

    async def _send(self, method: str, path: str, body: bytes | None = None) -> Response:
        async def send() -> Response:
            headers = {"X-Auth-Token": self._token} if self._token else {}
            if body is not None:
                headers["Content-Type"] = "application/json"
            url = f"{self._url}{API_PREFIX}{path}"
            return await self._transport.send(Request(method, url, headers, body))

        response = await send()
        if response.status == HTTPStatus.UNAUTHORIZED and self._auth == "keystone":
            self._token = await self._new_token()  # An operation can outlast a token.
            response = await send()
        return response

    async def _new_token(self) -> str:
        if self._auth == "none":
            return ""
        if self._auth == "keystone":
            return await self._keystone_token()
        token = self._environ.get("HOTPLATE_TOKEN", "").strip()
        if not token:
            raise BadInput(f"The server at {self._url} wants its token. Set HOTPLATE_TOKEN.")
        if not (token.isascii() and token.isprintable()):
            raise BadInput("HOTPLATE_TOKEN has a character that no token has.")
        return token

    async def _keystone_token(self) -> str:
        cloud_name = self._environ.get("OS_CLOUD") or None
        if not (cloud_name or self._environ.get("OS_AUTH_URL")):
            raise BadInput(
                f"The server at {self._url} wants a Keystone login. "
                "Set OS_CLOUD or the OS_* variables."
            )
        from hotplate.cloud.keystone import KeystoneTokens

        return (await KeystoneTokens(cloud_name, None).log_in()).value

    async def _wait_for_server(self, cause: str) -> None:
        task = asyncio.current_task()
        if task and task.cancelling():
            raise asyncio.CancelledError  # After Ctrl-C nobody wants to wait.
        if self._lost_at is None:
            self._lost_at = time.monotonic()
            self._notify(f"Lost the server ({cause}). Trying for {self._reconnect_s} s.")
        if time.monotonic() - self._lost_at > self._reconnect_s:
            raise HotplateError(
                f"The server at {self._url} has not come back: {cause}. It carries on with what "
                "it had accepted when it does. Then see: hotplate events NAME --follow"
            )
        await asyncio.sleep(_RETRY_PAUSE_S)

    def _document(self, response: Response, shape: type[T]) -> T:
        # A 409 is a document too where it asks for approval.
        if response.status < HTTPStatus.MULTIPLE_CHOICES or response.status == HTTPStatus.CONFLICT:
            with contextlib.suppress(ValueError):
                return _read(response, shape)
        raise self._refusal(response)

    def _refusal(self, response: Response) -> HotplateError:
        refusal, status = _parsed(response, _Refusal), response.status
        if refusal is None:
            return HotplateError(
                f"The answer from {self._url} (HTTP {status}) is not what this version of "
                "Hotplate expects. A proxy may have given it."
            )
        if status in _NOT_ADMITTED or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            return HotplateError(f"The server at {self._url} says: {_cause(response)}")
        problems = refusal.get("problems")
        return BadInput(map(problem_from, problems) if problems else refusal["error"]["message"])


def _cause(response: Response) -> str:
    refusal = _parsed(response, _Refusal)
    facts = filter(
        None, [f"HTTP {response.status}", response.headers.get("x-openstack-request-id")]
    )
    return f"{refusal['error']['message']} ({', '.join(facts)})" if refusal else ", ".join(facts)


def _parsed(response: Response, shape: type[T]) -> T | None:
    try:
        return _read(response, shape)
    except ValueError:
        return None


def _read(response: Response, shape: type[T]) -> T:
    # A newer server may say more.
    return conforming(json.loads(response.body or "null"), shape, exactly=False)
