"""From what a type says is in its nested stack to that stack's blueprint. All of this is pure."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from hotplate.problems import BadInput, Problem
from hotplate.sdk import Members, Template
from hotplate.sdk.properties import NotKnownYet
from hotplate.template import Blueprint, Facade, compile_child
from hotplate.template.blueprint import KeyPath, is_secret
from hotplate.template.members import compile_members
from hotplate.template.mistakes import in_region
from hotplate.template.sources import join
from hotplate.values import MASK, UNKNOWN, Value, is_known

Contents = Template | Members


@dataclass(frozen=True, slots=True)
class Owner:
    """What a nested stack takes from its resource, beside the contents."""

    parent: Blueprint
    name: str
    secret_paths: Collection[KeyPath]
    facade: Facade


def compile_contents(owner: Owner, contents: Contents, pseudo: Mapping[str, Any]) -> Blueprint:
    """Raises `NotKnownYet`, and `BadInput` if there is no template."""
    if isinstance(contents, Members):
        members = [*contents.members, *contents.spares]
        if not is_known([[member.name, member.type] for member in members]):
            raise NotKnownYet
        return compile_members(owner.parent, owner.name, members, owner.secret_paths)
    given: Any = contents.parameters
    if given is UNKNOWN or not is_known([contents.file, contents.text]):
        raise NotKnownYet
    parent, file = _with_file(owner, contents)
    place = contents.parameters_from
    child = compile_child(
        parent,
        owner.name,
        file,
        parameters={
            name: Value(data, is_secret(owner.secret_paths, (*place, name)))
            for name, data in given.items()
        },
        parameters_from=place,
        facade=owner.facade,
        pseudo=pseudo,
        require_values=parent.requires_values,
        has_secret_text=_is_made_up(file) and is_secret(owner.secret_paths, contents.text_from),
    )
    if isinstance(contents.region, str) and not owner.secret_paths:
        child.problems = [in_region(problem, contents.region) for problem in child.problems]
    return child


def shown_template(contents: Contents, child: Blueprint, *, masked: bool) -> dict[str, str]:
    """Return how readers find a nested stack's template: as a revision's file, or as text."""
    if isinstance(contents, Template):
        text = child.sources.files[child.file]
        if child.has_secret_text:
            text = json.dumps({"heat_template_version": "2015-04-30", "description": MASK})
        return {"text": text} if _is_made_up(child.file) else {"file": child.file}
    resources = {
        member.name: {
            "type": member.type,
            "properties": dict.fromkeys(member.properties, MASK) if masked else member.properties,
            **(
                {"metadata": {MASK: MASK} if masked else member.metadata} if member.metadata else {}
            ),
            **({"depends_on": list(member.after)} if member.after else {}),
        }
        for member in contents.members
    }
    return {"text": json.dumps({"heat_template_version": "2015-04-30", "resources": resources})}


def _with_file(owner: Owner, contents: Template) -> tuple[Blueprint, str]:
    parent, sources = owner.parent, owner.parent.sources
    definition = parent.resources[owner.name]
    naming_file = definition.position.file
    if contents.text is not None:
        # A text that came from a file keeps that file's name, for errors and for its neighbours.
        named = definition.node_of(("properties", *contents.text_from)).get("get_file")
        likeliest = sources.find(str(named.value), naming_file) if named else None
        keys = [likeliest, *sources.files] if likeliest else sources.files
        file = next((key for key in keys if sources.files[key] == contents.text), None)
        if file is None:
            file = f"{naming_file}<{owner.name}>"
            sources = dataclasses.replace(sources, files={**sources.files, file: contents.text})
        return dataclasses.replace(parent, sources=sources), file
    if contents.file is None and definition.provider:
        return parent, definition.provider
    reference = contents.file or ""
    if file := sources.find(reference, naming_file):
        return parent, file
    if join(naming_file, reference) in sources.unreadable:
        raise NotKnownYet  # It is reported with its cause, and such sources never run.
    shown = MASK if owner.secret_paths else repr(reference)
    message = f"The template {shown} is not among the stack's files, and nothing is fetched."
    raise BadInput([Problem(message, definition.position)])


def _is_made_up(file: str) -> bool:
    return file.endswith(">")
