"""The forward walk: each resource is put in place the moment its own dependencies are."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Collection, Iterator, Sequence

from hotplate.engine import adoption, controls, creation, handover, nesting
from hotplate.engine.application import apply
from hotplate.engine.choice import choose
from hotplate.engine.failures import Failure, Stopped, Vanished, describe
from hotplate.engine.graph import Graph, Node
from hotplate.engine.pace import unhurried
from hotplate.engine.policies import protect, protect_nested, protect_replaced
from hotplate.engine.removal import remove_all, settle_deletions
from hotplate.engine.resolver import Resolver
from hotplate.engine.run import Run
from hotplate.engine.standing import Standing
from hotplate.engine.subtree import Subtree
from hotplate.planning.decisions import Decision, Desired, Verb, refusals
from hotplate.planning.order import deletable_without
from hotplate.records import Action, Instance, Status
from hotplate.sdk import ResourceError
from hotplate.store.errors import StoreError
from hotplate.values import leaves


class Convergence:
    def __init__(self, run: Run, failures: list[str]) -> None:
        self._run, self._books = run, run.books
        self.graph = Graph()
        run.starts_nothing = lambda: self.graph.stopped
        self._failures = failures

    async def converge(self, resolver: Resolver) -> None:
        """Put a root's resources in place, with all that is nested in them."""
        names = list(resolver.outline.blueprint.resources)
        nodes = await self._run.in_bulk(len(names), lambda: self._enter(resolver, names, None))
        protect(resolver)
        protect_nested(resolver)
        try:
            await settle_deletions(self._run)
        except Failure as failure:
            self._failures.append(str(failure))
            return
        await self.visit_all(nodes)

    async def resize(self, root: Standing, path: str, only: Collection[str]) -> None:
        """Open one nested stack again, from its record, and put only these members in place.

        Then delete the members that it no longer has. All else counts as being in place.
        """
        run, graph = self._run, self.graph
        await root.open_all(root.in_place, but=path)
        self.add_standing(root, list(root.in_place), None, but=path)
        node = graph.nodes[path]
        assert node.instance and node.desired
        # Whatever an unfinished change has left elsewhere is not for this to delete.
        run.progress.in_place.update(one.id for one in self._books.all())
        subtree = Subtree(run, self, node, node.desired, set(node.instance.uses), only)
        with self._ending(node):
            await subtree.put_in_place(Decision(Verb.KEEP, node.instance))

    def add(self, resolver: Resolver, names: Sequence[str], parent: Node | None) -> list[Node]:
        nodes = self._enter(resolver, names, parent)
        protect(resolver)
        return nodes

    def _enter(self, resolver: Resolver, names: Sequence[str], parent: Node | None) -> list[Node]:
        outline, progress = resolver.outline, self._run.progress
        nodes = []
        for name in names:
            definition = outline.blueprint.resources[name]
            nodes.append(
                Node(resolver.path(name), definition, outline.types[name], resolver, parent)
            )
            self.graph.add(nodes[-1])
        for name, node in zip(names, nodes, strict=True):
            node.dependencies = [
                self.graph.nodes[resolver.path(n)] for n in sorted(outline.after[name])
            ]
            progress.undecided.add(node.path)
            if outline.is_nest(name):  # Until it is opened, anything in it may be wanted.
                progress.undecided.update(self._books.paths_below(node.path))
            if parent:
                parent.waiting_for.append(node)
        return nodes

    def add_standing(
        self, stack: Standing, names: Sequence[str], parent: Node | None, but: str = ""
    ) -> None:
        """Add resources as they are, so that others can be linked to them. `but` stays unopened."""
        for name in names:
            definition, path = stack.outline.blueprint.resources[name], stack.path(name)
            node = Node(path, definition, stack.outline.types[name], stack, parent)
            self.graph.add(node)
            if name in stack.in_place:
                node.instance, node.desired = stack.in_place[name], stack.applied(name)
            self._run.progress.in_place.update(one.id for one in self._books.under(path))
            if path != but:
                self._close(node)
                if child := stack.child(name):
                    self.add_standing(child, list(child.in_place), node, but)

    async def visit_all(self, nodes: Sequence[Node]) -> None:
        async with asyncio.TaskGroup() as group:
            async for node in unhurried(nodes):
                group.create_task(self._visit(node))

    async def remove_unwanted(self, paths: Sequence[str], held: Collection[str] = ()) -> None:
        """Delete what is not in place at and below these paths, ahead of the operation's end.

        What has one of the `held` physical ids is left until then, with all that must outlive it.
        """
        run = self._run
        unwanted = [one for one in self._books.within(paths) if one.id not in run.progress.in_place]
        unwanted = deletable_without(unwanted, held)
        if not unwanted:
            return
        if failures := await remove_all(run, unwanted, lambda one: handover.unlink_users(run, one)):
            self._failures += map(str, failures)
            self.graph.stopped = True
            raise Stopped

    async def _visit(self, node: Node) -> None:
        with self._ending(node):
            for dependency in node.dependencies:
                await self.graph.wait(dependency.done)
            await self._run.pace.turn()
            await self._put_in_place(node)

    @contextlib.contextmanager
    def _ending(self, node: Node) -> Iterator[None]:
        try:
            yield
        except Stopped:
            pass
        except Vanished:
            self.graph.stopped = self._run.progress.disturbed = True
        except (StoreError, ExceptionGroup, asyncio.CancelledError):
            # A nested stack's tasks raise nothing but these, which no resource is to blame for.
            self.graph.stopped = True
            raise
        except Exception as error:
            self.graph.stopped = True
            self._record_failure(node, error)
        finally:
            self._close(node)

    def _close(self, node: Node) -> None:
        self.graph.note_opened(node)
        node.resolved.set()
        node.done.set()

    async def _put_in_place(self, node: Node) -> None:
        run, resolver, name = self._run, node.resolver, node.definition.name
        await controls.before_change(run, self.graph, node)
        node.is_opening = True
        last_change = max((other.last_change for other in node.dependencies), default=0)
        pins = resolver.compared_with(name)
        desired = await self._resolve(node, pins, last_change)
        decision = await choose(run, desired)
        if decision.verb is Verb.REPLACE and pins and (pins.names or pins.reads):
            # A new object gets what the names and attributes mean today.
            desired = await self._resolve(node, None, last_change)
            decision = await choose(run, desired)

        instance = await self._carry_out(node, desired, decision)
        await controls.after_change(run, self.graph, node, instance)
        node.instance = resolver.in_place[name] = instance
        resolver.note_made(desired, instance)
        own = (instance, *node.parts.values())
        node.last_change = max(last_change, *(one.changed_in for one in own))
        run.progress.in_place.update(one.id for one in own)
        run.progress.undecided.remove(node.path)
        if decision.verb is Verb.REPLACE and decision.instance:
            await handover.clear_away_if_broken(run, decision.instance)
        if not resolver.outline.blueprint.file:  # It is a group's member.
            await nesting.note_reference(resolver, instance)

    async def _resolve(self, node: Node, pins: Instance | None, last_change: int) -> Desired:
        """Resolve a resource, putting its helper objects in place on the way."""
        node.parts = {}
        desired = written = await node.resolver.resolve(node.definition, pins, last_change)
        node.written = written
        async for desired, due in node.resolver.expansions(written, node.parts, pins):
            for wish in (desired, *due):
                handover.announce_claims(self._run, wish)
            node.desired = desired
            node.resolved.set()
            if due:
                await self._demand_permission_for_helpers(node, desired, due)
            for part in due:
                decision = await choose(self._run, part)
                node.parts[part.part] = await self._carry_out(node, part, decision)
        return desired

    async def _demand_permission_for_helpers(
        self, node: Node, owner: Desired, due: list[Desired]
    ) -> None:
        """Helpers change before their owner is decided on, and must not if that will be refused."""
        run = self._run
        current = next((one for one in run.books.at(node.path) if one.current), None)
        if not node.definition.restricted_actions or current is None:
            return
        verbs = {(await choose(run, part)).verb for part in due}
        if verbs != {Verb.KEEP}:
            decision = await choose(run, owner)
            replaces = decision.verb is Verb.REPLACE and decision.certain
            controls.demand_permission(
                run, node, current, Verb.REPLACE if replaces else Verb.UPDATE
            )

    def _admit(self, node: Node, desired: Desired, decision: Decision) -> None:
        run = self._run
        if decision.instance:
            controls.demand_permission(run, node, decision.instance, decision.verb)
        protect_replaced(run.books, decision)
        run.demand_approval(decision.displaces, decision.cause)
        if desired.external_id is not None and (lost := decision.destroys):
            raise ResourceError(
                f"The stack made {lost.physical_id} for it, which another external_id would "
                "delete. Remove the resource first, or give that id to let go of the object."
            )
        if refused := refusals(desired, decision):
            raise ResourceError(" ".join(refusal.message for refusal in refused))

    async def _carry_out(self, node: Node, desired: Desired, decision: Decision) -> Instance:
        run = self._run
        self._admit(node, desired, decision)
        linked = await self.graph.wait_for_links(node, desired.needs())
        if self.graph.stopped:
            raise Stopped
        chosen = decision.kept
        leaving = handover.superseded_links(run, desired, chosen, linked) if chosen else []
        if decision.verb is not Verb.KEEP or leaving:
            in_use = decision.instance is not None and decision.instance.was_ready
            await node.announce_change(disrupts=in_use and not (chosen and chosen.is_nest))
        if chosen:
            await handover.leave(run, chosen, leaving)
        await handover.free_claims(run, self.graph, node, desired, chosen)
        if run.progress.disturbed:
            self.graph.stopped = True  # What was resolved may be stale. The next pass goes on.
            raise Stopped
        if chosen and chosen not in self._books:
            chosen = None  # A handover elsewhere had to delete it meanwhile.

        uses = {other.instance.id for other in (*node.dependencies, *linked) if other.instance}
        uses |= node.parent.passed_on if node.parent else set()
        if desired.is_nest:
            return await Subtree(run, self, node, desired, uses).put_in_place(decision)
        mentioned = set(leaves(desired.properties)) if desired.part else None
        uses |= {p.id for p in node.parts.values() if not mentioned or p.physical_id in mentioned}
        if chosen is None and desired.external_id is not None:
            chosen = await creation.refer(run, desired, desired.external_id)
        elif chosen is None and run.adoption is not None:
            entry = run.adopted(node.path)
            chosen = await adoption.take_over(run, node.written or desired, desired, entry)
        elif chosen is None:
            cause = f"replacing, because {decision.cause}" if decision.cause else ""
            chosen = await creation.create(run, desired, uses, cause, handover.remove_late_rivals)
        await apply(run, chosen, desired, uses, decision.cause)
        return chosen

    def _record_failure(self, node: Node, error: Exception) -> None:
        around = {one.path: one for one in node.lineage}
        if isinstance(error, Failure) and error.label in around:
            node, reason = around[error.label], error.reason
        else:
            instance = node.resolver.compared_with(node.definition.name) or creation.new_instance(
                self._run, node.resolver.blank(node.definition)
            )
            first = Action.CREATE if self._run.adoption is None else Action.ADOPT
            action = Action.UPDATE if instance.was_ready else first
            self._books.mark(instance, action, Status.FAILED, describe(error))
            reason = instance.reason
        self._failures.append(f"{node.path} ({node.definition.position.brief}): {reason}")
