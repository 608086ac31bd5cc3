"""A Nova that keeps deleted servers for a while. On any other real cloud these tests skip."""

import pytest

from tests.contract.cloud import TASK, Cloud, unique


@pytest.fixture(scope="module")
def real_cloud_soft_deletes(real_wire):
    cloud = Cloud(real_wire)
    try:
        path = f"/servers/{cloud.server()['id']}"
        cloud.nova.delete(path)
        return bool(cloud.wait(cloud.nova, path, lambda x: not x or x["status"] == "SOFT_DELETED"))
    finally:
        cloud.clean_up()


@pytest.fixture(autouse=True)
def soft_deleting(request, wire):
    if not wire.real:
        wire.box.configure(soft_delete=True)
    elif not request.getfixturevalue("real_cloud_soft_deletes"):
        pytest.skip("this cloud does not soft-delete")


def soft_delete(cloud, server):
    assert cloud.nova.delete(f"/servers/{server['id']}").status == 204
    return cloud.wait_server(server, "SOFT_DELETED")


def test_soft_delete_hides_a_server_from_lists_until_it_is_restored(cloud):
    tag = unique()
    server = soft_delete(cloud, cloud.server(tags=[tag]))
    for query in ({"tags": tag}, {"name": server["name"]}, {"status": "SOFT_DELETED"}):
        assert server["id"] not in cloud.nova.ids("/servers", query)
    changed = {"tags": tag, "changes-since": server["created"]}
    assert cloud.nova.ids("/servers", changed) == [server["id"]]
    soft_delete(cloud, server)
    assert cloud.act(server, "restore").status == 202
    cloud.wait_server(server, "ACTIVE")
    assert cloud.nova.ids("/servers", {"tags": tag}) == [server["id"]]
    assert cloud.act(server, "restore").status == 409


def test_soft_delete_frees_quota(cloud, sandbox_only):
    def used():
        return cloud.nova.get("/limits").content["absolute"]["totalInstancesUsed"]

    server = cloud.server()
    assert used() == 1
    soft_delete(cloud, server)
    assert used() == 0


def test_soft_delete_keeps_ports_and_volumes_until_it_is_forced(cloud):
    subnet, group = cloud.subnet(), cloud.make("security_group")
    port = cloud.port(subnet, security_groups=[group["id"]])
    root, data = cloud.volume(imageRef=cloud.image), cloud.volume()
    server = cloud.boot_from(root, True, networks=[{"port": port["id"]}]).content
    cloud.attach(cloud.wait_server(server, "ACTIVE"), data)
    cloud.wait_volume(data, "in-use")
    soft_delete(cloud, server)

    held = cloud.read("port", port)
    assert (held["status"], held["device_id"]) == ("ACTIVE", server["id"])
    assert cloud.read("volume", root)["status"] == "in-use"
    assert cloud.neutron.delete(f"/networks/{subnet['network_id']}").status == 409
    assert cloud.neutron.delete(f"/subnets/{subnet['id']}").status == 409
    assert cloud.neutron.delete(f"/security-groups/{group['id']}").status == 409
    assert cloud.neutron.delete(f"/ports/{port['id']}").status == 403
    assert cloud.cinder.delete(f"/volumes/{data['id']}").status == 400
    assert cloud.boot(networks=[{"port": port["id"]}]).status == 409
    assert cloud.boot_from(root).status == 400
    assert cloud.nova.delete(f"/servers/{server['id']}/os-interface/{port['id']}").status == 409

    assert cloud.detach(server, data).status == 202
    cloud.wait_volume(data, "available")
    assert cloud.flip(server, root, False).status == 202
    assert cloud.act(server, "forceDelete").status == 202
    cloud.wait_gone(cloud.nova, f"/servers/{server['id']}")
    assert cloud.read("port", port)["device_id"] == ""
    assert cloud.read("volume", root)["status"] == "available"


def test_soft_delete_is_bypassed_by_force_delete_alone(cloud):
    for server in (cloud.server(), cloud.boot(metadata={"lab_build_seconds": "3"}).content):
        assert cloud.act(server, "forceDelete").status == 202
        cloud.wait_gone(cloud.nova, f"/servers/{server['id']}")


def test_soft_delete_spares_no_server_that_never_ran(cloud):
    failed = cloud.wait_server(cloud.boot(metadata={"lab_fail": "1"}).content, "ERROR")
    for server in (failed, cloud.boot(metadata={"lab_build_seconds": "3"}).content):
        assert cloud.nova.delete(f"/servers/{server['id']}").status == 204
        cloud.wait_gone(cloud.nova, f"/servers/{server['id']}")


def test_soft_delete_followed_at_once_by_force_delete_wedges_the_server(sandbox_only, wire):
    cloud = Cloud(wire)  # Not the fixture, whose clean-up could never finish.
    port = cloud.port(cloud.subnet())
    server = cloud.server(networks=[{"port": port["id"]}])
    for _ in range(2):
        assert cloud.nova.delete(f"/servers/{server['id']}").status == 204
        assert cloud.act(server, "forceDelete").status == 202
        wire.sleep(600)
        assert cloud.read("server", server)[TASK] == "deleting"
        assert cloud.read("port", port)["device_id"] == server["id"]
    assert cloud.act(server, "restore").status == 409
