"""Putting one nested stack in place: its record, its status, and its members' turns."""

from __future__ import annotations

import asyncio
from collections.abc import Collection, Sequence
from typing import Protocol

from hotplate.engine import controls, creation, handover, nesting
from hotplate.engine.application import record_result
from hotplate.engine.contents import Contents, shown_template
from hotplate.engine.context import InstanceContext, resource_for
from hotplate.engine.failures import Stopped
from hotplate.engine.graph import Graph, Node
from hotplate.engine.resolver import Resolver
from hotplate.engine.retrying import persist
from hotplate.engine.run import Run
from hotplate.engine.standing import Standing
from hotplate.planning.decisions import Decision, Desired, Verb
from hotplate.records import Action, Instance, Phase, Status
from hotplate.sdk import Members, ResourceError


class Walk(Protocol):
    """The walk over the whole tree, of which a nested stack is a part."""

    graph: Graph

    def add(self, resolver: Resolver, names: Sequence[str], parent: Node | None) -> list[Node]: ...

    def add_standing(self, stack: Standing, names: Sequence[str], parent: Node | None) -> None: ...

    async def visit_all(self, nodes: Sequence[Node]) -> None: ...

    async def remove_unwanted(self, paths: Sequence[str], held: Collection[str] = ()) -> None: ...


class Subtree:
    def __init__(
        self,
        run: Run,
        walk: Walk,
        node: Node,
        desired: Desired,
        uses: set[str],
        only: Collection[str] | None = None,
    ) -> None:
        """With `only`, the other members stay as they are, and those that it lacks go at once.

        The caller then gives it its final status.
        """
        self._run, self._books, self._walk = run, run.books, walk
        self._node, self._desired, self._only = node, desired, only
        self._instance: Instance
        self._child: Resolver
        self._changes = 0
        self._in_turn: set[str] = set()  # The paths of the members that take turns.
        self._spares: list[str] = []
        self._spare_nodes: list[Node] | None = None
        self._making_spares = asyncio.Lock()
        node.passed_on = uses
        node.before_inner_change = self._before_inner_change

    async def put_in_place(self, decision: Decision) -> Instance:
        run, node = self._run, self._node
        self._instance = instance = decision.kept or await self._new()
        self._child, contents = await persist(
            run, instance, lambda: nesting.open_nest(node.resolver, self._desired, instance)
        )
        if decision.kept is None:
            creation.enter(run, instance)  # Only now, so that its id commits with its stack.
        self._desired = nesting.with_masks(self._desired, contents, self._child.outline)
        names = nesting.listed_names(contents, self._child.outline)
        has_strays = any(nesting.strays(run, self._child, names))
        if has_strays:
            self._demand_permission()
            await node.announce_change(disrupts=False)
        self._record(contents, names)
        is_settled = decision.verb is Verb.KEEP and instance.status is Status.COMPLETE
        if decision.kept is None:
            cause = f"replacing, because {decision.cause}" if decision.cause else ""
            first = Action.CREATE if run.adoption is None else Action.ADOPT
            self._books.mark(instance, first, Status.IN_PROGRESS, cause, self._desired)
        elif not is_settled or has_strays:
            self._begin(decision.cause)
        timeout_s = None if isinstance(contents, Members) else contents.timeout_s
        try:
            async with asyncio.timeout(timeout_s):
                await self._visit(contents, names)
        except TimeoutError:
            raise ResourceError(f"Timed out after {timeout_s:g} s{self._waits()}.") from None
        if self._only is not None:
            return instance
        await resource_for(run, instance).finish()
        record_result(run, instance, self._desired, node.passed_on)
        return instance

    async def _new(self) -> Instance:
        run = self._run
        instance = creation.draft(run, self._desired)
        resource = resource_for(run, instance)
        if run.adoption is not None:
            await resource.adopt(run.adopted(instance.path)["data"])
        instance.physical_id = await resource.create()
        return instance

    def _record(self, contents: Contents, names: list[str]) -> None:
        """Its members are made from these properties from now on, however the operation ends."""
        instance, desired, outline = self._instance, self._desired, self._child.outline
        instance.deletion_policy, instance.stands_in = desired.deletion_policy, False
        instance.uses |= self._node.passed_on
        instance.properties, instance.metadata = desired.properties, desired.metadata
        instance.secret_properties = set(desired.secret_properties)
        instance.secret_paths = set(desired.secret_paths)
        instance.update_policy = desired.update_policy
        self._books.save(instance)  # Its type may have changed the memo, too.
        template = shown_template(
            contents, outline.blueprint, masked=bool(desired.secret_properties)
        )
        self._books.open_stack(instance, outline.summary(names), self._run.revision_id, template)

    def _begin(self, cause: str) -> None:
        instance = self._instance
        action = Action.CREATE if instance.phase is Phase.CREATING else Action.UPDATE
        instance.changed_in = self._run.generation
        if instance.status is not Status.IN_PROGRESS or instance.action not in (action, "ADOPT"):
            self._books.mark(instance, action, Status.IN_PROGRESS, cause, self._desired)

    async def _visit(self, contents: Contents, names: list[str]) -> None:
        node, walk = self._node, self._walk
        self._run.progress.undecided.difference_update(self._books.paths_below(node.path))
        leaving = []
        if self._only is not None:
            leaving = sorted({one.path for one in nesting.strays(self._run, self._child, names)})
            self._give_up([*leaving, *map(self._child.path, self._only)])
            as_they_are = Standing(self._run, self._child.outline, self._child.site)
            staying = [name for name in names if name not in self._only]
            await as_they_are.open_all(staying)
            walk.add_standing(as_they_are, staying, node)
            names = [name for name in names if name in self._only]
        nodes = dict(zip(names, walk.add(self._child, names, node), strict=True))
        members = contents if isinstance(contents, Members) else Members(members=())
        batches = [[nodes.pop(n) for n in batch if n in nodes] for batch in members.batches]
        batches = [batch for batch in batches if batch]
        self._in_turn = {member.path for batch in batches for member in batch}
        if self._instance.id not in self._run.rolled:
            self._spares = [spare.name for spare in members.spares]
        earlier = list(nodes.values())
        for batch in batches:
            for member in batch:
                member.waiting_for += earlier
            earlier = batch
        walk.graph.note_opened(node)
        await self._visit_all(list(nodes.values()))
        held = handover.held_from_outside(self._run, self._instance) if batches else ()
        for batch in batches:
            changes = self._changes
            await self._visit_all(batch)
            await walk.remove_unwanted([member.path for member in batch], held)
            if self._changes > changes and batch is not batches[-1]:
                context = InstanceContext(self._run, self._instance)
                await context.sleep(members.pause_s, "the pause between batches")
        if spares := [spare.path for spare in self._spare_nodes or ()]:
            self._give_up(spares)
            await walk.remove_unwanted(spares)
            self._run.rolled.add(self._instance.id)
        if self._only is not None:
            await walk.remove_unwanted([*leaving, *map(self._child.path, names)])

    def _give_up(self, paths: Sequence[str]) -> None:
        self._run.progress.in_place -= {one.id for one in self._books.within(paths)}

    async def _visit_all(self, nodes: Sequence[Node]) -> None:
        await self._walk.visit_all(nodes)
        if self._walk.graph.stopped:
            raise Stopped

    async def _before_inner_change(self, member: Node, changing: Node, disrupts: bool) -> None:
        """A nested stack counts as updated only if something in it changes."""
        self._changes += 1
        self._demand_permission()
        if self._instance.status is not Status.IN_PROGRESS:
            self._begin(nesting.INNER_CHANGE)
        if disrupts and self._spares and member.path in self._in_turn:
            await self._make_spares(changing)

    def _demand_permission(self) -> None:
        if self._only is None:  # Scaling is no update.
            controls.demand_permission(self._run, self._node, self._instance, Verb.UPDATE)

    async def _make_spares(self, changing: Node) -> None:
        if self._spare_nodes is None:
            self._spare_nodes = self._walk.add(self._child, self._spares, self._node)
            self._run.spares.update(spare.path for spare in self._spare_nodes)
        changing.waiting_for += self._spare_nodes
        async with self._making_spares:
            await self._visit_all([one for one in self._spare_nodes if not one.done.is_set()])

    def _waits(self) -> str:
        waiting = (one for one in self._books.within([self._node.path]) if one.wait)
        first = next(waiting, None)
        return f", with {first.label} waiting for {first.wait.what}" if first and first.wait else ""
