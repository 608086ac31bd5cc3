"""Turns nodes into terms: checks each call, and works out at once all that needs no resource.

Every function is tried with UNKNOWN for what resources will give. That one pass finds the mistakes
that can be found before a run, and shows which resources an expression reads.
"""

from __future__ import annotations

import dataclasses
import enum
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from hotplate.problems import Position, closest
from hotplate.template.expressions import (
    Bindings,
    Call,
    Failure,
    ListTerm,
    MapTerm,
    Run,
    Term,
    Undecided,
)
from hotplate.template.functions import logic
from hotplate.template.functions.base import Function, Misuse
from hotplate.template.nodes import Node
from hotplate.template.versions import Version
from hotplate.values import UNKNOWN, Value


@dataclass(frozen=True, slots=True)
class AttributeUse:
    resource: str
    attribute: str | None  # None for all of them, or for a name that only a run can tell.
    position: Position


class OnMisuse(enum.Enum):
    """What becomes of a call that is well formed but cannot work with its values."""

    REFUSE = enum.auto()
    FAIL_LATER = enum.auto()  # In an output: Heat builds the stack all the same.
    IGNORE = enum.auto()  # Under a condition that is not known: it may never be evaluated.


class _Undefined(Exception):
    """A condition needs another that is not decided yet."""

    def __init__(self, name: str) -> None:
        self.name = name


class _Rehearsal(Run):
    """A run in which resources answer UNKNOWN, and what was asked of them is noted."""

    def __init__(self, bindings: Bindings, declared: Collection[str]) -> None:
        super().__init__(bindings, _NoResources())
        self.declared = declared
        self.asked: list[tuple[str, str | None, bool]] = []
        self.definitions: Mapping[str, Node] = {}
        self.decided: dict[str, Value] = {}

    def _ask(self, resource: str, attribute: str | None, for_attribute: bool) -> Any:
        path = (0,) if for_attribute else ()
        if resource not in self.declared:
            message = "there is no resource {}"
            raise Misuse(message, *path, culprit=resource, choices=self.declared, fatal=True)
        if not self.has_resource(resource):
            message = "resource {} does not exist, because its condition is false"
            raise Misuse(message, *path, culprit=resource, fatal=True)
        self.asked.append((resource, attribute, for_attribute))
        return UNKNOWN

    def reference(self, resource: str) -> Any:
        return self._ask(resource, None, False)

    def attribute(self, resource: str, name: Any) -> Any:
        return self._ask(resource, None if name is UNKNOWN else name, True)

    def attributes(self, resource: str) -> Any:
        return self._ask(resource, None, True)

    def condition(self, name: str) -> Any:
        if name not in self.definitions:
            raise Misuse("there is no condition {}", culprit=name, choices=self.definitions)
        if name not in self.decided:
            raise _Undefined(name)
        return self.reveal(self.decided[name])


class _NoResources:
    def reference(self, resource: str) -> Value:
        return Value(UNKNOWN)

    def attribute(self, resource: str, name: str) -> Value:
        return Value(UNKNOWN)

    def attribute_names(self, resource: str) -> Sequence[str]:
        return ()


class Compiler:
    def __init__(self, version: Version, bindings: Bindings, declared: Collection[str]) -> None:
        self.version = version
        self.bindings = bindings
        self.report = bindings.report
        self.on_misuse = OnMisuse.REFUSE
        self.references: set[str] = set()
        self.attribute_uses: list[AttributeUse] = []
        self._run = _Rehearsal(bindings, declared)
        self._functions = version.functions
        self._call_names = {*version.functions, *version.removed_functions}

    def begin(self, on_misuse: OnMisuse) -> None:
        """Start on another resource or output."""
        self.on_misuse = on_misuse
        self.references = set()
        self.attribute_uses = []

    def term(self, node: Node) -> Term:
        return self._term(node) or Term(node, None)

    def define_conditions(self, definitions: Mapping[str, Node]) -> None:
        self._run.definitions = definitions
        decided = self._run.decided
        for first in definitions:
            waiting = {} if first in decided else {first: None}  # Not recursion: chains are long.
            while waiting:
                name = next(reversed(waiting))
                try:
                    decided[name] = self.condition(definitions[name])
                    del waiting[name]
                except _Undefined as needed:
                    if needed.name in waiting:
                        message = f"Condition {needed.name!r} depends on itself."
                        self.report.error(message, definitions[needed.name])
                        decided[needed.name] = Value(UNKNOWN)
                    waiting[needed.name] = None

    def condition(self, node: Node) -> Value:
        """Decide a condition: True, False or UNKNOWN."""
        outer = self._functions, self._call_names, self.on_misuse
        self._functions = self.version.condition_functions
        self._call_names = self._call_names | self._functions.keys()
        self.on_misuse = OnMisuse.REFUSE
        try:
            decision = self._rehearse(Call(node, "", logic.IF, self.term(node)))
        finally:
            self._functions, self._call_names, self.on_misuse = outer
        return Value(decision.data, decision.secret)

    def _term(self, node: Node) -> Term | None:
        """Return None for an item that `if` leaves out."""
        value = node.value
        if type(value) is dict:
            if len(value) == 1:
                (name,) = value
                if name in self._call_names:
                    return self._call(node, name)
            terms = {key: term for key, item in value.items() if (term := self._term(item))}
            return MapTerm(node, terms)
        if type(value) is list:
            return ListTerm(node, [term for item in value if (term := self._term(item))])
        return Term(node, value)

    def _call(self, node: Node, name: str) -> Term | None:
        function = self._functions.get(name)
        if function is None:
            self._refuse(node, name)
            return Term(node, UNKNOWN)
        written = node.value[name]
        if function.apply is logic.truth:
            if self._has_shape(name, function, written, written.value):
                return self._choose(node, *written.value)
            return Term(node, UNKNOWN)
        argument = self.term(written)
        if isinstance(argument, MapTerm | ListTerm) or not function.computed:
            shape = argument.items if isinstance(argument, MapTerm | ListTerm) else None
            if not self._has_shape(name, function, argument.node, shape):
                return Term(node, UNKNOWN)
        if function.names_resource:
            first = (
                argument.items[0] if isinstance(argument, ListTerm) and argument.items else argument
            )
            if first.dynamic and not isinstance(first, Failure):
                message = f"{name}: a resource's name cannot come from another resource."
                self.report.error(message, first.node)
                return Term(node, UNKNOWN)
        return self._rehearse(Call(node, name, function, argument))

    def _refuse(self, node: Node, name: str) -> None:
        if name in self.version.removed_functions:
            message = f"Version {self.version.name} no longer has the function {name!r}."
            self.report.error(message, node.keys[name], _SUCCESSORS.get(name))
        else:
            allowed = ", ".join(self._functions)
            self.report.error(f"A condition cannot use {name!r}, only {allowed}.", node.keys[name])

    def _has_shape(self, name: str, function: Function, node: Node, shape: Any) -> bool:
        usage = f"Write it as `{name}: {function.usage}`."
        if function.items:
            least, most = function.items
            if type(shape) is not list or not least <= len(shape) <= (most or len(shape)):
                self.report.error(f"{name}: these are not its arguments. {usage}", node)
                return False
        allowed = (*function.keys, *function.optional_keys)
        if not allowed:
            return True
        if type(shape) is not dict:
            self.report.error(f"{name}: its argument must be a map. {usage}", node)
            return False
        missing = [key for key in function.keys if key not in shape]
        unexpected = [key for key in shape if key not in allowed]
        ignored = function.other_keys and not missing
        for key in unexpected:
            message = f"{name}: it {'ignores' if ignored else 'does not take'} {key!r}."
            tell = self.report.warning if ignored else self.report.error
            tell(message, node.keys[key], closest(key, allowed))
        if missing and not unexpected:
            self.report.error(f"{name}: it needs {missing[0]!r}. {usage}", node)
        return ignored or not (missing or unexpected)

    def _choose(self, node: Node, condition: Node, *branches: Node) -> Term | None:
        decision = self.condition(condition)
        if decision.data is UNKNOWN:
            outer, self.on_misuse = self.on_misuse, OnMisuse.IGNORE
            terms = [self.term(branch) for branch in branches]
            self.on_misuse = outer
            return Undecided(node, terms, decision.secret)
        if not decision.data and len(branches) == 1:
            return None
        term = self._term(branches[0 if decision.data else 1])
        if term and decision.secret:
            term.secret = True
            if isinstance(term, MapTerm):
                term.chosen_by_secret = True
        return term

    def _rehearse(self, call: Call) -> Term:
        run = self._run
        run.secret = call.secret
        run.asked.clear()
        try:
            call.data = run.apply(call.function, call.argument.data)
        except Misuse as misuse:
            return self._misused(call, misuse)
        call.secret = run.secret
        for resource, attribute, for_attribute in run.asked:
            self.references.add(resource)
            if for_attribute:
                position = call.argument.position_of([1])
                self.attribute_uses.append(AttributeUse(resource, attribute, position))
        if run.asked or call.argument.dynamic:
            return call
        return Term(call.node, call.data, call.secret)

    def _misused(self, call: Call, misuse: Misuse) -> Term:
        problem = call.explain(misuse, self._run.secret, self.report.still_suggests)
        if self.on_misuse is OnMisuse.REFUSE:
            self.report.add([problem])
        elif self.on_misuse is OnMisuse.IGNORE:
            if misuse.choices:  # A name that does not exist is worth a word in any branch.
                self.report.add([dataclasses.replace(problem, severity="warning")])
        elif misuse.fatal:
            self.report.add([problem])
        else:
            self.report.add([dataclasses.replace(problem, severity="warning")])
            return Failure(call.node, problem)
        return Term(call.node, UNKNOWN)


_SUCCESSORS = {
    "Fn::Join": "list_join",
    "Fn::Replace": "str_replace",
    "Fn::ResourceFacade": "resource_facade",
    "Fn::Split": "str_split",
    "Ref": "get_resource",
}
