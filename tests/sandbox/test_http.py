"""The sandbox over a socket, and its answers to nonsense."""

import asyncio

import aiohttp
import openstack
import pytest

from hotplate.sandbox import Sandbox
from hotplate.sandbox.server import cloud_config, serve


@pytest.fixture
def box():
    box = Sandbox(None)
    box.configure(speed=100)
    yield box
    box.close()


@pytest.mark.filterwarnings("ignore::Warning:openstack")
def test_openstacksdk_can_use_it(box):
    with serve(box) as url:
        config = cloud_config(url)
        with openstack.connect(load_yaml_config=False, load_envvars=False, **config) as cloud:
            server = cloud.compute.create_server(
                name="vm",
                image_id=cloud.image.find_image("cirros").id,
                flavor_id=cloud.compute.find_flavor("m1.tiny").id,
                networks=[{"uuid": cloud.network.find_network("private").id}],
            )
            server = cloud.compute.wait_for_server(server, interval=0.05, wait=30)
            volume = cloud.block_storage.create_volume(size=1)
            assert cloud.block_storage.wait_for_status(volume, interval=0.05, wait=30).size == 1
    assert server.addresses["private"][0]["addr"].startswith("10.0.")


def test_a_wrapper_can_drop_a_reply_after_the_request_took_effect(box):
    statuses = []

    def drop_posts(method, url, headers, body):
        reply = box.handle(method, url, headers, body)
        statuses.append(reply.status)
        return None if method == "POST" else reply

    async def talk(url):
        async with aiohttp.ClientSession() as session:
            with pytest.raises(aiohttp.ServerDisconnectedError):
                await session.post(f"{url}/identity/v3/auth/tokens", json={})
            async with session.get(f"{url}/compute/v2.1") as reply:
                return await reply.json()

    with serve(drop_posts) as url:
        assert asyncio.run(talk(url))["version"]["links"][0]["href"] == f"{url}/compute/v2.1/"
    assert statuses == [400, 200]


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b"\xff", b'{"server": "\\ud800"}', b"[" * 9999])
def test_a_malformed_body_is_refused(cloud, body):
    headers = {"X-Auth-Token": cloud.wire.token}
    for url in (cloud.nova.url + "/servers", cloud.neutron.url + "/ports"):
        assert cloud.wire.box.handle("POST", url, headers, body).status == 400


def test_an_unknown_service_is_not_found(cloud):
    reply = cloud.wire.send(
        "GET", "http://x/database/v1/instances", {"X-Auth-Token": cloud.wire.token}, None
    )
    assert reply.status == 404
