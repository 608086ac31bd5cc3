"""Ports."""

from __future__ import annotations

from typing import ClassVar

from hotplate.sandbox import checks
from hotplate.sandbox.neutron import ipam
from hotplate.sandbox.neutron.collection import (
    ADMIN_STATE,
    NAME,
    QOS_POLICY,
    REQUIRED,
    Collection,
    Field,
    bad_request,
    forbidden,
    is_shared,
    listed,
    revise,
)
from hotplate.sandbox.neutron.networks import DNS_NAME, NETWORKS_API
from hotplate.sandbox.neutron.qos import check_policy
from hotplate.sandbox.neutron.security_groups import GROUPS_API, default_group
from hotplate.sandbox.neutron.tables import FLOATING_IPS, FORWARDS, NETWORKS, PORTS, ROUTERS, TRUNKS
from hotplate.sandbox.store import Doc, Where
from hotplate.sandbox.web import Account, Call, Fault
from hotplate.sandbox.world import World

FIXED_IPS = checks.list_of(checks.record({"subnet_id": checks.uuid, "ip_address": checks.address}))
_PAIR = checks.record(
    {"ip_address": checks.address_or_cidr, "mac_address": checks.mac}, "ip_address"
)
_DHCP_OPTION = checks.record(
    {
        "opt_name": checks.text(64, least=1),
        "opt_value": checks.optional(checks.text()),
        "ip_version": checks.integer(4, 6),
    },
    "opt_name",
    "opt_value",
)
_VNIC_TYPE = checks.one_of(
    *("normal", "direct", "macvtap", "baremetal", "direct-physical", "virtio-forwarder"),
    *("smart-nic", "vdpa", "remote-managed", "accelerator-direct"),
)
_FOR_NETWORK_OWNER = ("mac_address", "port_security_enabled", "allowed_address_pairs")
_IN_TRUNK = (
    ("port_id", "parent port", "PortInUseAsTrunkParent"),
    ("_subports", "subport", "PortInUseAsSubPort"),
)
_DNS_DOMAIN = "openstacklocal."


class Ports(Collection):
    table = PORTS
    path = "ports"
    missing = ("PortNotFound", "Port {} could not be found.")
    fields: ClassVar = {
        "name": NAME,
        "network_id": Field(checks.uuid, REQUIRED, put=False),
        "admin_state_up": ADMIN_STATE,
        "mac_address": Field(checks.mac),
        "fixed_ips": Field(FIXED_IPS),
        "device_id": Field(checks.text(), ""),
        "device_owner": Field(checks.text(), ""),
        "security_groups": Field(listed(checks.uuid, unique=False)),
        "port_security_enabled": Field(checks.boolean),
        "allowed_address_pairs": Field(listed(_PAIR), []),
        "extra_dhcp_opts": Field(listed(_DHCP_OPTION), []),
        "qos_policy_id": QOS_POLICY,
        "dns_name": Field(DNS_NAME, ""),
        "propagate_uplink_status": Field(checks.boolean, True),
        "binding:vnic_type": Field(_VNIC_TYPE, "normal"),
        "binding:host_id": Field(checks.text(), "", admin=True, hidden=True),
        "binding:profile": Field(checks.record({}, extra=True), {}, admin=True, hidden=True),
        "tags": Field(checks.list_of(checks.text()), put=False),  # Accepted, and dropped.
    }
    computed = ("status", "ip_allocation", "qos_network_policy_id", "dns_assignment")

    def audience(self, call: Call, doc: Doc) -> list[str]:
        network = call.store.require(NETWORKS, doc["network_id"])
        if not doc["project_id"] and network.get("_invented"):
            return []  # As on a real external network, which no member owns.
        return sorted({doc["project_id"], network["project_id"]})

    def extras(self, call: Call, doc: Doc) -> Doc:
        network, bound = call.store.require(NETWORKS, doc["network_id"]), doc["binding:host_id"]
        extras = {
            "status": "ACTIVE" if bound and doc["admin_state_up"] else "DOWN",
            "qos_network_policy_id": network["qos_policy_id"],
            "dns_assignment": [_dns_entry(doc, ip["ip_address"]) for ip in doc["fixed_ips"]],
        }
        if call.account.admin:
            extras["binding:vif_type"] = "ovs" if bound else "unbound"
            extras |= {"binding:vif_details": {}, "resource_request": None}
        return extras

    def narrowest(self, call: Call) -> Where | None:
        name, _, value = (call.param("fixed_ips") or "").partition("=")
        if name == "subnet_id" and len(call.query["fixed_ips"]) == 1:
            return "_subnets", [value]
        return super().narrowest(call)

    def matches(self, view: Doc, name: str, wanted: list[str]) -> bool:
        if name != "fixed_ips":
            return super().matches(view, name, wanted)
        choices: dict[str, list[str]] = {}
        for key, _, value in (item.partition("=") for item in wanted):
            choices.setdefault(key, []).append(value)
        return any(all(ip.get(k) in v for k, v in choices.items()) for ip in view["fixed_ips"])

    def on_create(self, call: Call, doc: Doc, given: Doc) -> None:
        network = NETWORKS_API.require(call, doc["network_id"])
        if not (call.owns(network) or is_shared(call, network)):
            raise forbidden("create_port")
        _check_policy(call, network, given, "create_port")
        if "mac_address" in given:
            _check_mac(call, doc)
        else:
            doc["mac_address"] = _new_mac(call.world)
        trusted = doc["device_owner"].startswith("network:")
        doc.setdefault("port_security_enabled", network["port_security_enabled"] and not trusted)
        if "security_groups" not in doc:
            secured = doc["port_security_enabled"] and not trusted
            groups = [default_group(call.world, doc["project_id"])["id"]] if secured else []
            doc["security_groups"] = groups
        _check_security(call, doc, given, creating=True)
        ipam.assign(call.world, doc, given.get("fixed_ips"), [])
        doc["ip_allocation"] = "none" if given.get("fixed_ips") == [] else "immediate"
        _complete(doc)

    def on_update(self, call: Call, doc: Doc, old: Doc, given: Doc) -> None:
        _check_policy(call, call.store.require(NETWORKS, doc["network_id"]), given, "update_port")
        if "mac_address" in given and not call.account.admin:
            raise forbidden("update_port", "update_port:mac_address")
        if doc["mac_address"] != old["mac_address"]:
            _check_mac(call, doc)
        if old["binding:host_id"] and doc["binding:vnic_type"] != old["binding:vnic_type"]:
            raise port_in_use(doc)
        _check_security(call, doc, given, creating=False)
        if "fixed_ips" in given:
            _check_floating_ips_stay(call, doc["id"], given["fixed_ips"])
            ipam.assign(call.world, doc, given["fixed_ips"], old["fixed_ips"])
            # Neutron overlooks the forwards of a port that is left with no IPv4 address.
            if any(":" not in ip["ip_address"] for ip in doc["fixed_ips"]):
                _remove_stranded_forwards(call.world, doc["id"], doc["fixed_ips"])
        if "extra_dhcp_opts" in given:
            named = {option["opt_name"] for option in given["extra_dhcp_opts"]}
            kept = [option for option in old["extra_dhcp_opts"] if option["opt_name"] not in named]
            doc["extra_dhcp_opts"] = kept + given["extra_dhcp_opts"]
        _complete(doc)

    def on_delete(self, call: Call, doc: Doc) -> None:
        owner = doc["device_owner"]
        if owner.startswith("compute:") and doc["device_id"] and not call.account.admin:
            raise forbidden("delete_port")
        table = FLOATING_IPS if owner == "network:floatingip" else ROUTERS
        if owner.startswith("network:") and call.store.get(table, doc["device_id"]):
            raise Fault(
                409,
                f"Port {doc['id']} cannot be deleted directly via the port API: "
                f"has device owner {owner}.",
                "ServicePortInUse",
            )
        for field, role, kind in _IN_TRUNK:
            if trunk := call.store.first(TRUNKS, field, doc["id"]):
                message = f"Port {doc['id']} is currently a {role} for trunk {trunk['id']}."
                raise Fault(409, message, kind)
        remove_port(call.world, doc["id"])


PORTS_API = Ports()


def add_port(world: World, project_id: str, **fields: object) -> Doc:
    """Make a port as a service would, free of policy."""
    return PORTS_API.create(Call(world, Account(project_id, admin=True)), dict(fields))


def remove_port(world: World, port_id: str) -> None:
    for floating_ip in world.store.find(FLOATING_IPS, "port_id", port_id):
        unbound = dict.fromkeys(("port_id", "fixed_ip_address", "router_id"))
        revise(world, FLOATING_IPS, floating_ip | unbound)
    _remove_stranded_forwards(world, port_id, [])
    world.store.delete(PORTS, port_id)


def remove_forward(world: World, forward: Doc) -> None:
    world.store.delete(FORWARDS, forward["id"])
    if not world.store.has(FORWARDS, "_parent", forward["_parent"]):
        floating_ip = world.store.require(FLOATING_IPS, forward["_parent"])
        revise(world, FLOATING_IPS, floating_ip | {"router_id": None})


def _remove_stranded_forwards(world: World, port_id: str, fixed_ips: list[Doc]) -> None:
    for forward in world.store.find(FORWARDS, "internal_port_id", port_id):
        if all(ip["ip_address"] != forward["internal_ip_address"] for ip in fixed_ips):
            remove_forward(world, forward)


def port_in_use(port: Doc) -> Fault:
    return Fault(
        409,
        f"Unable to complete operation on port {port['id']} for network {port['network_id']}. "
        f"Port already has an attached device {port['device_id']}.",
        "PortInUse",
    )


def _dns_entry(port: Doc, address: str) -> Doc:
    name = port["dns_name"] or "host-" + address.replace(".", "-").replace(":", "-")
    fqdn = name if name.endswith(".") else f"{name}.{_DNS_DOMAIN}"
    return {"ip_address": address, "hostname": name.partition(".")[0], "fqdn": fqdn}


def _new_mac(world: World) -> str:
    while True:
        mac = "fa:16:3e:" + world.rng.randbytes(3).hex(":")
        if not world.store.has(PORTS, "mac_address", mac):
            return mac


def _check_mac(call: Call, doc: Doc) -> None:
    for other in call.store.find(PORTS, "mac_address", doc["mac_address"]):
        if other["network_id"] == doc["network_id"]:
            raise Fault(
                409,
                f"Unable to complete operation for network {doc['network_id']}. "
                f"The mac address {doc['mac_address']} is in use.",
                "MacAddressInUse",
            )


def _check_floating_ips_stay(call: Call, port_id: str, wanted: list[Doc]) -> None:
    named = {ip.get("ip_address") for ip in wanted}
    for floating_ip in call.store.find(FLOATING_IPS, "port_id", port_id):
        if floating_ip["fixed_ip_address"] not in named:
            raise bad_request(
                "port",
                f"Cannot update the fixed_ips of the port {port_id}, because its original "
                "fixed_ip has been associated to a floating ip",
            )


def _check_policy(call: Call, network: Doc, given: Doc, rule: str) -> None:
    check_policy(call, given)
    if call.owns(network):
        return
    for name in _FOR_NETWORK_OWNER:
        if given.get(name, []) != []:
            raise forbidden(rule, f"{rule}:{name}")
    if any("ip_address" in ip for ip in given.get("fixed_ips", ())):
        raise forbidden(rule, f"{rule}:fixed_ips:ip_address")


def _check_security(call: Call, doc: Doc, given: Doc, *, creating: bool) -> None:
    for group_id in given.get("security_groups", ()):
        GROUPS_API.require(call, group_id)
    if doc["port_security_enabled"]:
        return
    if doc["allowed_address_pairs"]:
        message = "Port Security must be enabled in order to have allowed address pairs on a port."
        raise Fault(409, message, "AddressPairAndPortSecurityRequired")
    if doc["security_groups"] and (creating or "security_groups" in given):
        raise Fault(
            400,
            "Port security must be enabled and port must have an IP address in order to use "
            "security groups.",
            "PortSecurityAndIPRequiredForSecurityGroups",
        )
    if doc["security_groups"]:
        raise Fault(
            409,
            "Port has security group associated. Cannot disable port security or IP address "
            "until security group is removed.",
            "PortSecurityPortHasSecurityGroup",
        )


def _complete(doc: Doc) -> None:
    doc["security_groups"] = sorted(set(doc["security_groups"]))
    doc["dns_name"] = doc["dns_name"].lower()
    for pair in doc["allowed_address_pairs"]:
        pair.setdefault("mac_address", doc["mac_address"])
    options = [option for option in doc["extra_dhcp_opts"] if option["opt_value"] is not None]
    doc["extra_dhcp_opts"] = [{"ip_version": 4} | option for option in options]
