"""The body of a request to Heat's API, as the sources of a revision."""

from __future__ import annotations

import asyncio
import dataclasses
import json
from collections.abc import Mapping
from typing import Any, TypeVar

from hotplate.problems import BadInput, Problem, closest
from hotplate.service.fetching import Fetcher
from hotplate.service.readback import hidden_names
from hotplate.template import Sources
from hotplate.template.cfn import parse_template
from hotplate.template.data import kind_of
from hotplate.template.decoding import Unloadable
from hotplate.template.merging import flatten, overlay
from hotplate.template.parameters import declared_types
from hotplate.template.sources import ENVIRONMENT, TEMPLATE, detached

T = TypeVar("T", list[Any], dict[str, Any])


class Malformed(BadInput):
    """A request that lacks something, or has the wrong kind of data, whatever its template says."""


async def sources_from(
    body: Mapping[str, Any], fetcher: Fetcher, existing: Sources | None = None
) -> Sources:
    """With `existing`, the body is a patch: what it leaves out stays as it was."""
    if body.get("files_container"):
        raise Malformed("Hotplate does not support 'files_container'. Send the files in 'files'.")
    files = _files(body)
    parameters = _member(body, "parameters", dict)
    environments = _names(body, "environment_files")
    cleared = _names(body, "clear_parameters") if existing else []
    # Clients send their own merger of the files as well, but know nothing of merge strategies.
    if not environments and (environment := _document(body, "environment")):
        files[ENVIRONMENT], environments = environment, [ENVIRONMENT]

    kept = await asyncio.to_thread(detached, existing) if existing else None
    if (text := _document(body, "template")) is not None:
        template, files[TEMPLATE] = TEMPLATE, text
    elif body.get("template_url") is not None:
        template = body["template_url"]
        files[template] = await _fetched(template, fetcher)
    elif kept:
        template = TEMPLATE
    else:
        raise Malformed("No template specified")
    if kept:
        files = {**kept.files, **files}
        if template != TEMPLATE:
            del files[TEMPLATE]
    for key in environments:
        if key not in files:
            message = f"'environment_files' names {key!r}, which is not in 'files'."
            raise Malformed([Problem(message, None, closest(key, files))])

    sources = await fetcher.complete(Sources(template, files, tuple(environments)))
    if parameters:
        sources = await asyncio.to_thread(_with_parameters, sources, parameters)
    return await asyncio.to_thread(_patched, kept, sources, cleared) if kept else sources


async def _fetched(url: Any, fetcher: Fetcher) -> str:
    if not isinstance(url, str):
        raise Malformed(f"'template_url' must be a string, not {kind_of(url)}.")
    try:
        return await fetcher.fetch(url)
    except Unloadable as error:
        raise Malformed(f"Could not retrieve template: {error}.") from None


def _with_parameters(sources: Sources, parameters: dict[str, Any]) -> Sources:
    """As in Heat, they beat an environment in the body, but not those in 'environment_files'."""
    if parameters and sources.environments not in ((), (ENVIRONMENT,)):
        from_files = flatten(sources)[0]["parameters"]
        parameters = {k: v for k, v in parameters.items() if from_files.get(k) is None}
    return dataclasses.replace(sources, parameters=parameters)


def _patched(existing: Sources, patch: Sources, cleared: list[str]) -> Sources:
    """Merge everything into one environment, so that patches never pile up."""
    later, problems = flatten(patch)
    if problems:
        raise BadInput(problems)
    earlier, _ = flatten(existing)
    for name in cleared:
        earlier["parameters"].pop(name, None)
    environment = overlay(earlier, later)
    template = parse_template(patch.template, patch.files[patch.template])
    declared = declared_types(template) if template else {}
    parameters = {k: v for k, v in environment.pop("parameters").items() if k in declared}
    # A default outlives the template that called it hidden, and must stay secret.
    orphans = hidden_names(existing, earlier) & environment["parameter_defaults"].keys()
    secret = environment["encrypted_param_names"]
    secret += sorted(orphans - declared.keys() - set(map(str, secret)))
    files = {**patch.files, ENVIRONMENT: json.dumps(environment)}
    return dataclasses.replace(
        patch, files=files, environments=(ENVIRONMENT,), parameters=parameters
    )


def _document(body: Mapping[str, Any], key: str) -> str | None:
    given = body.get(key)
    if isinstance(given, dict):
        return json.dumps(given)
    if given is None or isinstance(given, str):
        return given
    raise Malformed(f"{key!r} must be a map, or YAML or JSON text, not {kind_of(given)}.")


def _files(body: Mapping[str, Any]) -> dict[str, str]:
    files = _member(body, "files", dict)
    for key, text in files.items():
        if key in (TEMPLATE, ENVIRONMENT):
            raise Malformed(f"The name {key!r} is reserved, so 'files' cannot have it.")
        if not isinstance(text, str):
            raise Malformed(f"The file {key!r} must be a string, not {kind_of(text)}.")
    return files


def _names(body: Mapping[str, Any], key: str) -> list[str]:
    names = _member(body, key, list)
    for name in names:
        if not isinstance(name, str):
            raise Malformed(f"Each item of {key!r} must be a string, not {kind_of(name)}.")
    return names


def _member(body: Mapping[str, Any], key: str, kind: type[T]) -> T:
    given = body.get(key)
    if given in (None, "", [], {}):  # Some languages have one spelling for all that is empty.
        return kind()
    if not isinstance(given, kind):
        raise Malformed(f"{key!r} must be {kind_of(kind())}, not {kind_of(given)}.")
    return kind(given)
