"""The texts of revisions as they were written, line for line, but without their secrets.

A secret is found by where it stands, and then also wherever else its value is written. It is
masked in all of the revisions if it is a secret in any of them.
"""

from __future__ import annotations

import dataclasses
import functools
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import yaml

from hotplate.engine.catalog import Catalog
from hotplate.engine.redaction import Redactor
from hotplate.problems import Position, Problem
from hotplate.sdk import NestType
from hotplate.service.readback import VALUE_SECTIONS, hidden_names, is_template
from hotplate.template import Sources
from hotplate.template.cfn import parse_template
from hotplate.template.merging import flatten
from hotplate.template.mistakes import Mistake
from hotplate.template.nodes import Node, PathNode
from hotplate.template.parameters import declared_types
from hotplate.template.reader import parse
from hotplate.template.report import may_hide
from hotplate.values import MASK

_LINE_BREAK = re.compile("\r\n|[\n\r\x85\u2028\u2029]")  # As YAML counts lines.
_TYPE_NAME = re.compile(r"\w+(?:::\w+)+")
_KEY = re.compile(r"""([\w-]+)["']?\s*:(?=\s*\S)""")  # One that has its value beside it.
_POINTERS = ("get_param", "get_attr", "get_resource", "Ref", "Fn::GetAtt")  # They hold only names.
_SECRET_PARTS = ("default", "Default", "allowed_values", "AllowedValues")


class MaskedTexts:
    """It parses, so it belongs on a thread."""

    def __init__(self, revisions: Sequence[Sources], catalog: Catalog) -> None:
        self._redact = Redactor()
        self._secret_files: set[str] = set()
        self._scalars_by_line: dict[str, dict[int, list[Node]]] = {}
        self._places: dict[tuple[str, str], list[Node]] = {}
        self._names = {name for sources in revisions for name in _secret_names(sources)}
        self._keys = self._names | set(_secret_properties(revisions, catalog))
        for sources in revisions:
            given = sources.parameters
            self._redact.learn(given[name] for name in self._names & given.keys())
            for key, text in sources.files.items():
                self._learn(sources, key, _readable(key, text))
        for sources in revisions:
            for key in self._secret_files & sources.files.keys():
                self._redact.learn([sources.files[key].strip()])

    def learn(self, secrets: Iterable[Any]) -> None:
        self._redact.learn(secrets)

    def problem(self, sources: Sources, problem: Problem) -> Problem:
        """Return it without its quote, if that has anything in it that `lines` would mask."""
        at, quote = problem.position, problem.source_line
        if at is None:
            return problem
        if at.file not in sources.files:  # A function made this template, perhaps from a secret.
            problem = self._reworded(problem)
        if quote is None or self._may_quote(sources, at, quote.removesuffix(MASK)):
            return problem
        return dataclasses.replace(problem, source_line=None)

    def parameter(self, name: str, data: Any) -> Any:
        return MASK if name in self._names else self._redact.within(data)

    def lines(self, sources: Sources, key: str) -> list[str]:
        if key in self._secret_files:
            return [MASK]
        text = _readable(key, sources.files[key])
        lines = _LINE_BREAK.split(text.removeprefix("\ufeff").removesuffix("\n"))
        places, root = self._places[key, text], parse(key, text).root
        respelt = (one for one in _scalars(root) if self._is_respelt(one, lines)) if root else ()
        # From the right, because a mask takes the rest of its line.
        for node in sorted([*places, *respelt], key=lambda one: -one.column):
            lines[node.line - 1] = lines[node.line - 1][: node.column - 1] + MASK
            for index in range(node.line, min(node.last_line, len(lines))):
                lines[index] = _indent(lines[index]) + MASK if lines[index].strip() else ""
        return list(map(self._redact, lines))

    def extent(self, sources: Sources, key: str, resource: str) -> range | None:
        """Return the numbers of the `lines` that define a resource."""
        template = parse_template(key, _readable(key, sources.files[key]))
        section = template.get("resources") if template else None
        if section is None or resource not in section.entries or key in self._secret_files:
            return None
        first = section.keys[resource].line
        return range(first, max(first, section.entries[resource].last_line) + 1)

    def _reworded(self, problem: Problem) -> Problem:
        if isinstance(problem, Mistake):
            problem = dataclasses.replace(problem, headline=self._redact(problem.headline))
        if (message := self._redact(problem.message)) == problem.message:
            return problem
        return dataclasses.replace(problem, message=message, suggestion=None)

    def _may_quote(self, sources: Sources, at: Position, quote: str) -> bool:
        if at.file in self._secret_files or self._redact(quote) != quote:
            return False
        text = sources.files.get(at.file, "")
        places, root = self._places.get((at.file, text)), parse(at.file, text).root
        if places is None or root is None:  # With no tree to go by, a secret's name is enough.
            return self._keys.isdisjoint(_KEY.findall(quote))
        if at.file not in self._scalars_by_line:
            self._scalars_by_line[at.file] = _by_line(_scalars(root))
        return not any(
            node in places or self._redact.within(node.value) != node.value
            for node in self._scalars_by_line[at.file].get(at.line, ())
            if node.line < at.line or node.column <= len(quote)
        )

    def _learn(self, sources: Sources, key: str, text: str) -> None:
        root = parse(key, text).root
        secrets = list(self._secrets_in(sources, root)) if root else []
        self._places[key, text] = secrets
        for node in secrets:
            self._redact.learn([node.value, *str(node.value).strip().splitlines()])

    def _secrets_in(self, sources: Sources, root: Node) -> Iterator[Node]:
        in_template = is_template(root)
        for title, section in root.entries.items():
            if in_template and title.lower() == "parameters":
                for name in self._names & section.entries.keys():
                    yield from self._under(_SECRET_PARTS, sources, section.entries[name])
            elif in_template and title.lower() == "resources":
                for definition in section.entries.values():
                    for part in ("properties", "Properties"):
                        if properties := definition.get(part):
                            yield from self._under(self._keys, sources, properties)
            elif title in VALUE_SECTIONS:
                yield from self._under(self._names, sources, section)

    def _under(self, keys: Collection[str], sources: Sources, node: Node) -> Iterator[Node]:
        """Yield the literals under any of the keys, at any depth."""
        if type(node.value) is str and may_hide(node.value) and "arameters" in node.value:
            yield node  # A template within a template, with secrets of its own.
        for item in node.value if type(node.value) is list else ():
            yield from self._under(keys, sources, item)
        for key, item in node.entries.items():
            if key in keys:
                yield from self._literals(sources, item)
            else:
                yield from self._under(keys, sources, item)

    def _literals(self, sources: Sources, node: Node) -> Iterator[Node]:
        if type(node.value) is list:
            for item in node.value:
                yield from self._literals(sources, item)
        elif named := node.get("get_file"):
            self._secret_files.add(sources.find(str(named.value), node.file) or "")
        elif type(node.value) is dict:
            if not (len(node.entries) == 1 and next(iter(node.entries)) in _POINTERS):
                for item in node.entries.values():
                    yield from self._literals(sources, item)
        elif node.value not in (None, ""):
            yield node

    def _is_respelt(self, node: Node, lines: Sequence[str]) -> bool:
        """Whether it holds a secret that escapes or folding would hide from a search."""
        if type(node.value) is not str or (masked := self._redact(node.value)) == node.value:
            return False
        written = lines[node.line - 1 : node.last_line]
        return sum(self._redact(line).count(MASK) for line in written) < masked.count(MASK)


def _secret_names(sources: Sources) -> set[str]:
    """Also those that no template declares: an old template may have called them hidden."""
    environment, _ = flatten(sources)
    roots = [parse_template(key, text) for key, text in sources.files.items() if "arameter" in text]
    templates = [root for root in roots if root and is_template(root)]
    others = [root for root in roots if root and not is_template(root)]
    sections = [section for root in others for section in map(root.get, VALUE_SECTIONS) if section]
    given = {name for section in sections for name in section.entries}
    declared = {name for template in templates for name in declared_types(template)}
    return hidden_names(sources, environment) | (given - declared)


def _secret_properties(revisions: Iterable[Sources], catalog: Catalog) -> Iterator[str]:
    texts = (text for sources in revisions for text in sources.files.values())
    for name in {name for text in texts for name in _TYPE_NAME.findall(text) if name in catalog}:
        its_type = catalog[name]
        for key, schema in its_type.properties.schemas().items():
            # A nested stack's text is secret only for what may be in it, which is masked there.
            if schema.secret and not (issubclass(its_type, NestType) and key == "template"):
                yield from (key, *schema.old_spellings)


def _scalars(node: Node) -> Iterator[Node]:
    if type(node.value) in (list, dict):
        for item in node.value if type(node.value) is list else node.entries.values():
            yield from _scalars(item)
    else:
        yield node


def _by_line(nodes: Iterable[Node]) -> dict[int, list[Node]]:
    found = defaultdict(list)
    for node in nodes:
        for line in range(node.line, node.last_line + 1):
            found[line].append(node)
    return found


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", data, "|" if "\n" in data else None)


_Dumper.add_representer(str, _Dumper.represent_str)


@functools.lru_cache(maxsize=16)
def _readable(key: str, text: str) -> str:
    """Heat's clients send JSON on one line, which has no lines to show. It becomes YAML."""
    root = parse(key, text).root if text.lstrip().startswith("{") else None
    if not isinstance(root, PathNode):
        return text
    return yaml.dump(root.plain(), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1000)
