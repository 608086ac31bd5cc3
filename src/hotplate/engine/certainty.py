"""Telling "will change" from "may change": a new id is not known yet, but differs from any old."""

from __future__ import annotations

import contextlib
from dataclasses import replace

from hotplate.engine.reader import pending_path
from hotplate.engine.resolver import Resolver
from hotplate.planning.decisions import Decision, Desired, Verb
from hotplate.sdk.properties import NotKnownYet
from hotplate.template import ResourceDefinition
from hotplate.values import leaves


class NewIds:
    def __init__(self) -> None:
        self._paths: set[str] = set()

    def note(self, desired: Desired, decision: Decision) -> None:
        """A key pair's id is its name, and an attachment's is its volume's."""
        its_type = desired.type
        is_new = decision.kept is None and decision.certain and desired.external_id is None
        is_borrowed = its_type.borrows_id or its_type.referenced_by
        if is_new and its_type.has_effect and its_type.marked and not is_borrowed:
            self._paths.add(desired.path)

    async def sharpened(
        self, resolver: Resolver, definition: ResourceDefinition, decision: Decision
    ) -> Decision:
        """Make a decision certain if a property that it hangs on holds such an id."""
        instance = None if decision.certain else decision.instance
        sketch = await resolver.sketch(definition) if instance else None
        if sketch is None or instance is None:
            return decision
        old, sure = sketch.type.properties.restore(instance.properties), set()
        for name in decision.properties:
            if self._paths.isdisjoint(map(pending_path, leaves(sketch.properties.get(name)))):
                continue
            with contextlib.suppress(NotKnownYet):
                if decision.verb is Verb.UPDATE or sketch.type.replaced_by(name, old, sketch.props):
                    sure.add(name)
        return replace(decision, certain=True, sure=frozenset(sure)) if sure else decision
