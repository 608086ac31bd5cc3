"""Quotas. Those on volumes and their size are enforced when a volume is made."""

from __future__ import annotations

from hotplate.sandbox import checks
from hotplate.sandbox.cinder.service import SERVICE, needs_admin
from hotplate.sandbox.cinder.tables import VOLUMES
from hotplate.sandbox.quotas import LIMIT, Quotas
from hotplate.sandbox.store import Table
from hotplate.sandbox.web import Answer, Call, Fault

_NAMES = ("volumes", "snapshots", "gigabytes", "backups", "backup_gigabytes", "groups")
_QUOTAS = Quotas(Table("volume quota"), dict.fromkeys((*_NAMES, "per_volume_gigabytes"), -1))


def require_room(call: Call, size: int) -> None:
    limits = _QUOTAS.of(call, call.account.project_id)
    if limits["volumes"] == limits["gigabytes"] == -1:
        return
    sizes = [x["size"] for x in call.store.find(VOLUMES, "project_id", call.account.project_id)]
    for name, needed in (("volumes", len(sizes) + 1), ("gigabytes", sum(sizes) + size)):
        if 0 <= limits[name] < needed:
            raise Fault(413, f"Maximum allowed ({limits[name]}) exceeded for quota '{name}'.")


@SERVICE.route("GET", "/v3/os-quota-sets/*")
def _show(call: Call, project_id: str) -> Answer:
    if project_id != call.account.project_id:
        needs_admin(call, "quotas:show")
    return 200, {"quota_set": _QUOTAS.of(call, project_id) | {"id": project_id}}


@SERVICE.route("GET", "/v3/os-quota-sets/*/defaults")
def _defaults(call: Call, project_id: str) -> Answer:
    return 200, {"quota_set": {**_QUOTAS.defaults, "id": project_id}}


@SERVICE.route("PUT", "/v3/os-quota-sets/*")
def _update(call: Call, project_id: str) -> Answer:
    needs_admin(call, "quotas:update")
    asked = checks.body(call, "quota_set", dict.fromkeys(_QUOTAS.defaults, LIMIT))
    _QUOTAS.set(call, project_id, asked)
    return 200, {"quota_set": _QUOTAS.of(call, project_id)}


@SERVICE.route("DELETE", "/v3/os-quota-sets/*")
def _delete(call: Call, project_id: str) -> Answer:
    needs_admin(call, "quotas:delete")
    call.store.delete(_QUOTAS.table, project_id)
    return 200, None
