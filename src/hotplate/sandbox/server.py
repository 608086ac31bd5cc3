"""Serves a sandbox over HTTP on loopback, for clients that need a real socket."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from hotplate.sandbox.box import Sandbox
from hotplate.sandbox.web import Reply
from hotplate.sandbox.world import REGION

__all__ = ["Handle", "cloud_config", "serve"]

Handle = Callable[[str, str, Mapping[str, str], bytes | None], Reply | None]
"""Like `Sandbox.handle`, but it may return None to close the connection without a reply."""


@contextmanager
def serve(target: Sandbox | Handle, *, port: int = 0) -> Iterator[str]:
    """Serve a sandbox, or a wrapper around its `handle`, and give the server's URL.

    Each connection has its own thread, so a wrapper that sleeps delays only its own reply.
    """
    with _Server(port, target.handle if isinstance(target, Sandbox) else target) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True)
        thread.start()
        try:
            yield server.url
        finally:
            server.open = False
            server.shutdown()
            thread.join()


def cloud_config(url: str, account: str = "demo") -> dict[str, Any]:
    """Return the entry of a `clouds.yaml` for an account of the sandbox served at `url`."""
    return {
        "region_name": REGION,
        "identity_api_version": "3",
        "auth": {
            "auth_url": f"{url}/identity/v3",
            "username": account,
            "password": Sandbox.PASSWORD,
            "project_name": account,
            "user_domain_id": "default",
            "project_domain_id": "default",
        },
    }


class _Server(ThreadingHTTPServer):
    request_queue_size = 512

    def __init__(self, port: int, handle: Handle) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.answer = handle
        self.open = True
        self.url = f"http://127.0.0.1:{self.server_port}"


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def handle(self) -> None:
        with suppress(ConnectionError):  # Clients are killed on purpose.
            super().handle()

    def _relay(self) -> None:
        length = int(self.headers.get("Content-Length") or 0)
        body = self.rfile.read(length)
        reply = None
        if self.server.open and len(body) == length:
            url = self.server.url + self.path
            reply = self.server.answer(self.command, url, dict(self.headers.items()), body or None)
        if reply is None:
            self.close_connection = True
            return
        self.send_response(reply.status)
        for name, value in {"content-length": str(len(reply.body)), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply.body)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = _relay

    def log_message(self, format: str, *args: Any) -> None:
        pass
