"""Random trees of templates, each with what the cloud must hold once it is in place.

A seed has one design in several editions, which answer some of its choices differently. What is
wanted is written down beside the template, and owes nothing to the engine.
"""

import random
from dataclasses import dataclass, field
from types import SimpleNamespace

from tests.changes.random_templates import Choices
from tests.support.groups import group, policy, scaling_group
from tests.support.project import sources_of
from tests.support.templates import attr, files, nested, param, probe, ref, resource, stack

PUBLIC_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl"
GATE, POLICY, SCALED, MOST_SCALED, GATE_COUNT = "gate", "grow", "scaled", 4, 2
BORROWED = "borrowed"  # A volume that is not the stack's.
_NO_NETWORK = [{"allocate_network": "none"}]


@dataclass
class Design:
    edition: int
    template: dict
    files: dict
    wanted: list  # Of (kind, name, fields). A field that is left out may be anything.
    volumes: set  # The paths of those that it keeps.
    is_doomed: bool = False  # One of its servers fails to build.
    scaled: tuple | None = None  # What is wanted of each member of its scaling group.

    def sources(self):
        return sources_of(self.template, {"edition": self.edition}, files=self.files)


def design(seed, edition):
    rate = random.Random(f"rate {seed}").choice([0.05, 0.15, 0.3, 0.5])
    return _Drawing(edition, Choices(seed, edition, rate), Choices(seed, 0, 0)).design()


def fixed_design(edition, answers, rarities):
    """Any other question gets its first answer, and only the named rare features are there."""
    choices = SimpleNamespace(
        of=lambda question, *options: answers.get(question, options[0]),
        has=lambda question, odds=None: answers.get(question, question not in rarities),
    )
    return _Drawing(edition, choices, choices).design()


@dataclass
class _Thing:
    scope: "_Scope"
    key: str
    name: str  # In the cloud.


@dataclass
class _Scope:
    """One template of the tree. It passes references up and down as they are asked for."""

    key: str
    parent: "_Scope | None" = None
    resources: dict = field(default_factory=dict)
    arguments: dict = field(default_factory=dict)
    outputs: dict = field(default_factory=dict)
    children: dict = field(default_factory=dict)

    def path(self, key):
        return f"{self.parent.path(self.key)}/{key}" if self.parent else key

    def child(self, key):
        return self.children.setdefault(key, _Scope(key, self))

    def ref(self, thing):
        if thing.scope is self:
            return ref(thing.key)
        if thing.scope.parent is self:
            thing.scope.outputs[thing.key] = ref(thing.key)
            return attr(thing.scope.key, thing.key)
        self.arguments[thing.key] = self.parent.ref(thing)
        return param(thing.key)

    def templates(self):
        found = {}
        for key, child in self.children.items():
            found |= child.templates()
            self.resources[key] = nested(f"{key}.yaml", **child.arguments)
        parameters = {key: {"type": "string"} for key in self.arguments}
        return found | {self.key: stack(self.outputs, parameters, **self.resources)}


class _Drawing:
    def __init__(self, edition, choices, always):
        self._edition, self.of, self.has = edition, choices.of, choices.has
        self._always = always  # For what no edition changes.
        self._root, self._wanted, self._volumes = _Scope("top"), [], set()
        self._members, self._networks, self._is_doomed = {}, [], False

    def design(self):
        root = self._root
        for number in range(self._always.of("networks", 0, 1, 1, 1, 2)):
            if self.has(f"net{number}", 7):
                self._network(f"net{number}")
        for number in range(self._always.of("servers", 0, 1, 1, 1, 2, 2)):
            if self.has(f"vm{number}", 7):
                self._server(number)
        if self._is_rare("fleet") and self.has("fleet stays", 7):
            self._fleet()
        scaled = self._scaling_group() if self._is_rare("scaling") else None
        if self._is_rare("gate") and self.has("gate stays"):
            root.resources[GATE] = resource(
                "Heat::WaitConditionHandle", signal_transport="NO_SIGNAL"
            )
            root.resources["opened"] = resource(
                "Heat::WaitCondition", handle=ref(GATE), count=GATE_COUNT, timeout=1800
            )
        if not self._wanted or self._is_rare("lone volume"):
            self._volume(root, "lone")
        root.resources["probe"] = probe(
            value=self.of("probe", "a", "b"), update_replace=self.has("probe replaces", 1)
        )
        templates = root.templates() | self._members
        top = templates.pop("top") | {"parameters": {"edition": {"type": "number"}}}
        return Design(
            self._edition,
            top,
            files(**templates),
            self._wanted,
            self._volumes,
            self._is_doomed,
            scaled,
        )

    def _is_rare(self, feature, odds=4):
        return not self._always.has(feature, odds)

    def _add(self, scope, name, definition):
        """Any resource may be renamed, and keeps its name in the cloud."""
        key = self.of(f"key of {name}", *[name] * 5, f"{name}_b")
        scope.resources[key] = definition
        return _Thing(scope, key, name)

    def _want(self, kind, name, **fields):
        self._wanted.append((kind, name, fields))

    def _network(self, name):
        scope = self.of(f"{name} scope", self._root, self._root, None) or self._root.child("infra")
        mtu = self.of(f"{name} mtu", 1400, 1300)
        zones = self.of(f"{name} zones", None, None, [])  # A change replaces it.
        made = resource(
            "Neutron::Net", name=name, value_specs={"mtu": mtu}, availability_zone_hints=zones
        )
        network = self._add(scope, name, made)
        self._want("network", name, mtu=mtu)
        prefix = f"10.{80 + int(name[-1])}.{self.of(f'{name} cidr', 0, 0, 1)}"
        servers = self.of(f"{name} dns", [], ["192.0.2.1"])
        made = resource(
            "Neutron::Subnet",
            name=f"{name}_subnet",
            network=scope.ref(network),
            cidr=f"{prefix}.0/24",
            dns_nameservers=servers,
            allocation_pools=[{"start": f"{prefix}.100", "end": f"{prefix}.200"}],
        )
        subnet = self._add(scope, f"{name}_subnet", made)
        self._want("subnet", subnet.name, network=name, cidr=f"{prefix}.0/24", dns=servers)
        is_routed = self._is_rare(f"{name} routed", 1) and self.has(f"{name} stays routed")
        if is_routed:
            made = resource(
                "Neutron::Router",
                name=f"{name}_router",
                external_gateway_info={"network": "public"},
            )
            router = self._add(scope, f"{name}_router", made)
            made = resource(
                "Neutron::RouterInterface", router=scope.ref(router), subnet=scope.ref(subnet)
            )
            self._add(scope, f"{name}_link", made)
            self._want("router", router.name, has_gateway=True)
            self._want("interface", router.name, subnets=[subnet.name])
        self._networks.append((network, subnet, prefix, is_routed))

    def _volume(self, scope, name, **properties):
        text = self.of(f"{name} description", "one", "two")
        made = resource("Cinder::Volume", name=name, size=1, description=text, **properties)
        volume = self._add(scope, name, made)
        self._want("volume", name, description=text)
        self._volumes.add(scope.path(volume.key))
        return volume

    def _server(self, number):
        name, root = f"vm{number}", self._root
        scope = root
        for key in self.of(f"{name} scope", (), (), ("app",), ("app", "core")):
            scope = scope.child(key)
        script, note = self.of(f"{name} script", "one", "two"), self.of(f"{name} note", "a", "b")
        flavor = self.of(f"{name} flavor", "m1.tiny", "m1.tiny", "m1.small")
        properties = {
            "name": name,
            "flavor": flavor,
            "user_data": f"echo {script}",
            "user_data_format": "RAW",
            "metadata": {"note": note},
            "networks": self._interfaces(scope, name, number),
        }
        if self._edition and not self.has(f"{name} is sound", 11):
            properties["metadata"]["lab_fail"] = "1"
            properties["user_data"] += f"; exit {self._edition}"  # So that it is built anew.
            self._is_doomed = True
        disks = self._disks(scope, name, properties)
        wanted = self._trappings(scope, name, properties)
        has_job = self._is_rare(f"{name} has a job", 6)
        if has_job:
            properties["user_data_format"] = "SOFTWARE_CONFIG"
        elif self._is_rare(f"{name} reports") and self.has(f"{name} still reports"):
            handle = self._add(scope, f"{name}_handle", resource("Heat::WaitConditionHandle"))
            lines = [properties["user_data"], attr(handle.key, "curl_cli")]
            properties["user_data"] = {"list_join": ["\n", lines]}
            made = resource("Heat::WaitCondition", handle=ref(handle.key), timeout=1800)
            self._add(scope, f"{name}_ready", made)
        server = self._add(scope, name, resource("Nova::Server", **properties))
        if has_job:
            self._job(scope, server)
        if self._is_rare(f"{name} has data", 2) and self.has(f"{name} keeps data"):
            data = self._volume(self.of(f"{name} data scope", root, root, scope), f"{name}_data")
            made = resource(
                "Cinder::VolumeAttachment", instance_uuid=ref(server.key), volume_id=scope.ref(data)
            )
            self._add(scope, f"{name}_attachment", made)
            disks[data.name] = False
        self._want("server", name, flavor=flavor, note=note, script=script, disks=disks, **wanted)

    def _disks(self, scope, name, properties):
        """Return each volume's delete_on_termination, by its name."""
        mappings, disks = [], {}
        kind = self._always.of(f"{name} disk", "local", "local", "volume", "volume", "made")
        if kind == "volume" and self.has(f"{name} keeps its root", 7):
            volume = self._volume(self._root, f"{name}_root", image="cirros")
            disks[volume.name] = is_flagged = self.has(f"{name} flag", 1)
            mappings.append({"volume_id": scope.ref(volume), "delete_on_termination": is_flagged})
        elif kind == "made":
            mappings.append({"image": "cirros", "volume_size": 1, "delete_on_termination": True})
            disks[f"disk of {name}"] = True
            self._want("volume", f"disk of {name}")
        else:
            properties["image"] = "cirros"
        if self._is_rare("borrowing", 6) and self.of("borrower", "vm0", "vm1") == name:
            mappings.append({"volume_id": BORROWED, "boot_index": -1})
            disks[BORROWED] = False
        properties["block_device_mapping_v2"] = mappings or None
        return disks

    def _trappings(self, scope, name, properties):
        wanted = {"key": None, "group": None}
        if self._is_rare(f"{name} has a key"):
            comment = self.of(f"{name} key comment", "a", "b")
            made = resource(
                "Nova::KeyPair", name=f"{name}_key", public_key=f"{PUBLIC_KEY} {comment}"
            )
            properties["key_name"] = ref(self._add(scope, f"{name}_key", made).key)
            wanted["key"] = f"{name}_key"
            self._want("keypair", wanted["key"], comment=comment)
        if self._is_rare(f"{name} has a group", 6):
            rule = self.of(f"{name} policy", "soft-affinity", "soft-anti-affinity")
            made = resource("Nova::ServerGroup", name=f"{name}_group", policies=[rule])
            peers = self._add(scope, f"{name}_group", made)
            properties["scheduler_hints"] = {"group": ref(peers.key)}
            wanted["group"] = peers.name
            self._want("server group", peers.name)
        return wanted

    def _job(self, scope, server):
        name = server.name
        text = self.of(f"{name} job", "install", "upgrade")
        config = self._add(scope, f"{name}_config", resource("Heat::SoftwareConfig", config=text))
        actions = self.of(f"{name} actions", None, ["CREATE", "UPDATE", "DELETE"])
        made = resource(
            "Heat::SoftwareDeployment",
            config=ref(config.key),
            server=ref(server.key),
            actions=actions,
        )
        self._add(scope, f"{name}_job", made)

    def _interfaces(self, scope, name, number):
        if not self._networks:
            return _NO_NETWORK
        chosen = self._networks[self.of(f"{name} network", 0, 1) % len(self._networks)]
        network, subnet, _, _ = chosen
        kind = self.of(f"{name} interface", "port", "port", "port", "network", "subnet", "none")
        if kind == "port":
            return [{"port": scope.ref(self._port(name, number, *chosen))}]
        if kind == "none":
            return _NO_NETWORK
        self._want("port", f"port of {name}", network=network.name, subnets=[subnet.name])
        return [{kind: scope.ref(network if kind == "network" else subnet)}]

    def _port(self, server, number, network, subnet, prefix, is_routed):
        name, scope, fields, groups = f"{server}_port", self._root, {}, None
        # The two servers' addresses differ, and may be swapped.
        address = f"{prefix}.{10 + (number + self.of('addresses', 0, 1)) % 2}"
        fixed = None
        if self.has(f"{name} is fixed", 1):
            fixed = [{"subnet": scope.ref(subnet), "ip_address": address}]
            fields["addresses"] = [address]
        if self._is_rare(f"{name} secured", 2) and self.has(f"{name} stays secured"):
            opened = self.of(f"{name} rule", 22, 80)
            rule = {"protocol": "tcp", "port_range_min": opened, "port_range_max": opened}
            made = resource("Neutron::SecurityGroup", name=f"{name}_rules", rules=[rule])
            firewall = self._add(scope, f"{name}_rules", made)
            groups, fields["groups"] = [ref(firewall.key)], [firewall.name]
            self._want("security_group", firewall.name, opened=[opened])
        made = resource(
            "Neutron::Port",
            name=name,
            network=scope.ref(network),
            fixed_ips=fixed,
            security_groups=groups,
        )
        port = self._add(scope, name, made)
        self._want(
            "port", name, network=network.name, subnets=[subnet.name], server=server, **fields
        )
        if is_routed and self.has(f"{name} floats", 2):
            made = resource("Neutron::FloatingIP", floating_network="public", port_id=ref(port.key))
            self._add(scope, f"{name}_ip", made)
            self._want("floatingip", f"address of {name}")
        return port

    def _fleet(self):
        script, count = self.of("fleet script", "one", "two"), self.of("count", 0, 1, 2, 2, 3)
        has_root = self._always.has("fleet root", 1)
        arguments, interfaces = {"index": "%index%"}, _NO_NETWORK
        if self._networks:
            network, subnet, _, _ = self._networks[0]
            arguments["network"], interfaces = (
                self._root.ref(network),
                [{"network": param("network")}],
            )

        def named(stem):
            return {"list_join": ["", [stem, param("index")]]}

        disk = {"volume_id": ref("root"), "delete_on_termination": True}
        self._members["member"] = stack(
            None,
            {key: {"type": "string"} for key in arguments},
            root=has_root
            and resource("Cinder::Volume", name=named("member_root"), size=1, image="cirros"),
            vm=resource(
                "Nova::Server",
                name=named("member"),
                flavor="m1.tiny",
                user_data=f"echo {script}",
                user_data_format="RAW",
                networks=interfaces,
                **({"block_device_mapping_v2": [disk]} if has_root else {"image": "cirros"}),
            ),
        )
        rolling = self.of("rolling", None, {"rolling_update": {"max_batch_size": 1}})
        self._root.resources["fleet"] = group(
            count, nested("member.yaml", **arguments), update_policy=rolling
        )
        for index in range(count):
            disks = {f"member_root{index}": True} if has_root else {}
            self._want("server", f"member{index}", script=script, disks=disks)
            if has_root:
                self._want("volume", f"member_root{index}")
                self._volumes.add(f"fleet/{index}/root")
            if self._networks:
                self._want("port", f"port of member{index}", subnets=[subnet.name])

    def _scaling_group(self):
        script = self.of("scaled script", "one", "two")
        member = resource(
            "Nova::Server",
            name=SCALED,
            flavor="m1.tiny",
            image="cirros",
            user_data=f"echo {script}",
            user_data_format="RAW",
            networks=_NO_NETWORK,
        )
        self._root.resources[SCALED] = scaling_group(member, 1, MOST_SCALED)
        self._root.resources[POLICY] = policy(1, of=ref(SCALED))
        return "server", SCALED, {"script": script}
