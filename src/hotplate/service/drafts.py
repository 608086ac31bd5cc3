"""A change that a user puts together in the console: its files, its form, and its sources.

A form never gets a hidden value. Where the stack has one, the draft names it under `keep`.
"""

from __future__ import annotations

import base64
import dataclasses
import errno
from collections.abc import Iterator
from typing import Any, NotRequired

from typing_extensions import TypedDict

from hotplate.engine.catalog import Catalog
from hotplate.problems import BadInput
from hotplate.service.examination import Examined, examine
from hotplate.service.readback import hidden_names
from hotplate.template import Parameter, Sources, gather
from hotplate.template.merging import flatten
from hotplate.values import is_known

Document = dict[str, Any]

_NOT_SENT = "it is not among the chosen files"


class Draft(TypedDict):
    """Files are in Base64. Without a template, the stack keeps the files that it has."""

    template: NotRequired[str]
    environments: NotRequired[list[str]]
    files: NotRequired[dict[str, str]]
    parameters: NotRequired[dict[str, Any]]
    keep: NotRequired[list[str]]


def form_for(draft: Draft, present: Sources | None, catalog: Catalog) -> Document:
    """Return the files that are `missing`, or once there are none, the parameters to ask for."""
    sources = _files_of(draft, present)
    if missing := [key for key, cause in sources.unreadable.items() if cause == _NOT_SENT]:
        return {"missing": missing}
    examined = examine(sources, catalog)
    return {
        "missing": [],
        "description": examined.blueprint.description,
        "groups": [
            {key: group.get(key) or "" for key in ("label", "description", "parameters")}
            for group in examined.section("parameter_groups") or ()
        ],
        "parameters": list(_fields(examined, sources, present)),
    }


def sources_for(draft: Draft, present: Sources | None) -> Sources:
    sources, parameters = _files_of(draft, present), dict(draft.get("parameters", {}))
    earlier = _earlier_values(present, sources)
    for name in draft.get("keep", ()):
        if name not in earlier:
            raise BadInput(f"The stack has no value of the parameter {name!r} to keep.")
        parameters[name] = earlier[name]
    if present and (shown := (_hidden(present) - _hidden(sources)) & {*draft.get("keep", ())}):
        raise BadInput(f"Parameter {min(shown)!r} is no longer hidden, so give its value anew.")
    return dataclasses.replace(sources, parameters=parameters)


def _files_of(draft: Draft, present: Sources | None) -> Sources:
    if "template" not in draft:
        if present is None:
            raise BadInput("Choose a template.")
        return dataclasses.replace(present, parameters={}, availability_zones=None)
    files = draft.get("files", {})

    def read(key: str) -> bytes:
        if key not in files:
            raise OSError(errno.ENOENT, _NOT_SENT)
        try:
            return base64.b64decode(files[key], validate=True)
        except ValueError:
            raise OSError(errno.EINVAL, "it was not sent in Base64") from None

    return gather(draft["template"], draft.get("environments", ()), {}, read)


def _hidden(sources: Sources) -> set[str]:
    return hidden_names(sources, flatten(sources)[0])


def _earlier_values(present: Sources | None, sources: Sources) -> Document:
    """Return what the stack was given, but for what the draft's own environments say instead."""
    if present is None:
        return {}
    now_given = flatten(sources)[0]["parameters"]
    given = flatten(present)[0]["parameters"]
    return {
        name: data
        for name, data in given.items()
        if name in present.parameters or name not in now_given
    }


def _fields(examined: Examined, sources: Sources, present: Sources | None) -> Iterator[Document]:
    earlier, declarations = _earlier_values(present, sources), examined.section("parameters")
    hidden, was_hidden = _hidden(sources), _hidden(present) if present else set()
    for name, parameter in examined.blueprint.parameters.items():
        is_hidden = parameter.value.secret or name in hidden
        has_default = is_known(parameter.value.data)
        is_shown = not is_hidden and name not in was_hidden
        yield {
            "name": name,
            "label": parameter.label,
            "description": parameter.description,
            "type": parameter.type,
            "is_hidden": is_hidden,
            "has_default": has_default,
            "default": parameter.value.data if has_default and not is_hidden else None,
            "has_value": name in earlier and (is_shown or is_hidden),
            "value": earlier.get(name) if is_shown else None,
            **_constraints(parameter, declarations[name], is_hidden=is_hidden),
        }


def _constraints(parameter: Parameter, declared: Document, *, is_hidden: bool) -> Document:
    constraints = declared.get("constraints") or ()
    choices = [one["allowed_values"] for one in constraints if "allowed_values" in one]
    has_choices = choices and not is_hidden and parameter.type in ("string", "number")
    return {
        "choices": choices[0] if has_choices else None,
        "rules": [rule for one in constraints if (rule := _rule(one))],
    }


def _rule(constraint: Document) -> str:
    if description := constraint.get("description"):
        return str(description)
    for kind, subject in (("range", "Value"), ("length", "Length")):
        if isinstance(bounds := constraint.get(kind), dict):
            words = {"min": "at least", "max": "at most"}
            limits = [f"{words[key]} {bounds[key]}" for key in words if bounds.get(key) is not None]
            return f"{subject}: {', '.join(limits)}."
    if pattern := constraint.get("allowed_pattern"):
        return f"It must match {pattern}"
    custom = constraint.get("custom_constraint")
    return f"It must be a valid {custom}." if custom else ""
