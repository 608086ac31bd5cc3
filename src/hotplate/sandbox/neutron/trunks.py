"""Trunks. As with OVN, a parent port may be bound when its trunk is made or deleted."""

from __future__ import annotations

from typing import ClassVar

from hotplate.sandbox import checks
from hotplate.sandbox.neutron.collection import (
    ADMIN_STATE,
    NAME,
    REQUIRED,
    SERVICE,
    Collection,
    Field,
    check_value,
    invalid,
    listed,
    revise,
)
from hotplate.sandbox.neutron.ports import PORTS_API, port_in_use
from hotplate.sandbox.neutron.tables import TRUNKS
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Answer, Call, Fault

_SUBPORT = {
    "port_id": checks.uuid,
    "segmentation_type": checks.one_of("vlan"),
    "segmentation_id": checks.integer(),
}
_SUBPORTS = listed(checks.record(_SUBPORT, *_SUBPORT))


class Trunks(Collection):
    table = TRUNKS
    path = "trunks"
    missing = ("TrunkNotFound", "Trunk {} could not be found.")
    fields: ClassVar = {
        "name": NAME,
        "admin_state_up": ADMIN_STATE,
        "port_id": Field(checks.uuid, REQUIRED, put=False),
        "sub_ports": Field(_SUBPORTS, [], put=False),
    }
    computed = ("status",)

    def extras(self, call: Call, doc: Doc) -> Doc:
        return {"status": "DOWN"}  # As in the lab, where no agent wires it.

    def on_create(self, call: Call, doc: Doc, given: Doc) -> None:
        _refuse_trunked(call, doc, PORTS_API.require(call, doc["port_id"])["id"])
        subports, doc["sub_ports"] = doc["sub_ports"], []
        _add(call, doc, subports)

    def on_delete(self, call: Call, doc: Doc) -> None:
        _refuse_disabled(doc)


_TRUNKS_API = Trunks()


def _refuse_disabled(trunk: Doc) -> None:
    if not trunk["admin_state_up"]:
        raise Fault(409, f"Trunk {trunk['id']} is currently disabled.", "TrunkDisabled")


def _refuse_trunked(call: Call, trunk: Doc, port_id: str, *, as_subport: bool = False) -> None:
    if call.store.has(TRUNKS, "port_id", port_id) or (as_subport and port_id == trunk["port_id"]):
        message = (
            f"Port {port_id} is currently in use and is not eligible for use as a parent port."
        )
        raise Fault(409, message, "ParentPortInUse")
    if call.store.has(TRUNKS, "_subports", port_id):
        raise Fault(409, f"Port {port_id} is in use by another trunk.", "TrunkPortInUse")


def _add(call: Call, trunk: Doc, subports: list[Doc]) -> None:
    tags = [one["segmentation_id"] for one in subports]
    for subport, tag in zip(subports, tags, strict=True):
        if not 1 <= tag <= 4094:
            raise invalid(f"Segmentation ID '{tag}' is not in range")
        if tags.count(tag) > 1:
            raise invalid(f"Segmentation ID '{tag}' for '{subport['port_id']}' is not unique")
        port = PORTS_API.require(call, subport["port_id"])
        _refuse_trunked(call, trunk, port["id"], as_subport=True)
        if port["device_id"]:
            raise port_in_use(port)
        if any(one["segmentation_id"] == tag for one in trunk["sub_ports"]):
            raise Fault(
                409,
                f"segmentation_type vlan and segmentation_id {tag} already in use on trunk "
                f"{trunk['id']}.",
                "DuplicateSubPort",
            )
    _carry(trunk, trunk["sub_ports"] + subports)


def _carry(trunk: Doc, subports: list[Doc]) -> None:
    trunk.update(sub_ports=subports, _subports=[one["port_id"] for one in subports])


@SERVICE.route("PUT", "/v2.0/trunks/*/add_subports")
def _add_subports(call: Call, trunk_id: str) -> Answer:
    trunk = _TRUNKS_API.require_own(call, trunk_id, "add_subports")
    _refuse_disabled(trunk)
    _add(call, trunk, check_value("sub_ports", _SUBPORTS, call.json().get("sub_ports")))
    return 200, _TRUNKS_API.view(call, revise(call.world, TRUNKS, trunk))


@SERVICE.route("PUT", "/v2.0/trunks/*/remove_subports")
def _remove_subports(call: Call, trunk_id: str) -> Answer:
    trunk = _TRUNKS_API.require_own(call, trunk_id, "remove_subports")
    _refuse_disabled(trunk)
    named = listed(checks.record(_SUBPORT, "port_id"))
    going = [
        one["port_id"] for one in check_value("sub_ports", named, call.json().get("sub_ports"))
    ]
    for port_id in going:
        if port_id not in trunk["_subports"]:
            message = f"SubPort {port_id} on trunk {trunk_id} could not be found."
            raise Fault(404, message, "SubPortNotFound")
    _carry(trunk, [one for one in trunk["sub_ports"] if one["port_id"] not in going])
    return 200, _TRUNKS_API.view(call, revise(call.world, TRUNKS, trunk))
