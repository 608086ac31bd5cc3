"""The `resource_registry`: which type or template stands behind a type's name."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from hotplate.problems import closest
from hotplate.template.nodes import Node
from hotplate.template.report import Report
from hotplate.template.sources import is_template_name, registry_base


@dataclass(frozen=True, slots=True)
class Rule:
    name: str  # Ends with "*" in a wildcard.
    target: str
    base: str = ""  # A template is looked for beside this file.

    def apply(self, type_name: str) -> str | None:
        if not self.name.endswith("*"):
            return self.target if type_name == self.name else None
        if not type_name.startswith(self.name[:-1]) or type_name == self.target:
            return None
        if self.target.endswith("*"):
            return self.target[:-1] + type_name[len(self.name) - 1 :]
        return self.target


HOOKS = tuple(
    f"{when}-{verb}" for verb in ("create", "update", "delete") for when in ("pre", "post")
)

_OLD_NAMES = (
    Rule("OS::Quantum*", "OS::Neutron*"),
    Rule("OS::Ceilometer::*", "OS::Aodh::*"),
    Rule("OS::Metering::Alarm", "OS::Aodh::Alarm"),
    Rule("OS::Heat::SoftwareDeployments", "OS::Heat::SoftwareDeploymentGroup"),
    Rule("OS::Heat::StructuredDeployments", "OS::Heat::StructuredDeploymentGroup"),
)
_LONGEST_CHAIN = 100
_CONTROLS = {"hooks": HOOKS, "restricted_actions": ("update", "replace")}


@functools.lru_cache(maxsize=256)
def _as_named_now(type_name: str) -> str:
    return next(filter(None, (rule.apply(type_name) for rule in _OLD_NAMES)), type_name)


@dataclass
class Registry:
    rules: dict[str, Rule] = field(default_factory=dict)
    resources: dict[str, Registry] = field(default_factory=dict)  # By name or pattern.
    controls: dict[str, frozenset[str]] = field(default_factory=dict)  # Of one resource's entry.
    _wildcards: list[Rule] | None = None

    def load(self, node: Node, report: Report) -> None:
        base = registry_base(node)
        for name, item in node.entries.items():
            if name == "resources":
                for pattern, inner in report.section(node, name).items():
                    self._load_resource(pattern, inner, base, report)
            elif name != "base_url":
                self._load_rule(name, item, base, report)

    def _load_resource(self, pattern: str, node: Node, base: str, report: Report) -> None:
        if node.value is None or not report.expect(node, dict, f"The entry for {pattern!r}"):
            return
        own = self.resources.setdefault(pattern, Registry())
        for name, item in node.entries.items():
            if name in _CONTROLS:
                own._load_control(name, item, report)
            elif type(item.value) is dict:
                own._load_resource(name, item, base, report)
            else:
                own._load_rule(name, item, base, report)

    def _load_control(self, name: str, node: Node, report: Report) -> None:
        allowed, words = _CONTROLS[name], set()
        for item in node.value if type(node.value) is list else [node] * (node.value is not None):
            if item.value in allowed:
                words.add(item.value)
            else:
                message = f"Each of {name!r} must be one of: {', '.join(allowed)}."
                report.error(message, item, closest(item.plain(), allowed))
        self.controls[name] = frozenset(words)

    def controls_of(self, resource: str, name: str) -> frozenset[str]:
        """Return a resource's "hooks" or "restricted_actions", from every pattern that matches."""
        return frozenset(
            word
            for pattern, own in self.resources.items()
            if own.controls and fnmatchcase(resource, pattern)
            for word in own.controls.get(name, ())
        )

    def _load_rule(self, name: str, node: Node, base: str, report: Report) -> None:
        if node.value is not None and report.expect(node, str, f"What {name!r} maps to"):
            self.rules[name] = Rule(name, node.value, base)

    def resolve(self, type_name: str, resource: str) -> tuple[str, list[Rule]]:
        """Follow mappings to their end, and return the ones taken. Raises ValueError on a loop."""
        if not (self.rules or self.resources):
            return _as_named_now(type_name), []
        names = [type_name]
        taken: list[Rule] = []
        while not (taken and is_template_name(names[-1])):
            for rule in self._candidates(names[-1], resource):
                if (target := rule.apply(names[-1])) is not None:
                    break
            else:
                return _as_named_now(names[-1]), taken
            if len(taken) == _LONGEST_CHAIN:
                raise ValueError(f"The resource_registry maps this over {_LONGEST_CHAIN} times.")
            if rule in taken:
                raise ValueError(f"The resource_registry has a loop: {' -> '.join(names)}.")
            names.append(target)
            taken.append(rule)
        return names[-1], taken

    def _candidates(self, type_name: str, resource: str) -> Iterator[Rule]:
        if (own := self.resources.get(resource)) and type_name in own.rules:
            yield own.rules[type_name]
        if self._wildcards is None:
            self._wildcards = [rule for name, rule in self.rules.items() if name.endswith("*")]
        exact = [self.rules[type_name]] if type_name in self.rules else []
        yield from sorted(exact + self._wildcards, key=lambda rule: rule.name)

    def below(self, resource: str, type_name: str) -> Registry:
        """Return the registry of a resource's nested stack."""
        # Without the mapping that led here, a template can wrap the type that it stands in for.
        resolved, taken = self.resolve(type_name, resource)
        used = taken[-1:] if is_template_name(resolved) else []
        child = Registry({name: rule for name, rule in self.rules.items() if rule not in used})
        for pattern, own in self.resources.items():
            if fnmatchcase(resource, pattern):
                child._merge_resources(own)
        return child

    def _merge_resources(self, other: Registry) -> None:
        for pattern, theirs in other.resources.items():
            own = self.resources.setdefault(pattern, Registry())
            own.rules |= theirs.rules
            for name, words in theirs.controls.items():
                own.controls[name] = own.controls.get(name, frozenset()) | words
            own._merge_resources(theirs)
