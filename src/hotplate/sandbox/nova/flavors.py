"""Flavors."""

from __future__ import annotations

from hotplate.sandbox import checks
from hotplate.sandbox.nova.service import PAGE, SERVICE, links, needs_admin, since
from hotplate.sandbox.store import Doc, Table
from hotplate.sandbox.web import Answer, Call, Fault, listing
from hotplate.sandbox.world import World

FLAVORS = Table("flavor", ("name",))
_EPHEMERAL = "OS-FLV-EXT-DATA:ephemeral"


def add_flavor(world: World, id_: str, name: str, **size: int) -> Doc:
    return world.store.put(FLAVORS, {"id": id_, "name": name, "swap": 0, "ephemeral": 0, **size})


def require_flavor(call: Call, id_: str, status: int) -> Doc:
    flavor = call.store.get(FLAVORS, id_)
    if flavor is None:
        raise Fault(status, f"Flavor {id_} could not be found.")
    return flavor


def _view(call: Call, flavor: Doc, *, detail: bool = True) -> Doc:
    view = {"id": flavor["id"], "name": flavor["name"]} | since(call, 55, description=None)
    view["links"] = links(call, f"flavors/{flavor['id']}")
    if not detail:
        return view
    view |= {name: flavor[name] for name in ("ram", "vcpus", "disk")}
    view["swap"] = flavor["swap"] or (0 if call.version >= (2, 75) else "")
    view |= {_EPHEMERAL: flavor["ephemeral"], "os-flavor-access:is_public": True}
    if call.version < (2, 102):
        view |= {"OS-FLV-DISABLED:disabled": False, "rxtx_factor": 1.0}
    return view | since(call, 61, extra_specs={})


@SERVICE.route("GET", "/v2.1/flavors")
@SERVICE.route("GET", "/v2.1/flavors/detail")
def _list(call: Call) -> Answer:
    marker = call.param("marker")
    after = call.store.position(FLAVORS, marker) if marker else 0
    if after is None:
        raise Fault(400, f"marker [{marker}] not found")
    flavors, next_url = call.page(call.store.scan(FLAVORS, after=after), PAGE)
    detail = call.path.endswith("/detail")
    return listing("flavors", [_view(call, x, detail=detail) for x in flavors], next_url)


@SERVICE.route("GET", "/v2.1/flavors/*")
def _show(call: Call, id_: str) -> Answer:
    return 200, {"flavor": _view(call, require_flavor(call, id_, 404))}


@SERVICE.route("POST", "/v2.1/flavors")
def _create(call: Call) -> Answer:
    needs_admin(call, "os-flavor-manage:create")
    fields = {
        "name": checks.text(least=1),
        "id": checks.optional(checks.text(least=1)),
        **dict.fromkeys(("ram", "vcpus"), checks.integer(1)),
        **dict.fromkeys(("disk", "swap", _EPHEMERAL), checks.integer()),
    }
    asked = checks.body(call, "flavor", fields, "name", "ram", "vcpus", "disk")
    id_, name = asked.pop("id", None) or call.world.new_id(), asked.pop("name")
    if call.store.get(FLAVORS, id_) or call.store.has(FLAVORS, "name", name):
        raise Fault(409, f"Flavor with name {name} or ID {id_} already exists.")
    asked["ephemeral"] = asked.pop(_EPHEMERAL, 0)
    return 200, {"flavor": _view(call, add_flavor(call.world, id_, name, **asked))}


@SERVICE.route("DELETE", "/v2.1/flavors/*")
def _delete(call: Call, id_: str) -> Answer:
    needs_admin(call, "os-flavor-manage:delete")
    call.store.delete(FLAVORS, require_flavor(call, id_, 404)["id"])
    return 202, None
