"""Whether a cloud has what a resource type needs."""

from __future__ import annotations

from collections.abc import Sequence

from hotplate.cloud.apis import api_named
from hotplate.engine.catalog import AnyType
from hotplate.engine.outline import Outline
from hotplate.problems import Position, Problem
from hotplate.sdk import Cloud
from hotplate.template.mistakes import Mistake

UNAVAILABLE = 99001  # Heat's code, which `ignore_errors` takes.


async def lack_of_service(
    cloud: Cloud, resource_type: AnyType, position: Position | None = None, more: Sequence[str] = ()
) -> Problem | None:
    name, own, extension = resource_type.name, resource_type.service, resource_type.extension
    service = next((one for one in (own, *more) if one and not cloud.offers(one)), None)
    if service:
        service_type = api_named(service).service_type
        needed, reason = service, f"{service} {service_type} endpoint is not in service catalog."
    elif own and extension and not await cloud.service(own).has_extension(extension):
        service, needed = own, f"the extension {extension} of {own}"
        reason = f"Required extension {extension} in {own} service is not available."
    else:
        return None
    return Mistake(
        f"{'' if service == own else 'With these properties '}{name} needs {needed}, "
        "which this cloud lacks.",
        position,
        kind="ResourceTypeUnavailable",
        headline=f"HEAT-E{UNAVAILABLE} Service {service} is not available for resource type "
        f"{name}, reason: {reason}",
    )


async def lacks_in(cloud: Cloud, outline: Outline) -> list[Problem]:
    """Return those of one stack's own resources."""
    blueprint, found = outline.blueprint, []
    for name, resource_type in outline.types.items():
        position = blueprint.resources[name].type_position
        if lack := await lack_of_service(cloud, resource_type, position, outline.services_of(name)):
            found.append(blueprint.locate(lack))
    return found
