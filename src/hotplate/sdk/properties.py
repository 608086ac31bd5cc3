"""A type's properties, declared once for validation, diffs, name look-ups and documentation."""

from __future__ import annotations

import dataclasses
import functools
import types
import typing
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from hotplate.sdk.constraints import Constraint
from hotplate.values import UNKNOWN, is_known

Path = tuple[str | int, ...]

_KINDS: dict[Any, str] = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    list: "list",
    dict: "map",
    Any: "any",
}


class NotKnownYet(Exception):
    """A property was read that only a run can tell. The engine catches this and asks later."""


@dataclass(frozen=True, slots=True)
class Schema:
    description: str = ""
    name: str = ""  # As templates spell it.
    kind: str = "any"
    required: bool = False
    default: Any = None
    if_null: Any = None
    update: bool = False
    constraints: Sequence[Constraint] = ()
    names: str | None = None
    old_spellings: Sequence[str] = ()
    secret: bool = False
    hidden: bool = False
    fields: type[Properties] | None = None  # Of a map with a fixed shape.
    items: Schema | None = None  # Of a list.

    def __get__(self, instance: object, owner: type) -> Any:
        # Reached only for a property that `Properties.restore` left unset.
        if instance is None:
            return self
        raise NotKnownYet


def prop(
    description: str,
    *constraints: Constraint,
    default: Any = None,
    if_null: Any = None,
    update: bool = False,
    names: str | None = None,
    key: str = "",
    old_spellings: Sequence[str] = (),
    required: bool = False,
    secret: bool = False,
    hidden: bool = False,
) -> Any:
    """Declare a property. Its annotation gives its type, and one without `| None` or a default is
    required. Annotations are str, int, float, bool, Any, dict, a `Properties` class, or a list.

    if_null: what an explicit null means, where that differs from leaving the property out.
    update: a change is made in place. Otherwise it replaces the resource. Only the flag of a
        top-level property counts.
    names: the kind of object that the value (or each item) names, such as "glance.image". The type
        is given the id.
    key: the spelling in templates, where it is not a Python name.
    required: for `Any`, whose annotation cannot say.
    hidden: accepted for old templates, but not documented.
    """
    return Schema(
        description,
        name=key,
        required=required,
        default=default,
        if_null=if_null,
        update=update,
        constraints=constraints,
        names=names,
        old_spellings=old_spellings,
        secret=secret,
        hidden=hidden,
    )


@dataclass(frozen=True, slots=True)
class Invalid:
    """One thing that is wrong with a resource's properties. The message must quote no value."""

    message: str
    path: Path = ()


class Properties:
    """The properties of a type, or the fields of a map within them. Null counts as not given."""

    accepts_anything: ClassVar[bool] = False
    _plain: dict[str, Any]

    def check(self) -> Iterator[Invalid]:
        """Yield what is wrong with the properties taken together.

        Reading a value that is not known yet ends the check until it is, so test `given` first.
        """
        return iter(())

    def given(self, name: str) -> bool:
        return self._plain.get(name) is not None

    def plain(self) -> dict[str, Any]:
        """Return the properties as JSON data under their template names, without the unset ones."""
        return {name: _copied(data) for name, data in self._plain.items()}

    @classmethod
    def schemas(cls) -> Mapping[str, Schema]:
        return cls._declared()[0]

    @classmethod
    def restore(cls, plain: Mapping[str, Any]) -> Self:
        """Rebuild from data that was valid once. Nothing is checked, so a record always opens."""
        self = cls()
        self._plain = {}
        for attribute, schema in cls._declared()[1].items():
            value = plain.get(schema.name)
            if value is None:
                if schema.default is None:
                    setattr(self, attribute, None)
                    continue
                value = _copied(schema.default)
            self._plain[schema.name] = value
            try:
                setattr(self, attribute, _restored(schema, value))
            except NotKnownYet:
                continue
        return self

    @classmethod
    def map_names(
        cls, plain: Mapping[str, Any], replace: Callable[[str, str, Path], Any], path: Path = ()
    ) -> dict[str, Any]:
        """Return the data with each name of an object swapped for `replace(kind, name, path)`."""
        schemas = cls.schemas()
        return {
            key: _map_names(schemas[key], value, replace, (*path, key)) if key in schemas else value
            for key, value in plain.items()
        }

    @classmethod
    @functools.cache
    def _declared(cls) -> tuple[dict[str, Schema], dict[str, Schema]]:
        """Return the class's schemas by template name, and by attribute name."""
        by_attribute = {}
        for attribute, annotation in typing.get_type_hints(cls).items():
            declared = getattr(cls, attribute, None)
            if isinstance(declared, Schema):
                named = dataclasses.replace(declared, name=declared.name or attribute)
                by_attribute[attribute] = _typed(named, annotation)
        return {schema.name: schema for schema in by_attribute.values()}, by_attribute


def _copied(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _copied(item) for key, item in data.items()}
    return [_copied(item) for item in data] if isinstance(data, list) else data


def _map_names(
    schema: Schema, value: Any, replace: Callable[[str, str, Path], Any], path: Path
) -> Any:
    if value is None or value is UNKNOWN:
        return value
    if schema.items:
        return [_map_names(schema.items, item, replace, (*path, n)) for n, item in enumerate(value)]
    if schema.fields:
        return schema.fields.map_names(value, replace, path)
    return replace(schema.names, value, path) if schema.names else value


def _restored(schema: Schema, value: Any) -> Any:
    if value is None:
        return None
    if value is UNKNOWN:
        raise NotKnownYet
    if schema.items:
        return [_restored(schema.items, item) for item in value]
    if schema.fields:
        return schema.fields.restore(value)
    if not is_known(value):
        raise NotKnownYet
    return value


def _typed(schema: Schema, annotation: Any) -> Schema:
    optional = typing.get_origin(annotation) in (types.UnionType, typing.Union)
    if optional:
        (annotation,) = (arm for arm in typing.get_args(annotation) if arm is not type(None))
    required = schema.required or not (optional or annotation is Any or schema.default is not None)
    origin = typing.get_origin(annotation) or annotation
    if isinstance(origin, type) and issubclass(origin, Properties):
        return dataclasses.replace(schema, kind="map", fields=origin, required=required)
    items = None
    if origin is list:
        items = _typed(Schema(names=schema.names), typing.get_args(annotation)[0])
    return dataclasses.replace(schema, kind=_KINDS[origin], items=items, required=required)
