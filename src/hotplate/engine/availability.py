"""Whether a cloud has what a resource type needs."""

from __future__ import annotations

from hotplate.cloud.apis import api_named
from hotplate.engine.catalog import AnyType
from hotplate.engine.outline import Outline
from hotplate.problems import Position, Problem
from hotplate.sdk import Cloud
from hotplate.template.mistakes import Mistake

UNAVAILABLE = 99001  # Heat's code, which `ignore_errors` takes.


async def lack_of_service(
    cloud: Cloud, resource_type: AnyType, position: Position | None = None
) -> Problem | None:
    name, service, extension = resource_type.name, resource_type.service, resource_type.extension
    if service is None:
        return None
    if not cloud.offers(service):
        service_type = api_named(service).service_type
        needed, reason = service, f"{service} {service_type} endpoint is not in service catalog."
    elif extension and not await cloud.service(service).has_extension(extension):
        needed = f"the extension {extension} of {service}"
        reason = f"Required extension {extension} in {service} service is not available."
    else:
        return None
    return Mistake(
        f"{name} needs {needed}, which this cloud lacks.",
        position,
        kind="ResourceTypeUnavailable",
        headline=f"HEAT-E{UNAVAILABLE} Service {service} is not available for resource type "
        f"{name}, reason: {reason}",
    )


async def lacks_in(cloud: Cloud, outline: Outline) -> list[Problem]:
    """Return those of one stack's own resources."""
    blueprint = outline.blueprint
    found = [
        await lack_of_service(cloud, resource_type, blueprint.resources[name].type_position)
        for name, resource_type in outline.types.items()
    ]
    return [blueprint.locate(problem) for problem in found if problem]
