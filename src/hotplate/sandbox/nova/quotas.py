"""Quotas. Those on servers, cores and memory are enforced when a server is made."""

from __future__ import annotations

from hotplate.sandbox import checks
from hotplate.sandbox.keystone.service import PROJECTS
from hotplate.sandbox.nova.labels import MOST_METADATA
from hotplate.sandbox.nova.service import SERVICE, needs_admin
from hotplate.sandbox.nova.state import SERVERS
from hotplate.sandbox.quotas import LIMIT, Quotas
from hotplate.sandbox.store import Doc, Table
from hotplate.sandbox.web import Answer, Call, Fault

_COUNTS = ("instances", "cores", "ram", "key_pairs", "server_groups", "server_group_members")
_FILES = {
    "injected_files": 5,
    "injected_file_content_bytes": 10240,
    "injected_file_path_bytes": 255,
}
QUOTAS = Quotas(
    Table("compute quota"),
    {**dict.fromkeys(_COUNTS, -1), "metadata_items": MOST_METADATA, **_FILES},
)


def usage(call: Call, project_id: str) -> dict[str, int]:
    servers = call.store.find(SERVERS, "project_id", project_id)
    flavors = [x["flavor"] for x in servers if x["vm_state"] not in ("soft-delete", "deleted")]
    return {
        "instances": len(flavors),
        "cores": sum(flavor["vcpus"] for flavor in flavors),
        "ram": sum(flavor["ram"] for flavor in flavors),
    }


def require_room(call: Call, flavor: Doc) -> None:
    limits = QUOTAS.of(call, call.account.project_id)
    for name, more in (("instances", 1), ("cores", flavor["vcpus"]), ("ram", flavor["ram"])):
        most = limits[name]
        if most >= 0 and (used := usage(call, call.account.project_id)[name]) + more > most:
            raise Fault(
                403,
                f"Quota exceeded for {name}: Requested {more}, but already used {used} of {most} "
                f"{name}",
            )


def require_project(call: Call, project_id: str) -> None:
    if not call.store.get(PROJECTS, project_id):
        raise Fault(400, f"Project ID {project_id} is not a valid project.")


def _shown(call: Call, limits: Doc) -> Doc:
    return {key: n for key, n in limits.items() if key not in _FILES or call.version < (2, 57)}


@SERVICE.route("GET", "/v2.1/os-quota-sets/*")
@SERVICE.route("GET", "/v2.1/os-quota-sets/*/defaults")
def _show(call: Call, project_id: str) -> Answer:
    is_defaults = call.path.endswith(f"{project_id}/defaults")
    if not is_defaults and project_id != call.account.project_id:
        needs_admin(call, "os-quota-sets:show")
    require_project(call, project_id)
    limits = dict(QUOTAS.defaults) if is_defaults else QUOTAS.of(call, project_id)
    return 200, {"quota_set": {"id": project_id, **_shown(call, limits)}}


@SERVICE.route("PUT", "/v2.1/os-quota-sets/*")
def _update(call: Call, project_id: str) -> Answer:
    needs_admin(call, "os-quota-sets:update")
    fields = dict.fromkeys(_shown(call, dict(QUOTAS.defaults)), LIMIT) | {"force": checks.boolean}
    asked = checks.body(call, "quota_set", fields)
    require_project(call, project_id)
    for name, used in ({} if asked.pop("force", False) else usage(call, project_id)).items():
        if 0 <= asked.get(name, -1) < used:
            raise Fault(
                400,
                f"Quota limit {asked[name]} for {name} must be greater than or equal to already "
                f"used and reserved {used}.",
            )
    QUOTAS.set(call, project_id, asked)
    return 200, {"quota_set": _shown(call, QUOTAS.of(call, project_id))}


@SERVICE.route("DELETE", "/v2.1/os-quota-sets/*")
def _delete(call: Call, project_id: str) -> Answer:
    needs_admin(call, "os-quota-sets:delete")
    call.store.delete(QUOTAS.table, project_id)
    return 202, None
