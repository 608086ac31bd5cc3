"""Functions that build or split strings."""

from __future__ import annotations

import hashlib
import json
import string
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import quote, quote_plus, urlencode, urlunsplit

from hotplate.template.data import ITEM_SIZE, too_large
from hotplate.template.functions.base import Context, Function, Misuse, expect, known_items
from hotplate.values import UNKNOWN, is_known

_NULL = type(None)


def _as_text(data: Any) -> str:
    if isinstance(data, dict | list):
        return json.dumps(data, sort_keys=True)
    return "" if data is None else str(data)


def _join(argument: list[Any], context: Context, *, lenient: bool) -> Any:
    delimiter, *lists = argument
    expect(delimiter, str, "the delimiter", 0)
    for place, items in enumerate(lists, 1):
        if items or (items is not None and not lenient):
            expect(items, list, "what is joined", place)
        for index, item in known_items(items):
            if item is not None:
                expect(item, (str, dict, list) if lenient else str, "each item", place, index)
    context.measure(argument)
    if not is_known(argument):
        return UNKNOWN
    parts = [_as_text(item) for items in lists for item in items or ()]
    context.spend(sum(map(len, parts)) + len(delimiter) * len(parts))
    return delimiter.join(parts)


def _cut(text: str, placeholders: Iterable[str], context: Context) -> list[str]:
    """Split text so that every second piece is a placeholder. The longest are found first."""
    pieces, limits = [text], context.budget.limits
    for key in sorted(placeholders, key=lambda key: (-len(key), key)):
        context.spend(0)
        if not (count := text.count(key)):
            continue
        if (len(pieces) + 2 * count) * ITEM_SIZE > limits.value_bytes:
            raise too_large(limits)
        done = []
        for index, piece in enumerate(pieces):
            if index % 2 or key not in piece:
                done.append(piece)
                continue
            for part in piece.split(key):
                done += (part, key)
            done.pop()
        pieces = done
    return pieces


def _replace(
    argument: Any,
    context: Context,
    *,
    places: tuple[Any, Any] = ("template", "params"),
    structures: bool = True,
    must_occur: bool = False,
    must_have_value: bool = False,
) -> Any:
    template, params = argument[places[0]], argument[places[1]]
    expect(template, str, "the template", places[0])
    expect(params, dict, "the params", places[1])
    if params is UNKNOWN:
        return UNKNOWN
    for key, value in params.items():
        if not key:
            raise Misuse("a placeholder cannot be empty", places[1], key)
        if value is not None and not structures:
            expect(value, (str, int, float), "each value, in this version,", places[1], key)
        if must_have_value and value in (None, "", [], {}):
            raise Misuse("the value for {} is empty", places[1], key, culprit=key)
    if template is UNKNOWN:
        return UNKNOWN
    pieces = _cut(template, params, context)
    if must_occur and (unused := params.keys() - pieces[1::2]):
        raise Misuse("the template has no {}", places[1], min(unused), culprit=min(unused))
    context.measure(params)
    if not is_known(params):
        return UNKNOWN
    texts = {key: _as_text(value) for key, value in params.items()}
    pieces[1::2] = [texts[key] for key in pieces[1::2]]
    context.spend(sum(map(len, pieces)))
    return "".join(pieces)


def _split(argument: list[Any], context: Context) -> Any:
    delimiter, text, *index = argument[:3]
    if text is None:
        return None
    expect(delimiter, (str, _NULL), "the delimiter", 0)
    expect(text, str, "what is split", 1)
    if delimiter == "":
        raise Misuse("the delimiter cannot be empty", 0)
    context.measure(argument)
    if not is_known(argument):
        return UNKNOWN
    gaps = sum(map(text.count, [delimiter] if delimiter else string.whitespace))
    context.spend(len(text) + ITEM_SIZE * gaps)
    parts = text.split(delimiter)
    if not index:
        return parts
    try:
        return parts[int(index[0])]
    except (TypeError, ValueError, OverflowError):
        raise Misuse("the index must be a whole number", 2) from None
    except IndexError:
        raise Misuse("there are too few parts for the index {}", 2, culprit=index[0]) from None


def _fn_split(argument: list[Any], context: Context) -> Any:
    expect(argument[1], str, "what is split", 1)
    return _split(argument, context)


def _digest(argument: list[Any], context: Context) -> Any:
    algorithm, text = argument
    expect(algorithm, str, "the algorithm", 0)
    expect(text, str, "the value", 1)
    if algorithm is UNKNOWN:
        return UNKNOWN
    known = {name for name in hashlib.algorithms_available if not name.startswith("shake")}
    if algorithm.lower() not in known:
        raise Misuse("there is no algorithm {}", 0, culprit=algorithm, choices=sorted(known))
    if text is UNKNOWN:
        return UNKNOWN
    try:
        content = text.encode("latin-1")  # Any other encoding would change Heat's digests.
    except UnicodeEncodeError:
        raise Misuse("the value may hold only Latin-1 characters", 1) from None
    return hashlib.new(algorithm.lower(), content, usedforsecurity=False).hexdigest()


def _base64(argument: Any, context: Context) -> Any:
    """Heat leaves the text as it is: whatever takes user data encodes it."""
    expect(argument, str, "the argument")
    return argument


_URL_PARTS = ("scheme", "username", "password", "host", "port", "path", "query", "fragment")


def _check_url(parts: dict[str, Any]) -> None:
    for key, part in parts.items():
        kinds = {"port": (int, str), "query": (dict,)}.get(key, (str,))
        expect(part, kinds, f"the {key}", key)
    port = parts.get("port", UNKNOWN)
    if port is not UNKNOWN:
        try:
            valid = 0 < int(port) < 65536
        except ValueError:
            valid = False
        if not valid:
            raise Misuse("the port must be a number from 1 to 65535", "port")
    if isinstance(parts.get("scheme"), str) and ":" in parts["scheme"]:
        raise Misuse("the scheme cannot contain ':'")


def _make_url(parts: dict[str, Any], context: Context) -> Any:
    _check_url(parts)
    context.spend(context.measure(parts))
    if not is_known(parts):
        return UNKNOWN
    host = parts.get("host", "")
    if host.startswith("[") and host.endswith("]"):
        host = host[1:-1]
    host = quote(host, safe=":")
    place = f"[{host}]" if ":" in host else host
    login = quote(parts.get("username", ""), safe="")
    if parts.get("password"):
        login += ":" + quote(parts["password"], safe="")
    if login:
        place = f"{login}@{place}"
    if "port" in parts:
        place += f":{parts['port']}"
    query = urlencode(parts.get("query", {}), safe="/", quote_via=quote_plus)
    path, fragment = quote(parts.get("path", "")), quote(parts.get("fragment", ""))
    return urlunsplit((parts.get("scheme", ""), place, path, query, fragment))


JOIN_STRINGS = Function(partial(_join, lenient=False), "[DELIMITER, LIST]", (2, 2))
JOIN_LISTS = Function(partial(_join, lenient=True), "[DELIMITER, LIST, ...]", (2, None))
REPLACE = Function(
    _replace,
    "{template: TEXT, params: MAP}",
    keys=("template", "params"),
    other_keys=True,
    strict_keys=("params",),
)
REPLACE_SCALARS = replace(REPLACE, apply=partial(_replace, structures=False))
REPLACE_STRICT = replace(REPLACE, apply=partial(_replace, must_occur=True))
REPLACE_VSTRICT = replace(REPLACE, apply=partial(_replace, must_occur=True, must_have_value=True))
FN_REPLACE = Function(partial(_replace, places=(1, 0), structures=False), "[MAP, TEXT]", (2, 2))
SPLIT = Function(
    _split, "[DELIMITER, TEXT] or [DELIMITER, TEXT, INDEX]", (2, None), counted_late=True
)
FN_SPLIT = Function(_fn_split, "[DELIMITER, TEXT]", (2, 2))
DIGEST = Function(_digest, "[ALGORITHM, TEXT]", (2, 2), counted_late=True)
FN_BASE64 = Function(_base64, "TEXT")
MAKE_URL = Function(
    _make_url, "{host: HOST, ...}", optional_keys=_URL_PARTS, strict_keys=_URL_PARTS
)
