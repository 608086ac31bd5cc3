"""The functions of conditions."""

from __future__ import annotations

from functools import partial
from typing import Any

from hotplate.template.data import kind_of
from hotplate.template.functions.base import Context, Function, Misuse, has_unknown
from hotplate.values import UNKNOWN, is_known


def truth(condition: Any, context: Context, *path: int) -> Any:
    """Return True, False or UNKNOWN for a boolean or the name of a condition."""
    if isinstance(condition, str):
        try:
            return context.condition(condition)
        except Misuse as misuse:
            misuse.path = path
            raise
    if condition is None:
        return True
    if condition is UNKNOWN or isinstance(condition, bool):
        return condition
    message = f"a condition must be a boolean or the name of one, not {kind_of(condition)}"
    raise Misuse(message, *path)


def _definition(outcome: Any, context: Context) -> Any:
    if outcome is not UNKNOWN and not isinstance(outcome, bool):
        raise Misuse(f"a condition must come out as a boolean, not {kind_of(outcome)}", fatal=True)
    return outcome


def _equals(argument: list[Any], context: Context) -> Any:
    context.measure(argument)
    return argument[0] == argument[1] if is_known(argument) else UNKNOWN


def _not(argument: Any, context: Context) -> Any:
    if argument is None:
        raise Misuse("it needs a condition")
    holds = truth(argument, context)
    return UNKNOWN if holds is UNKNOWN else not holds


def _fn_not(argument: list[Any], context: Context) -> Any:
    holds = truth(argument[0], context, 0)
    return UNKNOWN if holds is UNKNOWN else not holds


def _combine(deciding: bool, conditions: list[Any], context: Context) -> Any:
    results = []
    for index, condition in enumerate(conditions):
        results.append(truth(condition, context, index))
        if results[-1] is deciding:
            return deciding
    return UNKNOWN if has_unknown(results) else not deciding


EQUALS = Function(_equals, "[VALUE, VALUE]", (2, 2))
NOT = Function(_not, "CONDITION")
FN_NOT = Function(_fn_not, "[CONDITION]", (1, 1))
AND = Function(partial(_combine, False), "[CONDITION, CONDITION, ...]", (2, None))
OR = Function(partial(_combine, True), "[CONDITION, CONDITION, ...]", (2, None))

DEFINITION = Function(_definition, "BOOLEAN")  # Of an entry in the `conditions` section.

# The compiler applies these to the condition alone, and leaves out the branch that is not taken.
IF = Function(truth, "[CONDITION, VALUE_IF_TRUE, VALUE_IF_FALSE]", (3, 3))
IF_OR_OMIT = Function(truth, "[CONDITION, VALUE_IF_TRUE] or " + IF.usage, (2, 3))
