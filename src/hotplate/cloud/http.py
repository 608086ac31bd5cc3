"""The transport to real clouds."""

from __future__ import annotations

import ssl

import aiohttp
from yarl import URL

from hotplate.cloud.transport import NoResponse, Request, Response

_CONNECT_TIMEOUT_S = 15


class HttpTransport:
    def __init__(self, tls: ssl.SSLContext | bool, timeout_s: float) -> None:
        self._session = aiohttp.ClientSession(
            # A short keep-alive: a write on a connection that the server has just closed would
            # count as unanswered, and cost a settle time.
            connector=aiohttp.TCPConnector(ssl=tls, limit=0, keepalive_timeout=2),
            timeout=aiohttp.ClientTimeout(total=timeout_s, connect=_CONNECT_TIMEOUT_S),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": "hotplate"},
            skip_auto_headers=["Content-Type"],  # Nova refuses one on a request with no body.
            trust_env=True,
        )

    async def send(self, request: Request) -> Response:
        try:
            async with self._session.request(
                request.method,
                URL(request.url, encoded=True),
                headers=request.headers,
                data=request.body,
                allow_redirects=False,  # The token must not follow one to another host.
            ) as reply:
                headers = {name.lower(): value for name, value in reply.headers.items()}
                return Response(reply.status, headers, await reply.read())
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise NoResponse(str(error) or "could not connect", sent=False) from error
        except (aiohttp.ClientError, TimeoutError) as error:
            raise NoResponse(str(error) or "timed out", sent=True) from error

    async def close(self) -> None:
        await self._session.close()
