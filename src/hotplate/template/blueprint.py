"""A compiled template: what its stack should consist of."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from hotplate.problems import Position, Problem
from hotplate.template.budget import Budget
from hotplate.template.compiler import AttributeUse
from hotplate.template.data import kind_of
from hotplate.template.environment import Environment
from hotplate.template.expressions import Expression, MapTerm, Run, Scope, Term
from hotplate.template.inputs import Input, read_at
from hotplate.template.nodes import Node
from hotplate.template.parameters import Parameter
from hotplate.template.report import Report
from hotplate.template.sources import Sources
from hotplate.values import UNKNOWN, Value

DeletionPolicy = Literal["Delete", "Retain", "Snapshot"]
KeyPath = tuple[str | int, ...]


def within(paths: Collection[KeyPath], place: KeyPath) -> frozenset[KeyPath]:
    """Return the paths as seen from a place. The empty one means all that is there."""
    size = len(place)
    return frozenset(path[size:] for path in paths if path[:size] == place[: len(path)])


def is_secret(secret_paths: Collection[KeyPath], place: KeyPath) -> bool:
    return bool(within(secret_paths, place))


@dataclass(slots=True, kw_only=True)
class ResourceDefinition:
    name: str
    position: Position
    type: str  # As written.
    type_position: Position
    resolved_type: str  # After the resource_registry.
    provider: str | None  # The key of its file, when the type is a template.
    depends_on: frozenset[str]
    deletion_policy: DeletionPolicy
    external_id: str | None
    hooks: frozenset[str]
    restricted_actions: frozenset[str]
    metadata: Expression
    update_policy: Expression
    attribute_uses: Sequence[AttributeUse]
    _inputs: Sequence[Input] = field(default=(), repr=False)
    _properties: Expression = field(repr=False)
    _node: Node = field(repr=False)
    _key: Node = field(repr=False)

    @property
    def has_known_properties(self) -> bool:
        """False when a function gives them all, from a parameter whose value is UNKNOWN."""
        return self._properties.term.data is not UNKNOWN

    @property
    def has_constant_properties(self) -> bool:
        """Whether they are the same in every scope."""
        return not self._properties.term.dynamic

    def properties(self, scope: Scope) -> dict[str, Value]:
        """Raises EvaluationError. Gives no properties while even their names are unknown."""
        term = self._properties.term
        run = Run(self._properties.bindings, scope)
        if isinstance(term, MapTerm) and not term.chosen_by_secret:
            values = {name: run.value(item) for name, item in term.items.items()}
        else:
            whole = run.value(term)
            entries = whole.data if isinstance(whole.data, dict) else {}
            values = {name: Value(data, whole.secret) for name, data in entries.items()}
            if not isinstance(whole.data, dict) and whole.data not in (None, UNKNOWN):
                message = f"'properties' must be a map, not {kind_of(whole.data)}."
                run.problems.append(Problem(message, term.node.position))
        run.finish()
        return values

    def secret_paths(self, scope: Scope) -> frozenset[KeyPath]:
        """Return which parts of the properties are secret, as finely as they are written out."""
        run = Run(self._properties.bindings, scope)
        return frozenset(_secret_parts(run, self._properties.term, ()))

    def inputs_of(self, path: Sequence[str | int]) -> list[Input]:
        """Return what a part of its properties reads. A member reads what its group does."""
        written = self._node.get("properties")
        return read_at(self._inputs, written, self._properties.term, path) if written else []

    def position_of(self, path: Sequence[str | int], *, key: bool = False) -> Position:
        return self.node_of(path, key=key).position

    def node_of(self, path: Sequence[str | int], *, key: bool = False) -> Node:
        """Return where a part of the definition is written, or the nearest place that is."""
        section = path[0] if path else None
        if not isinstance(section, str) or section not in self._node.entries:
            return self._key
        if key and len(path) == 1:
            return self._node.keys[section]
        expression = {
            "properties": self._properties,
            "metadata": self.metadata,
            "update_policy": self.update_policy,
        }.get(section)
        term = expression.term if expression else Term(self._node.value[section], None)
        return term.node_of(path[1:], key)


@dataclass(frozen=True, slots=True)
class OutputDefinition:
    name: str
    description: str
    value: Expression
    position: Position
    attribute_uses: Sequence[AttributeUse]
    inputs: Sequence[Input]

    @property
    def form(self) -> str:
        """Tells whether it is written as it was in another revision."""
        return hashlib.sha256(repr(self.value.term.node.plain()).encode()).hexdigest()[:16]


@dataclass(kw_only=True)
class Blueprint:
    problems: list[Problem] = field(default_factory=list)  # Errors and warnings.
    file: str = ""  # A key in the sources. Empty if it has no template.
    description: str = ""
    is_cfn: bool = False
    has_secret_text: bool = False  # A parent made its template from a secret.
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    resources: Mapping[str, ResourceDefinition] = field(default_factory=dict)  # Needed ones first.
    outputs: Mapping[str, OutputDefinition] = field(default_factory=dict)
    # What a nested stack inherits.
    sources: Sources
    requires_values: bool = True
    environment: Environment = field(repr=False)
    report: Report = field(repr=False)
    budget: Budget = field(repr=False)

    def locate(self, problem: Problem) -> Problem:
        """Fill in the source line, unless that would show a hidden value."""
        return self.report.locate(problem)


def _secret_parts(run: Run, term: Term, path: KeyPath) -> Iterator[KeyPath]:
    if isinstance(term, MapTerm) and not term.chosen_by_secret:
        for name, item in term.items.items():
            yield from _secret_parts(run, item, (*path, name))
    elif run.value(term).secret:
        yield path
