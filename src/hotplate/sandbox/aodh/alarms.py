"""The alarms' routes."""

from __future__ import annotations

import functools
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

from hotplate.sandbox import checks
from hotplate.sandbox.aodh.rules import MANDATORY, RULES, TEXT, confined, shape
from hotplate.sandbox.keystone.tokens import callers_grant
from hotplate.sandbox.store import Doc, Table
from hotplate.sandbox.web import Answer, Call, Fault, Service

ALARMS = Table("alarm", ("name", "project_id"))

_ACTIONS = ("alarm_actions", "ok_actions", "insufficient_data_actions")
_SCHEMES = ("http", "https", "zaqar", "log", "test")
_TRUSTED_SCHEMES = ("trust+http", "trust+https", "trust+zaqar", "trust+heat")
_FILTERS = ("name", "type", "state", "severity", "enabled", "project_id", "user_id")
_READ_ONLY = (
    *("alarm_id", "project_id", "user_id"),
    *("timestamp", "state_timestamp", "state_reason"),
)
_STATE = checks.one_of("ok", "alarm", "insufficient data")


def _error_body(fault: Fault) -> Doc:
    side = "Client" if fault.status < HTTPStatus.INTERNAL_SERVER_ERROR else "Server"
    return {"error_message": {"faultcode": side, "faultstring": fault.message, "debuginfo": None}}


SERVICE = Service("/alarming", _error_body)


def _cron(value: Any) -> Any:
    from croniter import croniter  # Slow to import, and rarely needed.

    if not croniter.is_valid(TEXT(value)):
        raise checks.Invalid(f"{value!r} is not a cron expression")
    return value


def _time_zone(value: Any) -> Any:
    if TEXT(value) and value not in _time_zones():
        raise Fault(400, f"Timezone {value} is not valid")
    return value


def _action(value: Any) -> str:
    try:
        url = urlsplit(TEXT(value))
    except ValueError:
        raise Fault(400, f"Unable to parse action {value}") from None
    if url.scheme not in (*_SCHEMES, *_TRUSTED_SCHEMES):
        raise Fault(400, f"Unsupported action {value}")
    if url.scheme in _TRUSTED_SCHEMES and "@" in url.netloc:
        raise Fault(400, "trust URL cannot contain a trust ID.")
    return str(url.geturl())


_WINDOW = shape(
    "data.time_constraints",
    name=(TEXT, MANDATORY),
    description=(TEXT, ""),
    start=(_cron, MANDATORY),
    duration=(checks.integer(), MANDATORY),
    timezone=(_time_zone, ""),
)
_ALARM = shape(
    "data",
    name=(TEXT, MANDATORY),
    type=(checks.one_of(*RULES), MANDATORY),
    description=(TEXT, ""),
    enabled=(checks.boolean, True),
    repeat_actions=(checks.boolean, False),
    severity=(checks.one_of("low", "moderate", "critical"), "low"),
    state=(_STATE, "insufficient data"),
    time_constraints=(checks.list_of(_WINDOW), []),
    evaluate_timestamp=(TEXT, None),
    **dict.fromkeys(_ACTIONS, (checks.list_of(_action), [])),
    **dict.fromkeys(_READ_ONLY, (checks.anything, None)),
    **{f"{kind}_rule": (check, None) for kind, check in RULES.items()},
)


def _definition(call: Call, old: Doc | None) -> Doc:
    alarm = {k: v for k, v in checks.checked(_ALARM, call.json()).items() if k not in _READ_ONLY}
    kind, rules = alarm["type"], [key for key in alarm if key.endswith("_rule")]
    if f"{kind}_rule" not in rules:
        raise Fault(400, f"{kind}_rule must be set for {kind} type alarm")
    if len(rules) > 1:
        raise Fault(400, f"{rules[0]} and {rules[1]} cannot be set at the same time")
    windows = alarm["time_constraints"]
    if len({one["name"] for one in windows}) < len(windows):
        raise Fault(400, "Time constraint names must be unique for a given alarm.")
    for one in windows:
        lasting = f"Time constraint at {one['start']} lasting for {one['duration']} seconds"
        one["description"] = one["description"] or lasting
    _allow_actions(call, alarm, old)
    return alarm | {
        **{key: list(dict.fromkeys(alarm[key])) for key in _ACTIONS},
        rules[0]: confined(call, kind, alarm[rules[0]]),
        "description": alarm["description"] or f"{kind} alarm rule",
        "timestamp": call.world.stamp(".000000"),
    }


def _schemes(alarm: Doc | None) -> set[str]:
    return {urlsplit(url).scheme for key in _ACTIONS for url in (alarm or {}).get(key, ())}


def _allow_actions(call: Call, alarm: Doc, old: Doc | None) -> None:
    if not call.account.admin and (own := _schemes(alarm) & {"log", "test"}):
        raise Fault(401, f"You are not authorized to create action: {min(own)}://")
    has_trust, had_trust = (not _schemes(one).isdisjoint(_TRUSTED_SCHEMES) for one in (alarm, old))
    if has_trust and not had_trust and callers_grant(call).delegation:
        raise Fault(500, "You are not authorized to perform the requested action. (HTTP 403)")


def _view(alarm: Doc) -> Doc:
    return {"alarm_id" if key == "id" else key: value for key, value in alarm.items()}


def _require(call: Call, alarm_id: str) -> Doc:
    alarm = call.store.get(ALARMS, alarm_id)
    if alarm is None or not call.owns(alarm):
        raise Fault(404, f"Alarm {alarm_id} not found")
    return alarm


def _state_fields(call: Call, state: str, reason: str) -> Doc:
    return {"state": state, "state_reason": reason, "state_timestamp": call.world.stamp(".000000")}


def _with_state(call: Call, alarm: Doc, state: str) -> Doc:
    if state == alarm["state"]:
        return alarm
    return alarm | _state_fields(call, state, "Manually set via API")


@SERVICE.route("GET", "", anonymous=True)
def _versions(call: Call) -> Answer:
    links = [{"rel": "self", "href": f"{call.origin}/alarming/v2"}]
    return 200, {"versions": {"values": [{"id": "v2", "status": "stable", "links": links}]}}


@SERVICE.route("POST", "/v2/alarms")
def _create(call: Call) -> Answer:
    alarm, account = _definition(call, None), call.account
    alarm |= _state_fields(call, alarm["state"], "Not evaluated yet")
    alarm |= {"project_id": account.project_id, "user_id": account.user_id}
    alarm |= {"id": call.world.new_id(), "evaluate_timestamp": alarm["timestamp"]}
    return 201, _view(call.store.put(ALARMS, alarm))


@SERVICE.route("GET", "/v2/alarms")
def _list(call: Call) -> Answer:
    if unknown := sorted(name for name in call.query if not name.startswith("q.")):
        raise Fault(400, f'Unknown argument: "{", ".join(unknown)}"')
    wanted = dict(zip(call.query.get("q.field", ()), call.query.get("q.value", ()), strict=False))
    if wanted.keys() - _FILTERS or set(call.query.get("q.op", ())) - {"eq"}:
        raise Fault(400, f"Invalid input for field/attribute field. Only {_FILTERS} and eq work.")
    if "enabled" in wanted:
        wanted["enabled"] = wanted["enabled"].title()
    wanted.setdefault("project_id", call.account.project_id)
    index = "name" if "name" in wanted else "project_id"
    return 200, [
        _view(alarm)
        for alarm in call.store.scan(ALARMS, (index, [wanted[index]]), newest_first=True)
        if call.owns(alarm) and all(str(alarm[key]) == value for key, value in wanted.items())
    ]


@SERVICE.route("GET", "/v2/alarms/*")
def _show(call: Call, alarm_id: str) -> Answer:
    return 200, _view(_require(call, alarm_id))


@SERVICE.route("PUT", "/v2/alarms/*")
def _replace(call: Call, alarm_id: str) -> Answer:
    old = _require(call, alarm_id)
    new = _definition(call, old)
    kept = {key: value for key, value in old.items() if not key.endswith("_rule")}
    kept["evaluate_timestamp"] = None
    return 200, _view(call.store.put(ALARMS, _with_state(call, kept, new["state"]) | new))


@SERVICE.route("DELETE", "/v2/alarms/*")
def _delete(call: Call, alarm_id: str) -> Answer:
    call.store.delete(ALARMS, _require(call, alarm_id)["id"])
    return 204, None


@SERVICE.route("PUT", "/v2/alarms/*/state")
def _set_state(call: Call, alarm_id: str) -> Answer:
    state = checks.checked(_STATE, call.raw_body.decode(errors="replace").strip().strip('"'))
    call.store.put(ALARMS, _with_state(call, _require(call, alarm_id), state))
    return 200, state


@functools.cache
def _time_zones() -> set[str]:
    import zoneinfo  # Both the import and the list are slow.

    return zoneinfo.available_timezones()
