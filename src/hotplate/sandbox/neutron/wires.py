"""The physical networks, VLANs and tunnels that segments take. A strict sandbox has the lab's."""

from __future__ import annotations

from hotplate.sandbox.neutron.collection import invalid
from hotplate.sandbox.neutron.tables import SEGMENTS
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Fault
from hotplate.sandbox.world import World

_TUNNELS = ("vxlan", "gre", "geneve")
_LABS_TYPES = ("flat", "vlan", "vxlan")
_LABS_VLANS_ON = "physnet1"
_MOST_VLANS = 4094


def most_mtu(network_type: str) -> int:
    return 1450 if network_type in _TUNNELS else 1500


def reserve(world: World, segment: Doc) -> None:
    """Refuse the segment, or fill in what it leaves to Neutron."""
    kind, physical = segment["network_type"], segment["physical_network"]
    _check(world, kind, physical, segment["segmentation_id"])
    if kind == "local":
        return
    if kind == "vlan" and not physical:
        physical = segment["physical_network"] = _LABS_VLANS_ON

    def wire(number: int | None) -> str:
        return f"{kind}/{physical}/{number}"

    if kind != "flat" and segment["segmentation_id"] is None:
        is_vlan = kind == "vlan"
        tries = range(1, _MOST_VLANS + 1) if is_vlan else iter(lambda: world.count("tunnels"), 0)
        free = (number for number in tries if not world.store.has(SEGMENTS, "_wire", wire(number)))
        segment["segmentation_id"] = next(free, _MOST_VLANS)
    number = segment["segmentation_id"]
    if world.store.has(SEGMENTS, "_wire", wire(number)):
        what, name = {
            "flat": (f"Physical network {physical}", "FlatNetworkInUse"),
            "vlan": (f"The VLAN {number} on physical network {physical}", "VlanIdInUse"),
        }.get(kind, (f"The tunnel ID {number}", "TunnelIdInUse"))
        raise Fault(409, f"Unable to create the network. {what} is in use.", name)
    segment["_wire"] = wire(number)


def _check(world: World, kind: str, physical: str | None, number: int | None) -> None:
    strict = world.settings.strict
    if kind not in (_LABS_TYPES if strict else ("local", "flat", "vlan", *_TUNNELS)):
        raise invalid(f"network_type value '{kind}' not supported")
    if kind in ("flat", "local") and number is not None:
        raise invalid(f"segmentation_id prohibited for {kind} provider network")
    if kind == "flat" and not physical:
        raise invalid("physical_network required for flat provider network")
    if kind not in ("flat", "vlan") and physical:
        raise invalid(f"provider:physical_network specified for {kind} network")
    if kind != "vlan":
        return
    if number is not None and not physical:
        raise invalid("segmentation_id requires physical_network for VLAN provider network")
    if strict and physical and physical != _LABS_VLANS_ON:
        raise invalid(f"physical_network '{physical}' unknown for VLAN provider network")
    if number is not None and number > _MOST_VLANS:
        raise invalid(f"segmentation_id out of range (1 through {_MOST_VLANS})")
