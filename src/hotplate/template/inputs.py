"""What an expression reads. Compiling folds parameters into constants, so it notes them here."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from hotplate.template.expressions import MapTerm, Term
from hotplate.template.nodes import Node


class Input(NamedTuple):
    kind: Literal["parameter", "file", "reference", "attribute"]
    name: str  # A file's is its key in the sources, and an attribute's is its resource's.
    path: Sequence[Any] = ()  # Into the parameter; or the attribute's name, and into that.
    node: Node | None = None  # The call that reads it.


def read_at(inputs: Iterable[Input], node: Node, term: Term, path: Sequence[Any]) -> list[Input]:
    """Return the inputs of one part of a value, as finely as that is written out."""
    for step in path:
        if not (isinstance(term, MapTerm) and term.node is node):
            break
        if step not in node.entries:
            return []
        node, term = node.entries[step], term.items.get(step, term)
    inside = set(map(id, _descendants(node)))
    return [one for one in inputs if id(one.node) in inside]


def _descendants(node: Node) -> Iterator[Node]:
    yield node
    for item in node.children:
        yield from _descendants(item)
