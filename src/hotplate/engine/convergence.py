"""The forward walk: each resource is put in place the moment its own dependencies are."""

from __future__ import annotations

import asyncio

from hotplate.engine import adoption, controls, creation, handover
from hotplate.engine.application import apply
from hotplate.engine.choice import choose
from hotplate.engine.failures import Failure, Stopped, Vanished, describe
from hotplate.engine.graph import Graph, Node
from hotplate.engine.policies import protect
from hotplate.engine.removal import settle_deletions
from hotplate.engine.resolver import Resolver
from hotplate.engine.run import Run
from hotplate.plan.decisions import Decision, Desired, Verb, refusals
from hotplate.records import Action, Instance, Status
from hotplate.sdk import ResourceError
from hotplate.store.errors import StoreError
from hotplate.values import leaves


class Convergence:
    def __init__(self, run: Run, failures: list[str]) -> None:
        self._run, self._books = run, run.books
        self._graph = Graph()
        self._failures = failures

    async def converge(self, resolver: Resolver) -> None:
        """Put one stack's resources in place, as part of this tree."""
        nodes = {
            name: Node(resolver.path(name), definition, resolver.outline.types[name], resolver)
            for name, definition in resolver.outline.blueprint.resources.items()
        }
        for name, node in nodes.items():
            node.dependencies = [nodes[other] for other in sorted(resolver.outline.after[name])]
            self._graph.add(node)
            self._run.progress.undecided.add(node.path)
        protect(resolver)
        try:
            await settle_deletions(self._run)
        except Failure as failure:
            self._failures.append(str(failure))
            return
        async with asyncio.TaskGroup() as group:
            for node in nodes.values():
                group.create_task(self._visit(node))

    async def _visit(self, node: Node) -> None:
        try:
            for dependency in node.dependencies:
                await self._graph.wait(dependency.done)
            await self._put_in_place(node)
        except Stopped:
            pass
        except Vanished:
            self._graph.stopped = self._run.progress.disturbed = True
        except StoreError:
            self._graph.stopped = True
            raise
        except Exception as error:
            self._graph.stopped = True
            self._record_failure(node, error)
        node.resolved.set()
        node.done.set()

    async def _put_in_place(self, node: Node) -> None:
        run, resolver, name = self._run, node.resolver, node.definition.name
        await controls.before_change(run, self._graph, node)
        last_change = max((other.last_change for other in node.dependencies), default=0)
        pins = resolver.compared_with(name)
        desired = await self._resolve(node, pins, last_change)
        decision = await choose(run, desired)
        if decision.verb is Verb.REPLACE and pins and (pins.names or pins.reads):
            # A new object gets what the names and attributes mean today.
            desired = await self._resolve(node, None, last_change)
            decision = await choose(run, desired)

        instance = await self._carry_out(node, desired, decision)
        await controls.after_change(run, self._graph, node, instance)
        node.instance = resolver.in_place[name] = instance
        own = (instance, *node.parts.values())
        node.last_change = max(last_change, *(one.changed_in for one in own))
        run.progress.in_place.update(one.id for one in own)
        run.progress.undecided.remove(node.path)
        if decision.verb is Verb.REPLACE and decision.instance:
            await handover.clear_away_if_broken(run, decision.instance)

    async def _resolve(self, node: Node, pins: Instance | None, last_change: int) -> Desired:
        """Resolve a resource, putting its helper objects in place on the way."""
        node.parts = {}
        desired = written = await node.resolver.resolve(node.definition, pins, last_change)
        node.written = written
        async for desired, due in node.resolver.expansions(written, node.parts):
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

    async def _carry_out(self, node: Node, desired: Desired, decision: Decision) -> Instance:
        run = self._run
        if decision.instance:
            controls.demand_permission(run, node, decision.instance, decision.verb)
        run.demand_approval(decision.destroys, decision.cause)
        if desired.external_id is not None and (lost := decision.destroys):
            raise ResourceError(
                f"The stack made {lost.physical_id} for it, which another external_id would "
                "delete. Remove the resource first, or give that id to let go of the object."
            )
        if refused := refusals(desired, decision):
            raise ResourceError(" ".join(refusal.message for refusal in refused))
        linked = await self._graph.wait_for_links(node, desired.needs())
        if self._graph.stopped:
            raise Stopped
        chosen = decision.kept
        await handover.free_claims(run, self._graph, node, desired, chosen)
        if run.progress.disturbed:
            self._graph.stopped = True  # What was resolved may be stale. The next pass goes on.
            raise Stopped
        if chosen and chosen not in self._books:
            chosen = None  # A handover elsewhere had to delete it meanwhile.

        uses = {other.instance.id for other in (*node.dependencies, *linked) if other.instance}
        mentioned = set(leaves(desired.properties)) if desired.part else None
        uses |= {p.id for p in node.parts.values() if not mentioned or p.physical_id in mentioned}
        if chosen is None and desired.external_id is not None:
            chosen = await creation.refer(run, desired, desired.external_id)
        elif chosen is None and run.adoption is not None:
            entry = run.adoption[node.path]
            chosen = await adoption.take_over(run, node.written or desired, desired, entry)
        elif chosen is None:
            cause = f"replacing, because {decision.cause}" if decision.cause else ""
            chosen = await creation.create(run, desired, uses, cause)
        await apply(run, chosen, desired, uses, decision.cause)
        return chosen

    def _record_failure(self, node: Node, error: Exception) -> None:
        if isinstance(error, Failure) and error.label == node.path:
            reason = error.reason
        else:
            instance = node.resolver.compared_with(node.definition.name) or creation.new_instance(
                self._run, node.resolver.blank(node.definition)
            )
            first = Action.CREATE if self._run.adoption is None else Action.ADOPT
            action = Action.UPDATE if instance.was_ready else first
            self._books.mark(instance, action, Status.FAILED, describe(error))
            reason = instance.reason
        self._failures.append(f"{node.path} ({node.definition.position.brief}): {reason}")
