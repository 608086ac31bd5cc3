"""Services that properties call for, though their types do not: Swift for TempURLs."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

from hotplate.cloud.client import Cloud
from hotplate.engine.catalog import AnyType
from hotplate.engine.outline import Outline
from hotplate.problems import Problem
from hotplate.sdk.properties import NotKnownYet
from hotplate.values import UNKNOWN


def are_needed(outline: Outline) -> bool:
    return any(_services_of(one, name) for one in outline.tree for name in one.types)


def lacking(outline: Outline, cloud: Cloud | None) -> Iterator[Problem]:
    # A nested stack in another region has another catalog.
    for one in [outline] if outline.names_region else outline.tree:
        for name in one.types:
            for service in _services_of(one, name):
                if cloud and not cloud.offers(service):
                    message = (
                        f"With these properties {name} needs {service}, which this cloud lacks."
                    )
                    position = one.blueprint.resources[name].type_position
                    yield one.blueprint.locate(Problem(message, position))


def _services_of(outline: Outline, name: str) -> list[str]:
    its_type, static = outline.types[name], outline.static(name)
    found: set[str | None] = set()

    def part(key: str, helper: AnyType, properties: Mapping[str, Any]) -> Any:
        found.add(helper.service)
        return UNKNOWN

    if static.properties and not static.problems:
        with contextlib.suppress(NotKnownYet):
            props = its_type.properties.restore(static.properties)
            its_type.expand(props, part)
            # A container that a server is told to use is no helper of it.
            found.update(
                "swift" for link in its_type.needs(props) if link.kind == "swift.container"
            )
    return sorted(filter(None, found - {its_type.service}))
