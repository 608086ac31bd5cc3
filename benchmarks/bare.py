"""The cloud's own limit: Hotplate's writes, sent as early as they can be, with nothing recorded."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Mapping
from typing import Any

import aiohttp

from benchmarks.report import Timings, demand

_POLL_S = 0.5
_VERSIONS = {"compute": "compute 2.90", "block-storage": "volume 3.60"}


class Bare:
    def __init__(self, token: str, endpoints: Mapping[str, str], image: str, flavor: str) -> None:
        self._token, self._endpoints, self._image, self._flavor = token, endpoints, image, flavor
        self._http: aiohttp.ClientSession

    async def up_and_down(self, count: int) -> Timings:
        async with aiohttp.ClientSession() as self._http:
            started = time.perf_counter()
            network = asyncio.ensure_future(self._network())
            made = await asyncio.gather(*(self._server(network) for _ in range(count)))
            up_at = time.perf_counter()
            volumes = await asyncio.gather(*(self._delete_server(*ids) for ids in made))
            network_id, subnet_id = await network
            await self._call("DELETE", "network", f"v2.0/subnets/{subnet_id}")
            await self._call("DELETE", "network", f"v2.0/networks/{network_id}")
            await asyncio.gather(*volumes)
            return {"up": up_at - started, "down": time.perf_counter() - up_at}

    async def _network(self) -> tuple[str, str]:
        network = await self._in_neutron("network")
        return network, await self._in_neutron(
            "subnet", network_id=network, cidr="10.77.0.0/16", ip_version=4
        )

    async def _in_neutron(self, kind: str, **fields: Any) -> str:
        made = await self._call(
            "POST", "network", f"v2.0/{kind}s", {kind: {**fields, "description": "marker"}}
        )
        its_id = str(made[kind]["id"])
        await self._call("PUT", "network", f"v2.0/{kind}s/{its_id}", {kind: {"description": ""}})
        return its_id

    async def _volume(self) -> str:
        asked = {"volume": {"size": 1, "metadata": {"marker": "marker"}}}
        its_id = str((await self._call("POST", "block-storage", "volumes", asked))["volume"]["id"])
        await self._until("block-storage", "volume", its_id, "available")
        await self._call("DELETE", "block-storage", f"volumes/{its_id}/metadata/marker")
        return its_id

    async def _server(self, network: asyncio.Future[tuple[str, str]]) -> tuple[str, str, str]:
        making_volume = asyncio.ensure_future(self._volume())
        network_id, subnet_id = await network
        port = await self._in_neutron(
            "port", network_id=network_id, fixed_ips=[{"subnet_id": subnet_id}]
        )
        volume = await making_volume
        root = {"source_type": "image", "destination_type": "local", "uuid": self._image}
        data = {"source_type": "volume", "destination_type": "volume", "uuid": volume}
        asked = {
            "name": "bare",
            "imageRef": self._image,
            "flavorRef": self._flavor,
            "networks": [{"port": port}],
            "tags": ["marker"],
            "block_device_mapping_v2": [root | {"boot_index": 0}, data | {"boot_index": -1}],
        }
        server = (await self._call("POST", "compute", "servers", {"server": asked}))["server"]["id"]
        await self._until("compute", "server", server, "ACTIVE")
        await self._call("DELETE", "compute", f"servers/{server}/tags/marker")
        return server, port, volume

    async def _delete_server(self, server: str, port: str, volume: str) -> asyncio.Future[None]:
        """Return once its port is gone, with the deletion of its volume."""

        async def delete_volume() -> None:
            await self._until("block-storage", "volume", volume, "available")
            await self._call("DELETE", "block-storage", f"volumes/{volume}")
            await self._until("block-storage", "volume", volume, None)

        await self._call("DELETE", "compute", f"servers/{server}")
        await self._until("compute", "server", server, None)
        deleting = asyncio.ensure_future(delete_volume())
        await self._call("DELETE", "network", f"v2.0/ports/{port}")
        return deleting

    async def _until(self, service: str, kind: str, its_id: str, status: str | None) -> None:
        while True:
            found = await self._call("GET", service, f"{kind}s/{its_id}")
            seen = found and found[kind]["status"]
            if seen == status:
                return
            demand(seen and "error" not in seen.lower(), f"the {kind} {its_id} is {seen}")
            await asyncio.sleep(_POLL_S)

    async def _call(self, method: str, service: str, path: str, body: Any = None) -> Any:
        headers = {"X-Auth-Token": self._token}
        headers |= {"OpenStack-API-Version": _VERSIONS[service]} if service in _VERSIONS else {}
        url = f"{self._endpoints[service].rstrip('/')}/{path}"
        async with self._http.request(method, url, json=body, headers=headers) as reply:
            if reply.status == 404 and method == "GET":
                return None
            demand(reply.ok, f"{method} {url}: {await reply.text()}")
            return None if method == "DELETE" else await reply.json()
