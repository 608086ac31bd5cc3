"""Flavors, their extra specs, and who may use them."""

from __future__ import annotations

from hotplate.sandbox import checks
from hotplate.sandbox.nova.quotas import require_project
from hotplate.sandbox.nova.service import PAGE, SERVICE, links, needs_admin, needs_version, since
from hotplate.sandbox.store import Doc, Table
from hotplate.sandbox.web import Answer, Call, Fault, listing
from hotplate.sandbox.world import World

FLAVORS = Table("flavor", ("name",))
_EPHEMERAL, _IS_PUBLIC = "OS-FLV-EXT-DATA:ephemeral", "os-flavor-access:is_public"
_DESCRIPTION = checks.optional(checks.text(65535))


def add_flavor(world: World, id_: str, name: str, **fields: object) -> Doc:
    flavor: Doc = {"id": id_, "name": name, "description": None, "swap": 0, "ephemeral": 0}
    flavor |= {"rxtx_factor": 1.0, "is_public": True, "projects": [], "extra_specs": {}}
    return world.store.put(FLAVORS, flavor | fields)


def _is_offered(call: Call, flavor: Doc) -> bool:
    return bool(flavor["is_public"] or call.account.project_id in flavor["projects"])


def require_flavor(call: Call, id_: str, status: int) -> Doc:
    flavor = call.store.get(FLAVORS, id_)
    if flavor is None or not (call.account.admin or _is_offered(call, flavor)):
        raise Fault(status, f"Flavor {id_} could not be found.")
    return flavor


def _view(call: Call, flavor: Doc, *, detail: bool = True) -> Doc:
    view = {"id": flavor["id"], "name": flavor["name"]}
    view |= since(call, 55, description=flavor["description"])
    view["links"] = links(call, f"flavors/{flavor['id']}")
    if not detail:
        return view
    view |= {name: flavor[name] for name in ("ram", "vcpus", "disk")}
    view["swap"] = flavor["swap"] or (0 if call.version >= (2, 75) else "")
    view |= {_EPHEMERAL: flavor["ephemeral"], _IS_PUBLIC: flavor["is_public"]}
    if call.version < (2, 102):
        view |= {"OS-FLV-DISABLED:disabled": False, "rxtx_factor": flavor["rxtx_factor"]}
    return view | since(call, 61, extra_specs=flavor["extra_specs"])


@SERVICE.route("GET", "/v2.1/flavors")
@SERVICE.route("GET", "/v2.1/flavors/detail")
def _list(call: Call) -> Answer:
    marker = call.param("marker")
    after = call.store.position(FLAVORS, marker) if marker else 0
    if after is None:
        raise Fault(400, f"marker [{marker}] not found")
    wants_all = call.account.admin and (call.param("is_public") or "").lower() == "none"
    found = (x for x in call.store.scan(FLAVORS, after=after) if wants_all or _is_offered(call, x))
    flavors, next_url = call.page(found, PAGE)
    detail = call.path.endswith("/detail")
    return listing("flavors", [_view(call, x, detail=detail) for x in flavors], next_url)


@SERVICE.route("GET", "/v2.1/flavors/*")
def _show(call: Call, id_: str) -> Answer:
    return 200, {"flavor": _view(call, require_flavor(call, id_, 404))}


def _factor(value: object) -> float:
    if not isinstance(value, int | float) or value <= 0:
        raise checks.Invalid(f"{value!r} is not a number above 0")
    return float(value)


@SERVICE.route("POST", "/v2.1/flavors")
def _create(call: Call) -> Answer:
    needs_admin(call, "os-flavor-manage:create")
    fields = {
        "name": checks.text(least=1),
        "id": checks.optional(checks.text(least=1, pattern="[a-zA-Z0-9. _-]+")),
        **dict.fromkeys(("ram", "vcpus"), checks.integer(1)),
        **dict.fromkeys(("disk", "swap", _EPHEMERAL), checks.integer()),
        _IS_PUBLIC: checks.boolean,
        **checks.between(call, 0, 101, rxtx_factor=_factor),
        **checks.between(call, 55, description=_DESCRIPTION),
    }
    asked = checks.body(call, "flavor", fields, "name", "ram", "vcpus", "disk")
    id_, name = asked.pop("id", None) or call.world.new_id(), asked.pop("name")
    if call.store.get(FLAVORS, id_) or call.store.has(FLAVORS, "name", name):
        raise Fault(409, f"Flavor with name {name} or ID {id_} already exists.")
    asked |= {"ephemeral": asked.pop(_EPHEMERAL, 0), "is_public": asked.pop(_IS_PUBLIC, True)}
    return 200, {"flavor": _view(call, add_flavor(call.world, id_, name, **asked))}


@SERVICE.route("PUT", "/v2.1/flavors/*")
def _update(call: Call, id_: str) -> Answer:
    needs_version(call, 55)
    needs_admin(call, "os-flavor-manage:update")
    asked = checks.body(call, "flavor", {"description": _DESCRIPTION}, "description")
    flavor = call.store.put(FLAVORS, require_flavor(call, id_, 404) | asked)
    return 200, {"flavor": _view(call, flavor)}


@SERVICE.route("DELETE", "/v2.1/flavors/*")
def _delete(call: Call, id_: str) -> Answer:
    needs_admin(call, "os-flavor-manage:delete")
    call.store.delete(FLAVORS, require_flavor(call, id_, 404)["id"])
    return 202, None


@SERVICE.route("GET", "/v2.1/flavors/*/os-extra_specs")
def _list_specs(call: Call, id_: str) -> Answer:
    return 200, {"extra_specs": require_flavor(call, id_, 404)["extra_specs"]}


@SERVICE.route("POST", "/v2.1/flavors/*/os-extra_specs")
def _set_specs(call: Call, id_: str) -> Answer:
    needs_admin(call, "os-flavor-extra-specs:create")
    shape = checks.record({"extra_specs": checks.METADATA}, "extra_specs")
    flavor, asked = require_flavor(call, id_, 404), checks.checked(shape, call.json())
    flavor["extra_specs"] |= asked["extra_specs"]
    call.store.put(FLAVORS, flavor)
    return 200, asked


@SERVICE.route("DELETE", "/v2.1/flavors/*/os-extra_specs/*")
def _delete_spec(call: Call, id_: str, key: str) -> Answer:
    needs_admin(call, "os-flavor-extra-specs:delete")
    flavor = require_flavor(call, id_, 404)
    if flavor["extra_specs"].pop(key, None) is None:
        raise Fault(404, f"Flavor {id_} has no extra specs with key {key}.")
    call.store.put(FLAVORS, flavor)
    return 200, None


def _access(flavor: Doc) -> Answer:
    listed = [{"flavor_id": flavor["id"], "tenant_id": one} for one in flavor["projects"]]
    return 200, {"flavor_access": listed}


@SERVICE.route("GET", "/v2.1/flavors/*/os-flavor-access")
def _list_access(call: Call, id_: str) -> Answer:
    needs_admin(call, "os-flavor-access")
    flavor = require_flavor(call, id_, 404)
    if flavor["is_public"]:
        raise Fault(404, "Access list not available for public flavors.")
    return _access(flavor)


@SERVICE.route("POST", "/v2.1/flavors/*/action")
def _change_access(call: Call, id_: str) -> Answer:
    needs_admin(call, "os-flavor-access:add_tenant_access")
    action = "addTenantAccess" if "addTenantAccess" in call.json() else "removeTenantAccess"
    project_id = checks.body(call, action, {"tenant": checks.text(least=1)}, "tenant")["tenant"]
    flavor = require_flavor(call, id_, 404)
    if action == "removeTenantAccess":
        if project_id not in flavor["projects"]:
            raise Fault(404, f"Flavor access not found for {id_} / {project_id} combination.")
        flavor["projects"].remove(project_id)
    else:
        require_project(call, project_id)
        if flavor["is_public"]:
            raise Fault(409, "Can not add access to a public flavor.")
        if project_id in flavor["projects"]:
            raise Fault(409, f"Flavor access already exists for flavor {id_} and {project_id}.")
        flavor["projects"].append(project_id)
    return _access(call.store.put(FLAVORS, flavor))
