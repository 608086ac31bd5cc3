"""How two revisions of a stack differ, with secrets masked. These documents are internal."""

from __future__ import annotations

import difflib
import functools
from collections.abc import Iterator, Sequence
from typing import Any

from hotplate.engine.catalog import Catalog
from hotplate.problems import NotFound
from hotplate.records import Root
from hotplate.service.directory import Directory
from hotplate.service.history import revision_numbers
from hotplate.service.masked_texts import MaskedTexts
from hotplate.store import history, revisions
from hotplate.store.database import Transaction
from hotplate.template import Sources

Document = dict[str, Any]

_CONTEXT_LINES = 3
_MOST_LINES = 5000  # Of one file's diff.


async def revision_diff(stacks: Directory, root: Root, old: int, new: int) -> Document:
    def read(tx: Transaction) -> list[Sources]:
        ids = {n: key for key, n in revision_numbers(history.changes(tx, root.id)).items()}
        if missing := {old, new} - ids.keys():
            raise NotFound("revision", str(min(missing)))
        # What the present revision hides may be written openly in both of the others.
        return [revisions.get(tx, key) for key in (ids[old], ids[new], root.revision_id)]

    runtime = stacks.runtime
    found = await runtime.database.read(read)
    return await runtime.compute(root.project_id, functools.partial(_diff, found, runtime.catalog))


def _diff(known: Sequence[Sources], catalog: Catalog) -> Document:
    old, new, texts = known[0], known[1], MaskedTexts(known, catalog)

    def value(sources: Sources, name: str) -> Any:
        return (
            texts.parameter(name, sources.parameters[name]) if name in sources.parameters else None
        )

    def lines(sources: Sources, key: str | None) -> list[str]:
        return [] if key is None else texts.lines(sources, key)

    return {
        "parameters": [
            {"name": name, "old": value(old, name), "new": value(new, name)}
            for name in sorted(old.parameters.keys() | new.parameters.keys())
            if old.parameters.get(name) != new.parameters.get(name)
        ],
        "files": [
            {"old": before, "new": after, **_hunks(lines(old, before), lines(new, after))}
            for before, after in _pairs(old, new)
            if old.files.get(before or "") != new.files.get(after or "")
        ],
    }


def _pairs(old: Sources, new: Sources) -> Iterator[tuple[str | None, str | None]]:
    """The templates are each other's counterparts, whatever they are called."""
    yield old.template, new.template
    before, after = old.files.keys() - {old.template}, new.files.keys() - {new.template}
    for key in sorted(before | after):
        yield key if key in before else None, key if key in after else None


def _hunks(old: list[str], new: list[str]) -> Document:
    """Each line is its number in the old text, that in the new, and itself."""
    hunks, room = [], _MOST_LINES
    for group in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT_LINES):
        lines: list[tuple[int | None, int | None, str]] = []
        for verb, i, i_end, j, j_end in group:
            if verb == "equal":
                lines += [(i + n + 1, j + n + 1, old[i + n]) for n in range(i_end - i)]
            else:
                lines += [(n + 1, None, old[n]) for n in range(i, i_end)]
                lines += [(None, n + 1, new[n]) for n in range(j, j_end)]
        if room > 0:
            hunks.append(lines[:room])
        room -= len(lines)
    return {"hunks": hunks, "lines_left_out": max(0, -room)}
