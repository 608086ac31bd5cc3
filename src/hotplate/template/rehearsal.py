"""A run before there are any resources: they answer UNKNOWN, and what is asked of them is noted."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from hotplate.problems import Problem
from hotplate.template.expressions import Bindings, Run
from hotplate.template.functions.base import Misuse
from hotplate.template.inputs import Input
from hotplate.template.nodes import Node
from hotplate.values import UNKNOWN, Value


@dataclass(frozen=True, slots=True)
class Decision:
    """A named condition's outcome. Its faults count only if something uses it."""

    value: Value
    faults: Sequence[Problem] = ()
    inputs: Sequence[Input] = ()


@dataclass(frozen=True, slots=True)
class Question:
    resource: str
    for_attributes: bool
    attribute: str | None = None


class NotDecidedYet(Exception):
    def __init__(self, condition: str) -> None:
        self.condition = condition


class _NoResources:
    def reference(self, resource: str) -> Value:
        return Value(UNKNOWN)

    def attribute(self, resource: str, name: str, path: Sequence[Any]) -> Value:
        return Value(UNKNOWN)

    def attribute_names(self, resource: str) -> Sequence[str]:
        return ()


class Rehearsal(Run):
    def __init__(
        self, bindings: Bindings, declared: Collection[str], provisional: Collection[str]
    ) -> None:
        super().__init__(bindings, _NoResources())
        self.resource_names = declared
        self._provisional = provisional
        self.provisional_reads = 0
        self.questions: list[Question] = []
        self.inputs: list[Input] = []  # Of the call that is being tried.
        self.definitions: Mapping[str, Node] = {}
        self.decisions: dict[str, Decision] = {}
        self.faults: list[Problem] = []  # Of the condition that is being decided.

    def parameter(self, name: str) -> Any:
        self.provisional_reads += name in self._provisional
        self.inputs.append(Input("parameter", name))
        return super().parameter(name)

    def file(self, reference: str) -> Any:
        if key := self.bindings.sources.find(reference, self.bindings.file):
            self.inputs.append(Input("file", key))
        return super().file(reference)

    def reference(self, resource: str) -> Any:
        return self._ask(Question(resource, for_attributes=False))

    def attribute(self, resource: str, name: Any, path: Sequence[Any] = ()) -> Any:
        return self._ask(Question(resource, True, None if name is UNKNOWN else name))

    def attributes(self, resource: str) -> Any:
        return self._ask(Question(resource, for_attributes=True))

    def _ask(self, question: Question) -> Any:
        name, fatal = question.resource, question.for_attributes
        path = (0,) if question.for_attributes else ()
        if name not in self.resource_names:
            message = "there is no resource {}"
            raise Misuse(message, *path, culprit=name, choices=self.resource_names, fatal=fatal)
        if not self.has_resource(name):
            message = "resource {} does not exist, because its condition is false"
            raise Misuse(message, *path, culprit=name, fatal=fatal)
        self.questions.append(question)
        kind: Any = "attribute" if question.for_attributes else "reference"
        self.inputs.append(Input(kind, name, [question.attribute] if question.attribute else ()))
        return UNKNOWN

    def condition(self, name: str) -> Any:
        if name not in self.definitions:
            message = "there is no condition {}"
            raise Misuse(message, culprit=name, choices=self.definitions)
        if name not in self.decisions:
            raise NotDecidedYet(name)
        self.faults += self.decisions[name].faults
        self.inputs += self.decisions[name].inputs
        return self.reveal(self.decisions[name].value)
