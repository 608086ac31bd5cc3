"""Turns nodes into terms: checks each call, and works out at once all that needs no resource.

Every function is tried with UNKNOWN for what resources will give. That one pass finds the mistakes
that can be found before a run, and shows which resources an expression reads.
"""

from __future__ import annotations

import dataclasses
import enum
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from hotplate.problems import Position, Problem, closest
from hotplate.template.decoding import is_encoded_text
from hotplate.template.expressions import (
    Bindings,
    Call,
    Failure,
    ListTerm,
    MapTerm,
    Term,
    Undecided,
)
from hotplate.template.functions import logic
from hotplate.template.functions.base import Function, Misuse
from hotplate.template.inputs import Input
from hotplate.template.mistakes import with_headline
from hotplate.template.nodes import Node
from hotplate.template.parameters import not_provided
from hotplate.template.rehearsal import Decision, NotDecidedYet, Rehearsal
from hotplate.template.versions import Version
from hotplate.values import UNKNOWN, Value


@dataclass(frozen=True, slots=True)
class AttributeUse:
    resource: str
    attribute: str | None  # None for all of them, or for a name that only a run can tell.
    position: Position


class Mode(enum.Enum):
    """What becomes of a call that is well formed but cannot work with its values."""

    STRICT = enum.auto()  # It refuses the template.
    DEFERRED = enum.auto()  # It fails when it is evaluated: Heat builds a stack with a bad output.
    UNCERTAIN = enum.auto()  # Nothing: the call is under a condition that is not known.
    SYNTAX_ONLY = enum.auto()  # It is not even tried.


_SUCCESSORS = {
    "Fn::Join": "list_join",
    "Fn::Replace": "str_replace",
    "Fn::ResourceFacade": "resource_facade",
    "Fn::Split": "str_split",
    "Ref": "get_resource",
}


class Compiler:
    def __init__(
        self,
        version: Version,
        template: Node,
        bindings: Bindings,
        resources: Collection[str],
        provisional: Collection[str],
    ) -> None:
        """A call that fails on the value of a `provisional` parameter gives only a warning."""
        self.version = version
        self._template = template
        self.bindings = bindings
        self.report = bindings.report
        self.references: set[str] = set()
        self.attribute_uses: list[AttributeUse] = []
        self.inputs: list[Input] = []
        self.met_unknown_condition = False
        self._mode = Mode.STRICT
        self._run = Rehearsal(bindings, resources, provisional)
        self._functions = version.functions
        self._call_names = {*version.functions, *version.removed_functions}
        self._call_names_in_conditions = self._call_names | version.condition_functions.keys()

    def begin(self, mode: Mode) -> None:
        """Start on another resource or output."""
        self._mode = mode
        self.references = set()
        self.attribute_uses = []
        self.inputs = []
        self.met_unknown_condition = mode is Mode.UNCERTAIN

    def term(self, node: Node) -> Term:
        return self._term(node) or Term(node, None)

    def define_conditions(self, definitions: Mapping[str, Node]) -> None:
        self._run.definitions = definitions
        decisions = self._run.decisions
        for first in definitions:
            waiting = {first: None}  # Not recursion: a chain can be long.
            while first not in decisions:
                name = next(reversed(waiting))
                try:
                    if name not in decisions:
                        decisions[name] = self._decide(definitions[name], logic.DEFINITION)
                    del waiting[name]
                except NotDecidedYet as signal:
                    needed = signal.condition
                    if needed in waiting:
                        message = f"Condition {needed!r} depends on itself."
                        self.report.error(message, definitions[needed])
                        decisions[needed] = Decision(Value(UNKNOWN))
                    waiting[needed] = None

    def condition(self, node: Node) -> Value:
        """Decide a condition: True, False or UNKNOWN."""
        decision = self._decide(node, logic.IF)
        self.inputs += [one._replace(node=node) for one in decision.inputs]
        self.report.add(decision.faults)
        return decision.value

    def _decide(self, node: Node, judge: Function) -> Decision:
        outer, outer_inputs = (self._functions, self._call_names, self._mode), self.inputs
        self.inputs = inputs = list[Input]()
        self._functions = self.version.condition_functions
        self._call_names = self._call_names_in_conditions
        self._mode = Mode.DEFERRED
        self._run.faults = []
        try:
            reads = self._run.provisional_reads
            term = self._rehearse(Call(node, "", judge, self._outcome(node)), reads)
        finally:
            self._functions, self._call_names, self._mode = outer
            self.inputs = outer_inputs
        faults = list(dict.fromkeys(self._run.faults))
        distinct = {(one.name, str(one.path)): one for one in inputs}
        return Decision(Value(term.data, term.secret), faults, list(distinct.values()))

    def _outcome(self, node: Node) -> Term:
        if len(node.entries) == 1 and (name := next(iter(node.value))) not in self._call_names:
            self._refuse(node, name)
            return Term(node, UNKNOWN)
        return self.term(node)

    def _term(self, node: Node) -> Term | None:
        """Return None for an item that `if` leaves out."""
        value = node.value
        if type(value) is dict:
            if len(value) == 1:
                (name,) = value
                if name in self._call_names:
                    return self._call(node, name)
                if self.version.warns_of_unknown_calls and name.startswith("Fn::"):
                    message = f"{name!r} is no function in this version, so this is plain data."
                    self.report.warning(message, node.keys[name])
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
        if function.takes_written_name and type(written.value) is not str:
            self.report.error(f"{name}: it takes a name, written out.", written)
            return Term(node, UNKNOWN)
        reads = self._run.provisional_reads
        call = Call(node, name, function, self.term(written))
        shape = call.argument.items if isinstance(call.argument, MapTerm | ListTerm) else None
        if function.counted_late and isinstance(shape, list) and not _fits(shape, function):
            misuse = Misuse(f"write it as `{name}: {function.usage}`")
            return self._misused(call, misuse, provisional=False)
        if not self._has_shape(name, function, call.argument.node, shape):
            return Term(node, UNKNOWN)
        first = shape[0] if shape and isinstance(shape, list) else call.argument
        if function.names_resource and first.dynamic and not isinstance(first, Failure):
            message = f"{name}: a resource's name cannot come from another resource."
            self.report.error(message, first.node)
            return Term(node, UNKNOWN)
        return self._rehearse(call, reads)

    def _refuse(self, node: Node, name: str) -> None:
        if name in self.version.removed_functions:
            message = f"Version {self.version.name} no longer has the function {name!r}."
            self.report.error(message, node.keys[name], _SUCCESSORS.get(name))
        else:
            allowed = ", ".join(self._functions)
            message = f"A condition cannot use {name!r}, only {allowed}."
            self.report.error(message, node.keys[name], closest(name, self._functions))

    def _has_shape(self, name: str, function: Function, node: Node, shape: Any) -> bool:
        usage = f"Write it as `{name}: {function.usage}`."
        if function.items and not _fits(shape, function):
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
            self.met_unknown_condition = True
            outer = self._mode
            self._mode = outer if outer is Mode.SYNTAX_ONLY else Mode.UNCERTAIN
            terms = [self.term(branch) for branch in branches]
            self._mode = outer
            return Undecided(node, terms, decision.secret)
        if not decision.data and len(branches) == 1:
            return None
        term = self._term(branches[0 if decision.data else 1])
        if term and decision.secret:
            term.secret = True
            if isinstance(term, MapTerm):
                term.chosen_by_secret = True
        return term

    def _rehearse(self, call: Call, reads_before: int) -> Term:
        if self._mode is Mode.SYNTAX_ONLY:
            return Term(call.node, UNKNOWN)
        run = self._run
        run.secret = call.secret
        run.questions.clear()
        run.inputs.clear()
        try:
            call.data = run.apply(call.function, call.argument.data)
        except Misuse as misuse:
            call.secret = run.secret
            return self._misused(call, misuse, provisional=run.provisional_reads > reads_before)
        call.secret = run.secret
        if call.name == "get_file" and isinstance(call.data, str) and is_encoded_text(call.data):
            message = "get_file: this text is not UTF-8, so it arrives in Base64. Save it as UTF-8."
            self.report.warning(message, call.argument.node)
        written = call.argument.data
        keys = (
            written[1:]
            if call.name in ("get_param", "get_attr") and isinstance(written, list)
            else ()
        )
        self.inputs += [
            Input(kind, name, keys or path, call.node) for kind, name, path, _ in run.inputs
        ]
        for question in run.questions:
            self.references.add(question.resource)
            if question.for_attributes:
                use = AttributeUse(
                    question.resource, question.attribute, call.argument.position_of([1])
                )
                self.attribute_uses.append(use)
        if run.questions or call.argument.dynamic:
            return call
        return Term(call.node, call.data, call.secret)

    def _misused(self, call: Call, misuse: Misuse, provisional: bool) -> Term:
        problem = call.explain(misuse, call.secret, self.report.still_suggests)
        warning = dataclasses.replace(problem, severity="warning")
        if self._mode in (Mode.UNCERTAIN, Mode.SYNTAX_ONLY):
            if misuse.choices:  # A name that does not exist is worth a word in any branch.
                self.report.add([warning])
        elif misuse.fatal or _is_written_out(call, misuse):
            self.report.add([problem])
        elif provisional and not misuse.choices:
            self.report.add([warning])
        elif self._mode is Mode.DEFERRED:
            self.report.add([warning])
            self._run.faults.append(problem)
            name = self._undeclared(call)
            worded = problem if name is None else with_headline(problem, not_provided(name))
            return Failure(call.node, worded)
        else:
            self.report.add([self._in_heats_terms(problem, call)])
        return Term(call.node, UNKNOWN, call.secret)

    def _in_heats_terms(self, problem: Problem, call: Call) -> Problem:
        """Add Heat's words for a property that reads a parameter which is not declared."""
        name = self._undeclared(call)
        if name is None or not self.report.still_suggests:
            return problem
        path = self._template.path_to(call.node) or []
        if path[2:3] != ["properties"]:
            return problem
        headline = f"Property error: : {'.'.join(map(str, path[:4]))}: : {not_provided(name)}"
        return with_headline(problem, headline)

    @staticmethod
    def _undeclared(misused: Call) -> str | None:
        name = misused.argument.node.value
        return name if misused.name == "get_param" and type(name) is str else None


def _fits(shape: Any, function: Function) -> bool:
    least, most = function.items or (0, None)
    return type(shape) is list and least <= len(shape) <= (most or len(shape))


def _is_written_out(call: Call, misuse: Misuse) -> bool:
    """Say whether the mistake is the value of a strict key, and no function gave that value."""
    if len(misuse.path) != 1 or misuse.path[0] not in call.function.strict_keys:
        return False
    return type(call.argument.node.value[misuse.path[0]].value) is not dict
