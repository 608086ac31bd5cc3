"""What the tables do not say of a format: the shapes of its documents, as lines of text."""

import contextlib
import dataclasses
import json
import re

from sqlalchemy import JSON, select

from hotplate import records
from hotplate.store import tables

# What is below these is the user's, or has names of the user's for keys.
_OPAQUE = re.compile(
    r"(signals\.sealed|events\.sealed_properties|.*\.(properties|attempted|input_values|"
    r"output_values|options|value)|revisions\.sealed\.parameters|.*\.(metadata|update_policy)\[0]|"
    r".*(\.reads|\.parameters|sealed_outputs)\.\*\[0])"
)
_BY_NAME = re.compile(
    r".*\.(sealed_outputs|sealed_stalls|sealed_adoption|parameters|parameter_types|outputs|"
    r"output_forms|files|resources|names|reads)"
)


def documents(home):
    """Return each sealed or JSON value, after its column's name and its row."""

    def read(tx):
        for table in tables.metadata.sorted_tables:
            for row in tx.connection.execute(select(table)).mappings():
                for column in table.columns:
                    name, stored = f"{table.name}.{column.name}", row[column.name]
                    if stored is not None and column.name.startswith("sealed"):
                        yield name, row, tx.sealer.open(stored)
                    elif stored is not None and isinstance(column.type, JSON):
                        yield name, row, stored

    with home.opening(), contextlib.closing(home.connect()) as connection:
        return connection.read(lambda tx: list(read(tx)))


def of(home):
    lines = set(_declared())
    for column, row, document in documents(home):
        for line in _lines(column, document):
            lines.add(f"{line} ({row['type']})" if is_of_a_type(line) else line)
    return lines


def is_of_a_type(line):
    """Each type reads its own memo, and must expect one that lacks its newer keys."""
    return ".memo." in line


def _declared():
    """A field that has its default is not stored, so few stores show them all."""
    for field in dataclasses.fields(records.Instance):
        default = field.default_factory() if callable(field.default_factory) else field.default
        default = getattr(default, "data", default)
        yield f"Instance.{field.name}: {field.type}" + (
            "" if default is dataclasses.MISSING else f" = {default!r}"
        )
    for kind in (records.Action, records.Status, records.Phase):
        yield f"{kind.__name__}: {' '.join(sorted(kind))}"


def _lines(path, data):
    if _OPAQUE.fullmatch(path):
        yield f"{path}: any"
    elif is_of_a_type(path):
        yield f"{path}: {_kind(data)}"
    elif path.endswith("summary.resources") and isinstance(data, str):
        yield f"{path}: JSON text"
        yield from _lines(path, json.loads(data))
    elif isinstance(data, dict):
        for key, item in data.items():
            yield from _lines(f"{path}.{'*' if _BY_NAME.fullmatch(path) else key}", item)
    elif isinstance(data, list):
        is_tuple = len({_kind(item) for item in data}) > 1 or re.search(r"\.\*$", path)
        for index, item in enumerate(data):
            yield from _lines(f"{path}[{index if is_tuple else ''}]", item)
    else:
        yield f"{path}: {_kind(data)}"


def _kind(data):
    return {int: "number", float: "number", type(None): "null"}.get(type(data), type(data).__name__)
