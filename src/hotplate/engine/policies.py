"""Deletion policies, applied ahead of everything else in an operation."""

from __future__ import annotations

from hotplate.engine.resolver import Resolver
from hotplate.records import Instance

_WEAKEST_FIRST = ("Delete", "Snapshot", "Retain")


def protect(resolver: Resolver) -> None:
    """Record at once each policy that saves an object: the operation may fail before its turn.

    A policy is weakened only when its instance is kept, so one that is replaced goes by the
    stronger of its old policy and the new.
    """
    books = resolver.run.books

    def strengthen(instance: Instance, policy: str) -> None:
        if instance.snapshot_id:
            return
        if _WEAKEST_FIRST.index(policy) > _WEAKEST_FIRST.index(instance.deletion_policy):
            instance.deletion_policy = policy
            books.save(instance)

    for name, definition in resolver.outline.blueprint.resources.items():
        type_name, policy = resolver.outline.types[name].name, definition.deletion_policy
        for instance in books.under(resolver.path(name)):
            if instance.type == type_name or (instance.part and policy == "Retain"):
                strengthen(instance, policy)
        # Referring to an object that the stack made is the way to let go of it.
        for made in books.standing_for(definition.external_id or ""):
            if made.type == type_name and not made.external:
                for instance in [made] if made.part else books.under(made.path):
                    if instance is made or instance.part:
                        strengthen(instance, "Retain")
