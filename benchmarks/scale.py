"""Ten times the resources, and a server at rest."""

from __future__ import annotations

import itertools
import json
import multiprocessing
import time
from collections.abc import Callable
from statistics import quantiles
from typing import Any

from benchmarks import templates
from benchmarks.bench import Bench
from benchmarks.heat_api import HeatApi, timed
from benchmarks.report import Timings, medians

_FILES = {"member.yaml": json.dumps(templates.wide(9))}  # Ten resources, with the member itself.
_SHAPES: dict[str, Callable[[int], templates.Template]] = {
    "wide": templates.wide,
    "chained": templates.chain,
    "as 1,000 nested members": lambda count: templates.group(count // 10),
}
_BETWEEN_CALLS_S, _IDLE_S = 0.1, 10


def ten_thousand(bench: Bench) -> None:
    """The time is that of a create, a no-op update and a delete together."""
    for shape, make in _SHAPES.items():
        found = medians(bench.peer_runs, lambda make=make: _both_sizes(bench, make))
        title, report = f"10,000 resources, {shape}", bench.report
        report.within(title, found["large"], "1,000:", found["small"], 12)
        report.under("The same: peak memory", found["memory"], " MiB", 500)
        calls, slowest = "The same: a small stack's calls, 99th percentile", found["slowest"]
        report.under(calls, found["p99"], " ms", 100, f"The slowest: {slowest:.0f} ms")


def _both_sizes(bench: Bench, make: Callable[[int], templates.Template]) -> Timings:
    with bench.home() as home, home.serving() as server:
        api = server.api
        small = api.create("small", templates.chain(3))
        api.wait(small, "CREATE")
        _life_beside_calls(api, make(100), small)  # Or the 1,000 would pay for a cold server.
        thousand_s, _ = _life_beside_calls(api, make(1000), small)
        seconds, delays = _life_beside_calls(api, make(10_000), small)
        p99_ms = quantiles(delays, n=100, method="inclusive")[-1] * 1000
        calls = {"p99": p99_ms, "slowest": max(delays) * 1000}
        return {"small": thousand_s, "large": seconds, "memory": server.peak_mib, **calls}


def _life_beside_calls(
    api: HeatApi, template: templates.Template, small: str
) -> tuple[float, list[float]]:
    ours, theirs = multiprocessing.Pipe()
    # A process of its own, or this one's work on a huge request would count as the server's.
    caller = multiprocessing.Process(target=_call, args=(api.url, small, theirs), daemon=True)
    caller.start()
    made = list[str]()
    seconds = timed(
        lambda: made.append(api.create("large", template, _FILES)),
        lambda: api.wait(made[0], "CREATE"),
        lambda: api.update(made[0], template, _FILES),
        lambda: api.wait(made[0], "UPDATE"),
    )
    api.check(made[0])
    seconds += timed(lambda: api.delete(made[0]), lambda: api.wait(made[0], "DELETE"))
    ours.send("stop")
    delays = ours.recv()
    caller.join()
    return seconds, delays


def _call(url: str, small: str, pipe: Any) -> None:
    """On a fixed schedule, so that a pause counts for every call that it would have held up."""
    api, delays, due_at = HeatApi(url), [], time.perf_counter()
    for path in itertools.cycle((small, f"{small}/resources", f"{small}/events")):
        if pipe.poll(max(0, due_at - time.perf_counter())):
            break
        api.fetch("GET", path)
        delays.append(time.perf_counter() - due_at)
        due_at += _BETWEEN_CALLS_S
    pipe.send(delays)


def idle(bench: Bench) -> None:
    with bench.home() as home:

        def start() -> Timings:
            with home.serving() as server:
                return {"": server.start_s}

        bench.report.under("From start to first answer", medians(bench.runs, start)[""], " s", 2)
        with home.serving() as server:
            time.sleep(1)
            before = sum(server.process.cpu_times()[:2])
            time.sleep(_IDLE_S)
            share = (sum(server.process.cpu_times()[:2]) - before) / _IDLE_S
            memory_mib = server.process.memory_full_info().pss / 2**20
    bench.report.under("Idle server: memory (PSS)", memory_mib, " MiB", 120)
    bench.report.under("Idle server: share of one core", share * 100, "%", 1)
