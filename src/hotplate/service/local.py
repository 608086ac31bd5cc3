"""Putting the parts together for one process on one home folder."""

from __future__ import annotations

import contextlib
import random
import time
from collections.abc import AsyncIterator, Callable, Mapping

from hotplate.dispatch.local import LocalDispatch
from hotplate.engine.catalog import Catalog
from hotplate.engine.run import Limits, Runtime
from hotplate.problems import BadInput, Problem
from hotplate.service.clouds import Clouds, connector
from hotplate.service.home import Home
from hotplate.service.stacks import Stacks
from hotplate.store.database import ThreadExecutor


@contextlib.asynccontextmanager
async def open_stacks(
    environ: Mapping[str, str], notify: Callable[[Problem | str], None]
) -> AsyncIterator[Stacks]:
    home, limits = Home.from_environment(environ), _limits(environ)
    async with contextlib.AsyncExitStack() as closing:
        database = home.open_store(ThreadExecutor())
        closing.push_async_callback(database.close)
        runtime = Runtime(database, Catalog(), time.time, random.SystemRandom(), limits)
        clouds = Clouds(connector(runtime, home.sandbox), environ, notify)
        closing.push_async_callback(clouds.close)
        yield Stacks(runtime, LocalDispatch(runtime, home.locks), clouds, notify)


def _limits(environ: Mapping[str, str]) -> Limits:
    def whole_number(variable: str, default: float) -> int:
        text = environ.get(variable) or str(int(default))
        if not text.isdecimal() or int(text) < 1:
            raise BadInput(f"{variable} must be a whole number above 0. It is {text!r}.")
        return int(text)

    usual = Limits()
    return Limits(
        calls_per_service=whole_number("HOTPLATE_CALLS_PER_SERVICE", usual.calls_per_service),
        settle_s=whole_number("HOTPLATE_SETTLE_SECONDS", usual.settle_s),
    )
