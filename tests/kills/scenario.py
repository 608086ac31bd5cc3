"""The stack that is created, updated and deleted."""

from dataclasses import dataclass

from tests.cloud.neutron_helpers import floating_ip, neutron, port, routed
from tests.cloud.nova_helpers import attachment, on_root, volume
from tests.contract.cloud import PUBLIC_KEY
from tests.support.groups import group
from tests.support.heat_api import hot
from tests.support.project import IMAGE
from tests.support.templates import ref, resource, stack

ACTIONS = ("CREATE", "UPDATE", "DELETE")
ADDRESS = "10.80.0.10"


@dataclass(frozen=True)
class Version:
    user_data: str  # Another one replaces the server.
    network_name: str
    open_port: int
    spare_ports: int

    def template(self, name):
        ports = {"port_range_min": self.open_port, "port_range_max": self.open_port}
        rules = [{"protocol": "tcp", **ports}, {"protocol": "icmp"}]
        resources = routed() | {
            "net": neutron("Net", name=self.network_name),
            "firewall": neutron("SecurityGroup", rules=rules),
            "port": port(ADDRESS, security_groups=[ref("firewall")]),
            "fip": floating_ip(port_id=ref("port")),
            "key": resource("Nova::KeyPair", name=name, public_key=PUBLIC_KEY),
            "root": volume(image=IMAGE),
            "data": volume(),
            "vm": on_root(
                networks=[{"port": ref("port")}],
                key_name=ref("key"),
                user_data=self.user_data,
                user_data_format="RAW",
            ),
            "attached": attachment(),
            # These have no fixed address, so nothing in the cloud would refuse a duplicate.
            "spares": {**group(self.spare_ports, port()), "depends_on": ["port"]},
        }
        return hot(stack(**resources))

    def owned(self):
        """Return the kind of object that each path stands for."""
        spares = {f"spares/{index}": "ports" for index in range(self.spare_ports)}
        return spares | {
            "net": "networks",
            "subnet": "subnets",
            "router": "routers",
            "firewall": "security_groups",
            "port": "ports",
            "fip": "floatingips",
            "key": "keypairs",
            "root": "volumes",
            "data": "volumes",
            "vm": "servers",
        }


BESIDES = {"ports": 1, "security_group_rules": 4}
"""The router's interface; and the two rules, with Neutron's own two for egress."""

VERSIONS = {
    "CREATE": Version("#!/bin/sh\necho one\n", "kills-blue", open_port=22, spare_ports=1),
    "UPDATE": Version("#!/bin/sh\necho two\n", "kills-green", open_port=443, spare_ports=3),
}
