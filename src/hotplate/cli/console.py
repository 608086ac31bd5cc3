"""`hotplate ui`: the console on loopback, for whoever has the link."""

from __future__ import annotations

import asyncio
import contextlib
import html
import logging
import os
import secrets
import tempfile
import threading
import webbrowser
from collections.abc import AsyncIterator, Iterator
from pathlib import Path

from hotplate.api.console.app import create_console_app
from hotplate.api.listening import answering, listening
from hotplate.backends.door import Door
from hotplate.cli import session
from hotplate.cli.output import OK, Output
from hotplate.problems import BadInput
from hotplate.service.desk import open_desk
from hotplate.service.local import open_stacks
from hotplate.service.server import Server
from hotplate.service.settings import Settings

_HOST = "127.0.0.1"


def serve(
    output: Output, port: int, cloud_name: str | None, door: Door | None, *, opens_browser: bool
) -> int:
    if url := os.environ.get("HOTPLATE_URL"):
        raise BadInput(
            f"HOTPLATE_URL names a server, whose console is at {url.rstrip('/')}/ui. "
            "For this machine's stacks, unset it."
        )
    logging.basicConfig(format="%(message)s")

    async def command(server: Server) -> int:
        # A fragment is sent to no server, and so is in no log.
        link = f"{server.settings.listening_url}/ui/#token={server.settings.token}"
        output.say("The console is at this link, which is its password. Ctrl-C stops it.")
        output.lines([link])
        browser = _in_browser(link) if opens_browser else contextlib.nullcontext()
        with browser, contextlib.suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
        if server.dispatch.activity.jobs:
            output.say("What was running is interrupted. Carry on with: hotplate resume")
        return OK

    return session.run(_serving(output, port, cloud_name, door), command)


@contextlib.asynccontextmanager
async def _serving(
    output: Output, port: int, cloud_name: str | None, door: Door | None
) -> AsyncIterator[Server]:
    environ = {**os.environ, "OS_CLOUD": cloud_name} if cloud_name else os.environ
    async with contextlib.AsyncExitStack() as running:
        listener = running.enter_context(listening(_HOST, port, "Choose another with --port."))
        settings = Settings(host=_HOST, port=listener.getsockname()[1], token=secrets.token_hex(32))
        opening = open_stacks(environ, output.say, door.url if door else None)
        stacks = await running.enter_async_context(opening)
        if cloud_name:
            await stacks.access.chosen(cloud_name)  # A mistake shows now, not at the first plan.
        if door:
            await running.enter_async_context(door.opened(stacks, None))
        server = await running.enter_async_context(open_desk(stacks, settings))
        await running.enter_async_context(answering(create_console_app(server), listener))
        yield server


@contextlib.contextmanager
def _in_browser(link: str) -> Iterator[None]:
    """Other users can read a browser's command line, so it gets a private file that leads on."""
    with tempfile.TemporaryDirectory(prefix="hotplate-") as folder:
        page, target = Path(folder, "console.html"), html.escape(link)
        page.write_text(
            f'<!doctype html><meta http-equiv="refresh" content="0;url={target}">'
            f'<a href="{target}">Hotplate</a>'
        )
        # A browser may not return until it is closed.
        threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()
        yield
