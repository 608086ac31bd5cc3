"""OS::Heat::Value."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from hotplate.resources.heat.value_types import is_boolean, is_number, is_string
from hotplate.sdk import Attribute, Invalid, LocalType, OneOf, Properties, prop

# These have the names of parameter types, but as in Heat, `json` means a map and text is no list.
_TYPES: dict[str, Callable[[Any], bool]] = {
    "string": is_string,
    "number": is_number,
    "comma_delimited_list": lambda value: isinstance(value, list),
    "json": lambda value: isinstance(value, dict),
    "boolean": is_boolean,
}


class ValueProperties(Properties):
    value: Any = prop("The value.", required=True, update=True)
    type: str | None = prop(
        "What the value must pass for. It is checked, and not converted.",
        OneOf(list(_TYPES)),
        update=True,
    )

    def check(self) -> Iterator[Invalid]:
        if self.type and self.value is not None and not _TYPES[self.type](self.value):
            yield Invalid(f"The value is not of the type {self.type}.", ("value",))


class Value(LocalType[ValueProperties]):
    """Gives a name to a value, so that a template can compute it once and use it often."""

    name = "OS::Heat::Value"
    properties = ValueProperties
    attributes = {"value": Attribute("The value, as it was given.")}

    async def attribute(self, name: str) -> Any:
        return self.props.value if name == "value" else None
