"""Compiled expressions, and their evaluation against the resources of a stack."""

from __future__ import annotations

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from hotplate.limits import LIMIT_KIND
from hotplate.problems import HotplateError, Position, Problem, closest
from hotplate.template.budget import Budget
from hotplate.template.data import OverLimit, copy, kind_of, measure, too_large
from hotplate.template.functions.base import Facade, Function, Misuse
from hotplate.template.nodes import Node
from hotplate.template.report import Report
from hotplate.template.sources import Sources, join
from hotplate.values import MASK, UNKNOWN, Unknown, Value, is_known

_SMALL = 1024  # What is smaller is paid for with the template's own items.
_SPENDS_BETWEEN_CLOCKS = 64


class Scope(Protocol):
    """The resources of a stack. Any answer may be or hold UNKNOWN."""

    def reference(self, resource: str) -> Value: ...

    def attribute(self, resource: str, name: str, path: Sequence[Any]) -> Value:
        """The path is the scope's to follow, because a group follows it within each member."""

    def attribute_names(self, resource: str) -> Sequence[str]: ...


class EvaluationError(HotplateError):
    def __init__(self, problems: list[Problem]) -> None:
        self.problems = problems
        super().__init__("\n".join(map(str, problems)))


@dataclass(slots=True, repr=False)
class Bindings:
    """What is fixed once a template has its parameters."""

    sources: Sources
    file: str
    parameters: Mapping[str, Value]
    facade: Facade | None
    availability_zones: list[str] | Unknown
    report: Report
    budget: Budget
    mappings: Any = None  # That section of a template in CloudFormation's dialect.
    resources: Collection[str] = ()  # Those whose condition holds.
    has_secret_text: bool = False


class Term:
    """A part of an expression. A plain Term is a constant."""

    __slots__ = ("data", "dynamic", "node", "secret")

    def __init__(self, node: Node, data: Any, secret: bool = False, dynamic: bool = False) -> None:
        self.node = node
        self.data = data  # Its value, with UNKNOWN for whatever comes from a resource.
        self.secret = secret
        self.dynamic = dynamic  # Whether `data` is less than the whole answer.

    def evaluate(self, run: Run) -> Any:
        if self.secret:
            run.secret = True
        return self.compute(run) if self.dynamic else self.data

    def compute(self, run: Run) -> Any:
        return self.data

    def position_of(self, path: Sequence[str | int]) -> Position:
        return self.node_of(path).position

    def node_of(self, path: Sequence[str | int], key: bool = False) -> Node:
        """Return the part at the path, or the nearest one that is written."""
        term = self
        for depth, step in enumerate(path, 1):
            if isinstance(term, MapTerm) and isinstance(step, str) and step in term.items:
                if key and depth == len(path):
                    return term.node.keys[step]
                term = term.items[step]
            elif isinstance(term, ListTerm) and isinstance(step, int) and step < len(term.items):
                term = term.items[step]
            else:
                break
        return term.node


class ListTerm(Term):
    __slots__ = ("items",)

    def __init__(self, node: Node, items: list[Term]) -> None:
        super().__init__(node, [item.data for item in items])
        self.items = items
        for item in items:
            self.secret |= item.secret
            self.dynamic |= item.dynamic

    def compute(self, run: Run) -> Any:
        return [item.evaluate(run) for item in self.items]


class MapTerm(Term):
    __slots__ = ("chosen_by_secret", "items")

    def __init__(self, node: Node, items: dict[str, Term]) -> None:
        super().__init__(node, {key: item.data for key, item in items.items()})
        self.items = items
        self.chosen_by_secret = False
        for item in items.values():
            self.secret |= item.secret
            self.dynamic |= item.dynamic

    def compute(self, run: Run) -> Any:
        return {key: item.evaluate(run) for key, item in self.items.items()}


class Call(Term):
    __slots__ = ("argument", "function", "name")

    def __init__(self, node: Node, name: str, function: Function, argument: Term) -> None:
        super().__init__(node, UNKNOWN, argument.secret, dynamic=True)
        self.name = name
        self.function = function
        self.argument = argument

    def compute(self, run: Run) -> Any:
        outer, run.secret = run.secret, self.secret
        try:
            return run.apply(self.function, self.argument.evaluate(run))
        except Misuse as misuse:
            run.problems.append(self.explain(misuse, run.secret))
            return UNKNOWN
        finally:
            run.secret |= outer

    def explain(self, misuse: Misuse, secret: bool, suggest: bool = True) -> Problem:
        message, suggestion = misuse.message, None
        if "{}" in message:
            # A constant that is written in the argument is no secret, even beside one.
            secret = secret and not _is_public(self.argument, misuse)
            culprit = misuse.culprit
            shown = kind_of(culprit) if isinstance(culprit, list | dict) else f"{culprit!r:.200}"
            message = message.replace("{}", MASK if secret else shown)
            if suggest and not secret and isinstance(culprit, str):
                suggestion = closest(culprit, misuse.choices)
        message = (
            f"{self.name}: {message}." if self.name else f"{message.capitalize()[0]}{message[1:]}."
        )
        return Problem(
            message, self.argument.position_of(misuse.path), suggestion, kind=misuse.kind
        )


def _is_public(term: Term, misuse: Misuse) -> bool:
    for step in misuse.path:
        if isinstance(term, MapTerm) and isinstance(step, str) and step in term.items:
            if step == misuse.culprit:
                return True
            term = term.items[step]
        elif isinstance(term, ListTerm) and isinstance(step, int):
            term = term.items[step]
    return type(term) is Term and not term.secret and term.data == misuse.culprit


class Undecided(Term):
    """An `if` whose condition is not known. Either branch may be needed, and neither can fail."""

    __slots__ = ("branches",)

    def __init__(self, node: Node, branches: list[Term], secret: bool) -> None:
        secret = secret or any(branch.secret for branch in branches)
        super().__init__(node, UNKNOWN, secret, any(branch.dynamic for branch in branches))
        self.branches = branches

    def compute(self, run: Run) -> Any:
        known_problems = len(run.problems)
        for branch in self.branches:
            branch.evaluate(run)
        del run.problems[known_problems:]
        return UNKNOWN


class Failure(Term):
    """A mistake that fails only the output that holds it."""

    __slots__ = ("problem",)

    def __init__(self, node: Node, problem: Problem) -> None:
        super().__init__(node, UNKNOWN, dynamic=True)
        self.problem = problem

    def compute(self, run: Run) -> Any:
        run.problems.append(self.problem)
        return UNKNOWN


class Run:
    """One evaluation: the `Context` of its functions, and what it has met so far."""

    def __init__(self, bindings: Bindings, scope: Scope) -> None:
        self.bindings = bindings
        self.parameters = bindings.parameters
        self.resource_names = bindings.resources
        self.mappings = bindings.mappings
        self.facade = bindings.facade
        self.availability_zones = bindings.availability_zones
        self.scope = scope
        self.secret = False
        self.problems: list[Problem] = []
        self.budget = bindings.budget
        self._subject = 0  # Which expression is being evaluated.
        self._spent = self._spent_on_call = self._spends = 0
        self._timed_until = 0.0

    def apply(self, function: Function, argument: Any) -> Any:
        self._spent_on_call = 0
        try:
            if not function.is_timed:
                return function.apply(argument, self)
            self.budget.seconds_left()
            self._timed_until = time.thread_time()
            try:
                return function.apply(argument, self)
            finally:
                self._pay_for_time()
        except UnicodeError:
            raise Misuse("the text is not valid Unicode") from None
        except OverLimit as error:
            raise Misuse(str(error), fatal=True, kind=LIMIT_KIND) from None

    def value(self, term: Term) -> Value:
        """Evaluate a whole expression, to data that shares nothing."""
        self.secret, self._subject, self._spent = self.bindings.has_secret_text, id(term), 0
        data: Any = UNKNOWN
        try:
            data = term.evaluate(self)
            if isinstance(data, (list, dict)):
                self._hold(self.measure(data))
                data = copy(data)
            elif isinstance(data, str):
                self._hold(len(data))
        except OverLimit as error:
            self.problems.append(Problem(error.sentence, term.node.position, kind=LIMIT_KIND))
        except RecursionError:  # Each template is shallow, but one's outputs can read the next's.
            message = "The value comes through too many functions and nested stacks' outputs."
            self.problems.append(Problem(message, term.node.position, kind=LIMIT_KIND))
        return Value(data, self.secret)

    def finish(self) -> None:
        if self.problems:
            locate = self.bindings.report.locate
            raise EvaluationError([locate(problem) for problem in dict.fromkeys(self.problems)])

    def reveal(self, value: Value) -> Any:
        self.secret |= value.secret
        return value.data

    def spend(self, size: int) -> None:
        self._spent_on_call += size
        if self._spent_on_call > self.budget.limits.value_bytes:
            raise too_large(self.budget.limits)
        self._spent += size
        self._hold(self._spent)
        self._spends += 1
        if self._spends % _SPENDS_BETWEEN_CLOCKS == 0:
            self._pay_for_time()
            self.budget.seconds_left()

    def measure(self, data: Any) -> int:
        self.budget.demand_room()
        try:
            return measure(data, self.budget.limits)
        except OverLimit:
            # Finding that out was slow, and a template could ask for it any number of times.
            self._spent += self.budget.limits.value_bytes
            self._hold(self._spent)
            raise

    def _hold(self, size: int) -> None:
        if size > _SMALL:
            self.budget.hold(self._subject, size)

    def _pay_for_time(self) -> None:
        since, self._timed_until = self._timed_until, time.thread_time()
        self.budget.spend_time(self._timed_until - since)

    def parameter(self, name: str) -> Any:
        return self.reveal(self.parameters[name])

    def file(self, reference: str) -> Any:
        sources = self.bindings.sources
        key = sources.find(reference, self.bindings.file)
        if key is not None:
            return sources.files[key]
        if join(self.bindings.file, reference) in sources.unreadable:
            return UNKNOWN  # It is reported with its cause.
        message = "{} is not among the stack's files, and nothing is fetched"
        raise Misuse(message, culprit=reference, choices=sources.files)

    def has_resource(self, name: str) -> bool:
        return name in self.bindings.resources

    def reference(self, resource: str) -> Any:
        return self.reveal(self.scope.reference(resource))

    def attribute(self, resource: str, name: Any, path: Sequence[Any] = ()) -> Any:
        if name is UNKNOWN:
            return UNKNOWN
        return self.reveal(self.scope.attribute(resource, name, path))

    def attributes(self, resource: str) -> Any:
        names: Any = self.scope.attribute_names(resource)
        if not is_known(names):
            return UNKNOWN
        return {name: self.attribute(resource, name) for name in names}

    def condition(self, name: str) -> Any:
        raise AssertionError("Conditions are decided when a template is compiled.")


class Expression:
    """A value in a template, with its parameters, files and conditions bound."""

    __slots__ = ("bindings", "term")

    def __init__(self, term: Term, bindings: Bindings) -> None:
        self.term = term
        self.bindings = bindings

    def evaluate(self, scope: Scope) -> Value:
        """Raises EvaluationError."""
        term = self.term
        if not term.dynamic and term.data == {}:  # As most metadata and update policies are.
            return Value({}, term.secret or self.bindings.has_secret_text)
        run = Run(self.bindings, scope)
        value = run.value(term)
        run.finish()
        return value
