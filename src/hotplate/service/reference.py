"""What a catalog says of types and of templates, as documents. It needs no store and no cloud."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from hotplate.engine.catalog import Catalog
from hotplate.service import validation
from hotplate.service.documents import TypeList, TypeSummary, Verdict, problem_document
from hotplate.service.type_reference import describe_type
from hotplate.template import Sources


def verdict(sources: Sources, catalog: Catalog) -> Verdict:
    problems = validation.validate(sources, catalog)
    valid = not validation.has_errors(problems)
    return {"valid": valid, "problems": list(map(problem_document, problems))}


class CatalogReference:
    def __init__(self, catalog: Catalog, warn: Callable[[str], None] = lambda text: None) -> None:
        self._catalog, self._warn = catalog, warn

    async def validate(self, sources: Sources) -> Verdict:
        return verdict(sources, self._catalog)

    async def types(self) -> TypeList:
        for trouble in self._catalog.troubles:
            self._warn(trouble)
        return {"resource_types": [self._summary(name) for name in self._catalog.names()]}

    async def type_named(self, name: str) -> dict[str, Any]:
        return describe_type(self._catalog, name)

    def _summary(self, name: str) -> TypeSummary:
        description = describe_type(self._catalog, name)["description"]
        return {"resource_type": name, "description": description.partition("\n")[0]}
