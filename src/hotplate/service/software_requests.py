"""The bodies of requests for software configs and deployments. Unknown keys are ignored."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from hotplate.problems import Problem
from hotplate.resources.heat.configs import Input, Output, typed_default
from hotplate.sdk import Length, Properties, prop
from hotplate.sdk.validation import read
from hotplate.service.submissions import Malformed

_SHORT = Length(max=255)
_MOST_ITEMS = 2000


class _GivenInput(Input):
    value: Any = prop("What a deployment gives it.")


class _Config(Properties):
    name: str | None = prop("Guests apply configs in the order of their names.", _SHORT)
    group: str | None = prop("Which tool on the server is to apply it.", _SHORT)
    config: Any = prop("The script, or structured data.")
    inputs: list[_GivenInput] = prop("The values that it takes.", default=[])
    outputs: list[Output] = prop("The values that it gives back.", default=[])
    options: dict[str, Any] = prop("Settings for the tool that applies it.", default={})


class _Deployment(Properties):
    server_id: str | None = prop("The server that it is for.", _SHORT)
    config_id: str | None = prop("The config that it applies.", _SHORT)
    action: str | None = prop("The stack action that started it.", _SHORT)
    status: str | None = prop("How far it has come.", _SHORT)
    status_reason: str | None = prop("Why.")
    input_values: dict[str, Any] | None = prop("Values for the config's inputs.")
    output_values: dict[str, Any] | None = prop("What the server gave back.")


def config_content(body: Mapping[str, Any]) -> dict[str, Any]:
    content: dict[str, Any] = {"name": None, "group": None, "config": None} | _read(_Config, body)
    for given, normal in zip(body.get("inputs") or [], content["inputs"], strict=False):
        if "value" in given:  # Even a null: a guest reads the key without looking for it first.
            normal["value"] = given["value"]
        if normal.get("default") not in (None, ""):
            normal["default"] = typed_default(normal["type"], normal["default"])
    return content


def deployment_fields(body: Mapping[str, Any]) -> dict[str, Any]:
    """Return those that are given, and not empty."""
    return {name: value for name, value in _read(_Deployment, body).items() if value}


def _read(shape: type[Properties], body: Mapping[str, Any]) -> dict[str, Any]:
    known = {name: body[name] for name in shape.schemas() if name in body}
    for name, value in known.items():
        if shape.schemas()[name].items and isinstance(value, list) and None in value:
            raise Malformed(f"{name!r} cannot hold a null.")
        if shape.schemas()[name].items and isinstance(value, list) and len(value) > _MOST_ITEMS:
            raise Malformed(f"{name!r} cannot have more than {_MOST_ITEMS} items.")
    plain, faults = read(shape, known)
    if faults:
        raise Malformed(Problem(fault.message, None, fault.suggestion) for fault in faults)
    return plain
