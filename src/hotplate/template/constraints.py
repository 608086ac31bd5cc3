"""The constraints of a parameter."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from hotplate.problems import closest
from hotplate.template.budget import Budget
from hotplate.template.conversions import TYPES, coerce
from hotplate.template.nodes import Node
from hotplate.template.patterns import Pattern
from hotplate.template.report import Report
from hotplate.template.versions import Version


@dataclass(frozen=True, slots=True)
class Constraint:
    allows: Callable[[Any], bool]
    demand: str  # Completes the sentence "The value must …".
    choices: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Constraints:
    checked: list[tuple[Constraint, str | None]]  # Each with its author's description.
    custom: list[tuple[str, str | None]]


def read_constraints(
    node: Node | None, type_name: str, version: Version, report: Report, budget: Budget
) -> Constraints:
    found = Constraints([], [])
    if node is None or not report.expect(node, list, "'constraints'"):
        return found
    for item in node.value:
        if not report.expect(item, dict, "A constraint"):
            continue
        report.check_keys(item, (*version.constraints, "description"), "A constraint")
        kind = next((kind for kind in version.constraints if kind in item.value), None)
        text = item.get("description")
        description = str(text.plain()) if text else None
        if kind is None:
            if item.value.keys() <= {"description"}:
                report.error(f"A constraint needs one of {', '.join(version.constraints)}.", item)
        elif kind == "custom_constraint":
            if report.expect(item.value[kind], str, "'custom_constraint'"):
                found.custom.append((item.value[kind].value, description))
        elif constraint := _read(kind, item, type_name, report, budget):
            found.checked.append((constraint, description))
    return found


def _read(
    kind: str, item: Node, type_name: str, report: Report, budget: Budget
) -> Constraint | None:
    build, types = _KINDS[kind]
    written = item.keys[kind].value
    if type_name not in types:
        if type_name in TYPES:
            report.error(f"A {type_name} parameter cannot have {written!r}.", item.keys[kind])
        return None
    try:
        return build(item.value[kind].plain(), type_name, budget)
    except ValueError as error:
        report.error(f"{written!r} {error}.", item.value[kind], *getattr(error, "hint", ()))
        return None


class _UnknownKey(ValueError):
    def __init__(self, key: str, allowed: tuple[str, str]) -> None:
        super().__init__(f"cannot have {key!r}")
        self.hint = (closest(key, allowed),)


def _two_numbers(data: Any, keys: tuple[str, str], kinds: tuple[type, ...]) -> list[Any]:
    if not isinstance(data, dict):
        raise ValueError(f"must be a map with {keys[0]!r} and {keys[1]!r}")
    for key in data:
        if key not in keys:
            raise _UnknownKey(key, keys)
    return [None if data.get(key) is None else _number(data[key], key, kinds) for key in keys]


def _number(data: Any, key: str, kinds: tuple[type, ...]) -> Any:
    with contextlib.suppress(ValueError):
        if isinstance(number := coerce("number", data), kinds):
            return number
    raise ValueError(f"needs a {'' if float in kinds else 'whole '}number for {key!r}")


def _bounds(data: Any, kinds: tuple[type, ...]) -> tuple[Callable[[Any], bool], str]:
    low, high = _two_numbers(data, ("min", "max"), kinds)
    if low is None and high is None:
        raise ValueError("needs 'min', 'max' or both")
    if low is None:
        return lambda number: number <= high, f"at most {high}"
    if high is None:
        return lambda number: number >= low, f"at least {low}"
    return lambda number: low <= number <= high, f"from {low} to {high}"


def _range(data: Any, type_name: str, budget: Budget) -> Constraint:
    within, words = _bounds(data, (int, float))
    return Constraint(within, f"be {words}")


def _length(data: Any, type_name: str, budget: Budget) -> Constraint:
    within, words = _bounds(data, (int,))
    return Constraint(
        lambda value: isinstance(value, str | list | dict) and within(len(value)),
        f"have a length {'' if words.startswith('from') else 'of '}{words}",
    )


def _modulo(data: Any, type_name: str, budget: Budget) -> Constraint:
    step, offset = _two_numbers(data, ("step", "offset"), (int, float))
    if step is None or offset is None or step % 1 or offset % 1 or step == 0:
        raise ValueError("needs whole numbers for 'step' and 'offset', and a step other than 0")
    if abs(offset) >= abs(step) or step * offset < 0:
        raise ValueError("needs an offset that is smaller than the step, and has the same sign")
    demand = f"be {offset} plus steps of {step}"
    # A float cannot hold every whole number.
    return Constraint(lambda value: Fraction(value) % int(step) == offset, demand)


def _allowed_values(data: Any, type_name: str, budget: Budget) -> Constraint:
    if not isinstance(data, list):
        raise ValueError("must be a list")
    choices = tuple(map(str, data))
    demand = f"be one of {', '.join(choices)}"
    if type_name == "comma_delimited_list":
        texts = {item for item in data if isinstance(item, str)}
        return Constraint(texts.issuperset, demand, choices)
    try:
        allowed = [coerce(type_name, item) for item in data]
    except ValueError as error:
        raise ValueError(f"has an item that {error}") from None
    return Constraint(lambda value: value in allowed, demand, choices)


def _allowed_pattern(data: Any, type_name: str, budget: Budget) -> Constraint:
    if not isinstance(data, str):
        raise ValueError("must be a string")
    pattern = Pattern(data, budget)

    def allows(value: str) -> bool:
        # Not `fullmatch`: Heat takes the first match, and does not backtrack for a longer one.
        return pattern.match(value) == (0, len(value))

    return Constraint(allows, f"match the pattern {data}")


_KINDS: dict[str, tuple[Callable[[Any, str, Budget], Constraint], tuple[str, ...]]] = {
    "range": (_range, ("number",)),
    "modulo": (_modulo, ("number",)),
    "length": (_length, ("string", "comma_delimited_list", "json")),
    "allowed_values": (_allowed_values, ("string", "number", "boolean", "comma_delimited_list")),
    "allowed_pattern": (_allowed_pattern, ("string",)),
}
