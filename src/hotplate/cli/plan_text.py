"""Plans as lines for people."""

from __future__ import annotations

import difflib
import itertools
import json
import shlex
from collections import Counter
from collections.abc import Iterator
from typing import Any

from hotplate.service.documents import Change, PlanDocument, PropertyChange
from hotplate.values import UNKNOWN, same

_SIGNS = {"create": "+", "update": "~", "replace": "!", "delete": "-"}
_DONE = {"create": "created", "update": "updated", "replace": "replaced", "delete": "deleted"}
_INDENT = " " * 4
_LONGEST_VALUE, _MOST_DIFF_LINES = 100, 30


def plan_lines(plan: PlanDocument, *, in_full: bool) -> Iterator[str]:
    """Unless `in_full`, what is created takes one line each."""
    changes = [one for one in plan["changes"] if one["action"] != "keep"]
    for change in changes:
        yield from _change_lines(change, in_full=in_full)
    if plan["outputs"] and plan["stack_id"]:
        yield f"Outputs that may change: {', '.join(plan['outputs'])}"
    if plan["moves"]:
        yield "Some of this looks like a rename. To keep what is there, first run:"
    for move in plan["moves"]:
        words = [plan["stack_name"], move["old_path"], move["new_path"]]
        dashes = "-- " * any(word.startswith("-") for word in words)
        yield f"{_INDENT}hotplate mv {dashes}{shlex.join(words)}"
    yield from plan["notes"]
    yield _totals(plan, changes)


def value_lines(name: str, old: Any, new: Any, remark: str = "") -> Iterator[str]:
    """Show only the parts that differ."""
    if isinstance(old, dict) and isinstance(new, dict) and not same(old, new):
        for key in {**old, **new}:
            if not same(old.get(key), new.get(key)):
                yield from value_lines(f"{name}.{key}", old.get(key), new.get(key), remark)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new) and old != new:
        for index, pair in enumerate(zip(old, new, strict=True)):
            if not same(*pair):
                yield from value_lines(f"{name}[{index}]", *pair, remark)
    elif _is_text(old) and _is_text(new) and "\n" in f"{old}{new}".strip():
        yield f"{name}:{remark}"
        diff = difflib.unified_diff(old.splitlines(), new.splitlines(), n=1, lineterm="")
        lines = list(itertools.islice(diff, 2, None)) or ["(only its line endings differ)"]
        yield from (f"  {_shortened(line)}" for line in lines[:_MOST_DIFF_LINES])
        if len(lines) > _MOST_DIFF_LINES:
            yield f"  … and {len(lines) - _MOST_DIFF_LINES} more lines, which --json has"
    else:
        yield f"{name}: {' -> '.join(_from_difference(_shown(old), _shown(new)))}{remark}"


def _change_lines(change: Change, *, in_full: bool) -> Iterator[str]:
    action = change["action"]
    verb = f"{'is' if change['certain'] else 'may be'} {_DONE[action]}"
    because = f" because {change['cause']}" if change["cause"] and action != "create" else ""
    yield f"{_SIGNS[action]} {change['path']} ({change['resource_type']}) {verb}{because}"
    if action != "create" or in_full:
        for one in (*change["properties"], *change["settings"]):
            yield from (_INDENT + line for line in _property_lines(one, change))
    yield from (_INDENT + warning for warning in change["warnings"])


def _property_lines(one: PropertyChange, change: Change) -> Iterator[str]:
    if change["action"] == "create":
        yield f"{one['name']}: {_shortened(_shown(one['new']))}"
    else:
        remark = "  (forces replacement)" if change["certain"] else "  (may force replacement)"
        yield from value_lines(one["name"], one["old"], one["new"], remark * one["replaces"])


def _totals(plan: PlanDocument, changes: list[Change]) -> str:
    if not changes:
        return "No resource changes." if plan["has_changes"] else "No changes."
    counts = Counter(one["action"] for one in changes)
    totals = ", ".join(f"{counts[action]} to {action}" for action in _SIGNS if counts[action])
    doubtful = sum(not one["certain"] for one in changes)
    return f"Plan: {totals}" + (f" ({doubtful} of these not certain)." if doubtful else ".")


def _is_text(data: Any) -> bool:
    return isinstance(data, str) and data != str(UNKNOWN)


def _shown(data: Any) -> str:
    if data is None:
        return "(not set)"
    return json.dumps(data, ensure_ascii=False).replace(f'"{UNKNOWN}"', str(UNKNOWN))


def _from_difference(old: str, new: str) -> tuple[str, str]:
    """Two long values that differ late must not look the same."""
    alike = sum(1 for _ in itertools.takewhile(lambda p: p[0] == p[1], zip(old, new, strict=False)))
    if max(len(old), len(new)) > _LONGEST_VALUE and alike > _LONGEST_VALUE // 2:
        old, new = (f"…{text[alike - _LONGEST_VALUE // 4 :]}" for text in (old, new))
    return _shortened(old), _shortened(new)


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"
