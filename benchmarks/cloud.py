"""A network and ten servers on the real cloud that OS_CLOUD names, also through its Heat."""

from __future__ import annotations

import asyncio
import os
import uuid
from collections import deque
from typing import Any

import openstack

from benchmarks import templates
from benchmarks.bare import Bare
from benchmarks.bench import Bench
from benchmarks.heat_api import HeatApi, timed
from benchmarks.report import Timings, demand, medians

_SERVERS = 10


def servers(bench: Bench) -> None:
    """Each goes first in turn, because a cloud slows as its tables grow."""
    name = os.environ["OS_CLOUD"]
    cloud = openstack.connect(cloud=name)
    endpoints = {
        kind: cloud.session.get_endpoint(service_type=kind)
        for kind in ("compute", "network", "block-storage")
    }
    image, flavor = cloud.image.find_image("cirros").id, cloud.compute.find_flavor("m1.tiny").id
    bare, before = Bare(cloud.auth_token, endpoints, image, flavor), _inventory(cloud)
    heat = None
    if cloud.has_service("orchestration"):
        heat = HeatApi(cloud.session.get_endpoint(service_type="orchestration"), cloud.auth_token)

    with bench.home() as home, home.serving(["--cloud", name]) as server:
        runners = deque([("bare", lambda: asyncio.run(bare.up_and_down(_SERVERS)))])
        runners.append(("own", lambda: _up_and_down(server.api, cloud)))
        runners += [("heat", lambda: _up_and_down(heat, cloud))] if heat else []

        def each_once() -> Timings:
            found = {who: run() for who, run in runners}
            runners.rotate()
            demand(_inventory(cloud) == before, "something was left in the cloud")
            return {f"{who} {step}": s for who, steps in found.items() for step, s in steps.items()}

        found = medians(bench.peer_runs, each_once)
    for step in ("up", "down"):
        measure, own_s = (
            f"A network, and 10 servers with ports and volumes: {step}",
            found[f"own {step}"],
        )
        bench.report.within(measure, own_s, "A bare script", found[f"bare {step}"], 1.2)
        bench.report.faster("The same", own_s, "Heat", found.get(f"heat {step}"), None)


def _up_and_down(api: HeatApi, cloud: Any) -> Timings:
    name, made = f"bench-{uuid.uuid4().hex[:8]}", list[str]()
    up = timed(
        lambda: made.append(api.create(name, templates.servers(_SERVERS))),
        lambda: api.wait(made[0], "CREATE"),
    )
    own = [one for one in cloud.compute.servers() if one.name.startswith(name)]
    is_whole = [one.status == "ACTIVE" and len(one.attached_volumes) == 1 for one in own]
    demand(is_whole == [True] * _SERVERS, f"{api.url} made {own}")
    return {
        "up": up,
        "down": timed(lambda: api.delete(made[0]), lambda: api.wait(made[0], "DELETE")),
    }


def _inventory(cloud: Any) -> set[str]:
    listings = cloud.compute.servers, cloud.block_storage.volumes, cloud.network.networks
    return {one.id for listing in listings for one in listing()}
