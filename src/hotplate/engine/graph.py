"""Who waits for whom while a tree converges."""

from __future__ import annotations

import asyncio
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from hotplate.engine.catalog import AnyType
from hotplate.engine.failures import Stopped
from hotplate.engine.reader import is_pending_reference
from hotplate.engine.resolver import Resolver
from hotplate.plan.decisions import Desired
from hotplate.plan.order import leads_to
from hotplate.records import Instance
from hotplate.sdk import Link
from hotplate.sdk.properties import NotKnownYet
from hotplate.template import ResourceDefinition


@dataclass(eq=False, slots=True)
class Node:
    """One resource of the desired tree."""

    path: str
    definition: ResourceDefinition
    type: AnyType
    resolver: Resolver  # Of its stack.
    dependencies: list[Node] = field(default_factory=list)
    waiting_for: list[Node] = field(default_factory=list)  # Edges that appear during the run.
    resolved: asyncio.Event = field(default_factory=asyncio.Event)
    done: asyncio.Event = field(default_factory=asyncio.Event)
    written: Desired | None = None  # Before its helpers' ids were filled in.
    desired: Desired | None = None
    instance: Instance | None = None  # Once it is in place.
    parts: dict[str, Instance] = field(default_factory=dict)
    last_change: int = 0  # The generation in which it, or anything before it, last changed.

    def sketch(self) -> Desired | None:
        """Return what it wants, as far as that can be told without waiting."""
        return self.desired or self.resolver.sketch(self.definition)


class Graph:
    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self.stopped = False
        """After a final failure nothing new is started, and what is under way settles."""
        self._offering: dict[str, list[Node]] = defaultdict(list)

    def add(self, node: Node) -> None:
        self.nodes[node.path] = node
        for kind in sorted(node.type.link_kinds):
            self._offering[kind].append(node)

    async def wait(self, event: asyncio.Event) -> None:
        await event.wait()
        if self.stopped:
            raise Stopped

    async def wait_unless_circular(self, node: Node, other: Node, event: asyncio.Event) -> bool:
        """Wait for one of the other node's events, unless that node is waiting for this one."""
        if not event.is_set() and leads_to(other, node, _awaited_by):
            return False
        node.waiting_for.append(other)
        try:
            await self.wait(event)
        finally:
            node.waiting_for.remove(other)
        return True

    async def wait_for_links(self, node: Node, needs: Iterable[Link]) -> list[Node]:
        """Wait for the nodes that offer what this one needs, and return them.

        The template's own order wins: an edge that would close a cycle is left out.
        """
        linked = []
        for need in dict.fromkeys(needs):
            for other in self._offering.get(need.kind, ()):
                if (
                    _may_offer(other, need)
                    and await self.wait_unless_circular(node, other, other.resolved)
                    and _may_offer(other, need)
                    and await self.wait_unless_circular(node, other, other.done)
                ):
                    linked.append(other)
        return linked


def _awaited_by(node: Node) -> list[Node]:
    return [other for other in (*node.dependencies, *node.waiting_for) if not other.done.is_set()]


def _may_offer(node: Node, need: Link) -> bool:
    wish = node.sketch()
    if wish is None:
        return True
    if wish.external_id is not None:
        return False
    try:
        offers = [link for link in node.type.offers(wish.props) if link.kind == need.kind]
    except NotKnownYet:
        return True
    return any(need.matches(offer) or _may_be_a_name(node, offer.key) for offer in offers)


def _may_be_a_name(node: Node, key: str | None) -> bool:
    """A sketch has not had its names looked up."""
    if node.desired or key is None:
        return False
    return not is_pending_reference(key) and not node.resolver.is_physical_id(key)
