"""Random pairs of valid templates. A pair is one design, and the same with some choices changed."""

import random

from tests.cloud.nova_helpers import NO_NETWORK, server, volume
from tests.support.groups import group
from tests.support.project import FLAVOR, IMAGE, OTHER_FLAVOR, PUBLIC_NETWORK
from tests.support.templates import (
    attr,
    files,
    nested,
    net,
    param,
    probe,
    ref,
    resource,
    stack,
    value,
)


class Choices:
    """A variant answers some questions afresh, and all others as the original does."""

    def __init__(self, seed, variant, rate):
        self._seed, self._variant, self._rate = seed, variant, rate

    def of(self, question, *options):
        fresh = random.Random(f"{self._seed} {self._variant} {question}")
        if self._variant and fresh.random() < self._rate:
            return fresh.choice(options)
        return random.Random(f"{self._seed} {question}").choice(options)

    def has(self, question, odds=3):
        return self.of(question, False, *[True] * odds)


def pair(seed, prefix):
    """Return two of (template, parameters, files). `prefix` starts every name in the cloud."""
    rate = random.Random(seed).choice([0.05, 0.15, 0.3, 0.6])
    return [_Design(Choices(seed, variant, rate), prefix).build() for variant in (0, 1)]


class _Design:
    def __init__(self, choices, prefix):
        self.of, self.has, self._prefix = choices.of, choices.has, prefix
        self.resources, self.texts = {}, ["one", "two", param("word"), param("secret")]

    def build(self):
        self._local_values()
        networks = [self._network(number) for number in range(2) if self.has(f"net {number}")]
        for number in range(2):
            if self.has(f"vm {number}", 2):
                self._server(number, networks)
        child = self._nests()
        parameters = {"word": {"type": "string"}, "secret": {"type": "string", "hidden": True}}
        values = {
            "word": self.of("word", "w1", "w2"),
            "secret": self.of("secret", "canary1", "canary2"),
        }
        return stack({"out": self.text("output")}, parameters, **self.resources), values, child

    def add(self, name, definition):
        """Return the name that it got, for any resource may be renamed."""
        given = self.of(f"name of {name}", *[name] * 5, f"{name}_b")
        if self.resources and not self.has(f"{name} is free", 5):
            earlier = self.of(f"{name} is after", *sorted(self.resources))
            definition = definition | {"depends_on": [*definition["depends_on"], earlier]}
        self.resources[given] = definition
        return given

    def text(self, question):
        """Half of the time it is one of the latest attributes, which often move."""
        return self.texts[self.of(question, *range(8), *[-1, -2] * 4) % len(self.texts)]

    def _local_values(self):
        if self.has("random"):
            salted = resource("Heat::RandomString", salt=self.of("salt", "a", "b"))
            self.texts.append(attr(self.add("random", salted), "value"))
        if self.has("value"):
            self.texts.append(attr(self.add("value", value(self.text("value's"))), "value"))
        if self.has("probe"):
            made = probe(value=self.text("probe's"), update_replace=self.has("probe replaces", 1))
            self.texts.append(attr(self.add("probe", made), "output"))
        if not self.has("no handle", 5):
            self.add("handle", resource("Heat::UpdateWaitConditionHandle"))

    def _network(self, number):
        name = f"net{number}"
        label = f"{self._prefix}-{name}-{self.of(f'{name} label', 'a', 'b')}"
        zones = self.of(f"{name} zones", None, None, [])
        network = self.add(name, net(name=label, availability_zone_hints=zones))
        self.texts.append(attr(network, "name"))
        prefix = f"10.{80 + number}.{self.of(f'{name} cidr', 0, 0, 1)}"
        subnet = resource(
            "Neutron::Subnet",
            network=ref(network),
            cidr=f"{prefix}.0/24",
            dns_nameservers=self.of(f"{name} dns", None, ["192.0.2.1"]),
            allocation_pools=[{"start": f"{prefix}.100", "end": f"{prefix}.200"}],
        )
        subnet, is_routed = self.add(f"{name}_subnet", subnet), self.has(f"{name} routed", 1)
        if is_routed:
            gateway = {"network": PUBLIC_NETWORK}
            router = self.add(
                f"{name}_router", resource("Neutron::Router", external_gateway_info=gateway)
            )
            link = resource("Neutron::RouterInterface", router=ref(router), subnet=ref(subnet))
            self.add(f"{name}_link", link)
        return network, subnet, prefix, is_routed

    def _port(self, name, number, networks):
        network, subnet, prefix, is_routed = networks[
            self.of(f"{name} network", 0, 1) % len(networks)
        ]
        # The two servers' addresses differ, and may be swapped.
        address = f"{prefix}.{10 + (number + self.of('addresses', 0, 1)) % 2}"
        fixed = self.of(f"{name} address", None, [{"subnet": ref(subnet), "ip_address": address}])
        groups = None
        if self.has(f"{name} secured", 1):
            opened = self.of(f"{name} rule", 22, 80)
            rule = {"protocol": "tcp", "port_range_min": opened, "port_range_max": opened}
            groups = [
                ref(self.add(f"{name}_rules", resource("Neutron::SecurityGroup", rules=[rule])))
            ]
        made = resource(
            "Neutron::Port", network=ref(network), fixed_ips=fixed, security_groups=groups
        )
        port = self.add(f"{name}_port", made)
        self.texts.append(attr(port, "fixed_ips", 0, "ip_address"))
        if is_routed and self.has(f"{name} floats", 1):
            public = resource(
                "Neutron::FloatingIP", floating_network=PUBLIC_NETWORK, port_id=ref(port)
            )
            self.add(f"{name}_ip", public)
        return {"port": ref(port)}

    def _server(self, number, networks):
        name, properties = f"vm{number}", {"networks": NO_NETWORK}
        if networks and self.has(f"{name} has a port"):
            properties["networks"] = [self._port(name, number, networks)]
        elif networks and self.has(f"{name} is on a network", 2):
            network, subnet, _, _ = networks[-1]
            entry = self.of(f"{name} entry", {"network": ref(network)}, {"subnet": ref(subnet)})
            properties["networks"] = [entry]
        if self.has(f"{name} has a root volume", 1):
            root = self.add(f"{name}_root", volume(image=IMAGE))
            disk = {"volume_id": ref(root), "delete_on_termination": self.has(f"{name} flag", 1)}
            properties |= {"image": None, "block_device_mapping_v2": [disk]}
        if self.has(f"{name} has a key", 1):
            key = resource(
                "Nova::KeyPair",
                name=f"{self._prefix}-{name}",
                save_private_key=self.has(f"{name} key", 1),
            )
            properties["key_name"] = ref(self.add(f"{name}_key", key))
        made = server(
            flavor=self.of(f"{name} flavor", FLAVOR, FLAVOR, OTHER_FLAVOR),
            user_data=self.text(f"{name} script"),
            metadata={"note": self.text(f"{name} note")},
            **properties,
        )
        vm = self.add(name, made)
        if self.has(f"{name} has data", 1):
            data = self.add(f"{name}_data", volume(description=self.text(f"{name} description")))
            attached = resource(
                "Cinder::VolumeAttachment", instance_uuid=ref(vm), volume_id=ref(data)
            )
            self.add(f"{name}_attachment", attached)

    def _nests(self):
        child = stack(
            {"out": attr("inner", "output")},
            {"given": {"type": "string"}},
            inner=probe(value=param("given"), update_replace=self.has("inner replaces", 1)),
            disk=self.has("child's disk", 1) and volume(description=param("given")),
        )
        if self.has("nest", 1):
            self.texts.append(
                attr(self.add("kid", nested("child.yaml", given=self.text("kid's"))), "out")
            )
        if self.has("group", 1):
            text = self.text("member's")
            member = self.of("member", nested("child.yaml", given=text), value(text))
            self.add("fleet", group(self.of("count", 0, 1, 2, 3), member))
        return files(child=child)
