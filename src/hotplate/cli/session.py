"""Running a command on the event loop, so that Ctrl-C and SIGTERM end it in good order."""

from __future__ import annotations

import asyncio
import logging
import os
import signal
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from typing import TypeVar

from hotplate.cli.output import INTERRUPTED, Output

T = TypeVar("T")

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def run(opening: AbstractAsyncContextManager[T], command: Callable[[T], Awaitable[int]]) -> int:
    async def main() -> int:
        loop = asyncio.get_running_loop()
        async with opening as opened:
            task = asyncio.ensure_future(command(opened))

            def stop() -> None:
                if task.cancelling():
                    os._exit(INTERRUPTED)  # As safe as a crash, which is always safe.
                task.cancel()

            for number in STOP_SIGNALS:
                loop.add_signal_handler(number, stop)
            return await task

    if os.environ.get("HOTPLATE_DEBUG"):
        logging.basicConfig()
        logging.getLogger("hotplate").setLevel(logging.DEBUG)
    try:
        return asyncio.run(main())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None


def ask(question: str, output: Output) -> bool:
    """Ask on the terminal. The loop stands still meanwhile, so signals get their usual meaning."""
    handlers = [signal.signal(number, signal.default_int_handler) for number in STOP_SIGNALS]
    try:
        output.say(f"{question} [y/N]")
        return input().strip().lower() in ("y", "yes")
    except (EOFError, KeyboardInterrupt):
        return False
    finally:
        for number, handler in zip(STOP_SIGNALS, handlers, strict=True):
            signal.signal(number, handler)
