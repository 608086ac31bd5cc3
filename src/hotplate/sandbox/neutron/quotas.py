"""Projects' limits. As in the lab, there are none until an administrator sets some."""

from __future__ import annotations

from hotplate.sandbox import checks
from hotplate.sandbox.neutron.collection import (
    SERVICE,
    check_value,
    content_of,
    count_of,
    forbidden,
    refuse_unknown,
)
from hotplate.sandbox.neutron.tables import LIMITED, QUOTAS
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Answer, Call, Fault

_DEFAULTS = dict.fromkeys(LIMITED, -1)


def _allow(call: Call, rule: str, owner: str | None = None) -> None:
    if not (call.account.admin or owner == call.account.project_id):
        raise forbidden(rule)


def _overrides(call: Call, project_id: str) -> Doc:
    return dict((call.store.get(QUOTAS, project_id) or {}).get("limits", {}))


@SERVICE.route("GET", "/v2.0/quotas")
def _list(call: Call) -> Answer:
    _allow(call, "get_quota")
    found = call.store.scan(QUOTAS)
    return 200, {"quotas": [_DEFAULTS | x["limits"] | {"project_id": x["id"]} for x in found]}


@SERVICE.route("GET", "/v2.0/quotas/*")
def _show(call: Call, project_id: str) -> Answer:
    _allow(call, "get_quota", project_id)
    return 200, {"quota": _DEFAULTS | _overrides(call, project_id)}


@SERVICE.route("GET", "/v2.0/quotas/*/default")
def _show_defaults(call: Call, project_id: str) -> Answer:
    _allow(call, "get_quota", project_id)
    return 200, {"quota": _DEFAULTS}


@SERVICE.route("PUT", "/v2.0/quotas/*")
def _update(call: Call, project_id: str) -> Answer:
    _allow(call, "update_quota")
    body = refuse_unknown(content_of(call, "quota"), {*LIMITED, "force"})
    is_forced, limits = body.pop("force", False), _overrides(call, project_id)
    for name, value in body.items():
        limit = limits[name] = check_value(name, checks.integer(-1), value)
        if not is_forced and 0 <= limit < (used := count_of(call, LIMITED[name], project_id)):
            raise Fault(
                400,
                f"Quota limit {limit} for {name} must be greater than or equal to already used "
                f"{used}",
            )
    if limits:
        call.store.put(QUOTAS, {"id": project_id, "limits": limits})
    return _show(call, project_id)


@SERVICE.route("DELETE", "/v2.0/quotas/*")
def _reset(call: Call, project_id: str) -> Answer:
    _allow(call, "delete_quota")
    if not _overrides(call, project_id):
        message = f"Quota for project {project_id} could not be found."
        raise Fault(404, message, "TenantQuotaNotFound")
    call.store.delete(QUOTAS, project_id)
    return 204, None
