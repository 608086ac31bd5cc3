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
    return compile_child(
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
    )


def shown_template(contents: Contents, child: Blueprint, *, masked: bool) -> dict[str, str]:
    """Return how readers find a nested stack's template: as a revision's file, or as text."""
    if isinstance(contents, Template):
        text = child.sources.files[child.file]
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
        file = next((key for key, text in sources.files.items() if text == contents.text), None)
        if file is None:
            file = f"{naming_file}<{owner.name}>"
            sources = dataclasses.replace(sources, files={**sources.files, file: contents.text})
        return dataclasses.replace(parent, sources=sources), file
    file = sources.find(contents.file, naming_file) if contents.file else definition.provider
    if file is None:
        named = MASK if owner.secret_paths else repr(contents.file)
        message = f"The template {named} is not among the stack's files, and nothing is fetched."
        raise BadInput([Problem(message, definition.position)])
    return parent, file


def _is_made_up(file: str) -> bool:
    return file.endswith(">")
