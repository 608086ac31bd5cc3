"""A server with all that can be handed over, and what the cloud must show of it."""

import os
from dataclasses import dataclass

from tests.cloud.neutron_helpers import addresses, floating_ip, neutron, routed, shown
from tests.cloud.nova_helpers import (
    attachment,
    flags_of,
    ports_of,
    read_server,
    read_volume,
    server,
    volume,
)
from tests.engine.test_nesting import made
from tests.support.groups import group
from tests.support.project import IMAGE
from tests.support.templates import files, nested, param, ref, stack

FAILING = {"lab_fail": "1"}


def sampled(usual, others):
    """Parameters, of which the others are left to an exhaustive run."""
    return [*usual, *others] if os.environ.get("HOTPLATE_TEST_EXHAUSTIVE") else list(usual)


@dataclass
class Machine:
    project: object
    flag: bool = True  # delete_on_termination
    data_by: str = "attachment"  # Or "block device".
    floating_by: str = "port_id"  # Or "association".
    members: int = 0  # With any, there is a group of that many machines.
    update_policy: dict | None = None
    name: str = "vm"

    def resources(self, network, address, **properties):
        disks = [{"volume_id": ref("root"), "delete_on_termination": self.flag}]
        parts = {
            "port": neutron("Port", network=network, fixed_ips=[{"ip_address": address}]),
            "root": volume(image=IMAGE),
            "data": volume(),
            "fip": floating_ip(port_id=ref("port")),
        }
        if self.data_by == "attachment":
            parts["attached"] = attachment(to=self.name)
        else:
            disks.append({**disks[0], "volume_id": ref("data"), "boot_index": -1})
        if self.floating_by == "association":
            parts["fip"] = floating_ip()
            parts["association"] = neutron(
                "FloatingIPAssociation", floatingip_id=ref("fip"), port_id=ref("port")
            )
        nics = [{"port": ref("port")}]
        vm = server(image=None, block_device_mapping_v2=disks, networks=nics, **properties)
        return parts | {self.name: vm}

    def apply(self, *, fails=False, rollback=False, **properties):
        """The properties are the server's. Only an update through the API can roll back."""
        given = None
        if self.members:
            text = {"type": "string"}
            inner = self.resources(param("net"), param("address"), **properties)
            given = files(machine=stack(parameters={"net": text, "address": text}, **inner))
            member = nested("machine.yaml", net=ref("net"), address="10.80.0.1%index%")
            template = stack(
                **routed(), g=group(self.members, member, update_policy=self.update_policy)
            )
        else:
            template = stack(**routed(), **self.resources(ref("net"), "10.80.0.10", **properties))
        if rollback:
            return self.project.update(template, files=given, fails=fails, rollback=True)
        return self.project.up(template, files=given, fails=fails)

    def look(self):
        """Assert that each server works and holds everything. Return their ids, and all else."""
        project, ids = self.project, made(self.project)
        prefixes = [f"g/{index}/" for index in range(self.members)] or [""]
        servers, public = set(), []
        for index, prefix in enumerate(prefixes):
            vm, port, root, data, fip = (
                ids[prefix + name] for name in (self.name, "port", "root", "data", "fip")
            )
            assert read_server(project, vm)["status"] == "ACTIVE"
            data_flag = self.flag and self.data_by == "block device"
            assert flags_of(project, vm) == {root: self.flag, data: data_flag}
            for volume_id in (root, data):
                found = read_volume(project, volume_id)
                attached_to = [one["server_id"] for one in found["attachments"]]
                assert (found["status"], attached_to) == ("in-use", [vm])
            assert [one["id"] for one in ports_of(project, vm)] == [port]
            assert addresses(project, port) == [f"10.80.0.1{index}"]
            floating = shown(project, "floatingips", fip)
            assert floating["port_id"] == port
            servers.add(vm)
            public.append(floating["floating_ip_address"])
        everything = project.leftovers()
        assert {one for kind, one in everything if kind == "servers"} == servers
        return servers, (public, {one for one in everything if one[0] != "servers"})

    def assert_replaced_since(self, earlier):
        now = self.look()
        assert now[0].isdisjoint(earlier[0])
        assert now[1] == earlier[1]
        return now
