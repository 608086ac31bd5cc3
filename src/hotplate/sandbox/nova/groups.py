"""Server groups, and choosing a host for a server."""

from __future__ import annotations

from hotplate.sandbox import checks
from hotplate.sandbox.nova.aggregates import zone_of
from hotplate.sandbox.nova.service import SERVICE, refuse_unknown_params, since
from hotplate.sandbox.nova.state import GROUPS, HOSTS, SERVERS
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Answer, Call, Fault
from hotplate.sandbox.world import World

_HOST_SIZE = {"vcpus": 1000, "ram": 800_000, "disk": 600_000}


def fits_a_host(flavor: Doc) -> bool:
    return all(flavor[name] <= most for name, most in _HOST_SIZE.items())


def choose_host(world: World, server: Doc) -> str | None:
    hosts = list(HOSTS) if fits_a_host(server["flavor"]) else []
    world.rng.shuffle(hosts)
    # An invented zone has no hosts of its own, and so may use any.
    hosts = [host for host in hosts if zone_of(world, host) == server["pinned_zone"]] or hosts
    for hint in ("same_host", "different_host"):
        if ids := server["hints"].get(hint):
            others = world.store.find(SERVERS, "id", *([ids] if isinstance(ids, str) else ids))
            theirs = {other["host"] for other in others}
            hosts = [host for host in hosts if (host in theirs) == (hint == "same_host")]
    if group := world.store.get(GROUPS, server["group_id"]):
        used = [x for x in HOSTS if world.store.has(SERVERS, "_placed", f"{group['id']}/{x}")]
        hosts.sort(key=lambda host: (host in used) == ("anti" in group["policy"]))
        if group["policy"] == "affinity" and used:
            hosts = [host for host in hosts if host in used]
        if group["policy"] == "anti-affinity":
            most = group["rules"].get("max_server_per_host", 1)
            crowds = {x: world.store.find(SERVERS, "_placed", f"{group['id']}/{x}") for x in hosts}
            hosts = [host for host in hosts if len(crowds[host]) < most]
    return hosts[0] if hosts else None


def _view(call: Call, group: Doc) -> Doc:
    members = call.store.find(SERVERS, "group_id", group["id"])
    view = {"id": group["id"], "name": group["name"], "members": [x["id"] for x in members]}
    view |= since(call, 13, project_id=group["project_id"], user_id=group["user_id"])
    if call.version >= (2, 64):
        return view | {"policy": group["policy"], "rules": group["rules"]}
    return view | {"policies": [group["policy"]], "metadata": {}}


@SERVICE.route("POST", "/v2.1/os-server-groups")
def _create(call: Call) -> Answer:
    soft = ("soft-anti-affinity", "soft-affinity") if call.version >= (2, 15) else ()
    policy = checks.one_of("anti-affinity", "affinity", *soft)
    rules = checks.record({"max_server_per_host": checks.integer(1)})
    fields = {
        "name": checks.text(least=1),
        **checks.between(call, 0, 63, policies=checks.list_of(policy, least=1, most=1)),
        **checks.between(call, 64, policy=policy, rules=rules),
    }
    key = "policy" if "policy" in fields else "policies"
    asked = checks.body(call, "server_group", fields, "name", key)
    group = {
        "id": call.world.new_id(),
        "name": asked["name"],
        "policy": asked.get("policy") or asked["policies"][0],
        "rules": asked.get("rules", {}),
        "project_id": call.account.project_id,
        "user_id": call.account.user_id,
    }
    if group["rules"] and group["policy"] != "anti-affinity":
        raise Fault(400, "Only anti-affinity policy supports rules.")
    return 200, {"server_group": _view(call, call.store.put(GROUPS, group))}


@SERVICE.route("GET", "/v2.1/os-server-groups")
def _list(call: Call) -> Answer:
    refuse_unknown_params(call, 75, "all_projects", "limit", "offset")
    everyone = call.account.admin and "all_projects" in call.query
    groups = list(
        call.store.scan(GROUPS, None if everyone else ("project_id", [call.account.project_id]))
    )
    offset = checks.checked(checks.integer(), call.param("offset") or 0)
    page, _ = call.page(groups[offset:], 1000)
    return 200, {"server_groups": [_view(call, group) for group in page]}


def require_group(call: Call, id_: str, status: int = 404) -> Doc:
    group = call.store.get(GROUPS, id_)
    if group is None or not call.owns(group):
        raise Fault(status, f"Instance group {id_} could not be found.")
    return group


@SERVICE.route("GET", "/v2.1/os-server-groups/*")
def _show(call: Call, id_: str) -> Answer:
    return 200, {"server_group": _view(call, require_group(call, id_))}


@SERVICE.route("DELETE", "/v2.1/os-server-groups/*")
def _delete(call: Call, id_: str) -> Answer:
    call.store.delete(GROUPS, require_group(call, id_)["id"])
    return 204, None
