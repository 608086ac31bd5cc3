"""Attaching ports to a running server, and detaching them."""

from __future__ import annotations

from hotplate.sandbox import checks
from hotplate.sandbox.neutron.ports import PORTS_API
from hotplate.sandbox.nova import networking, state
from hotplate.sandbox.nova.disks import DEVICE_TAG
from hotplate.sandbox.nova.service import SERVICE, since
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Answer, Call, Fault
from hotplate.sandbox.world import World, step

_STATES = ("active", "paused", "stopped")


def _view(call: Call, server: Doc, port: Doc) -> Doc:
    tag = next((entry["tag"] for entry in server["ports"] if entry["id"] == port["id"]), None)
    return {
        "net_id": port["network_id"],
        "port_id": port["id"],
        "mac_addr": port["mac_address"],
        "port_state": PORTS_API.view(call, port)["status"],
        "fixed_ips": port["fixed_ips"],
        **since(call, 70, tag=tag),
    }


@SERVICE.route("GET", "/v2.1/servers/*/os-interface")
def _list(call: Call, id_: str) -> Answer:
    server = state.require_server(call, id_)
    ports = networking.bound_ports(call.world, server)
    return 200, {"interfaceAttachments": [_view(call, server, port) for port in ports]}


@SERVICE.route("GET", "/v2.1/servers/*/os-interface/*")
def _show(call: Call, id_: str, port_id: str) -> Answer:
    server, port = state.require_server(call, id_), PORTS_API.find(call, port_id)
    if port is None or port["device_id"] != id_:
        raise Fault(404, f"Instance {id_} does not have a port with id {port_id}")
    return 200, {"interfaceAttachment": _view(call, server, port)}


@SERVICE.route("POST", "/v2.1/servers/*/os-interface")
def _attach(call: Call, id_: str) -> Answer:
    address = checks.record({"ip_address": checks.address}, "ip_address")
    fields = {
        "net_id": checks.uuid,
        "port_id": checks.uuid,
        "fixed_ips": checks.list_of(address, least=1, most=1),
        **checks.between(call, 49, tag=DEVICE_TAG),
    }
    asked = checks.body(call, "interfaceAttachment", fields) if call.json() else {}
    server = state.require_server(call, id_)
    if "net_id" in asked and "port_id" in asked:
        raise Fault(400, "Must not input both network_id and port_id")
    if "fixed_ips" in asked and "net_id" not in asked:
        raise Fault(400, "Must input network_id when request IP address")
    state.require_unlocked(call, server)
    state.require_state(server, "attach_interface", *_STATES)
    nic = {"port": asked.get("port_id"), "uuid": asked.get("net_id"), "tag": asked.get("tag")}
    if "fixed_ips" in asked:
        nic["fixed_ip"] = asked["fixed_ips"][0]["ip_address"]
    if not (nic["port"] or nic["uuid"]):
        defaults = networking.default_nics(call)
        if not defaults:
            raise Fault(400, "No specific network was requested and none are available.")
        nic |= defaults[0]
    networking.check_nic(call, nic, 404)
    port = networking.plug(call.world, server, nic, [], admin=call.account.admin)
    state.record_action(call, server, "attach_interface")
    return 200, {"interfaceAttachment": _view(call, state.save(call.world, server), port)}


@SERVICE.route("DELETE", "/v2.1/servers/*/os-interface/*")
def _detach(call: Call, id_: str, port_id: str) -> Answer:
    server = state.require_server(call, id_)
    state.require_unlocked(call, server)
    state.require_state(server, "detach_interface", *_STATES)
    state.record_action(call, server, "detach_interface")
    state.save(call.world, server)
    call.world.later(state.TASK_S, detach_port, id_, port_id)
    return 202, None


@step
def detach_port(world: World, id_: str, port_id: str) -> None:
    server = world.store.get(state.SERVERS, id_)
    if server and any(port["id"] == port_id for port in networking.bound_ports(world, server)):
        networking.unplug(world, server, port_id)
        state.save(world, server)
