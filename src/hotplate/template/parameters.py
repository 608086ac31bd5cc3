"""A template's parameters: their declarations, and the value that each one takes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from hotplate.limits import LIMIT_KIND
from hotplate.problems import Position, Problem, closest
from hotplate.template.budget import Budget
from hotplate.template.constraints import Constraints, read_constraints
from hotplate.template.conversions import TYPES, coerce
from hotplate.template.data import OverLimit, measure
from hotplate.template.mistakes import Mistake
from hotplate.template.nodes import Node, RespelledNode
from hotplate.template.report import Report
from hotplate.template.versions import Version
from hotplate.values import UNKNOWN, Value, is_known

_LIKELY_TYPES = {"integer": "number", "int": "number", "list": "comma_delimited_list"}
_LIKELY_TYPES |= {"map": "json", "bool": "boolean", "str": "string"}


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    type: str
    value: Value  # UNKNOWN if it is missing or wrong.
    hidden: bool
    immutable: bool
    position: Position
    custom_constraints: Sequence[tuple[str, str | None]]  # Names and descriptions, unchecked.
    is_default: bool  # Nothing overrides the template's default.
    set_at: Position | None  # Where its value is written, if that is in a file.
    label: str
    description: str


@dataclass(frozen=True, slots=True)
class Given:
    """A value for a parameter, and where it was written, if in a file."""

    value: Value
    node: Node | None = None


def declared_types(template: Node) -> dict[str, Any]:
    return {name: _plain(node, "type") for name, node in _declarations(template).items()}


def public_names(template: Node) -> set[str]:
    """Return the parameters that are certainly not hidden."""
    return {name for name, node in _declarations(template).items() if not _flag(node, "hidden")}


def mask_hidden_defaults(template: Node, report: Report) -> None:
    for node in _declarations(template).values():
        if _flag(node, "hidden") and (default := node.get("default")):
            report.mask(default)
            report.keep_secret(default.plain())


def read_parameters(
    template: Node,
    given: Mapping[str, Given],
    defaults: Mapping[str, Given],
    version: Version,
    report: Report,
    budget: Budget,
    require_values: bool,
    *,
    is_nested: bool,
) -> dict[str, Parameter]:
    declarations = report.section(template, "parameters")
    for name, setting in given.items():
        if name not in declarations:
            unknown = Mistake(
                f"The template has no parameter {name!r}.",
                setting.node.position if setting.node else None,
                report.suggest(name, declarations),
                kind="UnknownUserParameter",
                headline=f"The Parameter ({name}) was not defined in template.",
            )
            report.add([unknown])
    parameters, is_too_slow = {}, False
    for name, node in declarations.items():
        key = template.value["parameters"].keys[name]
        declaration = _Declaration(key, node, version, report, budget, is_nested)
        if is_too_slow:  # It is refused already, and each further pattern may take as long.
            declaration.constraints.checked.clear()
        parameters[name] = declaration.bind(given.get(name), defaults.get(name), require_values)
        is_too_slow |= declaration.is_too_slow
    _check_groups(template.get("parameter_groups"), declarations, report)
    return parameters


def not_provided(name: str) -> str:
    return f"The Parameter ({name}) was not provided."


def _declarations(template: Node) -> dict[str, Node]:
    section = template.get("parameters")
    return section.entries if section else {}


def _plain(node: Node, key: str) -> Any:
    found = node.get(key)
    return found.plain() if found else None


def _flag(node: Node, key: str) -> bool:
    """Read a flag that protects something, so that a mistake in it errs on the safe side."""
    try:
        return node.get(key) is not None and coerce("boolean", _plain(node, key))
    except ValueError:
        return True


class _Declaration:
    def __init__(
        self,
        key: Node,
        node: Node,
        version: Version,
        report: Report,
        budget: Budget,
        is_nested: bool,
    ) -> None:
        self.budget, self.is_nested = budget, is_nested
        self.name, self.key, self.node, self.report = str(key.value), key, node, report
        self.hidden = _flag(node, "hidden")
        self.type, self.is_too_slow = "", False
        self.constraints = Constraints([], [])
        what = f"Parameter {self.name!r}"
        if not report.expect(node, dict, what):
            return
        report.check_keys(node, version.parameter_keys, what)
        if tags := node.get("tags"):
            report.expect(tags, list, "'tags'")
        type_node = node.get("type")
        if type_node is None:
            report.error(f"{what} needs a {version.spell('type')}.", key)
        elif report.expect(type_node, str, "A parameter's type"):
            self.type = type_node.value
            if self.type not in TYPES:
                message = f"A parameter's type is one of {', '.join(TYPES)}, not {self.type!r}."
                report.error(
                    message, type_node, _LIKELY_TYPES.get(self.type) or closest(self.type, TYPES)
                )
        self.constraints = read_constraints(
            node.get("constraints"), self.type, version, report, budget
        )

    def bind(self, given: Given | None, default: Given | None, required: bool) -> Parameter:
        value = None
        setting = next((s for s in (given, default) if s and s.value.data is not None), None)
        own_default = self.node.get("default")
        # Heat looks at a default that is overridden only if there are constraints. In a nested
        # stack `parameter_defaults` takes its place, so it may yet be mended by an environment.
        is_replaced = self.is_nested and default is not None and default.value.data is not None
        if own_default and not is_replaced and (setting is None or self.constraints.checked):
            own = Given(Value(own_default.plain()), own_default)
            value = self._accept(own, "default", only_warns=self.is_nested and not required)
        if setting:
            value = self._accept(setting, "value")
        if value is None and required and self.type in TYPES:
            missing = Mistake(
                f"Parameter {self.name!r} needs a value.",
                self.key.position,
                kind="UserParameterMissing",
                headline=not_provided(self.name),
            )
            self.report.add([missing])
        source = setting.node if setting else own_default
        return Parameter(
            name=self.name,
            type=self.type,
            value=value or Value(UNKNOWN, self.hidden),
            hidden=self.hidden,
            immutable=_flag(self.node, "immutable"),
            position=self.key.position,
            custom_constraints=tuple(self.constraints.custom),
            is_default=setting is None,
            set_at=source.position if source else None,
            label=str(_plain(self.node, "label") or self.name),
            description=str(_plain(self.node, "description") or ""),
        )

    def _accept(self, given: Given, role: str, *, only_warns: bool = False) -> Value:
        secret = self.hidden or given.value.secret
        where = given.node or self.key
        subject = f"The {role} of parameter {self.name!r}"
        try:
            self._pay_for(given.value.data)
            if secret:
                self.report.keep_secret(given.value.data)
            data = coerce(self.type, given.value.data) if self.type in TYPES else UNKNOWN
            self._pay_for(data)
        except OverLimit as error:
            self.report.add(
                [Problem(f"{subject} is refused: {error}.", where.position, kind=LIMIT_KIND)]
            )
            return Value(UNKNOWN, secret)
        except ValueError as error:
            self.report.error(f"{subject} {error}.", where)
            return Value(UNKNOWN, secret)
        if secret:
            self.report.keep_secret(data)
        self._warn_if_respelled(given.node, subject)
        accepted = data
        for constraint, description in self.constraints.checked if is_known(data) else ():
            try:
                is_allowed = constraint.allows(data)
            except TimeoutError as error:
                self.is_too_slow = True
                message = f"The pattern of parameter {self.name!r} {error}."
                self.report.add([Problem(message, where.position, kind=LIMIT_KIND)])
                return Value(UNKNOWN, secret)
            if not is_allowed:
                # The choices of a hidden parameter include its secret.
                demand = "be an allowed one" if secret and constraint.choices else constraint.demand
                message = f"{subject} must {demand}. {description or ''}".rstrip()
                hint = None if secret else closest(data, constraint.choices)
                kind = "InvalidSchemaError" if role == "default" else ""
                severity: Literal["error", "warning"] = "warning" if only_warns else "error"
                self.report.add([Problem(message, where.position, hint, severity, kind=kind)])
                accepted = UNKNOWN
        return Value(accepted, secret)

    def _warn_if_respelled(self, node: Node | None, subject: str) -> None:
        if self.type == "string" and isinstance(node, RespelledNode):
            message = f"{subject} is a number to YAML, which changes its text. Put it in quotes."
            self.report.warning(message, node)

    def _pay_for(self, data: Any) -> None:
        """A default in the environment is copied into every nested stack that declares it."""
        if isinstance(data, list | dict):
            self.budget.demand_room()
            self.budget.hold(self.name, measure(data, self.budget.limits))
        else:
            measure(data, self.budget.limits)


def _check_groups(groups: Node | None, declared: Mapping[str, Node], report: Report) -> None:
    if groups is None or not groups.value or not report.expect(groups, list, "'parameter_groups'"):
        return
    grouped = set()
    for group in groups.value:
        if not report.expect(group, dict, "A parameter group"):
            continue
        members = group.get("parameters")
        if members is None:
            report.error("A parameter group needs 'parameters'.", group)
        elif report.expect(members, list, "A group's 'parameters'"):
            for member in members.value:
                name = str(member.plain())
                if name not in declared:
                    message = f"The template has no parameter {name!r}."
                    report.error(message, member, report.suggest(name, declared))
                elif name in grouped:
                    report.error(f"Parameter {name!r} is already in a group.", member)
                grouped.add(name)
