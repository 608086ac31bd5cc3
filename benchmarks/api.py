"""The workloads that go through Heat's API, to Hotplate and to Heat."""

from __future__ import annotations

import json
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from benchmarks import templates
from benchmarks.bench import Bench
from benchmarks.heat_api import HeatApi, timed, wait_until
from benchmarks.report import Timings, demand, medians

_STACKS, _LISTINGS = 30, 9


def chain(bench: Bench) -> None:
    _side_by_side(bench, "Chain of 100", _chain, 30)


def concurrent(bench: Bench) -> None:
    _side_by_side(bench, "30 stacks of 10 at once", _concurrent, 30)


def listings(bench: Bench) -> None:
    """Making the stacks takes Heat minutes, so that is done once."""
    with bench.home() as home, home.serving() as server:
        own = _listings(server.api)
    heat = bench.heat and bench.of_peer("listings", lambda: _listings(bench.heat), runs=1)
    for step, own_s in own.items():
        times = 20 if step.startswith("List") else None  # The others are mostly Heat's sleeps.
        bench.report.faster(step, own_s, "Heat", heat and heat[step], times)


def _side_by_side(bench: Bench, title: str, run: Callable[[HeatApi], Timings], times: int) -> None:
    with bench.home() as home, home.serving() as server:
        run(server.api)  # As Heat's, it is a server that has been in use.
        own = medians(bench.runs, lambda: run(server.api))
    heat = bench.heat and bench.of_peer(title, lambda: run(bench.heat))
    for step, own_s in own.items():
        bench.report.faster(f"{title}: {step}", own_s, "Heat", heat and heat[step], times)


def _name() -> str:
    return f"bench-{uuid.uuid4().hex[:8]}"


def _fresh(template: templates.Template) -> templates.Template:
    """No server has seen it before."""
    return {**template, "description": _name()}


def _chain(api: HeatApi) -> Timings:
    template, made = _fresh(templates.chain(100)), list[str]()
    create = timed(
        lambda: made.append(api.create(_name(), template)), lambda: api.wait(made[0], "CREATE")
    )
    [stack] = made
    api.check(stack, 100)
    update = timed(lambda: api.update(stack, template), lambda: api.wait(stack, "UPDATE"))
    api.check(stack, 100)
    delete = timed(lambda: api.delete(stack), lambda: api.wait(stack, "DELETE"))
    return {"create": create, "no-op update": update, "delete": delete}


def _concurrent(api: HeatApi) -> Timings:
    template, stacks = _fresh(templates.chain(10)), list[str]()
    clients, names = [api.another() for _ in range(_STACKS)], [_name() for _ in range(_STACKS)]

    def statuses() -> list[str]:
        found = [one for one in api.get("/stacks")["stacks"] if one["stack_name"] in names]
        demand(not any("FAILED" in one["stack_status"] for one in found), str(found))
        return [one["stack_status"] for one in found]

    with ThreadPoolExecutor(_STACKS) as pool:
        create = timed(
            lambda: stacks.extend(pool.map(lambda c, n: c.create(n, template), clients, names)),
            lambda: wait_until(lambda: statuses() == ["CREATE_COMPLETE"] * _STACKS),
        )
        for stack in stacks:
            api.check(stack, 10)
        delete = timed(
            lambda: list(pool.map(HeatApi.delete, clients, stacks)),
            lambda: wait_until(lambda: not statuses()),
        )
    for client in clients:
        client.close()
    return {"create": create, "delete": delete}


def _listings(api: HeatApi) -> Timings:
    files, made = {"member.yaml": json.dumps(templates.wide(3))}, list[str]()
    create = timed(
        lambda: made.append(api.create(_name(), templates.group(100), files)),
        lambda: api.wait(made[0], "CREATE"),
    )
    [stack] = made

    def listing(path: str, key: str, least: int) -> float:
        demand(len(api.get(stack + path)[key]) >= least, f"{path} lists fewer than {least}")
        runs = medians(_LISTINGS, lambda: {key: timed(lambda: api.fetch("GET", stack + path))})
        return runs[key]

    api.check(stack, 401)
    resources = listing("/resources?nested_depth=2", "resources", 401)
    events = listing("/events?nested_depth=2", "events", 1006)
    grow = timed(
        lambda: api.update(stack, templates.group(101), files), lambda: api.wait(stack, "UPDATE")
    )
    api.check(stack, 405)
    api.delete(stack)
    api.wait(stack, "DELETE")
    return {
        "Group of 100 nested stacks of 3: create": create,
        "The same: grow by one": grow,
        "List its 401 resources": resources,
        "List its 1,006 events": events,
    }
