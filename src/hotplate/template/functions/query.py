"""The `yaql` function."""

from __future__ import annotations

import json
from typing import Any

from hotplate.limits import LIMIT_KIND
from hotplate.template import helpers
from hotplate.template.functions.base import Context, Function, Misuse, expect
from hotplate.values import UNKNOWN, is_known

_EXCESSES = {"yaql_steps": "the expression takes", "yaql_items": "a collection has"}


def _yaql(argument: dict[str, Any], context: Context) -> Any:
    expression, data = argument["expression"], argument.get("data", {})
    expect(expression, str, "the expression", "expression")
    if expression is UNKNOWN:
        return UNKNOWN
    context.measure(data)
    limits = context.budget.limits
    task = {"expression": expression, "items": limits.yaql_items, "steps": limits.yaql_steps}
    # Without the data it is only parsed.
    answer = helpers.ask({**task, "data": data} if is_known(data) else task, context.budget)
    if "unparsed" in answer:
        message = "the expression cannot be parsed: {}"
        raise Misuse(message, "expression", culprit=answer["unparsed"])
    if over := answer.get("over"):
        # As in Heat, an output with too large a collection fails by itself.
        message = f"{_EXCESSES[over]} more than {limits.told(over)}"
        raise Misuse(message, fatal=over == "yaql_steps", kind=LIMIT_KIND)
    if "failed" in answer:
        message = f"the expression failed with {answer['failed']}: {{}}"
        raise Misuse(message, culprit=answer["cause"])
    if "json" not in answer:
        return UNKNOWN
    result = json.loads(answer["json"])
    context.spend(context.measure(result))
    return result


YAQL = Function(
    _yaql,
    "{expression: TEXT, data: VALUE}",
    keys=("expression",),
    optional_keys=("data",),
    strict_keys=("expression",),
)
