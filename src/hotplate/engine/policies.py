"""Deletion policies, applied ahead of everything else in an operation."""

from __future__ import annotations

from hotplate.engine.books import Books
from hotplate.engine.outline import Outline
from hotplate.engine.resolver import Resolver
from hotplate.planning.decisions import Decision, Verb
from hotplate.planning.order import retained_along
from hotplate.records import Instance
from hotplate.sdk import Members

_WEAKEST_FIRST = ("Delete", "Snapshot", "Retain")


def protect(resolver: Resolver) -> None:
    """Record at once each policy that saves an object: the operation may fail before its turn.

    A policy is weakened only when its instance is kept, so one that is replaced goes by the
    stronger of its old policy and the new.
    """
    books, outline = resolver.run.books, resolver.outline
    for name in outline.types:
        _protect(books, outline, name, resolver.path(name))
    for nest in books.in_stack(resolver.site.stack_id):
        wanted = outline.types.get(nest.name)
        if nest.is_nest and (wanted is None or wanted.name != nest.type):
            retain_contents(books, list(books.with_contents(nest)))


def protect_replaced(books: Books, decision: Decision) -> None:
    """Its successor's members may ask for what a nested stack holds, long before it is deleted."""
    if decision.verb is Verb.REPLACE and decision.certain and decision.instance:
        retain_contents(books, list(books.with_contents(decision.instance)))


def protect_nested(root: Resolver) -> None:
    """Do the same for the nested stacks, from their samples: they may never be opened."""
    for name in filter(root.outline.is_nest, root.outline.types):
        _protect_within(root.run.books, root.outline, name, root.path(name))


def _protect_within(books: Books, outline: Outline, name: str, path: str) -> None:
    below = {inner for inner in books.paths_in(path) if books.under(inner)}
    sample = outline.sample(name)
    child = sample.outline if below else None
    for inner in sorted(below) if child else ():
        own_name = inner.rpartition("/")[2]
        assert child
        if isinstance(sample.contents, Members) and len(child.types) == 1:
            (own_name,) = child.types  # It stands for them all.
        if own_name in child.types:
            _protect(books, child, own_name, inner)
            _protect_within(books, child, own_name, inner)


def retain_contents(books: Books, going: list[Instance]) -> None:
    """A nested stack that is retained keeps all that is in it, once it is itself let go of."""
    for instance in retained_along(going):
        _strengthen(books, instance, "Retain")


def _protect(books: Books, outline: Outline, name: str, path: str) -> None:
    definition, type_name = outline.blueprint.resources[name], outline.types[name].name
    policy = definition.deletion_policy
    for instance in books.under(path):
        if instance.type == type_name or (instance.part and policy == "Retain"):
            _strengthen(books, instance, policy)
    # Referring to an object that the stack made is the way to let go of it.
    for made in books.standing_for(definition.external_id or ""):
        if made.type == type_name and not made.external:
            for instance in [made] if made.part else books.under(made.path):
                if instance is made or instance.part:
                    _strengthen(books, instance, "Retain")


def _strengthen(books: Books, instance: Instance, policy: str) -> None:
    is_stronger = _WEAKEST_FIRST.index(policy) > _WEAKEST_FIRST.index(instance.deletion_policy)
    if is_stronger and not instance.snapshot_id:
        instance.deletion_policy = policy
        books.save(instance)
