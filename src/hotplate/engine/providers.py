"""The type that stands behind every resource whose type is a template."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Self

from hotplate.sdk import Child, NestType, Properties, ResourceError, Template, select

_OWN_ID = "OS::stack_id"


class Parameters(Properties):
    """They are the template's to declare and to check."""

    accepts_anything = True

    @classmethod
    def restore(cls, plain: Mapping[str, Any]) -> Self:
        self = cls()
        self._plain = dict(plain)
        return self


class Provider(NestType[Parameters]):
    """A nested stack. Its properties are the template's parameters, its attributes the outputs."""

    name = "Hotplate::Template"
    properties = Parameters
    is_helper = True
    more_attributes = "outputs"

    @classmethod
    def replaced_by(cls, name: str, old: Parameters, new: Parameters) -> bool:
        return False

    @classmethod
    def sample(cls, props: Parameters) -> Template:
        return Template(parameters=props.plain())  # The file is its definition's.

    def read(self, child: Child, name: str, path: Sequence[Any]) -> Any:
        if name in child.outputs:
            return select(child.output(name), path)
        if name == "show":
            return None
        raise ResourceError(f"Its template has no output {name!r}.")

    def reference(self, child: Child) -> Any:
        own_id = child.output(_OWN_ID) if _OWN_ID in child.outputs else None
        return child.arn if own_id is None else own_id
