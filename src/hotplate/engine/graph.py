"""Who waits for whom while a tree converges."""

from __future__ import annotations

import asyncio
import itertools
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field

from hotplate.engine.catalog import AnyType
from hotplate.engine.failures import Stopped
from hotplate.engine.outline import Outline
from hotplate.engine.reader import is_pending_reference
from hotplate.engine.resolver import Resolver, Site
from hotplate.planning.decisions import Desired
from hotplate.planning.order import leads_to
from hotplate.records import Instance
from hotplate.sdk import Link, NestType
from hotplate.sdk.properties import NotKnownYet
from hotplate.template import ResourceDefinition


@dataclass(eq=False, slots=True)
class Node:
    """One resource of the desired tree."""

    path: str
    definition: ResourceDefinition
    type: AnyType
    resolver: Resolver  # Of its stack.
    parent: Node | None = None  # The resource whose nested stack it is in.
    dependencies: list[Node] = field(default_factory=list)
    waiting_for: list[Node] = field(default_factory=list)  # Edges that appear during the run.
    resolved: asyncio.Event = field(default_factory=asyncio.Event)
    done: asyncio.Event = field(default_factory=asyncio.Event)
    written: Desired | None = None  # Before its helpers' ids were filled in.
    desired: Desired | None = None
    instance: Instance | None = None  # Once it is in place.
    parts: dict[str, Instance] = field(default_factory=dict)
    last_change: int = 0  # The generation in which it, or anything before it, last changed.

    # Of one that stands for a nested stack.
    is_opening: bool = False  # It waits for nothing more.
    opened: asyncio.Event = field(default_factory=asyncio.Event)  # Its resources have nodes.
    passed_on: set[str] = field(default_factory=set)  # What it uses, and so all in it does.
    before_inner_change: Callable[[Node, Node, bool], Awaitable[None]] | None = None

    @property
    def lineage(self) -> list[Node]:
        """The nested stacks around it, outermost first, and then itself."""
        return [*self.parent.lineage, self] if self.parent else [self]

    async def announce_change(self, *, disrupts: bool) -> None:
        """Tell the nested stacks around it. It `disrupts` something in use."""
        for nest, member in itertools.pairwise(self.lineage):
            if nest.before_inner_change:
                await nest.before_inner_change(member, self, disrupts)

    async def sketch(self) -> Desired | None:
        """Return what it wants, as far as that can be told without waiting for others."""
        sketched = None if self.desired else await self.resolver.sketch(self.definition)
        return self.desired or sketched  # It may have been resolved meanwhile.


class Graph:
    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self.stopped = False
        """After a final failure nothing new is started, and what is under way settles."""
        self._offering: dict[str, list[Node]] = defaultdict(list)
        self._unopened: dict[str, Node] = {}

    def add(self, node: Node) -> None:
        self.nodes[node.path] = node
        for kind in sorted(node.type.link_kinds):
            self._offering[kind].append(node)
        if issubclass(node.type, NestType):
            self._unopened[node.path] = node

    def dissolve(self) -> None:
        """Cut its cycles, so that its memory is freed with no full collection."""
        for node in self.nodes.values():
            node.dependencies, node.waiting_for, node.before_inner_change = [], [], None
        self.nodes, self._offering, self._unopened = {}, defaultdict(list), {}

    def note_opened(self, node: Node) -> None:
        self._unopened.pop(node.path, None)
        node.opened.set()

    async def owner_of(self, path: str, asking: Node) -> Node | None:
        """Return the node of a path, once the nested stacks on the way have been opened.

        If one of those waits for the node that is asking, return that one.
        """
        steps = path.split("/")
        for depth in range(1, len(steps)):
            nest = self._unopened.get("/".join(steps[:depth]))
            if nest and not await self.wait_unless_circular(asking, nest, nest.opened):
                return nest
        return self.nodes.get(path)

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
            await self._wait_for_openings(node, need)
            for other in list(self._offering.get(need.kind, ())):
                if (
                    await _may_offer(other, need)
                    and await self.wait_unless_circular(node, other, other.resolved)
                    and await _may_offer(other, need)
                    and await self.wait_unless_circular(node, other, other.done)
                ):
                    linked.append(other)
        return linked

    async def _wait_for_openings(self, node: Node, need: Link) -> None:
        """A nested stack that is not open yet may hold what the node needs."""
        asked: set[str] = set()
        while nests := [nest for path, nest in self._unopened.items() if path not in asked]:
            for nest in nests:
                asked.add(nest.path)
                if not nest.opened.is_set() and (nest.is_opening or await _may_hold(nest, need)):
                    await self.wait_unless_circular(node, nest, nest.opened)


def _awaited_by(node: Node) -> list[Node]:
    return [other for other in (*node.dependencies, *node.waiting_for) if not other.done.is_set()]


async def _may_offer(node: Node, need: Link) -> bool:
    wish = await node.sketch()
    if wish is None:
        return True
    if wish.external_id is not None:
        return False
    try:
        offers = [link for link in node.type.offers(wish.props) if link.kind == need.kind]
    except NotKnownYet:
        return True
    return any(need.matches(offer) or _may_be_a_name(node, offer.key) for offer in offers)


async def _may_hold(nest: Node, need: Link) -> bool:
    """Tell as exactly as can be: a needless wait for what waits for a guest could be for ever."""
    resolver, name = nest.resolver, nest.definition.name
    sample = resolver.outline.sample(name).outline
    if sample and need.kind not in sample.link_kinds:
        return False
    wish = await nest.sketch()

    def compiled() -> Outline | None:
        found = resolver.outline.sample_with(name, wish.properties).outline if wish else None
        return found and found.warm()

    outline = await resolver.compute(compiled)
    if outline is None:
        return sample is not None
    inner = Resolver(resolver.run, outline, Site("", f"{nest.path}/", resolver.site.region))
    for key, its_type in outline.types.items():
        node = Node(inner.path(key), outline.blueprint.resources[key], its_type, inner)
        if issubclass(its_type, NestType):
            if await _may_hold(node, need):
                return True
        elif need.kind in its_type.link_kinds and await _may_offer(node, need):
            return True
    return False


def _may_be_a_name(node: Node, key: str | None) -> bool:
    """A sketch has not had its names looked up."""
    if node.desired or key is None:
        return False
    return not is_pending_reference(key) and not node.resolver.is_physical_id(key)
