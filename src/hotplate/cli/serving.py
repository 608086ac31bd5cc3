"""Running a server or a worker until a signal stops it."""

from __future__ import annotations

import asyncio
import contextlib
import dataclasses
import gc
import logging
import os
import sys
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from hotplate.cli.output import INTERRUPTED, OK
from hotplate.cli.session import STOP_SIGNALS
from hotplate.problems import BadInput
from hotplate.service.settings import Settings, misspelt_variables, read_settings

if TYPE_CHECKING:
    from hotplate.service.server import Server

_log = logging.getLogger("hotplate.serve")

_LULL_S = 2
_WORTH_COLLECTING, _MOST_PUT_OFF = 4, 160  # In partial collections since the last full one.

_Start = Callable[[contextlib.AsyncExitStack], Awaitable["Server"]]


def serve(flags: Mapping[str, Any], config_file: str | None, *, engine: bool) -> int:
    settings = dataclasses.replace(read_settings(flags, os.environ, config_file), engine=engine)

    async def start(running: contextlib.AsyncExitStack) -> Server:
        from hotplate.api.serving import serving

        server: Server = (
            await running.enter_async_context(serving(settings, os.environ))
        ).state.server
        _announce(server.settings, server.authenticator.advice)
        return server

    asyncio.run(_run(settings, start))
    return OK


def work(flags: Mapping[str, Any], config_file: str | None, metrics_port: int | None) -> int:
    settings = read_settings(flags, os.environ, config_file)
    if settings.public_url is None and settings.cloud not in (None, "sandbox"):
        raise BadInput("A worker tells guests where to call, so give it the servers' --public-url.")
    if settings.auth == "token":  # It admits nobody, so it needs none.
        settings = dataclasses.replace(settings, auth="none")

    async def start(running: contextlib.AsyncExitStack) -> Server:
        from hotplate.api.serving import working

        server, port = await running.enter_async_context(
            working(settings, os.environ, metrics_port)
        )
        url = None if port is None else dataclasses.replace(settings, port=port).listening_url
        _log.info("Running stacks.", extra={"url": url, "cloud": settings.cloud})
        return server

    asyncio.run(_run(settings, start))
    return OK


async def _run(settings: Settings, start: _Start) -> None:
    stopping = asyncio.Event()

    def stop() -> None:
        if stopping.is_set():
            os._exit(INTERRUPTED)  # As safe as a crash, which is always safe.
        stopping.set()

    for number in STOP_SIGNALS:
        asyncio.get_running_loop().add_signal_handler(number, stop)

    async with contextlib.AsyncExitStack() as running:
        with _without_collecting():
            # Imports take a second, and a stop that is asked for meanwhile must be a clean one too.
            from hotplate.api import logs

            logs.configure(settings.log_level)
            for warning in misspelt_variables(os.environ):
                _log.warning("%s", warning)
            server = await start(running)
        await _keep_pauses_short(server, until=stopping)
        _log.info("Stopping.", extra={"operations_running": server.dispatch.activity.jobs})
    _log.info("Stopped. The next start carries on with what is unfinished.")


@contextlib.contextmanager
def _without_collecting() -> Iterator[None]:
    """What a start makes lasts for good, so looking for garbage in it only costs time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


async def _keep_pauses_short(server: Server, *, until: asyncio.Event) -> None:
    """Beside a huge stack, Python's defaults would cost each small one seconds.

    A full collection stops everything, for up to a second. So it waits for a lull, if one comes.
    """
    # The store's threads wait this long after each call they make. It must be shorter than a turn
    # of a busy loop, which lets go of the interpreter and takes it back, and so restarts the wait.
    sys.setswitchinterval(0.0001)
    gc.set_threshold(5000, 5, _MOST_PUT_OFF)
    counts_before = gc.get_count()
    while not until.is_set():
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(until.wait(), _LULL_S)
        counts = gc.get_count()
        is_lull = counts[1:] == counts_before[1:] and not server.dispatch.activity.jobs
        if is_lull and counts[2] >= _WORTH_COLLECTING:
            gc.collect()
        counts_before = counts


def _announce(settings: Settings, advice: Sequence[str]) -> None:
    facts = {
        "url": settings.listening_url,
        "public_url": settings.root_url,
        "auth": settings.auth,
        "cloud": settings.cloud,
        "engine": settings.engine,
    }
    _log.info("Listening on %s.", settings.listening_url, extra=facts)
    for line in advice:
        _log.info("%s", line)
    if settings.root_url is None:
        _log.info(
            "Links will use each request's Host header. Proxies and guests need --public-url."
        )
    if settings.is_loopback and not settings.public_url and settings.cloud not in (None, "sandbox"):
        _log.warning("No guest can reach a loopback address. For signals, set --public-url.")
    if settings.token and settings.auth != "token":
        _log.warning("The token that is set has no effect with --auth %s.", settings.auth)
    if settings.auth == "none" and not settings.is_loopback:
        _log.warning("Anyone who can reach this port can use the server's cloud credentials.")
