"""Putting the parts together for one process on one store."""

from __future__ import annotations

import contextlib
import dataclasses
import random
import time
from collections.abc import AsyncIterator, Callable, Mapping

from hotplate.engine.catalog import Catalog
from hotplate.engine.run import Limits, Runtime
from hotplate.engine.threads import Threads
from hotplate.problems import Problem
from hotplate.service.clouds import Clouds, connector
from hotplate.service.home import Home
from hotplate.service.settings import whole_number_in
from hotplate.service.stacks import Stacks
from hotplate.service.stores import Store, open_store


def runtime_on(
    store: Store,
    environ: Mapping[str, str],
    catalog: Catalog,
    public_url: str | None,
    *,
    has_threads: bool = False,
) -> Runtime:
    limits = dataclasses.replace(_limits(environ), request_poll_s=store.request_poll_s)
    threads, rng = Threads() if has_threads else None, random.SystemRandom()
    return Runtime(store.database, catalog, time.time, rng, limits, threads, public_url)


@contextlib.asynccontextmanager
async def open_stacks(
    environ: Mapping[str, str],
    notify: Callable[[Problem | str], None],
    public_url: str | None = None,
) -> AsyncIterator[Stacks]:
    home = Home.from_environment(environ)
    async with contextlib.AsyncExitStack() as closing:
        store = await closing.enter_async_context(open_store(home))
        runtime = runtime_on(store, environ, Catalog.installed(environ), public_url)
        clouds = Clouds(connector(runtime, home), environ, notify)
        closing.push_async_callback(clouds.close)
        yield Stacks(runtime, store.dispatch(runtime), clouds, notify)


def _limits(environ: Mapping[str, str]) -> Limits:
    usual = Limits()
    return Limits(
        calls_per_service=whole_number_in(
            environ, "HOTPLATE_CALLS_PER_SERVICE", usual.calls_per_service
        ),
        settle_s=whole_number_in(environ, "HOTPLATE_SETTLE_SECONDS", int(usual.settle_s)),
    )
