"""Showing, listing, counting and renaming servers."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Iterator
from heapq import merge

from hotplate.sandbox import checks
from hotplate.sandbox.neutron.tables import FLOATING_IPS, NETWORKS, SECURITY_GROUPS
from hotplate.sandbox.nova import networking, quotas, state
from hotplate.sandbox.nova.aggregates import zone_of
from hotplate.sandbox.nova.service import PAGE, SERVICE, bookmark, links, since
from hotplate.sandbox.nova.state import GONE_SERVERS, GROUPS, SERVERS
from hotplate.sandbox.store import Doc, Where
from hotplate.sandbox.web import Answer, Call, Fault, listing, parse_time

_AS_STORED = (
    *("id", "name", "user_id", "created", "updated", "metadata", "key_name"),
    *("accessIPv4", "accessIPv6", "OS-DCF:diskConfig"),
)
_POWER_STATES = {"active": 1, "resized": 1, "paused": 3, "stopped": 4, "soft-delete": 4}
_TAG_FILTERS = ("tags", "tags-any", "not-tags", "not-tags-any")


def editable_fields(call: Call) -> dict[str, checks.Check]:
    return {
        "name": checks.text(least=1, pattern=r"\S(.*\S)?"),
        "accessIPv4": checks.address,
        "accessIPv6": checks.address,
        "OS-DCF:diskConfig": checks.one_of("AUTO", "MANUAL"),
        **checks.between(call, 19, description=checks.optional(checks.text())),
        **checks.between(call, 90, hostname=checks.text(least=1, pattern="[a-zA-Z0-9.-]+")),
    }


def view(call: Call, server: Doc, *, alone: bool = True) -> Doc:
    host, ports = server["host"], networking.bound_ports(call.world, server)
    shown = {name: server[name] for name in _AS_STORED} | {
        "tenant_id": server["project_id"],
        "status": state.status(server),
        "links": links(call, f"servers/{server['id']}"),
        "addresses": {} if server["vm_state"] == "building" else _addresses(call, ports),
        "flavor": _flavor(call, server["flavor"]),
        "image": _image(call, server["image_id"]),
        "hostId": hashlib.sha224(f"{server['project_id']}{host}".encode()).hexdigest()
        if host
        else "",
        "config_drive": "True" if server["config_drive"] else "",
        "OS-EXT-AZ:availability_zone": (server["pinned_zone"] or zone_of(call.world, host))
        if host
        else "",
        "OS-SRV-USG:launched_at": server["launched_at"],
        "OS-SRV-USG:terminated_at": None,
        "OS-EXT-STS:task_state": server["task_state"],
        "OS-EXT-STS:vm_state": server["vm_state"],
        "OS-EXT-STS:power_state": _POWER_STATES.get(server["vm_state"], 0),
        "os-extended-volumes:volumes_attached": [
            {"id": disk["volume_id"]}
            | since(call, 3, delete_on_termination=disk["delete_on_termination"])
            for disk in server["disks"]
            if disk["volume_id"]
        ],
    }
    if shown["status"] in ("ACTIVE", "BUILD", "REBUILD", "RESIZE", "VERIFY_RESIZE"):
        shown["progress"] = 0
    if server["fault"] and shown["status"] in ("ERROR", "DELETED"):
        shown["fault"] = server["fault"]
    if group_ids := [id_ for port in ports for id_ in port["security_groups"]]:
        groups = (call.store.require(SECURITY_GROUPS, id_) for id_ in group_ids)
        shown["security_groups"] = [{"name": group["name"]} for group in groups]
    return shown | _later_fields(call, server, alone) | _admin_fields(call, server)


def _later_fields(call: Call, server: Doc, alone: bool) -> Doc:
    hints = {key: x if isinstance(x, list) else [x] for key, x in server["hints"].items()}
    group = call.store.get(GROUPS, server["group_id"]) if alone else None
    return {
        **since(call, 9, locked=server["locked"]),
        **since(call, 19, description=server["description"]),
        **since(call, 26, tags=server["tags"]),
        **since(call, 63, trusted_image_certificates=None),
        **(since(call, 71, server_groups=[group["id"]] if group else []) if alone else {}),
        **since(call, 73, locked_reason=server["locked_reason"]),
        **since(call, 90, **{"OS-EXT-SRV-ATTR:hostname": server["hostname"]}),
        **since(call, 96, pinned_availability_zone=server["pinned_zone"]),
        **since(call, 100, scheduler_hints=hints),
    }


def _admin_fields(call: Call, server: Doc) -> Doc:
    if not call.account.admin:
        return {}
    fields = dict.fromkeys(("host", "hypervisor_hostname"), server["host"])
    fields["instance_name"] = f"instance-{server['number']:08x}"
    fields |= since(call, 3, **{x: server[x] for x in ("hostname", "reservation_id", "user_data")})
    fields |= since(
        call, 3, kernel_id="", ramdisk_id="", launch_index=0, root_device_name="/dev/sda"
    )
    prefixed = {f"OS-EXT-SRV-ATTR:{name}": value for name, value in fields.items()}
    return prefixed | since(call, 16, host_status="UP" if server["host"] else "")


def _flavor(call: Call, flavor: Doc) -> Doc:
    if call.version < (2, 47):
        return {"id": flavor["id"], "links": bookmark(call, f"flavors/{flavor['id']}")}
    size = {name: flavor[name] for name in ("vcpus", "ram", "disk", "ephemeral", "swap")}
    return size | {"original_name": flavor["name"], "extra_specs": flavor["extra_specs"]}


def _image(call: Call, id_: str) -> Doc | str:
    links = bookmark(call, f"images/{id_}")
    return {"id": id_, "links": links, **since(call, 98, properties={})} if id_ else ""


def _addresses(call: Call, ports: list[Doc]) -> Doc:
    addresses: dict[str, list[Doc]] = {}
    for port in ports:
        found = [(ip["ip_address"], "fixed") for ip in port["fixed_ips"]]
        floating_ips = call.store.find(FLOATING_IPS, "port_id", port["id"])
        found += [(ip["floating_ip_address"], "floating") for ip in floating_ips]
        name = call.store.require(NETWORKS, port["network_id"])["name"]
        for address, kind in found:
            entry = {"version": 6 if ":" in address else 4, "addr": address}
            entry |= {"OS-EXT-IPS:type": kind, "OS-EXT-IPS-MAC:mac_addr": port["mac_address"]}
            addresses.setdefault(name, []).append(entry)
    return addresses


@SERVICE.route("GET", "/v2.1/servers")
@SERVICE.route("GET", "/v2.1/servers/detail")
def _list(call: Call) -> Answer:
    if (call.param("status") or "").upper() == "DELETED" and not call.account.admin:
        raise Fault(403, "Only administrators may list deleted instances")
    tests = list(_tests(call))
    servers, next_url = call.page((x for x in _candidates(call) if all(t(x) for t in tests)), PAGE)
    if call.path.rstrip("/").endswith("/detail"):
        return listing("servers", [view(call, x, alone=False) for x in servers], next_url)
    brief = [
        {"id": x["id"], "name": x["name"], "links": links(call, f"servers/{x['id']}")}
        for x in servers
    ]
    return listing("servers", brief, next_url)


def _candidates(call: Call) -> Iterator[Doc]:
    """Yield the servers that a listing could hold, newest first and from its marker on."""
    mine: Where | None = ("project_id", [call.account.project_id])
    where = mine = None if call.account.admin and "all_tenants" in call.query else mine
    if call.version >= (2, 26) and (tags := call.param("tags") or call.param("tags-any")):
        where = ("tags", tags.split(",")[: 1 if "tags" in call.query else None])
    marker, last = call.param("marker"), None
    if marker:
        last = call.store.get(SERVERS, marker) or call.store.get(GONE_SERVERS, marker)
        if last is None:
            raise Fault(400, f"marker [{marker}] not found")
    after = call.store.position(SERVERS, marker) if marker else None
    found = call.store.scan(SERVERS, where, after=after, newest_first=True)
    if "changes-since" in call.query:
        gone = sorted(call.store.scan(GONE_SERVERS, mine), key=lambda x: -x["number"])
        found = iter(merge(found, gone, key=lambda x: -x["number"]))
    else:
        found = (server for server in found if server["vm_state"] != "soft-delete")
    for server in found:
        if (not mine or server["project_id"] in mine[1]) and not (
            last and server["number"] >= last["number"]
        ):
            yield server


def _tests(call: Call) -> Iterator[Callable[[Doc], object]]:
    if name := call.param("name"):
        try:
            pattern = re.compile(name, re.IGNORECASE)
        except re.error:
            raise Fault(400, f"Invalid input for query parameters name: {name}") from None
        yield lambda server: pattern.search(server["name"])
    if statuses := [status.upper() for status in call.query.get("status", ())]:
        yield lambda server: state.status(server) in statuses
    if moment := call.param("changes-since"):
        start = parse_time(moment).replace(microsecond=0)
        yield lambda server: parse_time(server["updated"]) >= start
    if image := call.param("image"):
        yield lambda server: server["image_id"] == image
    if flavor := call.param("flavor"):
        yield lambda server: server["flavor"]["id"] == flavor
    if reservation := call.param("reservation_id"):
        yield lambda server: server["reservation_id"] == reservation
    for key in _TAG_FILTERS:
        if call.version >= (2, 26) and (tags := call.param(key)):
            yield _tag_test(key, tags.split(","))


def _tag_test(key: str, tags: list[str]) -> Callable[[Doc], bool]:
    count = any if key.endswith("-any") else all
    return lambda server: count(tag in server["tags"] for tag in tags) != key.startswith("not-")


@SERVICE.route("GET", "/v2.1/servers/*")
def _show(call: Call, id_: str) -> Answer:
    return 200, {"server": view(call, state.require_server(call, id_))}


@SERVICE.route("PUT", "/v2.1/servers/*")
def _update(call: Call, id_: str) -> Answer:
    changes = checks.body(call, "server", editable_fields(call))
    server = state.save(call.world, state.require_server(call, id_), **changes)
    return 200, {"server": view(call, server)}


@SERVICE.route("GET", "/v2.1/servers/*/os-instance-actions")
def _actions(call: Call, id_: str) -> Answer:
    gone = call.store.get(GONE_SERVERS, id_) if call.version >= (2, 21) else None
    server = gone if gone and call.owns(gone) else state.require_server(call, id_)
    actions = [x | since(call, 58, updated_at=x["start_time"]) for x in server["actions"]]
    return 200, {"instanceActions": actions}


@SERVICE.route("GET", "/v2.1/limits")
def _limits(call: Call) -> Answer:
    project_id = call.account.project_id
    limits, used = quotas.QUOTAS.of(call, project_id), quotas.usage(call, project_id)
    absolute = {
        "maxTotalInstances": limits["instances"],
        "maxTotalCores": limits["cores"],
        "maxTotalRAMSize": limits["ram"],
        "maxTotalKeypairs": limits["key_pairs"],
        "maxServerGroups": limits["server_groups"],
        "maxServerGroupMembers": limits["server_group_members"],
        "maxServerMeta": limits["metadata_items"],
        "totalInstancesUsed": used["instances"],
        "totalCoresUsed": used["cores"],
        "totalRAMUsed": used["ram"],
        "totalServerGroupsUsed": len(
            call.store.find(GROUPS, "project_id", call.account.project_id)
        ),
    }
    return 200, {"limits": {"rate": [], "absolute": absolute}}
