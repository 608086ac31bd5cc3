"""The checks of a template that need the cloud, or the stack's past."""

from __future__ import annotations

from collections.abc import Iterator

from hotplate.cloud.names import NameNotUsable
from hotplate.engine.availability import lack_of_service, lacks_in
from hotplate.engine.outline import Outline
from hotplate.engine.pace import unhurried
from hotplate.engine.readings import names_in
from hotplate.engine.resolver import Resolver
from hotplate.problems import Position, Problem
from hotplate.records import Instance, Summary
from hotplate.sdk import CloudError
from hotplate.values import is_known, same


async def parameter_problems(resolver: Resolver, earlier: Summary) -> list[Problem]:
    """Check that the cloud has the services that a template needs, and what parameters name."""
    outline, cloud = resolver.outline, resolver.run.cloud_in(resolver.site.region)
    blueprint = outline.blueprint
    problems: list[Problem] = []
    for name, kind, item in outline.constrained_parameters():
        parameter = blueprint.parameters[name]
        before = earlier.parameters.get(name)
        if before is None or not same(before.data, parameter.value.data):
            problems += await _look_for(resolver, kind, str(item), parameter.position, None)
    lacks = await lacks_in(cloud, outline) if cloud else []
    return [*lacks, *map(blueprint.locate, problems)]


async def property_problems(resolver: Resolver) -> list[Problem]:
    """Check that the cloud has all that the properties name."""
    run, outline = resolver.run, resolver.outline
    cloud = run.cloud_in(resolver.site.region)
    problems: list[Problem] = []
    # A nested stack may make such an object, which only the preview can tell.
    in_doubt = {kind.kind for nested in outline.tree[1:] for kind in nested.types.values()}
    async for name, resource_type in unhurried(outline.types.items()):
        if outline.is_nest(name) or (cloud and await lack_of_service(cloud, resource_type)):
            continue
        definition, static = outline.blueprint.resources[name], outline.static(name)
        run.books.redact.learn(static.properties[key] for key in static.secret)
        for kind, text, path in names_in(resource_type, static.properties):
            if kind in in_doubt:
                continue
            position = definition.position_of(("properties", *path))
            problems += await _look_for(
                resolver, kind, text, position, resolver.compared_with(name)
            )
    return [outline.blueprint.locate(problem) for problem in problems]


def immutable_problems(outline: Outline, earlier: Summary) -> Iterator[Problem]:
    for name in earlier.immutable:
        parameter = outline.blueprint.parameters.get(name)
        if parameter is None or not is_known(parameter.value.data):
            continue
        if not same(earlier.parameters[name].data, parameter.value.data):
            message = f"Parameter {name!r} is immutable, so an update cannot change it."
            yield outline.blueprint.locate(Problem(message, parameter.position))


async def _look_for(
    resolver: Resolver, kind: str, name: str, position: Position, pins: Instance | None
) -> list[Problem]:
    try:
        if not resolver.is_made_in_tree(kind, name):
            await resolver.names.look_up(kind, name, pins.names if pins else None)
    except (NameNotUsable, CloudError) as error:
        if isinstance(error, CloudError) and error.transient:
            raise
        message = resolver.run.books.redact(str(error))
        suggestion = getattr(error, "suggestion", None) if message == str(error) else None
        return [Problem(message, position, suggestion)]
    return []
