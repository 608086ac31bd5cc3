"""The checks of a template that need the cloud."""

from __future__ import annotations

from hotplate.cloud.names import NameNotUsable
from hotplate.engine.books import secret_values
from hotplate.engine.outline import names_in
from hotplate.engine.resolver import Resolver
from hotplate.problems import Position, Problem
from hotplate.records import Instance, Summary
from hotplate.sdk import CloudError
from hotplate.values import same


async def cloud_problems(resolver: Resolver, earlier: Summary) -> list[Problem]:
    """Check that the cloud has the services that a template needs, and all that it names."""
    run, outline = resolver.run, resolver.outline
    blueprint = outline.blueprint
    problems: list[Problem] = []

    async def check(kind: str, name: str, position: Position, pins: Instance | None) -> None:
        try:
            if (kind, name) not in outline.named:
                await run.names.look_up(kind, name, pins.names if pins else None)
        except (NameNotUsable, CloudError) as error:
            if isinstance(error, CloudError) and error.transient:
                raise
            message = run.books.redact(str(error))
            suggestion = getattr(error, "suggestion", None) if message == str(error) else None
            problems.append(Problem(message, position, suggestion))

    for name, kind, item in outline.constrained_parameters():
        parameter = blueprint.parameters[name]
        before = earlier.parameters.get(name)
        if before is None or not same(before.data, parameter.value.data):
            await check(kind, str(item), parameter.position, None)
    for name, resource_type in outline.types.items():
        definition, static = blueprint.resources[name], outline.static(name)
        if resource_type.service and run.cloud and not run.cloud.offers(resource_type.service):
            message = f"{resource_type.name} needs {resource_type.service}, which this cloud lacks."
            problems.append(Problem(message, definition.type_position))
            continue
        run.books.redact.learn(secret_values(static.properties, static.secret))
        for kind, text, path in names_in(resource_type, static.properties):
            position = definition.position_of(("properties", *path))
            await check(kind, text, position, resolver.compared_with(name))
    return [blueprint.locate(problem) for problem in problems]
