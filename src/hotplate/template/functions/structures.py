"""Functions on lists and maps."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from typing import Any

from hotplate.template.conversions import coerce
from hotplate.template.data import ITEM_SIZE, as_key
from hotplate.template.functions.base import (
    Context,
    Function,
    Misuse,
    expect,
    has_unknown,
    known_items,
)
from hotplate.values import UNKNOWN, is_known


def _identity(data: Any) -> Hashable:
    """Return something hashable that is equal exactly when the data is."""
    if isinstance(data, list):
        return tuple(map(_identity, data))
    if isinstance(data, dict):
        return frozenset((key, _identity(item)) for key, item in data.items())
    hashable: Hashable = data
    return hashable


def _can_join(items: Any, kind: type, context: Context) -> bool:
    """Check a list of maps or of lists, and pay for joining them if all are known."""
    expect(items, list, "the argument")
    for index, item in known_items(items):
        if item is not None:
            expect(item, kind, "each item", index)
    if items is UNKNOWN or has_unknown(items):
        return False
    context.spend(ITEM_SIZE * sum(len(item or ()) for item in items))
    return True


def _map_merge(maps: Any, context: Context) -> Any:
    if not _can_join(maps, dict, context):
        return UNKNOWN
    return {key: value for item in maps for key, value in (item or {}).items()}


def _map_replace(argument: list[Any], context: Context) -> Any:
    original: Any = {} if argument[0] is None else argument[0]
    changes: Any = {} if argument[1] is None else argument[1]
    expect(original, dict, "the first item", 0)
    expect(changes, dict, "the second item", 1)
    for key, table in changes.items() if changes is not UNKNOWN else ():
        if key not in ("keys", "values"):
            message = "it replaces 'keys' and 'values', not {}"
            raise Misuse(message, 1, key, culprit=key, choices=("keys", "values"))
        if table is not None:
            expect(table, dict, repr(key), 1, key)
    if original is UNKNOWN or changes is UNKNOWN:
        return UNKNOWN
    keys, values = changes.get("keys") or {}, changes.get("values") or {}
    context.measure(keys)
    if values is UNKNOWN or not is_known(keys):
        return UNKNOWN
    context.spend(ITEM_SIZE * len(original))
    result = {}
    for key, value in original.items():
        name = key
        if keys.get(key) is not None:
            expect(keys[key], (str, int, float), "a new key", 1, "keys", key)
            name = as_key(keys[key])
            if name in result or (name in original and name != key):
                raise Misuse("the map already has the key {}", 1, "keys", key, culprit=name)
        result[name] = values.get(value, value) if isinstance(value, str) else value
    return result


def _list_concat(lists: Any, context: Context) -> Any:
    if not _can_join(lists, list, context):
        return UNKNOWN
    return [item for items in lists for item in items or ()]


def _list_concat_unique(lists: Any, context: Context) -> Any:
    items = _list_concat(lists, context)
    context.measure(items)
    if not is_known(items):
        return UNKNOWN
    firsts: dict[Hashable, Any] = {}
    for item in items:
        firsts.setdefault(_identity(item), item)
    return list(firsts.values())


def _filter(argument: list[Any], context: Context) -> Any:
    unwanted, items = argument
    if not items:
        return items
    expect(items, list, "what is filtered", 1)
    if not unwanted:
        return items
    expect(unwanted, list, "the values to remove", 0)
    context.measure(argument)
    if not is_known(argument):
        return UNKNOWN
    removed = set(map(_identity, unwanted))
    context.spend(ITEM_SIZE * len(items))
    return [item for item in items if _identity(item) not in removed]


def _contains(argument: list[Any], context: Context) -> Any:
    value, items = argument
    expect(items, (list, str), "what is searched", 1)
    if isinstance(items, str):
        expect(value, str, "what is looked for in a string", 0)
    context.measure(argument)
    return value in items if is_known(argument) else UNKNOWN


def _fill(template: Any, bindings: list[tuple[str, Any]], context: Context) -> Any:
    if isinstance(template, str):
        for placeholder, value in bindings:
            if value is UNKNOWN:
                if placeholder in template:
                    return UNKNOWN
                continue
            expect(value, str, "each item", "for_each", placeholder)
            context.spend(template.count(placeholder) * len(value))
            template = template.replace(placeholder, value)
        return template
    if isinstance(template, list):
        return [_fill(item, bindings, context) for item in template]
    if isinstance(template, dict):
        filled = {
            _fill(key, bindings, context): _fill(item, bindings, context)
            for key, item in template.items()
        }
        return UNKNOWN if UNKNOWN in filled else filled
    return template


def _repeat(
    argument: dict[str, Any], context: Context, *, kinds: tuple[type, ...], zips: bool = False
) -> Any:
    for_each, template = argument["for_each"], argument["template"]
    permutations = argument.get("permutations", True) if zips else True
    expect(permutations, bool, "'permutations'", "permutations")
    expect(for_each, dict, "'for_each'", "for_each")
    if for_each is UNKNOWN:
        return UNKNOWN
    if not for_each:
        raise Misuse("'for_each' needs at least one placeholder")
    for placeholder, items in for_each.items():
        if items is not None:
            expect(items, kinds if permutations else list, "each entry", "for_each", placeholder)
    if permutations is UNKNOWN or has_unknown(for_each.values()):
        return UNKNOWN
    columns = [items or () for items in for_each.values()]
    lengths = [len(column) for column in columns]
    if not permutations and len({len(c) for c in for_each.values() if c is not None}) > 1:
        raise Misuse("without permutations, the lists must be equally long")
    count = math.prod(lengths) if permutations else min(lengths, default=0)
    context.spend(count * (context.measure(template) + ITEM_SIZE * (1 + len(columns))))
    if not count:
        return []
    rows = itertools.product(*columns) if permutations else zip(*columns, strict=False)
    return [_fill(template, list(zip(for_each, row, strict=True)), context) for row in rows]


def _select(argument: list[Any], context: Context) -> Any:
    index, choices = argument
    if isinstance(choices, str) and choices:
        try:
            choices = coerce("json", choices)
        except ValueError as error:
            raise Misuse(f"a string to select from {error}", 1) from None
        context.spend(context.measure(choices))
    if choices is None or choices == "":
        return ""
    expect(choices, (list, dict), "what is selected from", 1)
    if choices is UNKNOWN or index is UNKNOWN:
        return UNKNOWN
    if isinstance(choices, dict):
        expect(index, str, "the key of a map", 0)
        return choices.get(index, "")
    try:
        return choices[int(index)]
    except (TypeError, ValueError, OverflowError):
        raise Misuse("the index of a list must be a whole number", 0) from None
    except IndexError:
        return ""


def _member_list_to_map(argument: list[Any], context: Context) -> Any:
    key_name, value_name, members = argument
    expect(key_name, str, "the name of the key", 0)
    expect(value_name, str, "the name of the value", 1)
    expect(members, list, "the members", 2)
    for index, member in known_items(members):
        expect(member, str, "each member", 2, index)
        if member is not UNKNOWN and "=" not in member:
            raise Misuse("each member must look like .member.0.NAME=VALUE", 2, index)
    if not is_known(argument):
        return UNKNOWN
    fields: dict[int, dict[str, str]] = {}
    for member in members:
        if match := re.fullmatch(r"\.member\.(\d{1,9})\.([^=]*)=(.*)", member, re.DOTALL):
            fields.setdefault(int(match[1]), {})[match[2]] = match[3]
    return {
        entry[key_name]: entry[value_name]
        for _, entry in sorted(fields.items())
        if key_name in entry and value_name in entry
    }


MAP_MERGE = Function(_map_merge, "[MAP, ...]")
MAP_REPLACE = Function(_map_replace, "[MAP, {keys: MAP, values: MAP}]", (2, 2), counted_late=True)
LIST_CONCAT = Function(_list_concat, "[LIST, ...]")
LIST_CONCAT_UNIQUE = Function(_list_concat_unique, "[LIST, ...]")
FILTER = Function(_filter, "[VALUES, LIST]", (2, 2))
CONTAINS = Function(_contains, "[VALUE, LIST]", (2, 2))
REPEAT_LISTS = Function(
    partial(_repeat, kinds=(list,)),
    "{for_each: MAP, template: VALUE}",
    keys=("for_each", "template"),
    other_keys=True,
    strict_keys=("for_each", "permutations"),
)
REPEAT_MAPS = replace(REPEAT_LISTS, apply=partial(_repeat, kinds=(list, dict)))
REPEAT = replace(
    REPEAT_LISTS,
    apply=partial(_repeat, kinds=(list, dict), zips=True),
    optional_keys=("permutations",),
)
FN_SELECT = Function(_select, "[INDEX, LIST] or [KEY, MAP]", (2, 2))
FN_MEMBER_LIST_TO_MAP = Function(_member_list_to_map, "[KEY, VALUE, LIST]", (3, 3))
