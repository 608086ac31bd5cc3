"""Compiles the template of one stack, section by section."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Mapping
from typing import Any

from hotplate.limits import DEFAULTS, LIMIT_KIND, InputLimits, utf8_size
from hotplate.problems import Problem
from hotplate.template import cfn
from hotplate.template.blueprint import Blueprint, KeyPath, ResourceDefinition
from hotplate.template.budget import Budget
from hotplate.template.compiler import Compiler
from hotplate.template.definitions import check_keys, read_outputs, read_resources
from hotplate.template.environment import Environment, read_environments
from hotplate.template.expressions import Bindings
from hotplate.template.functions.base import Facade
from hotplate.template.nodes import Node
from hotplate.template.parameters import (
    Given,
    declared_types,
    mask_hidden_defaults,
    read_parameters,
)
from hotplate.template.report import Report
from hotplate.template.sources import Sources, references
from hotplate.template.versions import read_version
from hotplate.values import MASK, UNKNOWN, Value

_UNKNOWN_FACADE = Facade(Value(UNKNOWN), Value(UNKNOWN), UNKNOWN)
_BLANKS: dict[str, Any] = {"number": 0, "boolean": False, "comma_delimited_list": [], "json": {}}


def compile_stack(
    sources: Sources,
    *,
    pseudo: Mapping[str, Any],
    require_values: bool = True,
    limits: InputLimits = DEFAULTS,
) -> Blueprint:
    """Compile a root stack. Bad input gives problems, beside all that could be understood.

    Without `require_values`, a parameter that has no value is UNKNOWN, and so is the facade.
    """
    report, budget = Report(sources.files), Budget(limits)
    template, environment = None, Environment()
    if _fits(sources, limits, report):
        template = _read_template(sources, sources.template, report, budget)
        environment = read_environments(sources, template, report, budget)
    if template and sources.unreadable and set(sources.environments) <= sources.files.keys():
        for reference in references(sources):
            if cause := sources.unreadable.get(reference.key):
                report.error(f"Cannot read {reference.key!r}: {cause}.", reference.node)
    blueprint = Blueprint(
        sources=sources,
        requires_values=require_values,
        environment=environment,
        report=report,
        budget=budget,
    )
    if template:
        facade = None if require_values else _UNKNOWN_FACADE
        _fill(blueprint, template, pseudo, facade, require_values)
    blueprint.problems = report.problems()
    return blueprint


def compile_child(
    parent: Blueprint,
    resource: str,
    file: str,
    *,
    parameters: Mapping[str, Value],
    facade: Facade,
    pseudo: Mapping[str, Any],
    parameters_from: KeyPath = (),
    require_values: bool = True,
    has_secret_text: bool = False,
) -> Blueprint:
    """Compile the nested stack that a resource of the parent makes from one of the files.

    `parameters_from` is where in the resource's properties the parameters are written.
    """
    owner = parent.resources[resource]
    given = {
        name: Given(value, owner.node_of(("properties", *parameters_from, name), key=True))
        for name, value in parameters.items()
    }
    blueprint = child_blueprint(parent, resource, given)
    blueprint.has_secret_text = has_secret_text
    if template := _read_template(parent.sources, file, blueprint.report, blueprint.budget):
        given |= _blanks(template, given, parent.environment.parameter_defaults)
        _fill(blueprint, template, pseudo, facade, require_values, is_nested=True)
    blueprint.problems = [
        parent.locate(_as_missing_property(problem, owner))
        if problem.kind == "UserParameterMissing"
        else problem
        for problem in blueprint.report.problems()
    ]
    return blueprint


def child_blueprint(parent: Blueprint, resource: str, given: dict[str, Given]) -> Blueprint:
    """Return an empty blueprint that has what a nested stack inherits."""
    report = Report(parent.sources.files)
    report.inherit_secrets(parent.report)
    environment = Environment(
        given,
        parent.environment.parameter_defaults,
        parent.environment.registry.below(resource, parent.resources[resource].type),
    )
    return Blueprint(
        sources=parent.sources,
        requires_values=parent.requires_values,
        environment=environment,
        report=report,
        budget=parent.budget.below(resource),
    )


def _blanks(
    template: Node, given: Mapping[str, Given], defaults: Collection[str]
) -> dict[str, Given]:
    """As in Heat, a null property gives a parameter that has no default its type's empty value."""
    blanks = {}
    for name, type_name in declared_types(template).items():
        is_null = name in given and given[name].value.data is None and name not in defaults
        if is_null and not template.value["parameters"].value[name].get("default"):
            blanks[name] = Given(Value(_BLANKS.get(str(type_name), "")), given[name].node)
    return blanks


def _as_missing_property(problem: Problem, owner: ResourceDefinition) -> Problem:
    """The mistake is the resource's, and the template may have many users."""
    message = f"{problem.message.removesuffix('.')} from {owner.name!r}, for {problem.position}."
    return dataclasses.replace(problem, message=message, position=owner.position)


def _fits(sources: Sources, limits: InputLimits, report: Report) -> bool:
    sizes = {key: utf8_size(text) for key, text in sources.files.items()}
    if sum(sizes.values()) <= limits.template_bytes:
        return True
    largest = max(sizes, key=sizes.__getitem__)
    message = (
        f"The template and its files come to more than {limits.told('template_bytes')}. "
        f"The largest of the {len(sizes):,} is {largest!r}, with {sizes[largest]:,} bytes."
    )
    report.add([Problem(message, kind=LIMIT_KIND)])
    return False


def _read_template(sources: Sources, file: str, report: Report, budget: Budget) -> Node | None:
    if file not in sources.files:
        report.error(f"The template {file!r} is not among the files.", None)
        return None
    root = report.read(file, budget)
    if root and root.value is None:
        report.error("The template is empty.", root)
        return None
    if root is None or not report.expect(root, dict, "A template"):
        return None
    template = cfn.as_hot(root, report)
    mask_hidden_defaults(template, report)
    return template


def _mask_declarations(blueprint: Blueprint) -> None:
    """Nothing tells where in its text the secret went, so all that comes from there is secret."""
    blueprint.description = blueprint.description and MASK
    blueprint.parameters = {
        name: dataclasses.replace(one, value=Value(one.value.data, secret=True))
        if one.is_default
        else one
        for name, one in blueprint.parameters.items()
    }


def _fill(
    blueprint: Blueprint,
    template: Node,
    pseudo: Mapping[str, Any],
    facade: Facade | None,
    require_values: bool,
    *,
    is_nested: bool = False,
) -> None:
    report, environment = blueprint.report, blueprint.environment
    blueprint.file, blueprint.is_cfn = template.file, cfn.is_cfn(template)
    if blueprint.has_secret_text:
        report.mask(template)
    version = read_version(template, report)
    if version is None:
        return
    if description := template.get("description"):
        blueprint.description = str(description.plain())
    blueprint.parameters = read_parameters(
        template,
        environment.parameters,
        environment.parameter_defaults,
        version,
        report,
        blueprint.budget,
        require_values,
        is_nested=is_nested,
    )
    if blueprint.has_secret_text:
        _mask_declarations(blueprint)
    values = {name: parameter.value for name, parameter in blueprint.parameters.items()}
    pseudo = cfn.pseudo_parameters(pseudo) if blueprint.is_cfn else pseudo
    values = {name: Value(data) for name, data in pseudo.items()} | values
    mappings = template.get("mappings")
    zones = blueprint.sources.availability_zones
    bindings = Bindings(
        sources=blueprint.sources,
        file=template.file,
        parameters=values,
        facade=facade,
        availability_zones=UNKNOWN if zones is None else list(zones),
        report=report,
        budget=blueprint.budget,
        mappings=mappings.plain() if mappings else {},
        has_secret_text=blueprint.has_secret_text,
    )
    resources = report.section(template, "resources")
    if len(resources) > blueprint.budget.limits.resources:
        message = f"The template has more than {blueprint.budget.limits.told('resources')}."
        report.add([Problem(message, template.keys["resources"].position, kind=LIMIT_KIND)])
        return
    blueprint.budget.earn(len(resources))
    # Validation does not know yet whether these will be overridden.
    provisional = {
        name
        for name, each in blueprint.parameters.items()
        if each.is_default and not require_values
    }
    compiler = Compiler(version, template, bindings, resources, provisional)
    check_keys(template, "sections", "A template", compiler)
    if version.condition_functions:
        compiler.define_conditions(report.section(template, "conditions"))
    if resources:
        section = template.value["resources"]
        blueprint.resources = read_resources(section, environment.registry, compiler)
    if report.section(template, "outputs"):
        blueprint.outputs = read_outputs(template.value["outputs"], blueprint.resources, compiler)
