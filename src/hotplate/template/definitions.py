"""Reads the `resources` and `outputs` sections."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any, cast

from hotplate.problems import Problem, closest
from hotplate.template import cfn
from hotplate.template.blueprint import DeletionPolicy, OutputDefinition, ResourceDefinition
from hotplate.template.compiler import Compiler, Mode
from hotplate.template.data import kind_of
from hotplate.template.expressions import Call, Expression, ListTerm, Term, Undecided
from hotplate.template.mistakes import with_headline
from hotplate.template.nodes import Node
from hotplate.template.ordering import dependencies_first
from hotplate.template.registry import Registry
from hotplate.template.report import Report
from hotplate.template.sources import Sources, is_template_name, join
from hotplate.template.versions import first_with
from hotplate.values import UNKNOWN, Value

_LONGEST_CYCLE_SHOWN = 20


def check_keys(node: Node, part: str, what: str, compiler: Compiler, ignored: bool = False) -> None:
    """Report the keys that a part of the version, such as "resource_keys", does not have."""
    allowed, spell = getattr(compiler.version, part), compiler.version.spell
    tell = compiler.report.warning if ignored else compiler.report.error
    for key in node.value:
        if key not in allowed:
            message = f"{what} {'ignores' if ignored else 'cannot have'} {spell(key)!r}"
            if spell(key) != key:
                tell(f"{message}: only {cfn.AWS_KEY} has conditions.", node.keys[key])
            elif since := first_with(part, key):
                tell(f"{message} before version {since}.", node.keys[key])
            elif part == "sections":
                problem = Problem(f"{message}.", node.keys[key].position, closest(key, allowed))
                headline = f"The template section is invalid: {key}"
                compiler.report.add([with_headline(problem, headline)])
            else:
                tell(f"{message}.", node.keys[key], closest(key, allowed))


def _condition(node: Node, compiler: Compiler) -> Value:
    condition = node.get("condition")
    if condition is None or not compiler.version.condition_functions:
        return Value(True)
    return compiler.condition(condition)


def read_resources(
    section: Node, registry: Registry, compiler: Compiler
) -> dict[str, ResourceDefinition]:
    report = compiler.report
    enabled: dict[str, bool] = {}  # Whether that is certain.
    for name, node in section.entries.items():
        if report.expect(node, dict, f"Resource {name!r}"):
            is_lenient = compiler.version.ignores_resource_keys
            check_keys(node, "resource_keys", f"Resource {name!r}", compiler, is_lenient)
            if node.get("type") is None:
                report.error(
                    f"Resource {name!r} needs a {compiler.version.spell('type')}.",
                    section.keys[name],
                )
        holds = _condition(node, compiler).data
        if holds is not False:
            enabled[name] = holds is True
        else:
            _check_disabled(node, compiler)
    compiler.bindings.resources = enabled

    definitions = {}
    uncertain = set()
    for name, certain in enabled.items():
        compiler.begin(Mode.STRICT if certain else Mode.UNCERTAIN)
        if definition := _resource(name, section, registry, compiler):
            definitions[name] = definition
        if compiler.met_unknown_condition:
            uncertain.add(name)
    if len(definitions) < len(enabled):
        _forget(enabled.keys() - definitions.keys(), definitions)
    return _in_order(definitions, uncertain, compiler)


def _check_disabled(resource: Node, compiler: Compiler) -> None:
    compiler.begin(Mode.SYNTAX_ONLY)
    for key in ("properties", "metadata", "update_policy"):
        if node := resource.get(key):
            compiler.term(node)


def _forget(unreadable: set[str], definitions: Mapping[str, ResourceDefinition]) -> None:
    """Keep the promise that whatever a definition names is a definition too."""
    for definition in definitions.values():
        definition.depends_on -= unreadable
        uses = definition.attribute_uses
        definition.attribute_uses = [use for use in uses if use.resource not in unreadable]


def _in_order(
    definitions: Mapping[str, ResourceDefinition], uncertain: set[str], compiler: Compiler
) -> dict[str, ResourceDefinition]:
    """A cycle through an `uncertain` resource may not be there once its conditions are known."""
    order, cycles = dependencies_first({name: d.depends_on for name, d in definitions.items()})
    for cycle in cycles:
        shown = cycle[:_LONGEST_CYCLE_SHOWN]
        if len(cycle) > len(shown):
            shown.append(f"({len(cycle) - len(shown)} more)")
        message = f"Resources depend on each other in a cycle: {' -> '.join([*shown, cycle[0]])}."
        position = definitions[cycle[0]].position
        if uncertain.intersection(cycle):
            compiler.report.warning(message, position)
        else:
            compiler.report.add([Problem(message, position, kind="CircularDependencyException")])
    return {name: definitions[name] for name in order}


def _resource(
    name: str, section: Node, registry: Registry, compiler: Compiler
) -> ResourceDefinition | None:
    node, key = section.value[name], section.keys[name]
    if "/" in name:
        compiler.report.error("A resource's name cannot contain '/'.", key)
    elif not name:
        compiler.report.error("A resource's name cannot be empty.", key)
    properties = _map(node, "properties", compiler)
    if isinstance(properties.term, Call) and _has_keys_from_resource(properties.term):
        message = "The names of a resource's properties cannot come from another resource."
        compiler.report.error(message, properties.term.node)
    metadata = _map(node, "metadata", compiler)
    update_policy = _map(node, "update_policy", compiler)
    explicit = _explicit_dependencies(node, section.entries, compiler)
    deletion_policy = _deletion_policy(node, compiler)
    external_id = _constant(node, "external_id", compiler)
    if node.get("external_id") and explicit:
        message = "A resource with an 'external_id' cannot have 'depends_on'."
        compiler.report.error(message, node.keys["depends_on"])
    type_node = node.get("type")
    if type_node is None or not compiler.report.expect(type_node, str, "A resource's type"):
        return None
    sources, report = compiler.bindings.sources, compiler.report
    resolved = resolve_type(name, type_node.value, type_node, registry, sources, report)
    if resolved is None:
        return None
    return ResourceDefinition(
        name=name,
        position=key.position,
        type=type_node.value,
        type_position=type_node.position,
        resolved_type=resolved[0],
        provider=resolved[1],
        depends_on=frozenset(explicit | compiler.references),
        deletion_policy=deletion_policy,
        external_id=external_id,
        hooks=registry.controls_of(name, "hooks"),
        restricted_actions=registry.controls_of(name, "restricted_actions"),
        metadata=metadata,
        update_policy=update_policy,
        attribute_uses=compiler.attribute_uses,
        _inputs=compiler.inputs,
        _properties=properties,
        _node=node,
        _key=key,
    )


def _has_keys_from_resource(call: Call) -> bool:
    """Keys that are unknown only for want of a parameter's value will be known in time."""
    parts = call.argument.items if isinstance(call.argument, ListTerm) else []
    from_parameters = any(part.data is UNKNOWN and not part.dynamic for part in parts)
    return call.data is UNKNOWN and not from_parameters


def _map(resource: Node, key: str, compiler: Compiler) -> Expression:
    node = resource.get(key)
    term = compiler.term(node) if node else Term(resource, {})
    if term.data is None:
        term = Term(term.node, {})
    elif term.data is not UNKNOWN and not isinstance(term.data, dict):
        message = f"{compiler.version.spell(key)!r} must be a map, not {kind_of(term.data)}."
        compiler.report.error(message, term.node)
        term = Term(term.node, UNKNOWN)
    return Expression(term, compiler.bindings)


def _explicit_dependencies(
    resource: Node, declared: Collection[str], compiler: Compiler
) -> set[str]:
    node = resource.get("depends_on")
    names: set[str] = set()
    key = compiler.version.spell("depends_on")
    if node is None:
        return names
    for item in node.value if type(node.value) is list else [node]:
        if not compiler.report.expect(item, str, f"Each name in {key!r}"):
            continue
        if item.value not in declared:
            message = f"{key}: there is no resource {item.value!r}."
            compiler.report.error(message, item, compiler.report.suggest(item.value, declared))
        elif item.value in compiler.bindings.resources:
            names.add(item.value)
    return names


def _constant(resource: Node, key: str, compiler: Compiler) -> Any:
    """Return a string that may come from parameters but not from resources, or None."""
    node = resource.get(key)
    if node is None:
        return None
    term, key = compiler.term(node), compiler.version.spell(key)
    if term.dynamic:
        compiler.report.error(f"{key!r} cannot come from a resource.", node)
    elif isinstance(term.data, str):
        return term.data
    elif term.data is not None and term.data is not UNKNOWN:
        compiler.report.error(f"{key!r} must be a string, not {kind_of(term.data)}.", node)
    return None


def _deletion_policy(resource: Node, compiler: Compiler) -> DeletionPolicy:
    policy = _constant(resource, "deletion_policy", compiler)
    allowed = compiler.version.deletion_policies
    if policy in allowed:
        return cast(DeletionPolicy, policy.capitalize())
    if policy is not None:
        node = resource.value["deletion_policy"]
        hint = closest(policy, allowed[:3]) if node.value == policy else None
        key = compiler.version.spell("deletion_policy")
        compiler.report.error(f"{key!r} is one of {', '.join(allowed)}.", node, hint)
    return "Delete"


def resolve_type(
    name: str, written: str, node: Node, registry: Registry, sources: Sources, report: Report
) -> tuple[str, str | None] | None:
    """Return the final type and the key of its template, if it is one."""
    try:
        resolved, rules = registry.resolve(written, name)
    except ValueError as error:
        report.error(str(error), node)
        return None
    if not is_template_name(resolved):
        return resolved, None
    base = rules[-1].base if rules else node.file
    provider = sources.find(resolved, base)
    if provider is not None:
        return resolved, provider
    if join(base, resolved) not in sources.unreadable:
        message = f"{resolved!r} is not among the stack's files, and nothing is fetched."
        report.error(message, node, report.suggest(resolved, sources.files))
    return None


def read_outputs(
    section: Node, resources: Collection[str], compiler: Compiler
) -> dict[str, OutputDefinition]:
    outputs = {}
    for name, node in section.entries.items():
        what = f"Output {name!r}"
        if not compiler.report.expect(node, dict, what):
            continue
        check_keys(node, "output_keys", what, compiler, ignored=True)
        if "value" not in node.value:
            compiler.report.error(
                f"{what} needs a {compiler.version.spell('value')}.", section.keys[name]
            )
            continue
        holds = _condition(node, compiler)
        compiler.begin(Mode.DEFERRED if holds.data is True else Mode.UNCERTAIN)
        term = Term(node, None) if holds.data is False else compiler.term(node.value["value"])
        if holds.data is UNKNOWN:
            term = Undecided(node, [term], holds.secret)
        term.secret |= holds.secret
        description = node.get("description")
        outputs[name] = OutputDefinition(
            name=name,
            description=str(description.plain()) if description else "",
            value=Expression(term, compiler.bindings),
            position=section.keys[name].position,
            attribute_uses=[use for use in compiler.attribute_uses if use.resource in resources],
            inputs=compiler.inputs,
        )
    return outputs
