"""Running a server until a signal stops it."""

from __future__ import annotations

import asyncio
import contextlib
import gc
import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from hotplate.cli.output import INTERRUPTED, OK
from hotplate.cli.session import STOP_SIGNALS
from hotplate.service.settings import Settings, misspelt_variables, read_settings

_log = logging.getLogger("hotplate.serve")


def serve(flags: Mapping[str, Any], config_file: str | None) -> int:
    asyncio.run(_serve(read_settings(flags, os.environ, config_file)))
    return OK


async def _serve(settings: Settings) -> None:
    stopping = asyncio.Event()

    def stop() -> None:
        if stopping.is_set():
            os._exit(INTERRUPTED)  # As safe as a crash, which is always safe.
        stopping.set()

    for number in STOP_SIGNALS:
        asyncio.get_running_loop().add_signal_handler(number, stop)

    async with contextlib.AsyncExitStack() as running:
        with _without_collecting():
            # These take a second, and a stop that is asked for meanwhile must be a clean one too.
            from hotplate.api import logs
            from hotplate.api.serving import serving

            logs.configure(settings.log_level)
            for warning in misspelt_variables(os.environ):
                _log.warning("%s", warning)
            app = await running.enter_async_context(serving(settings, os.environ))
        server = app.state.server
        _announce(server.settings, server.authenticator.advice)
        await stopping.wait()
        _log.info("Stopping.", extra={"operations_running": server.dispatch.busy})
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


def _announce(settings: Settings, advice: Sequence[str]) -> None:
    facts = {
        "url": settings.listening_url,
        "public_url": settings.root_url,
        "auth": settings.auth,
        "cloud": settings.cloud,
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
