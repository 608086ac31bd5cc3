"""What a plug-in's methods must return. The engine stores these, and uses them for others too."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from hotplate.engine.plugins.calls import PluginError
from hotplate.sdk import Claim, Drift, Holder, Invalid, Link, Observation
from hotplate.sdk.properties import NotKnownYet

Expected = tuple[str, Callable[[Any], bool]]


def _is_id(result: Any) -> bool:
    return isinstance(result, str) and result != "" and result.isprintable()


def _is_json(result: Any) -> bool:
    try:
        json.dumps(result, allow_nan=False)
    except (TypeError, ValueError):
        return False
    return True


def _are_text(*values: Any) -> bool:
    return all(isinstance(value, str) for value in values)


def _is_observation(result: Any) -> bool:
    return isinstance(result, Observation) and _are_text(result.seen)


def _has_json_body(result: Any) -> bool:
    is_map = _is_observation(result) and isinstance(result.body, Mapping)
    return is_map and _is_json(dict(result.body))


def _all(is_right: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda result: isinstance(result, list | tuple) and all(map(is_right, result))


_TEXT_OR_NONE: Expected = ("text or None", lambda result: result is None or _are_text(result))
_OBSERVATION: Expected = ("an Observation of text and JSON data", _has_json_body)
_RESULTS: dict[str, Expected] = {
    "create": ("an id", _is_id),
    "adopt": ("an id", _is_id),
    "find": ("an id or None", lambda result: result is None or _is_id(result)),
    "observe": _OBSERVATION,
    "observe_deletion": _OBSERVATION,
    "probe": ("an Observation that says in text what was seen", _is_observation),
    "drift": (
        "a list of Drift with JSON data",
        _all(lambda one: isinstance(one, Drift) and _is_json([one.name, one.found])),
    ),
    "holders": (
        "a list of Holder with text",
        _all(lambda one: isinstance(one, Holder) and _are_text(one.kind, one.id, one.holds)),
    ),
    **dict.fromkeys(("attribute", "metadata", "export"), ("JSON data", _is_json)),
    **dict.fromkeys(
        ("check_reference", "detaches", "interrupted_by", "lost_with", "refuses_update"),
        _TEXT_OR_NONE,
    ),
}
_ITEMS: dict[str, Expected] = {
    **dict.fromkeys(("check", "check_change"), ("Invalid", lambda one: isinstance(one, Invalid))),
    **dict.fromkeys(("needs", "offers"), ("Link", lambda one: isinstance(one, Link))),
    **dict.fromkeys(
        ("claims", "claims_within"),
        ("Claim with text", lambda one: isinstance(one, Claim) and _are_text(one.kind, one.key)),
    ),
    **dict.fromkeys(
        ("more_services", "needs_for_deletion", "takes_along", "unsettled_by_deleting"),
        ("text", _are_text),
    ),
}


def checked(owner: str, method: str, result: Any) -> Any:
    """Return the result, fit for the engine. A lazy one is run here, so call this where it is."""
    if method in _ITEMS:
        return _drained(f"{owner}.{method}", result, _ITEMS[method])
    expected, is_right = _RESULTS.get(method, ("", lambda result: True))
    if not is_right(result):
        raise PluginError(f"The plug-in's {owner}.{method} must return {expected}.")
    return result


def _drained(what: str, result: Any, expected: Expected) -> Iterator[Any]:
    """An unknown value still ends it only after what it had yielded. None counts as empty."""
    noun, is_right = expected
    wrong = PluginError(f"The plug-in's {what} must return a list of {noun}.")
    if isinstance(result, str) or not isinstance(result, Iterable | None):
        raise wrong
    items: list[Any] = []
    try:
        for item in result or ():
            if not is_right(item):
                raise wrong
            items.append(item)
    except NotKnownYet:

        def until_unknown() -> Iterator[Any]:
            yield from items
            raise NotKnownYet

        return until_unknown()
    return iter(items)
