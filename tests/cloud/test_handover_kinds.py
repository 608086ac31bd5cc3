"""Each kind of claim, through each way in which it can change hands, and back by a rollback."""

from collections.abc import Callable
from dataclasses import dataclass

import pytest

from tests.cloud.handover_helpers import sampled
from tests.cloud.neutron_helpers import addresses, floating_ip, neutron, shown
from tests.cloud.nova_helpers import flags_of, on_root, ports_of, server, volume
from tests.engine.test_nesting import made
from tests.support.project import IMAGE, PUBLIC_NETWORK
from tests.support.templates import files, nested, param, probe, ref, resource, stack


@dataclass(frozen=True)
class Kind:
    """Two things, numbered 0 and 1, that only one holder at a time can have."""

    around: Callable  # (project): the resources that stay.
    holder: Callable  # (project, number, refer): one that wants a thing.
    holds: Callable  # (project, ids, path, number): whether the cloud shows that it has it.


def network(project):
    subnet = neutron("Subnet", network=ref("net"), cidr="10.80.0.0/24")
    return {"net": neutron("Net"), "subnet": subnet}


def ports(project):
    return network(project) | {f"port{n}": neutron("Port", network=ref("net")) for n in (0, 1)}


def router_and_subnets(project):
    subnets = {
        f"subnet{n}": neutron("Subnet", network=ref("net"), cidr=f"10.80.{n}.0/24") for n in (0, 1)
    }
    return {"net": neutron("Net"), "router": neutron("Router"), **subnets}


def floating_ips(project):
    return ports(project) | {
        "router": neutron("Router", external_gateway_info={"network": PUBLIC_NETWORK}),
        "interface": neutron("RouterInterface", router=ref("router"), subnet=ref("subnet")),
        "fip0": floating_ip(),
        "fip1": floating_ip(),
    }


def is_attached(project, ids, path, number):
    return shown(project, "ports", ids[f"port{number}"])["device_id"] == ids[path]


def is_on_router(project, ids, path, number):
    subnets = [
        ip["subnet_id"] for one in ports_of(project, ids["router"]) for ip in one["fixed_ips"]
    ]
    return ids[f"subnet{number}"] in subnets and ids[path].endswith(ids[f"subnet{number}"])


def is_attached_volume(project, ids, path, number):
    return ids[path] == ids[f"data{number}"] and ids[path] in flags_of(project, ids["vm"])


def has_key(project, ids, path, number):
    name = f"{project.name}-{number}"
    return ids[path] == name and bool(project.get("nova", "os-keypairs", name))


def data_disk(volume_id):
    return [{"volume_id": volume_id, "boot_index": -1, "delete_on_termination": True}]


KINDS = {
    "root volume": Kind(
        lambda project: {f"root{n}": volume(image=IMAGE) for n in (0, 1)},
        lambda project, n, refer: on_root(True, refer(f"root{n}")),
        lambda project, ids, path, n: flags_of(project, ids[path]) == {ids[f"root{n}"]: True},
    ),
    "block device": Kind(
        lambda project: {f"data{n}": volume() for n in (0, 1)},
        lambda project, n, refer: server(block_device_mapping_v2=data_disk(refer(f"data{n}"))),
        lambda project, ids, path, n: flags_of(project, ids[path]) == {ids[f"data{n}"]: True},
    ),
    "attachment": Kind(
        lambda project: {"vm": server(), "data0": volume(), "data1": volume()},
        lambda project, n, refer: resource(
            "Cinder::VolumeAttachment", instance_uuid=refer("vm"), volume_id=refer(f"data{n}")
        ),
        is_attached_volume,
    ),
    "port": Kind(
        ports,
        lambda project, n, refer: server(networks=[{"port": refer(f"port{n}")}]),
        is_attached,
    ),
    "address of a server": Kind(
        network,
        lambda project, n, refer: server(
            networks=[{"network": refer("net"), "fixed_ip": f"10.80.0.1{n}"}]
        ),
        lambda project, ids, path, n: (
            [addresses(project, one["id"]) for one in ports_of(project, ids[path])]
            == [[f"10.80.0.1{n}"]]
        ),
    ),
    "address of a port": Kind(
        network,
        lambda project, n, refer: neutron(
            "Port", network=refer("net"), fixed_ips=[{"ip_address": f"10.80.0.1{n}"}]
        ),
        lambda project, ids, path, n: addresses(project, ids[path]) == [f"10.80.0.1{n}"],
    ),
    "MAC address": Kind(
        network,
        lambda project, n, refer: neutron(
            "Port", network=refer("net"), mac_address=f"fa:16:3e:00:80:0{n}"
        ),
        lambda project, ids, path, n: (
            shown(project, "ports", ids[path])["mac_address"] == f"fa:16:3e:00:80:0{n}"
        ),
    ),
    "floating address": Kind(
        floating_ips,
        lambda project, n, refer: neutron(
            "FloatingIPAssociation", floatingip_id=refer(f"fip{n}"), port_id=refer(f"port{n}")
        ),
        lambda project, ids, path, n: (
            shown(project, "floatingips", ids[f"fip{n}"])["port_id"] == ids[f"port{n}"]
        ),
    ),
    "CIDR": Kind(
        lambda project: {"net": neutron("Net")},
        lambda project, n, refer: neutron("Subnet", network=refer("net"), cidr=f"10.80.{n}.0/24"),
        lambda project, ids, path, n: (
            shown(project, "subnets", ids[path])["cidr"] == f"10.80.{n}.0/24"
        ),
    ),
    "router interface": Kind(
        router_and_subnets,
        lambda project, n, refer: neutron(
            "RouterInterface", router=refer("router"), subnet=refer(f"subnet{n}")
        ),
        is_on_router,
    ),
    "rule": Kind(
        lambda project: {"group": neutron("SecurityGroup")},
        lambda project, n, refer: neutron(
            "SecurityGroupRule",
            security_group=refer("group"),
            protocol="tcp",
            port_range_min=80 + n,
            port_range_max=80 + n,
        ),
        lambda project, ids, path, n: (
            shown(project, "security-group-rules", ids[path])["port_range_min"] == 80 + n
        ),
    ),
    "name": Kind(
        lambda project: {},
        lambda project, n, refer: resource("Nova::KeyPair", name=f"{project.name}-{n}"),
        has_key,
    ),
}


class Holders:
    def __init__(self, project, kind):
        self.project, self.kind, self.around = project, kind, kind.around(project)
        self.wanted, self.stayers, self.size = {}, None, None

    def become(self, wanted, after=None):
        """`wanted` has each holder's thing by its path, and `after` what waits for what."""
        template, given = self._template(wanted, after or {})
        self.project.up(template, files=given)
        self.wanted = wanted
        return self._check()

    def fail_to_become(self, wanted, after=None):
        template, given = self._template(wanted, after or {})
        last = probe(fail=True, after=list(template["resources"]))
        template["resources"]["last"] = last
        failed = self.project.update(template, files=given, rollback=True, fails=True)
        assert "last (" in failed.reason
        assert f"{failed.view.stack.action}_{failed.view.stack.status}" == "ROLLBACK_COMPLETE"
        self._check()

    def _template(self, wanted, after):
        resources, children = dict(self.around), {}
        for path, number in wanted.items():
            top, _, inner = path.partition("/")
            if inner:
                declared = {name: {"type": "string"} for name in self.around}
                child = children.setdefault(top, stack(parameters=declared))
                child["resources"][inner] = self.kind.holder(self.project, number, param)
                resources[top] = nested(f"{top}.yaml", **{name: ref(name) for name in self.around})
            else:
                resources[top] = self.kind.holder(self.project, number, ref)
            resources[top]["depends_on"] = after.get(top, [])
        return stack(**resources), files(**children)

    def _check(self):
        ids = made(self.project)
        for path, number in self.wanted.items():
            assert self.kind.holds(self.project, ids, path, number), path
        now = {name: ids[name] for name in self.around}, len(self.project.leftovers())
        self.stayers, self.size = self.stayers or now[0], self.size or now[1]
        assert now == (self.stayers, self.size)
        return ids


def kinds(*usual):
    return pytest.mark.parametrize("kind", sampled(usual, [k for k in KINDS if k not in usual]))


@pytest.fixture
def holders(project, kind):
    return Holders(project, KINDS[kind])


@kinds(*KINDS)
def test_two_holders_swap_are_renamed_and_are_replaced(holders):
    holders.become({"a": 0, "b": 1})
    holders.fail_to_become({"a": 1, "b": 0})
    holders.become({"a": 1, "b": 0})
    holders.become({"a": 0, "b": 1}, after={"b": ["a"]})
    holders.fail_to_become({"c": 0, "b": 1})
    holders.become({"c": 0, "b": 1})
    holders.project.mark("c")
    holders.become({"c": 0, "b": 1})


@kinds("root volume", "address of a port", "CIDR", "router interface")
def test_it_moves_out_of_a_nested_stack_that_waits_for_its_new_holder(holders):
    holders.become({"n/a": 0, "n/b": 1})
    holders.fail_to_become({"a": 0, "n/b": 1}, after={"n": ["a"]})
    kept = made(holders.project)["n/b"]
    assert holders.become({"a": 0, "n/b": 1}, after={"n": ["a"]})["n/b"] == kept
    holders.become({"a": 1, "n/b": 0}, after={"n": ["a"]})
    holders.become({"m/a": 0, "n/b": 1}, after={"n": ["m"]})
