"""The rule of each type of alarm."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from hotplate.sandbox import checks
from hotplate.sandbox.checks import Check, Invalid
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Call, Fault

TEXT = checks.text(65535)
MANDATORY = object()

_STATISTICS = ("mean", "sum", "min", "max", "count", "std", "median", "first", "last")
_BY_RESOURCES = "gnocchi_aggregation_by_resources_threshold"
_CEILOMETER_PROJECT = "0" * 32
_READERS: Mapping[str, Check] = {"integer": int, "float": float, "boolean": checks.boolean}


def shape(argument: str, **fields: tuple[Check, Any]) -> Check:
    """Each field has a check and a default. With a default of None it is left out."""

    def check(value: Any) -> Doc:
        given = checks.record({}, extra=True)(value)
        if unknown := [name for name in given if name not in fields]:
            raise Fault(400, f"Unknown attribute for argument {argument}: {', '.join(unknown)}")
        made: Doc = {}
        for name, (of_field, default) in fields.items():
            if given.get(name) is not None:
                made |= checks.record({name: of_field})({name: given[name]})
            elif default is MANDATORY:
                raise Invalid(
                    f"Invalid input for field/attribute {name}. Value: 'None'. "
                    "Mandatory field missing."
                )
            elif default is not None:
                made[name] = default
        return made

    return check


def _number(value: Any) -> float:
    try:
        return float(checks.text(pattern=r"[-+0-9.eE]+")(str(value)))
    except ValueError:
        raise Invalid(f"{value!r} is not a number") from None


_OPERATOR = (checks.one_of("lt", "le", "eq", "ne", "ge", "gt"), "eq")
_REQUIRED_TEXT = (TEXT, MANDATORY)
_COMPARISON = {"comparison_operator": _OPERATOR, "threshold": (_number, MANDATORY)}
_GNOCCHI = {
    **_COMPARISON,
    "aggregation_method": (
        checks.one_of(*_STATISTICS, *(f"rate:{name}" for name in _STATISTICS)),
        MANDATORY,
    ),
    "evaluation_periods": (checks.integer(1, 100), 1),
    "granularity": (checks.integer(1, 365 * 86400), 60),
}


def _query(field: Check, *types: str) -> tuple[Check, list[Doc]]:
    condition = shape(
        "data.query",
        field=(field, MANDATORY),
        op=_OPERATOR,
        value=_REQUIRED_TEXT,
        type=(checks.one_of("string", *_READERS, *types), None),
    )

    def check(value: Any) -> Doc:
        made: Doc = condition(value)
        try:
            _READERS.get(made.get("type", ""), str)(made["value"])
        except (ValueError, Invalid):
            wrong = f"{made['value']} to the expected data type {made['type']}"
            raise Fault(400, f"Unable to convert the value {wrong}.") from None
        return made

    return checks.list_of(check), []


def _rule(name: str, **fields: tuple[Check, Any]) -> tuple[str, Check]:
    return name, shape(f"data.{name}_rule", **fields)


_THRESHOLDS = dict(
    [
        _rule("prometheus", query=_REQUIRED_TEXT, **_COMPARISON),
        _rule(
            "gnocchi_resources_threshold",
            **dict.fromkeys(("metric", "resource_id", "resource_type"), _REQUIRED_TEXT),
            **_GNOCCHI,
        ),
        _rule(
            "gnocchi_aggregation_by_metrics_threshold",
            metrics=(checks.list_of(TEXT), MANDATORY),
            **_GNOCCHI,
        ),
        _rule(
            _BY_RESOURCES,
            **dict.fromkeys(("metric", "query", "resource_type"), _REQUIRED_TEXT),
            **_GNOCCHI,
        ),
    ]
)


def _composite(value: Any) -> Doc:
    rule = checks.record({}, extra=True)(value)
    if len(rule) == 1:
        ((operator, rules),) = rule.items()
        if operator not in ("and", "or"):
            raise Fault(400, 'Threshold rules should be combined with "and" or "or"')
        return {operator: checks.list_of(_composite)(rules)}
    kind = rule.pop("type", None)
    if not kind:
        raise Fault(400, "type must be set in every rule")
    if str(kind) not in _THRESHOLDS:
        raise Fault(400, f"Unsupported sub-rule type :{kind} in composite rule")
    return {"type": kind, **_THRESHOLDS[kind](rule)}


RULES: Mapping[str, Check] = dict(
    [
        *_THRESHOLDS.items(),
        ("composite", _composite),
        _rule(
            "event",
            event_type=(TEXT, "*"),
            query=_query(checks.text(pattern="[a-zA-Z.',0-9_-]*")),
        ),
        _rule(
            "loadbalancer_member_health",
            **dict.fromkeys(("pool_id", "stack_id", "autoscaling_group_id"), _REQUIRED_TEXT),
        ),
        # Only an old Aodh has this one. It is here so that old templates can be tried.
        _rule(
            "threshold",
            meter_name=_REQUIRED_TEXT,
            query=_query(TEXT, "datetime"),
            period=(checks.integer(1), 60),
            evaluation_periods=(checks.integer(1), 1),
            statistic=(checks.one_of("max", "min", "avg", "sum", "count"), "avg"),
            **_COMPARISON,
        ),
    ]
)


def confined(call: Call, kind: str, rule: Doc) -> Doc:
    """Return a rule that sees only the caller's project, unless that is an administrator."""
    project = call.account.project_id
    if kind == _BY_RESOURCES:
        try:
            search = json.loads(rule["query"])
        except (ValueError, RecursionError):
            raise Fault(400, "Invalid input for field/attribute rule/query.") from None
        measured = [
            {"=": {"created_by_project_id": _CEILOMETER_PROJECT}},
            {"=": {"project_id": project}},
        ]
        own = {"or": [{"=": {"created_by_project_id": project}}, {"and": measured}]}
        return rule if call.account.admin else rule | {"query": json.dumps({"and": [own, search]})}
    if kind == "threshold" and all(one["field"] != "project_id" for one in rule["query"]):
        test = {"field": "project_id", "op": "eq", "value": project}
        return rule if call.account.admin else rule | {"query": [*rule["query"], test]}
    return rule
