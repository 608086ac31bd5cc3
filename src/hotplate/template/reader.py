"""Reads YAML and JSON as Heat does, keeping positions.

The tree is built from the parser's events, not by a loader: that keeps the C parser's speed, and
lets depth and alias expansion be capped before they cost anything. Those caps are the highest
that settings allow, so a stored file always parses; `Document.excess` applies the settings.
"""

from __future__ import annotations

import bisect
import functools
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import yaml

from hotplate.limits import LIMIT_KIND, MOST_DEPTH, MOST_FILE_ITEMS, InputLimits
from hotplate.problems import Position, Problem
from hotplate.template.data import ITEM_SIZE, as_key, is_text
from hotplate.template.nodes import Node, PathNode, RespelledNode

_Parser: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TAG = "tag:yaml.org,2002:"
_LARGE_FILE = 2**17
_LONGEST_NUMBER = 4000  # Converting one takes time in proportion to the square of its length.
_HIGHEST = InputLimits(alias_items=MOST_FILE_ITEMS, yaml_depth=MOST_DEPTH)
_MERGE = object()
_scalars = yaml.constructor.SafeConstructor()
_CONSTRUCTORS: dict[str, Any] = {
    _TAG + "null": lambda node: None,
    _TAG + "bool": _scalars.construct_yaml_bool,
    _TAG + "int": _scalars.construct_yaml_int,
    _TAG + "float": _scalars.construct_yaml_float,
    _TAG + "str": lambda node: node.value,
    _TAG + "timestamp": lambda node: node.value,  # Or `2013-05-23` would not name a version.
}
_BAD_TAG = "This YAML tag is not supported. Put quotes around text that starts with '!'."
_USUAL_CAUSES = (
    (r"^ *\t", "Indent with spaces, not tabs"),
    (r"(^ *|[:-])\xa0", "Replace the no-break spaces near here with plain ones"),
    (r"^```", "Remove the Markdown fence"),
    (r"^\s*//", "A comment starts with '#', not '//'"),
)
_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[\[\]{}\n]|[^\s,:\[\]{}]+')
_UNPRINTABLE = re.compile("[^\t\n\r -~\x85\xa0-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


@dataclass(frozen=True, slots=True)
class Document:
    root: Node | None  # None if the file could not be parsed. An empty file holds null.
    problems: tuple[Problem, ...]
    items: int = 0  # With its aliases written out.
    levels: Sequence[Position] = ()  # Where each depth is first reached.
    aliases: Sequence[tuple[int, Position]] = ()  # Each with the items of all aliases up to it.

    def excess(self, limits: InputLimits) -> Problem | None:
        if len(self.levels) > limits.yaml_depth:
            return _too_deep(limits, self.levels[limits.yaml_depth]).problem
        within = bisect.bisect(self.aliases, limits.alias_items, key=lambda alias: alias[0])
        if within < len(self.aliases):
            return _too_aliased(limits, self.aliases[within][1]).problem
        return None


class _Unreadable(Exception):
    def __init__(self, message: str, position: Position, kind: str = "") -> None:
        self.problem = Problem(message, position, kind=kind)


def _too_deep(limits: InputLimits, position: Position) -> _Unreadable:
    message = f"The data is nested deeper than {limits.told('yaml_depth')}."
    return _Unreadable(message, position, LIMIT_KIND)


def _too_aliased(limits: InputLimits, position: Position) -> _Unreadable:
    message = f"Aliases expand to more than {limits.told('alias_items')}."
    return _Unreadable(message, position, LIMIT_KIND)


def _too_long(position: Position) -> _Unreadable:
    message = (
        f"A file may have {MOST_FILE_ITEMS:,} keys and values. Split it into nested templates."
    )
    return _Unreadable(message, position, LIMIT_KIND)


def parse(file: str, text: str) -> Document:
    return (_parse_large if len(text) > _LARGE_FILE else _parse_small)(file, text)


def _parse(file: str, text: str) -> Document:
    text = text.removeprefix("\ufeff")
    tree = _Tree(file)
    try:
        if _is_json(text):
            _read_json(text, tree)
        else:
            _read_yaml(text, tree)
    except _Unreadable as error:
        # A lower setting was passed earlier in the file, and is then the one to name.
        return Document(None, (error.problem,), 0, tree.levels, tree.aliases)
    except yaml.MarkedYAMLError as error:
        return Document(None, (_syntax_problem(error, file, text),))
    except (yaml.YAMLError, UnicodeError):
        return Document(None, (_character_problem(file, text),))
    return Document(
        tree.root, tuple(tree.warnings), tree.written + tree.aliased, tree.levels, tree.aliases
    )


# A tree is many times the size of its text, and a server lives long.
_parse_small = functools.lru_cache(maxsize=64)(_parse)
_parse_large = functools.lru_cache(maxsize=2)(_parse)


class _Tree:
    """Assembles nodes that arrive in document order."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.root = Node(None, file, 1, 1, 1)
        self.warnings: list[Problem] = []
        self.items: list[Node] = []  # Of the innermost open list or map; a map's alternate.
        self.unfinished: list[tuple[Node, list[Node]]] = []
        self.written = self.aliased = 0
        self.levels: list[Position] = []
        self.aliases: list[tuple[int, Position]] = []

    def reach(self, depth: int, position: Position) -> None:
        self.levels += [position] * (depth - len(self.levels))
        if depth > MOST_DEPTH:
            raise _too_deep(_HIGHEST, position)

    def open(self, node: Node) -> None:
        if len(self.unfinished) >= len(self.levels):
            self.reach(len(self.unfinished) + 1, node.position)
        self.items.append(node)
        self.unfinished.append((node, self.items))
        self.items = []

    def close(self) -> Node:
        node, outer = self.unfinished.pop()
        items, self.items = self.items, outer
        if items:
            node.last_line = max(node.line, items[-1].last_line)
        if type(node.value) is list:
            node.value = items
        else:
            self._fill_map(node, items)
        return node

    def _fill_map(self, node: Node, items: list[Node]) -> None:
        entries = node.value
        keys = node.keys = {}
        merged = []
        pairs = iter(items)
        for key, item in zip(pairs, pairs, strict=True):
            name = key.value
            if type(name) is not str:
                if isinstance(name, list | dict):
                    message = "A key must be a plain value. Put quotes around text in braces."
                    raise _Unreadable(message, key.position)
                name = as_key(name)
            elif name == "<<" and isinstance(key, _MergeKey):
                merged.append(item)
                continue
            if name in entries:
                message = f"This key is also on line {keys[name].line}. The last one counts."
                self.warnings.append(Problem(message, key.position, severity="warning"))
            entries[name] = item
            keys[name] = key
        if merged:
            _merge_into(node, merged)


class _MergeKey(Node):
    """An unquoted `<<`."""

    __slots__ = ()


def _merge_into(node: Node, merged: list[Node]) -> None:
    entries: dict[str, Node] = {}
    keys: dict[str, Node] = {}
    for item in (*merged, node):
        for source in reversed(item.value) if type(item.value) is list else [item]:
            if type(source.value) is not dict:
                raise _Unreadable("Only maps can be merged with '<<'.", source.position)
            entries |= source.value
            keys |= source.keys
    node.value, node.keys = entries, keys


class _Anchors:
    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self._extents: dict[Node, tuple[int, int]] = {}

    def expand(self, name: str, tree: _Tree, position: Position) -> Node:
        node = self.nodes.get(name)
        if node is None:
            message = "This alias has no anchor before it. Put quotes around text that starts "
            raise _Unreadable(message + "with '*'.", position)
        if any(node is outer for outer, _ in tree.unfinished):
            raise _Unreadable("This alias refers to something that contains it.", position)
        items, depth = self._extent(node)
        tree.reach(len(tree.unfinished) + depth, position)
        tree.aliased += items
        tree.aliases.append((tree.aliased, position))
        if tree.aliased > MOST_FILE_ITEMS:
            raise _too_aliased(_HIGHEST, position)
        return node

    def _extent(self, node: Node) -> tuple[int, int]:
        """Return its items and its depth. A long text counts as many items."""
        value = node.value
        if type(value) not in (list, dict):
            return 1 + len(str(value)) // ITEM_SIZE, 0
        if node not in self._extents:
            parts = [*node.children, *(node.keys.values() if node.entries else ())]
            inner = list(map(self._extent, parts))
            depth = max((depth for _, depth in inner), default=0)
            self._extents[node] = 1 + sum(items for items, _ in inner), 1 + depth
        return self._extents[node]


def _read_yaml(text: str, tree: _Tree) -> None:
    file, anchors = tree.file, _Anchors()
    for event in iter(_Parser(text).get_event, None):
        kind = type(event)
        if kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            tree.close()
            continue
        mark = event.start_mark
        line, column = mark.line + 1, mark.column + 1
        tree.written += 1
        if tree.written > MOST_FILE_ITEMS:
            raise _too_long(Position(file, line, column))
        if kind is yaml.ScalarEvent:
            node = _scalar(event, file, line, column)
            tree.items.append(node)
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            node = Node({} if kind is yaml.MappingStartEvent else [], file, line, column, line)
            if event.tag not in (None, "!", _TAG + "map", _TAG + "seq"):
                raise _Unreadable(_BAD_TAG, node.position)
            tree.open(node)
        elif kind is yaml.AliasEvent:
            tree.items.append(anchors.expand(event.anchor, tree, Position(file, line, column)))
            continue
        elif kind is yaml.DocumentStartEvent and tree.items:
            message = "A second YAML document starts here, but a file may hold only one."
            raise _Unreadable(message, Position(file, line, column))
        else:
            continue
        if event.anchor is not None:
            anchors.nodes[event.anchor] = node
    if tree.items:
        tree.root = tree.items[0]


def _scalar(event: Any, file: str, line: int, column: int) -> Node:
    end = event.end_mark
    node = Node(event.value, file, line, column, end.line + 1 if end.column else end.line)
    try:
        if event.implicit[0]:
            text = event.value
            value = (_short_scalar if len(text) < _LONGEST_NUMBER else _plain_scalar)(text)
            if value is _MERGE:
                return _MergeKey("<<", file, line, column, line)
            if type(value) in (int, float) and str(value) != text:
                return RespelledNode(value, file, line, column, line)
            node.value = value
        elif event.tag not in (None, "!"):
            if event.tag not in _CONSTRUCTORS:
                raise _Unreadable(_BAD_TAG, node.position)
            node.value = _construct(event.tag, event.value)
    except (ValueError, LookupError, OverflowError):
        message = "YAML cannot convert this value. Put quotes around it if it is text."
        raise _Unreadable(message, node.position) from None
    return node


def _plain_scalar(text: str) -> Any:
    if text == "<<":
        return _MERGE
    for tag, pattern in yaml.resolver.Resolver.yaml_implicit_resolvers.get(text[:1], ()):
        if tag in _CONSTRUCTORS and pattern.match(text):
            return _construct(tag, text)
    return text


_short_scalar = functools.lru_cache(maxsize=4096)(_plain_scalar)


def _construct(tag: str, text: str) -> Any:
    if tag in (_TAG + "int", _TAG + "float") and len(text) > _LONGEST_NUMBER:
        raise ValueError
    value = _CONSTRUCTORS[tag](yaml.ScalarNode(tag, text))
    str(value)  # Raises ValueError for a number with too many digits to print.
    return value


def _is_json(text: str) -> bool:
    if not text.lstrip().startswith("{") or text.count("[") + text.count("{") > MOST_FILE_ITEMS:
        return False  # So many would take gigabytes here. Read as YAML, they are counted.
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _read_json(text: str, tree: _Tree) -> None:
    """Find the positions in valid JSON. YAML 1.1 reads some of it otherwise, such as `1e3`."""
    line, line_start = 1, 0
    make = Node if "\n" in text.strip() else functools.partial(_path_node, tree)
    for match in _JSON_TOKEN.finditer(text):
        token, column = match.group(), match.start() - line_start + 1
        if token == "\n":
            line, line_start = line + 1, match.end()
        elif token in ("}", "]"):
            tree.root = tree.close()
        elif tree.written >= MOST_FILE_ITEMS:
            raise _too_long(Position(tree.file, line, column))
        else:
            tree.written += 1
            if token in ("{", "["):
                tree.open(make({} if token == "{" else [], tree.file, line, column, line))
            else:
                tree.items.append(node := make(json.loads(token), tree.file, line, column, line))
                if type(node.value) is str and not is_text(node.value):
                    message = "This holds half of a surrogate pair, which is not text."
                    raise _Unreadable(message, Position(tree.file, line, column))


def _path_node(tree: _Tree, value: Any, file: str, line: int, column: int, last: int) -> Node:
    """Make the node that the tree is about to be given."""
    node = PathNode(value, file, line, column, last)
    node.parent = cast(PathNode, tree.unfinished[-1][0]) if tree.unfinished else None
    if node.parent is None or type(node.parent.value) is list:
        node.step = len(tree.items)
    else:
        node.step = tree.items[-1].value if len(tree.items) % 2 else value
    return node


def _syntax_problem(error: yaml.MarkedYAMLError, file: str, text: str) -> Problem:
    mark, context = error.problem_mark, error.context_mark
    lines = text.splitlines() or [""]
    if context and (not mark or mark.line >= len(lines)):
        mark = context  # The end of the file says less than where the unfinished thing began.
    line, column = (min(mark.line + 1, len(lines)), mark.column + 1) if mark else (1, 1)
    message = f"This is not valid YAML or JSON: {error.problem}"
    if context and error.context and context.line + 1 != line:
        message += f" ({error.context} that starts on line {context.line + 1})"
    nearby = lines[max(0, line - 3) : line]  # A parser often notices a little late.
    for pattern, advice in _USUAL_CAUSES:
        if any(re.search(pattern, one) for one in nearby):
            message += f". {advice}"
            break
    return Problem(message + ".", Position(file, line, column))


def _character_problem(file: str, text: str) -> Problem:
    match = _UNPRINTABLE.search(text)
    start = match.start() if match else 0
    position = Position(file, text.count("\n", 0, start) + 1, start - text.rfind("\n", 0, start))
    advice = " If the file is UTF-16, save it as UTF-8." if text[start] == "\0" else ""
    return Problem(f"YAML does not allow the character U+{ord(text[start]):04X}.{advice}", position)
