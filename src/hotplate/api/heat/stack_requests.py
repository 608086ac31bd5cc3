"""What the body of a create, an update or a preview asks for."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import Any

from fastapi import Request

from hotplate.api.bodies import read_object
from hotplate.api.calls import Call
from hotplate.api.errors import bad_request
from hotplate.api.heat.query import truth, whole_number
from hotplate.records import Options
from hotplate.service.fetching import Fetcher
from hotplate.service.submissions import sources_from
from hotplate.template import Sources

Body = Mapping[str, Any]

_LONGEST_TAG = 80
_MOST_TAGS = 500


async def read_body(call: Call, request: Request, *, optional: bool = False) -> dict[str, Any]:
    return await read_object(request, call.server.settings.max_body_bytes, optional=optional)


def name_in(body: Body) -> str:
    name = body.get("stack_name")
    if name is None:
        raise bad_request("No stack name specified")
    if not isinstance(name, str):
        raise bad_request('"stack_name" must be a string.')
    return name


async def sources_in(call: Call, body: Body, existing: Sources | None = None) -> Sources:
    return await sources_from(body, Fetcher(call.server.settings.template_hosts), existing)


async def updated(
    call: Call, body: Body, sources: Sources, options: Options, *, is_patch: bool
) -> tuple[Sources, Options]:
    """A PUT starts its sources and tags afresh, but keeps the other options, as a PATCH does."""
    options = options_in(body, options if is_patch else dataclasses.replace(options, tags=()))
    return await sources_in(call, body, sources if is_patch else None), options


def observes(body: Body) -> bool:
    """Whether an update first compares the cloud with the records."""
    return (given := body.get("converge")) is not None and truth("converge", given)


def options_in(body: Body, options: Options) -> Options:
    """Return the options with the body's changes. A null, or no minutes, changes nothing."""
    observes(body)  # A create has nothing to compare, but refuses a bad value all the same.
    if (given := body.get("timeout_mins")) is not None:
        minutes = whole_number("timeout_mins", given) or options.timeout_mins
        options = dataclasses.replace(options, timeout_mins=minutes)
    if (given := body.get("disable_rollback")) is not None:
        options = dataclasses.replace(options, rollback=not truth("disable_rollback", given))
    if (given := body.get("tags")) is not None:
        options = dataclasses.replace(options, tags=_tags(given))
    return options


def _tags(given: object) -> tuple[str, ...]:
    tags = given.split(",") if isinstance(given, str) else given
    if not isinstance(tags, list) or not all(isinstance(tag, str) for tag in tags):
        raise bad_request('"tags" must be a list of strings, or one string with commas.')
    if len(tags) > _MOST_TAGS:
        raise bad_request(f"A stack can have at most {_MOST_TAGS} tags.")
    for tag in tags:
        if len(tag) > _LONGEST_TAG:
            raise bad_request(f'Invalid tag, "{tag}" is longer than {_LONGEST_TAG} characters')
        if "," in tag:
            raise bad_request(f'Invalid tag, "{tag}" contains a comma')
    return tuple(dict.fromkeys(filter(None, tags)))
