"""Reading the document that abandoning a stack gave, whether Heat wrote it or Hotplate."""

from __future__ import annotations

import asyncio
import json
from typing import Any

from hotplate.api.bodies import decode
from hotplate.api.calls import Call
from hotplate.api.errors import ApiError, bad_request
from hotplate.api.heat.stack_requests import Body, sources_in
from hotplate.problems import NotSupported
from hotplate.template import Sources
from hotplate.template.cfn import parse_template
from hotplate.template.reader import parse
from hotplate.values import MASK, leaves

_KEY = "adopt_stack_data"


async def adoption_in(call: Call, body: Body) -> tuple[Sources, dict[str, Any]]:
    """Return the new stack's sources and resources. The body overrides all but the template."""
    if not call.server.settings.enable_adopt:
        raise NotSupported("Stack Adopt is not supported. The operator has not enabled it.")
    data = await asyncio.to_thread(_parsed, body[_KEY])
    resources = data.get("resources")
    if not isinstance(resources, dict) or not all(isinstance(r, dict) for r in resources.values()):
        raise _invalid("its 'resources' must be a map of maps")
    if await asyncio.to_thread(_is_export, data):
        raise _invalid("its secrets are masked, as in an export. Use what abandon returned")

    saved = {key: data[key] for key in ("template", "files", "environment") if data.get(key)}
    template = {key: body[key] for key in ("template", "template_url") if key in body}
    if "template" in saved:
        body = {key: given for key, given in body.items() if key not in template}
    else:
        saved |= template
    return await sources_in(call, body, await sources_in(call, saved)), resources


def _parsed(given: object) -> dict[str, Any]:
    if isinstance(given, str) and given.lstrip().startswith('{"'):
        given = decode(given, "Invalid adopt data: it")
    elif isinstance(given, str):
        document = parse(_KEY, given)
        if document.problems:
            raise bad_request(f"Invalid adopt data: {document.problems[0]}")
        given = document.root.plain() if document.root else None
    if not isinstance(given, dict):
        raise _invalid("it must be a map, in JSON or YAML")
    return given


def _is_export(data: dict[str, Any]) -> bool:
    """Look only where an export masks: elsewhere the stars may be what the user wrote."""
    template = parse_template(_KEY, json.dumps(_map(data.get("template"))))
    declared = _map(_map(template.plain() if template else None).get("parameters"))
    hidden = {name: one for name, one in declared.items() if _map(one).get("hidden")}
    environment = _map(data.get("environment"))
    given = _map(environment.get("parameter_defaults")) | _map(environment.get("parameters"))
    secrets = [given.get(name, one.get("default")) for name, one in hidden.items()] + [
        value for name, value in given.items() if name not in declared
    ]
    entries = list(map(_map, _map(data.get("resources")).values()))
    kept = [[one.get("resource_id"), one.get("resource_data")] for one in entries]
    nested = [one for one in entries if "resources" in one]
    return MASK in secrets or MASK in leaves(kept) or any(map(_is_export, nested))


def _map(given: object) -> dict[str, Any]:
    return given if isinstance(given, dict) else {}


def _invalid(cause: str) -> ApiError:
    return bad_request(f"Invalid adopt data: {cause}.")
