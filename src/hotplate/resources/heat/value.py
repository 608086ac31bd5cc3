"""OS::Heat::Value."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from hotplate.sdk import Attribute, Invalid, LocalType, OneOf, Properties, convert, prop


class ValueProperties(Properties):
    value: Any = prop("The value.", required=True, update=True)
    type: str | None = prop(
        "Convert the value as a parameter of this type would.",
        OneOf(["string", "number", "comma_delimited_list", "json", "boolean"]),
        update=True,
    )

    def converted(self) -> Any:
        return self.value if self.type is None else convert(self.type, self.value)

    def check(self) -> Iterator[Invalid]:
        try:
            self.converted()
        except ValueError:
            yield Invalid(f"The value cannot be converted to the type {self.type}.", ("value",))


class Value(LocalType[ValueProperties]):
    """Gives a name to a value, so that a template can compute it once and use it often."""

    name = "OS::Heat::Value"
    properties = ValueProperties
    attributes = {"value": Attribute("The value, converted if a type is given.")}

    async def attribute(self, name: str) -> Any:
        return self.props.converted() if name == "value" else None
