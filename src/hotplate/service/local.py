"""Putting the parts together for one process on one home folder."""

from __future__ import annotations

import contextlib
import random
import time
from collections.abc import AsyncIterator, Callable, Mapping

from hotplate.dispatch.local import LocalDispatch
from hotplate.engine.catalog import Catalog
from hotplate.engine.run import Limits, Runtime
from hotplate.engine.threads import Threads
from hotplate.problems import Problem
from hotplate.service.clouds import Clouds, connector
from hotplate.service.home import Home
from hotplate.service.settings import whole_number_in
from hotplate.service.stacks import Stacks
from hotplate.store.database import ThreadExecutor


@contextlib.asynccontextmanager
async def open_runtime(
    home: Home,
    environ: Mapping[str, str],
    catalog: Catalog,
    public_url: str | None,
    *,
    has_threads: bool = False,
) -> AsyncIterator[Runtime]:
    limits = _limits(environ)
    database = home.open_store(ThreadExecutor())
    async with contextlib.AsyncExitStack() as closing:
        closing.push_async_callback(database.close)
        threads = Threads() if has_threads else None
        yield Runtime(
            database, catalog, time.time, random.SystemRandom(), limits, threads, public_url
        )


@contextlib.asynccontextmanager
async def open_stacks(
    environ: Mapping[str, str],
    notify: Callable[[Problem | str], None],
    public_url: str | None = None,
) -> AsyncIterator[Stacks]:
    home = Home.from_environment(environ)
    async with contextlib.AsyncExitStack() as closing:
        runtime = await closing.enter_async_context(
            open_runtime(home, environ, Catalog(), public_url)
        )
        clouds = Clouds(connector(runtime, home.sandbox), environ, notify)
        closing.push_async_callback(clouds.close)
        yield Stacks(runtime, LocalDispatch(runtime, home.locks), clouds, notify)


def _limits(environ: Mapping[str, str]) -> Limits:
    usual = Limits()
    return Limits(
        calls_per_service=whole_number_in(
            environ, "HOTPLATE_CALLS_PER_SERVICE", usual.calls_per_service
        ),
        settle_s=whole_number_in(environ, "HOTPLATE_SETTLE_SECONDS", int(usual.settle_s)),
    )
